import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from metar import paths
from metar.analysis.figures import COLOURS, PALE, panels
from metar.analysis.figures.curves import of_every_run
from metar.config import Settings
from metar.training.accounting import COUNTS, GROUP_KINDS
from metar.training.metrics import completed

LABELS = {
    "trained": "trained on",
    "all_right": "group all right",
    "all_wrong": "group all wrong",
    "surplus": "surplus",
    "aborted": "aborted",
}


def data(settings: Settings) -> pl.DataFrame:
    metrics = completed(of_every_run(settings, paths.METRICS))
    return metrics.select("run", "step", *COUNTS).drop_nulls()


def draw(table: pl.DataFrame, figure: Figure) -> None:
    runs, colours = (
        table.partition_by("run"),
        [COLOURS[0], COLOURS[2], COLOURS[1], COLOURS[3], PALE],
    )
    grid = panels(figure, list(map(_title, runs)), 1.4, sharey=True)
    for number, (axes, run) in enumerate(zip(grid, runs, strict=True)):
        # A crash can leave a step without a row, and the step before then stands for it.
        edges, below = [*(run["step"] - 0.5), run["step"][-1] + 0.5], np.zeros(len(run))
        for kind, colour in zip(GROUP_KINDS, colours, strict=True):
            above, label = (
                below + run[f"{kind}_rollouts"].to_numpy(),
                "" if number else LABELS[kind],
            )
            axes.stairs(above, edges, baseline=below, fill=True, color=colour, label=label)
            below = above
        axes.set(xlabel="Training step", ylabel="" if number % 3 else "Rollouts")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(loc="outside upper center", ncols=len(GROUP_KINDS))


def _title(run: pl.DataFrame) -> str:
    counts = {kind: int(run[f"{kind}_rollouts"].sum()) for kind in GROUP_KINDS}
    return f"{run['run'][0]}\n{counts['trained'] / sum(counts.values()):.0%} trained on"
