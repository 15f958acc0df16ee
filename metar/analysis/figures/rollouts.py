import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from metar import paths
from metar.analysis.figures import COLOURS, PALE, panels, wrapped
from metar.analysis.figures.curves import of_every_run
from metar.config import Settings
from metar.training.accounting import COUNTS, GROUP_KINDS


def data(settings: Settings) -> pl.DataFrame:
    return of_every_run(settings, paths.METRICS).select("run", "step", *COUNTS).drop_nulls()


def draw(table: pl.DataFrame, figure: Figure) -> None:
    runs, colours = table.partition_by("run"), [COLOURS[0], COLOURS[2], COLOURS[1], PALE]
    for number, (axes, run) in enumerate(
        zip(panels(figure, len(runs), 1.7, sharey=True), runs, strict=True)
    ):
        below = run["step"] * 0
        for kind, colour in zip(GROUP_KINDS, colours, strict=True):
            label = "" if number else kind.replace("_", " ")
            axes.bar(
                run["step"],
                run[f"{kind}_rollouts"],
                1,
                below,
                color=colour,
                label=label,
                snap=False,
                edgecolor=colour,
                linewidth=0.2,
            )
            below += run[f"{kind}_rollouts"]
        share = int(run["trained_rollouts"].sum()) / int(below.sum())
        axes.set(title=f"{wrapped(run['run'][0])}\n{share:.0%} trained on", xlabel="Step")
        axes.set_ylabel("" if number % 3 else "Rollouts")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(loc="outside upper center", ncols=len(GROUP_KINDS))
