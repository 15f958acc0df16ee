import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metar.analysis.figures import shortened
from metar.analysis.trials import all_trials
from metar.config import Settings
from metar.riddles.history import SLOT

IS_RIGHT = pl.col("matches") & pl.col("accepted")


def data(settings: Settings) -> pl.DataFrame:
    passed = all_trials(settings).filter(outcome="PASS").select(*SLOT, "attempts")
    attempts = passed.explode("attempts").unnest("attempts").drop_nulls("guess")
    rights = attempts.group_by(SLOT).agg(right=IS_RIGHT.sum())["right"]
    by_count = [
        ("solvers right", str(count), int((rights == count).sum()), len(rights))
        for count in range(1, len(settings.riddles.solvers) + 1)
    ]
    solvers = attempts.group_by("solver").agg(right=IS_RIGHT.sum(), asked=pl.len())
    by_solver = [
        ("solver", *row) for row in solvers.sort(pl.col("right") / pl.col("asked"), "solver").rows()
    ]
    table = pl.DataFrame(by_count + by_solver, ["by", "value", "riddles", "out_of"], orient="row")
    table = table.filter(pl.col("out_of") > 0)
    return table.with_columns(per_cent=100 * pl.col("riddles") / pl.col("out_of"))


def draw(table: pl.DataFrame, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    counts, solvers = table.filter(by="solvers right"), table.filter(by="solver")
    left.bar_label(left.bar(counts["value"], counts["riddles"]), fmt="{:,.0f}", padding=2)
    left.set(xlabel=f"Solvers that were right, of {len(counts)}", ylabel="Riddles")
    left.margins(y=0.1)
    left.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    bars = right.barh(
        range(len(solvers)), solvers["per_cent"], tick_label=[*map(shortened, solvers["value"])]
    )
    right.bar_label(bars, fmt="{:.0f}", padding=2)
    right.set(xlabel=f"Right, per cent of {counts['out_of'][0]:,} riddles", xlim=(0, 108))
