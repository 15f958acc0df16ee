"""Each riddle's trials, over all the rounds."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from metar.files import digest

SLOT = ("answer", "variant")
"""The columns that the trials of one riddle share. An answer's first riddle is variant 0."""


def riddle_id(riddle: str | None, answer: str) -> str:
    """It starts with a letter, or a spreadsheet might take it for a number."""
    return f"r{digest([riddle, answer])[:11]}"


def with_ids(table: pl.DataFrame) -> pl.DataFrame:
    ids = [riddle_id(*row) for row in table["riddle", "answer"].iter_rows()]
    return table.with_columns(id=pl.Series(ids, dtype=pl.String))


def read_dataset(path: Path) -> pl.DataFrame:
    """One that was kept from an earlier version has no ids."""
    table = pl.read_parquet(path, glob=False)
    return table if "id" in table else with_ids(table)


def read_round(path: Path) -> pl.DataFrame:
    """A round has these columns only where answers have several riddles."""
    table = pl.read_parquet(path, glob=False)
    if "variant" in table:
        return table
    return table.with_columns(variant=pl.lit(0, pl.Int64), imagery=pl.lit(None, pl.String))


def read_trials(rounds: Iterable[Path]) -> pl.DataFrame:
    return pl.concat(map(read_round, rounds))


def last_trials(trials: pl.DataFrame) -> pl.DataFrame:
    """Of each riddle, with its `id` and the number of its `rounds`."""
    last = trials.unique(SLOT, keep="last", maintain_order=True)
    return with_ids(last).with_columns(rounds=pl.col("round") + 1)
