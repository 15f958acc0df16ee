"""One module a figure: `data(settings)` gives its table, and `draw(table, figure)` its picture."""

import math
import textwrap
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from metar.config import Settings
from metar.files import atomic_write, write_csv

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C6D31", "#333333"]
PALE = "#C9CED6"
PAGE_INCHES = 6.75
LINE_INCHES = 0.14
TITLE_LETTERS = 75  # across the page
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8.5,
    "font.size": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "none",  # the reader's browser has fonts for scripts that matplotlib's lacks
    "svg.hashsalt": "metar",
    "text.parse_math": False,  # a "$" in a label is text
}


def write_figure(settings: Settings, name: str, table: Path, svg: Path, pdf: Path) -> None:
    module = import_module(f"{__name__}.{name}")
    data = module.data(settings)
    write_csv(data, table, decimals=4)
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(PAGE_INCHES, 2.4), layout="constrained")
        if data.is_empty():
            figure.text(0.5, 0.5, "This study has no data for this figure.", ha="center")
        else:
            module.draw(data, figure)
        for path, undated in ((svg, {"Date": None}), (pdf, {"CreationDate": None})):
            with atomic_write(path) as scratch:
                figure.savefig(scratch, format=path.suffix[1:], metadata=undated)
            figure.set_layout_engine("none")  # it is slow, and once is enough


def panels(figure: Figure, titles: list[str], inches_a_row: float, **sharing: bool) -> list[Any]:
    """One for each title, in rows of three."""
    count = len(titles)
    rows, columns = -(-count // 3), min(count, 3)
    titles = [wrapped(title, columns) for title in titles]
    lines = max(len(title.splitlines()) for title in titles)
    figure.set_figheight(0.4 + rows * (inches_a_row + LINE_INCHES * lines))
    grid = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)  # type: ignore[call-overload]
    for unused in grid[count:]:
        unused.set_visible(False)
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(title)
    for axes in grid[max(0, count - columns) : count]:  # those with no panel below them
        axes.tick_params(labelbottom=True)
    return grid[:count]


def shortened(label: str, length: int = 30) -> str:
    return label if len(label) <= length else label[: length - 1] + "…"


def wrapped(title: str, columns: int) -> str:
    """Not shortened: a sweep's runs differ only at the end of their long names."""
    lines = title.replace("-", "- ").splitlines()  # so that it may break after any hyphen
    width = TITLE_LETTERS // columns
    return "\n".join(textwrap.fill(line, width) for line in lines).replace("- ", "-")


def keep_in_range(row: list[Any], most: float = math.inf) -> None:
    """Around a flat curve, matplotlib would draw the shared axis below 0, or above 100%."""
    low, high = row[0].get_ylim()
    is_all_zero = math.isclose(low, -high)
    row[0].set_ylim(max(low, 0), 1 if is_all_zero else min(high, most))
    for line in (line for axes in row for line in axes.lines):
        line.set(clip_on=False, in_layout=False)
