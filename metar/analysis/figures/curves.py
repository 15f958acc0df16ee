"""What the figures over training steps share."""

import math
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metar import paths
from metar.analysis.figures import keep_in_range, wrapped
from metar.analysis.report.redaction import verl_settings
from metar.analysis.trials import read
from metar.config import Run, Settings

MAX_STEPS_WITH_MARKS = 20
LEGEND_LETTERS = 105  # across the page


def of_every_run(settings: Settings, file: paths.ResultPath) -> pl.DataFrame:
    tables = (
        read(settings, file, run=run.name).select(
            pl.lit(run.name).alias("run"),
            pl.lit(run.backbone).alias("backbone"),
            pl.lit(_variant(run, settings.training.runs)).alias("variant"),
            pl.all(),
        )
        for run in settings.training.runs
    )
    return pl.concat(tables, how="diagonal")  # a mixture has a column for each source


def draw_curves(table: pl.DataFrame, figure: Figure, measures: dict[str, str]) -> None:
    """A row for each measure and a column for each backbone. Seeds of one run share a colour."""
    backbones = table.partition_by("backbone")
    variants = table["variant"].unique(maintain_order=True).to_list()
    columns = max(1, min(3, LEGEND_LETTERS // max(map(len, variants))))
    figure.set_figheight(0.55 + 0.15 * -(-len(variants) // columns) + 1.5 * len(measures))
    grid = figure.subplots(len(measures), len(backbones), sharex="col", sharey="row", squeeze=False)
    lines = {}
    for column, runs in zip(grid.T, backbones, strict=True):
        for axes, measure in zip(column, measures, strict=True):
            for run in runs.partition_by("run"):
                number, marker = (
                    variants.index(run["variant"][0]),
                    "o" if len(run) <= MAX_STEPS_WITH_MARKS else "",
                )
                style = {
                    "color": f"C{number}",
                    "linestyle": ["-", "--", ":", "-."][(number + number // 8) % 4],
                }
                points = run.select("step", measure).drop_nulls().get_columns()
                (lines[variants[number]],) = axes.plot(*points, marker=marker, ms=2.5, **style)
        column[0].set_title(wrapped(runs["backbone"][0], len(backbones)))
        column[-1].set_xlabel("Training step")
        column[-1].xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    for row, (measure, label) in zip(grid, measures.items(), strict=True):
        row[0].set_ylabel(label)
        keep_in_range(list(row), 100 if measure.startswith("per_cent") else math.inf)
    figure.align_ylabels()
    figure.legend(list(lines.values()), list(lines), loc="outside upper center", ncols=columns)


def _variant(run: Run, runs: list[Run]) -> str:
    """What sets it apart from the other runs of its backbone, but for its seed."""
    own, others = (
        _described(run),
        [_described(each) for each in runs if each.backbone == run.backbone],
    )
    differing = [key for key in own if any(other.get(key) != own[key] for other in others)]
    labels = [f"{key.rpartition('.')[2]}: {own[key]}" for key in differing]
    return ", ".join(["dynamic sampling" if run.drops_groups else "no dynamic sampling", *labels])


def _described(run: Run) -> dict[str, object]:
    left_out = ("seed", "dynamic_sampling", "verl")
    shaping = {key: value for key, value in run.fingerprint().items() if key not in left_out}
    mixture = " + ".join(
        f"{s.weight:g} {s.label}" if len(run.sources) > 1 else s.label for s in run.sources
    )
    data = Path(run.riddle_file).stem if run.riddle_file else mixture
    lora = (
        {"lora": f"rank {run.lora.rank}, alpha {run.lora.alpha or run.lora.rank}"}
        if run.lora
        else {}
    )
    return {"data": data, **shaping, **lora, **verl_settings(run.fingerprint().get("verl", {}))}
