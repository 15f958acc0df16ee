"""A run's riddles and tables, as the rows that verl reads."""

import json
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from metar.checkers import own
from metar.config import Run, Settings
from metar.config.question_tables import DataSource
from metar.errors import MetarError
from metar.files import Columns, digest, write_parquet
from metar.prompts import as_chat, riddle_prompt
from metar.tables import CHAT
from metar.tables.questions import read_items

MAX_MIXED_ROWS = 1_000_000
MIXED_COLUMNS: Columns = {
    **dict.fromkeys(["source", "split", "answer", "checker", "key"], pl.String),
    "prompt": CHAT,
    "aliases": pl.List(pl.String),
    "pass_rate": pl.Float64,
}


def write_training_data(
    settings: Settings, run: str, riddles: Sequence[Path], training: Path, held_out: Path
) -> None:
    """`riddles` is the run's table of those, if it has any."""
    entry = settings.runs[run]
    tables = [
        _of_table(settings, source) if source.checker else _of_riddles(settings, entry, *riddles)
        for source in entry.sources
    ]
    labels = (pl.lit(source.label).alias("source") for source in entry.sources)
    tables = [table.with_columns(label) for table, label in zip(tables, labels, strict=True)]
    to_train = [table.filter(split="train") for table in tables]
    if (count := sum(map(len, to_train))) < entry.batch_size:
        kind = "questions" if entry.tables else "riddles"
        raise MetarError(
            f"{run}: {count} training {kind} do not fill a batch of {entry.batch_size}. "
            f"Lower training.batch_size, or give it more {kind}."
        )
    write_parquet(_for_verl(entry, _mixed(entry, to_train)), training)
    tested = pl.concat(tables).filter(split="test")
    if entry.tables:  # riddles are split by their answers
        tested = tested.join(pl.concat(to_train), "prompt", "anti", maintain_order="left")
    write_parquet(_for_verl(entry, tested), held_out)


def _of_riddles(settings: Settings, run: Run, dataset: Path) -> pl.DataFrame:
    table, template = pl.read_parquet(dataset, glob=False), getattr(settings.prompts, run.prompt)
    prompts = [as_chat(riddle_prompt(template, row)) for row in table.to_dicts()]
    table = table.with_columns(prompt=pl.Series(prompts, dtype=CHAT))
    return table.match_to_schema(MIXED_COLUMNS, missing_columns="insert", extra_columns="ignore")


def _of_table(settings: Settings, source: DataSource) -> pl.DataFrame:
    checker = own.name_of(source.checker_file) if source.checker_file else source.checker
    rows = [
        {
            "split": item.split or "train",
            "answer": str(item.key.get("right") or item.key.get("answer")),
            "checker": checker,
            "key": json.dumps(item.key, default=str),
            "prompt": as_chat(item.messages),
            "aliases": [],
        }
        for item in read_items(settings, source)
    ]
    return pl.DataFrame(rows, MIXED_COLUMNS)


def _mixed(run: Run, tables: list[pl.DataFrame]) -> pl.DataFrame:
    """Each source gets its weight's share of the rows: none is cut, so the others are repeated."""
    weights = [source.weight for source in run.sources]
    for source, table in zip(run.sources, tables, strict=True):
        if table.is_empty():
            raise MetarError(f"{run.name}: {source.source} has no rows to train on.")
    scale = max(len(table) / weight for table, weight in zip(tables, weights, strict=True))
    if scale * sum(weights) > MAX_MIXED_ROWS:
        raise MetarError(
            f"{run.name}: at these weights one pass over `data` has over {MAX_MIXED_ROWS:,} rows. "
            "Give its largest table more weight, or take a sample of it."
        )
    parts = []
    for table, weight in zip(tables, weights, strict=True):
        times, rest = divmod(round(scale * weight), len(table))
        parts += [table] * times + [table[sorted(range(len(table)), key=digest)[:rest]]]
    return pl.concat(parts)


def _for_verl(run: Run, table: pl.DataFrame) -> pl.DataFrame:
    """Checkpoints are found by these rows, so riddles alone get no column that they never had."""
    more = ["source", "checker", "key"] if run.tables else []
    return table.select(
        *(["pass_rate"] if run.recipe == "skipping" else []),
        data_source=pl.col("source") if run.tables else pl.repeat("riddles", pl.len()),
        prompt="prompt",
        reward_model=pl.struct(style=pl.lit("rule"), ground_truth="answer"),
        extra_info=pl.struct("aliases", *more, index=pl.int_range(pl.len())),
    )
