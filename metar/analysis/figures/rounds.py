import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metar.analysis.figures import COLOURS, PALE
from metar.analysis.trials import all_trials
from metar.config import Settings
from metar.riddles.outcome import Outcome


def data(settings: Settings) -> pl.DataFrame:
    counts = {outcome.value: (pl.col("outcome") == outcome).sum() for outcome in Outcome}
    return all_trials(settings).group_by(pl.col("round") + 1).agg(**counts).sort("round")


def draw(table: pl.DataFrame, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    rounds, trials = table["round"], table.drop("round").sum_horizontal()
    left.bar_label(left.bar(rounds, table["PASS"]), fmt="{:,.0f}", padding=2, fontsize=7)
    left.set(
        xlabel="Round in which the riddle passed",
        ylabel="Riddles",
        xticks=rounds[:: 1 + len(rounds) // 13],
    )
    left.margins(y=0.1)
    left.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    below = trials * 0
    for outcome, colour in zip(Outcome, [*COLOURS[: len(Outcome) - 1], PALE], strict=True):
        if not table[outcome].sum():
            continue
        share = 100 * table[outcome] / trials
        right.bar(rounds, share, bottom=below, color=colour, label=outcome)
        below += share
    right.set(
        xlabel="Round",
        ylabel="Outcomes, per cent of trials",
        xticks=left.get_xticks(),
        ylim=(0, 100),
    )
    figure.legend(loc="outside right center", reverse=True)
