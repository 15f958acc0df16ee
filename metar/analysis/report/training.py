"""Where each training run's rollouts, tokens and seconds went."""

import polars as pl

from metar import paths
from metar.analysis.report.results import Files
from metar.analysis.trials import read
from metar.config import Settings
from metar.training.accounting import GROUP_KINDS
from metar.training.metrics import TIMERS, completed


def training_section(settings: Settings, files: Files) -> dict[str, pl.DataFrame]:
    """Of each run that has made a step."""
    steps = [
        completed(read(settings, paths.METRICS, run=name)).with_columns(
            run=pl.lit(name), recipe=pl.lit(run.recipe)
        )
        for name, run in settings.runs.items()
        if paths.METRICS.fill(run=name) in files
    ]
    if not any(map(len, steps)):
        return {}
    runs = pl.concat(steps, how="diagonal_relaxed").group_by("run", maintain_order=True)
    counts = [
        runs.agg(
            pl.lit(unit).alias("counted in"),
            *(pl.sum(f"{kind}_{unit}").alias(kind) for kind in GROUP_KINDS),
        )
        for unit in ("rollouts", "tokens")
    ]
    by_run = pl.col("run").cast(pl.Enum(list(settings.runs)))
    return {
        "rollouts": pl.concat(counts)
        .sort(by_run, maintain_order=True)
        .rename({"trained": "trained on"}),
        "seconds": runs.agg(
            pl.first("recipe"),
            pl.mean("seconds").alias("whole step"),
            *(pl.mean(f"seconds_{part}").alias(part) for part in TIMERS),
        ),
        "staleness": runs.agg(
            pl.mean("mismatch", "age"),
            pl.max("max_age").cast(pl.Int64),
            share_resumed=pl.sum("resumed_rollouts") / pl.sum("rollouts"),
        ),
    }
