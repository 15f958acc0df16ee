"""One model's responses to every benchmark, asked in one go so that its server stays full."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from metar.config import Settings, Weights
from metar.errors import MetarError
from metar.files import read_record, write_parquet
from metar.models import ModelClient, Request
from metar.models.weights import read_manifest
from metar.prompts import Message

REPLY_COLUMNS = pl.Schema(
    {
        "response": pl.String,
        "reasoning": pl.String,
        "finish_reason": pl.String,
        "input_tokens": pl.Int64,
        "output_tokens": pl.Int64,
    }
)
ROW_GROUP_SIZE = 1000  # so that scoring can read long responses a few at a time


def write_responses(
    settings: Settings, model: str, questions: Sequence[Path], outputs: Sequence[Path]
) -> None:
    """`questions` and `outputs` have a file for each selected benchmark, in order."""
    names, entry = settings.evaluation.benchmarks, settings.model(model)
    tables = [with_repeats(settings, *pair) for pair in zip(names, questions, strict=True)]
    requests = [request for table in tables for request in requests_of(model, table)]
    replies = ModelClient(settings, model).ask_all(requests)
    for name, table, asked, output in zip(names, tables, questions, outputs, strict=True):
        own, replies = replies[: len(table)], replies[len(table) :]
        if all(reply.finish_reason == "refused" for reply in own):
            raise MetarError(f"{model}'s provider refused every prompt of {name}.")
        if isinstance(entry, Weights):
            revision = read_manifest(settings, model).identity
        else:
            revision = ", ".join(sorted({reply.served_by for reply in own if reply.served_by}))
        record = {
            "model": model,
            "model_source": entry.source,
            "model_revision": revision,
            "sampling": entry.sampling.model_dump(exclude_none=True),
            "benchmark": name,
            "repeats": settings.benchmark(name).repeats,
            **read_record(asked),
        }
        rows = [
            (r.text, r.reasoning, r.finish_reason, r.input_tokens, r.output_tokens) for r in own
        ]
        answered = pl.DataFrame(rows, schema=REPLY_COLUMNS, orient="row")
        write_parquet(table.select("id", "repeat").hstack(answered), output, record, ROW_GROUP_SIZE)


def requests_of(model: str, asked: pl.DataFrame) -> Iterator[Request]:
    for turns, repeat in asked.select("messages", "repeat").iter_rows():
        yield Request("evaluate", model, tuple(Message(**turn) for turn in turns), sample=repeat)


def with_repeats(settings: Settings, name: str, questions: Path) -> pl.DataFrame:
    table = pl.read_parquet(questions, glob=False)
    if not table["repeat"].has_nulls():  # each repeat has a row already
        return table
    repeats = pl.DataFrame({"repeat": range(settings.benchmark(name).repeats)})
    return table.drop("repeat").join(repeats, how="cross", maintain_order="left_right")
