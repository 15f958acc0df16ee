"""What the figures over training steps share."""

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metar import paths
from metar.analysis.trials import read
from metar.config import Run, Settings

MAX_STEPS_WITH_MARKS = 20


def of_every_run(settings: Settings, file: paths.ResultPath) -> pl.DataFrame:
    return pl.concat(
        read(settings, file, run=run.name).select(
            pl.lit(run.name).alias("run"),
            pl.lit(run.backbone).alias("backbone"),
            pl.lit(_variant(run)).alias("variant"),
            pl.all(),
        )
        for run in settings.training.runs
    )


def draw_curves(table: pl.DataFrame, figure: Figure, measures: dict[str, str]) -> None:
    """A row for each measure and a column for each backbone. Seeds of one run share a colour."""
    backbones = table.partition_by("backbone")
    variants = table["variant"].unique(maintain_order=True).to_list()
    figure.set_figheight(0.7 + 1.5 * len(measures))
    grid = figure.subplots(len(measures), len(backbones), sharex="col", sharey="row", squeeze=False)
    lines = {}
    for column, runs in zip(grid.T, backbones, strict=True):
        for axes, measure in zip(column, measures, strict=True):
            for run in runs.partition_by("run"):
                number, marker = (
                    variants.index(run["variant"][0]),
                    "o" if len(run) <= MAX_STEPS_WITH_MARKS else "",
                )
                style = {"color": f"C{number}", "linestyle": ["-", "--", ":", "-."][number % 4]}
                (lines[variants[number]],) = axes.plot(
                    run["step"], run[measure], marker=marker, ms=2.5, **style
                )
        column[0].set_title(runs["backbone"][0])
        column[-1].set_xlabel("Step")
        column[-1].xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    for axes, label in zip(grid[:, 0], measures.values(), strict=True):
        axes.set_ylabel(label)
    figure.align_ylabels()
    figure.legend(list(lines.values()), list(lines), loc="outside upper center", ncols=3)


def _variant(run: Run) -> str:
    kinds = {
        "dynamic sampling" if run.drops_groups else "no dynamic sampling": True,
        "skipping (sees fewer riddles)": run.skipping,
        f"{run.control} control": run.control,
        "own data": run.data,
    }
    return ", ".join(kind for kind, applies in kinds.items() if applies)
