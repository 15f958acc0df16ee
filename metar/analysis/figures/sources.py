import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metar import paths
from metar.analysis.figures import keep_in_range, panels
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
    lines, grid = {}, panels(figure, [run["run"][0] for run in runs], 1.65, sharey=True)
    for axes, run in zip(grid, runs, strict=True):
        for (name,), rows in run.group_by("source", maintain_order=True):
            style = {"color": f"C{names.index(name)}", "marker": "o", "ms": 2}
            (lines[name],) = axes.plot(rows["step"], rows["per_cent_right"], **style)
        axes.set(xlabel="Training step", ylabel="Rollouts, % right")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    keep_in_range(grid, 100)
    figure.legend(list(lines.values()), list(lines), loc="outside upper center", ncols=4)
