"""verl's logs as one row a step."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import polars as pl

from metar.config import Run
from metar.gauges import Gauge
from metar.training.accounting import COUNTS

OTHER_COUNTS = ("resumed_rollouts", "generated_tokens", "carried_tokens")
TIMERS = {
    "generating": "gen",
    "rescoring": "old_log_prob",
    "updating": "update_actor",
    "syncing": "update_weights",
    "saving": "save_checkpoint",
    "testing": "testing",
}
COLUMNS = {
    "accuracy": "metar/accuracy",  # over dropped groups too
    "reward": "critic/score/mean",  # this and the next two: over the groups that were trained on
    "entropy": "actor/entropy",
    "response_length": "response_length/mean",
    "rollouts": "metar/rollouts",
    "seconds": "timing_s/step",
    **{count: f"metar/{count}" for count in (*COUNTS, *OTHER_COUNTS)},
    "mismatch": "training/rollout_probs_diff_mean",
    "age": "training/off_policy/trajectory_staleness_worst/mean",
    "max_age": "training/off_policy/trajectory_staleness_worst/max",
    **{f"seconds_{part}": f"timing_s/{timer}" for part, timer in TIMERS.items()},
}
STEPS_TO_TIME = 10  # the latest, since responses grow


def next_log(folder: Path) -> Path:
    """verl empties its log when it resumes, so each attempt has its own."""
    return folder / f"metrics-{len(_logs(folder)):04}.jsonl"


def read_metrics(folder: Path, sources: Sequence[str] = ()) -> pl.DataFrame:
    """Of a step that was run twice, the later attempt counts. A crash can leave a step out."""
    return read_logs(*_logs(folder), sources=sources)


def read_logs(*logs: Path, sources: Sequence[str] = ()) -> pl.DataFrame:
    columns = COLUMNS | {f"accuracy_{name}": f"metar/accuracy_{name}" for name in sources}
    steps: dict[int, dict[str, float]] = {}
    for path in filter(Path.exists, logs):
        *whole_lines, _ = path.read_bytes().split(b"\n")
        steps |= {record["step"]: record["data"] for record in map(json.loads, whole_lines)}
    steps.pop(0, None)  # the held-out riddles, before training
    rows = [(step, *map(steps[step].get, columns.values())) for step in sorted(steps)]
    schema = {"step": pl.Int64} | dict.fromkeys(columns, pl.Float64)
    table = pl.DataFrame(rows, schema=schema, orient="row")
    return completed(table)


def completed(metrics: pl.DataFrame) -> pl.DataFrame:
    """With the columns that a table from before 0.4 lacks. Nothing was aborted then."""
    empty = pl.DataFrame(schema=dict.fromkeys(COLUMNS, pl.Float64))
    return (
        pl.concat([metrics, empty], how="diagonal_relaxed")
        .with_columns(pl.col("rollouts", *COUNTS, *OTHER_COUNTS).round().cast(pl.Int64))
        .with_columns(pl.col("^(seconds|aborted)_.*$").fill_null(0))
    )  # verl times only what it did


def read_held_out(folder: Path, sources: Sequence[str] = ()) -> pl.DataFrame:
    rows = [json.loads(path.read_bytes()) for path in folder.glob("held_out/[0-9]*.json")]
    schema = pl.Schema({"step": pl.Int64, "accuracy": pl.Float64, "response_length": pl.Float64})
    schema.update({f"accuracy_{name}": pl.Float64() for name in sources})
    return pl.DataFrame(rows, schema=schema).sort("step")


def gauge_of(folder: Path, run: Run, step: int) -> Gauge:
    """As of `step`: an earlier attempt may have logged steps that it did not save."""
    so_far = pl.col("step") <= step
    recent = read_metrics(folder).filter(so_far).tail(STEPS_TO_TIME)
    seconds, accuracy = (recent[name].drop_nulls().to_list() for name in ("seconds", "accuracy"))
    return Gauge(
        run.name,
        step,
        run.steps,
        "steps",
        seconds_left=(run.steps - step) * fmean(seconds) if seconds else None,
        accuracy=accuracy[-1] if accuracy else None,
        held_out=read_held_out(folder).filter(so_far).select("step", "accuracy").rows(),
    )


def _logs(folder: Path) -> list[Path]:
    return sorted(folder.glob("metrics-*.jsonl"))
