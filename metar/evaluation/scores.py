"""Scoring responses. It calls no model, so a scorer's fix costs only this."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from metar.config import Settings
from metar.evaluation.benchmarks import benchmark
from metar.evaluation.responses import ROW_GROUP_SIZE
from metar.files import opened_parquet, read_record, write_json, write_parquet
from metar.models.messages import ending, final_text

log = logging.getLogger(__name__)

COLUMNS = pl.Schema(
    {
        "id": pl.String,
        "repeat": pl.Int64,
        "extracted": pl.String,
        "correct": pl.Boolean,
        "official": pl.Boolean,
        "outcome": pl.String,
        "unit": pl.String,
    }
)
MAX_KEPT_ANSWER_LENGTH = 10_000


def write_all_scores(
    settings: Settings,
    questions: Sequence[Path],
    responses: Sequence[Path],
    scores: Sequence[Path],
    records: Sequence[Path],
) -> None:
    """Each has a file for each selected benchmark, in order."""
    for name, *files in zip(
        settings.evaluation.benchmarks, questions, responses, scores, records, strict=True
    ):
        write_scores(settings, name, *files)


def write_scores(
    settings: Settings, name: str, questions: Path, responses: Path, output: Path, record: Path
) -> None:
    definition = benchmark(settings, name)
    asked = pl.read_parquet(questions, columns=["id", "repeat", "key"], glob=False)
    keys = {(id, repeat): json.loads(key) for id, repeat, key in asked.iter_rows()}
    rows = []
    for id, repeat, response, finish_reason in _streamed(responses):
        key = keys[id, repeat if (id, repeat) in keys else None]
        extracted, correct, official = definition.score(final_text(response, finish_reason), key)
        outcome = _outcome(correct, extracted, finish_reason)
        kept = extracted and extracted[:MAX_KEPT_ANSWER_LENGTH]
        unit = definition.unit(key) if definition.unit else id
        rows.append((id, repeat, kept, correct, official, outcome, unit))
    write_parquet(pl.DataFrame(rows, schema=COLUMNS, orient="row"), output)
    write_json(read_record(responses), record)
    counts = Counter(outcome.replace("_", " ") for *_, outcome, _ in rows)
    log.info(f"{responses}: {', '.join(f'{n:,} {outcome}' for outcome, n in counts.most_common())}")


def _streamed(responses: Path) -> Iterator[tuple[str, int, str, str]]:
    columns = ["id", "repeat", "response", "finish_reason"]
    with opened_parquet(responses) as file:
        for batch in file.iter_batches(ROW_GROUP_SIZE, columns=columns):
            yield from zip(*batch.to_pydict().values(), strict=True)


def _outcome(correct: bool, extracted: str | None, finish_reason: str) -> str:
    if (end := ending(finish_reason)) != "finished":
        return end
    return "right" if correct else "no_answer" if extracted is None else "wrong"
