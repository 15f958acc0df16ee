"""classes.parquet, which either source fills."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from metar.errors import MetarError
from metar.files import Columns, atomic_write

log = logging.getLogger(__name__)

ROW_GROUP_SIZE = 20_000


class Class(NamedTuple):
    qid: str
    label: str | None
    description: str | None
    aliases: list[str]  # sorted, as are the parents: the query service gives them in no order
    sitelinks: int
    parents: list[str]
    english_label: str | None = None
    """In a study of another language, for the taxonomy and the block list."""


COLUMNS: Columns = {
    "qid": pl.String,
    "label": pl.String,
    "description": pl.String,
    "aliases": pl.List(pl.String),
    "sitelinks": pl.Int64,
    "parents": pl.List(pl.String),
    "english_label": pl.String,
}


def english_labels(language: str) -> pl.Expr:
    return pl.col("label" if language == "en" else "english_label")


def write_classes(classes: Iterator[Class], output: Path, source: str, language: str) -> None:
    import pyarrow.parquet as pq  # a slow import, and nearly every job imports this module

    unused = ["english_label"] if language == "en" else []
    count, schema = 0, pl.DataFrame(schema=COLUMNS).drop(unused).to_arrow().schema
    with atomic_write(output) as scratch, pq.ParquetWriter(scratch, schema) as writer:
        while group := list(islice(classes, ROW_GROUP_SIZE)):
            table = pl.DataFrame(group, schema=COLUMNS, orient="row")
            writer.write_table(table.drop(unused).to_arrow())
            count += len(group)
        if not count:
            raise MetarError(f"{source} has no item with a subclass-of (P279) statement.")
    log.info(f"{count:,} classes from {source}")
