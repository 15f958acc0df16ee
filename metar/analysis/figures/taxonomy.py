import polars as pl
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from metar import paths
from metar.analysis.figures import COLOURS, shortened
from metar.analysis.trials import read
from metar.config import Settings

LEVELS = ["h1", "h2", "h3"]
MAX_BARS = 60


def data(settings: Settings) -> pl.DataFrame:
    kept = read(settings, paths.DATASET)
    answers = kept if settings.riddles.file else read(settings, paths.ANSWERS)
    return (
        answers.filter(pl.any_horizontal(pl.col(LEVELS).is_not_null()))
        .select("answer", *LEVELS)
        .unique("answer", keep="first")
        .join(kept.group_by("answer").len("riddles"), on="answer", how="left")
        .group_by(pl.col(LEVELS).fill_null(""))
        .agg(answers=pl.len(), with_a_riddle=pl.count("riddles"), riddles=pl.sum("riddles"))
        .sort("h1", "h2", "answers", "h3", descending=[False, False, True, False])
    )


def draw(table: pl.DataFrame, figure: Figure) -> None:
    if len(table) > MAX_BARS:
        table = table.group_by("h1", "h2").agg(pl.sum("answers", "with_a_riddle"), h3=pl.lit(""))
        table = table.sort("answers", "h2").tail(MAX_BARS).sort("h1", "h2")
    figure.set_figheight(0.9 + 0.135 * len(table))
    axes = figure.subplots()
    colours = {h1: COLOURS[n % len(COLOURS)] for n, h1 in enumerate(table["h1"].unique().sort())}
    places, fills = range(len(table)), [colours[h1] for h1 in table["h1"]]
    bars = axes.barh(places, table["answers"], color=fills, alpha=0.3)
    axes.barh(places, table["with_a_riddle"], color=fills)
    counts = [f"{kept:,} of {count:,}" for kept, count in table["with_a_riddle", "answers"].rows()]
    axes.bar_label(bars, counts, padding=2, fontsize=7)
    axes.set_yticks(
        places, [shortened(h3 or h2 or h1) for h1, h2, h3 in table[LEVELS].rows()], fontsize=7
    )
    axes.set(xlabel="Answers (dark: with a riddle that was kept)", ylim=(len(table) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.margins(x=0.14)
    groups = (
        table.with_row_index().filter(pl.col("h3") != "").group_by("h1", "h2", maintain_order=True)
    )
    for (_, h2), group in groups:
        first, last = group["index"][0], group["index"][-1]
        axes.axhline(last + 0.5, color="0.85", linewidth=0.5)
        axes.text(
            1.01,
            (first + last) / 2,
            shortened(h2),
            transform=axes.get_yaxis_transform(),
            va="center",
        )
    if handles := [
        Patch(color=colour, label=shortened(h1)) for h1, colour in colours.items() if h1
    ]:
        figure.legend(handles=handles, loc="outside upper center", ncols=4)
