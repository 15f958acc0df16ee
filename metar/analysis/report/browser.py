"""The riddle browser's data. Histories are packed a few together, and unpacked only when opened."""

import base64
from collections.abc import Collection
from typing import Any

import msgspec
import polars as pl
from isal import igzip

from metar import paths
from metar.analysis.trials import all_trials, read
from metar.config import Settings

HISTORIES_PER_PACK = 100
LISTED = ["answer", "riddle", "h1", "h2", "h3", "outcome", "pass_rate", "rounds", "split"]


def browser_data(settings: Settings, files: Collection[paths.ResultPath]) -> dict[str, Any]:
    """`files` are the results that it may read."""
    dataset = read(settings, paths.DATASET)
    trials = None if settings.riddles.file else all_trials(settings)
    if trials is None:
        return {
            "index": _packed(dataset.with_columns(outcome=pl.lit("PASS"))[LISTED].rows()),
            "packs": [],
        }
    answers = (
        trials.group_by("answer", maintain_order=True)
        .agg(
            pl.last("h1", "h2", "h3", "outcome", "pass_rate"),
            pl.col("riddle").drop_nulls().last(),
            rounds=pl.len(),
            history=pl.struct("riddle", "outcome", "attempts"),
        )
        .join(dataset["answer", "split"], on="answer", how="left", maintain_order="left")
    )
    packs = [
        _packed([[_trial(**trial) for trial in history] for history in part["history"].to_list()])
        for part in answers.iter_slices(HISTORIES_PER_PACK)
    ]
    return {
        "index": _packed(answers[LISTED].rows()),
        "packs": packs,
        "packSize": HISTORIES_PER_PACK,
    }


def _trial(riddle: str | None, outcome: str, attempts: list[dict[str, Any]]) -> list[Any]:
    return [riddle, outcome, [list(attempt.values()) for attempt in attempts]]


def _packed(value: object) -> str:
    """ISA-L's best level is nine times as fast as zlib's usual one, for 7% more bytes."""
    return base64.b64encode(igzip.compress(msgspec.json.encode(value), 3, mtime=0)).decode()
