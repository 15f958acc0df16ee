import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metar import paths
from metar.analysis.figures import panels, wrapped
from metar.analysis.trials import read
from metar.config import Settings


def data(settings: Settings) -> pl.DataFrame:
    return pl.concat(
        read(settings, paths.METRICS, run=run.name).select(
            run=pl.lit(run.name),
            source=pl.lit(source.label),
            step="step",
            per_cent_right=100 * pl.col(f"accuracy_{source.label}"),
        )
        for run in settings.training.runs
        if len(run.sources) > 1
        for source in run.sources
    ).drop_nulls()


def draw(table: pl.DataFrame, figure: Figure) -> None:
    runs, names = table.partition_by("run"), table["source"].unique(maintain_order=True).to_list()
    lines = {}
    for axes, run in zip(panels(figure, len(runs), 1.8, sharey=True), runs, strict=True):
        for (name,), rows in run.group_by("source", maintain_order=True):
            style = {"color": f"C{names.index(name)}", "marker": "o", "ms": 2}
            (lines[name],) = axes.plot(rows["step"], rows["per_cent_right"], **style)
        axes.set(title=wrapped(run["run"][0]), xlabel="Step", ylabel="Rollouts, % right")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    figure.legend(list(lines.values()), list(lines), loc="outside upper center", ncols=4)
