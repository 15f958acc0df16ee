"""Parquet and JSON, whose values have types."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import polars as pl

from metar.errors import MetarError
from metar.files import opened_parquet
from metar.tables.limits import MAX_BYTES, refuse_if_huge
from metar.tables.rows import FENCE, INVISIBLE, Rows, fault, heading, read_lines

SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".json")
BYTES_PER_VALUE = 8


def record_rows(path: Path, columns: Collection[str]) -> Rows:
    for number, record in records(path, columns):
        row: dict[str, Any] = {}
        for key, value in record.items():
            if (name := heading(key)) in columns and value is not None:
                if name in row and row[name] != value:
                    raise fault(path, number, f"it has {name} twice.")
                row[name] = value
        yield number, row


def records(path: Path, columns: Collection[str] | None = None) -> Rows:
    """A Parquet file's other `columns` are not unpacked."""
    if path.suffix.lower() == ".parquet":
        yield from enumerate(_parquet(path, columns).iter_rows(named=True), start=1)
        return
    lines = ["" if line.startswith(FENCE) else line for line in read_lines(path)]
    if next(filter(None, map(str.strip, lines)), "").startswith("["):
        array = "\n".join(lines)
        refuse_if_huge(path, lines=array.count("{") + array.count("["))
        values: Rows = enumerate(_parsed(path, 1, array), start=1)
    else:
        values = ((n, _parsed(path, n, text)) for n, text in enumerate(lines, 1) if text.strip())
    for number, value in values:
        if not isinstance(value, dict):
            raise MetarError(f"{path}, row {number} is not one JSON object.")
        yield number, value


def _parsed(path: Path, number: int, text: str) -> Any:
    try:
        value = json.loads(text.lstrip(INVISIBLE))  # it takes Python's NaN for an empty cell
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()  # half of an emoji cannot be stored
    except json.JSONDecodeError as error:
        place = f"{path}, row {number + error.lineno - 1}"
        raise MetarError(f"{place} is not one JSON object: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise MetarError(f"{path}, row {number} is not one JSON object: {error}") from error
    return value


def _parquet(path: Path, columns: Collection[str] | None) -> pl.DataFrame:
    with opened_parquet(path) as file:
        footer = file.metadata
        names = [n for n in file.schema_arrow.names if columns is None or heading(n) in columns]
        groups = map(footer.row_group, range(footer.num_row_groups))
        chunks = [
            chunk
            for group in groups
            for chunk in map(group.column, range(group.num_columns))
            if chunk.path_in_schema in names or chunk.path_in_schema.partition(".")[0] in names
        ]
        size = sum(max(c.total_uncompressed_size, BYTES_PER_VALUE * c.num_values) for c in chunks)
        refuse_if_huge(path, size, footer.num_rows)
        # The footer counts a repeated text once. Polars too keeps it once, unless it is stored as
        # its difference from the text before. Such a file is measured a few rows at a time.
        if deltas := [
            c.total_uncompressed_size for c in chunks if "DELTA_BYTE_ARRAY" in c.encodings
        ]:
            size = 0
            for batch in file.iter_batches(max(1, MAX_BYTES // max(deltas)), columns=names):
                refuse_if_huge(path, size := size + batch.nbytes)
    table = pl.read_parquet(path, columns=names, glob=False) if names else pl.DataFrame()
    refuse_if_huge(path, sum(map(_text_bytes, table)))
    return table


def _text_bytes(column: pl.Series) -> int:
    match column.dtype:
        case pl.List() | pl.Array():
            return _text_bytes(column.explode())
        case pl.Struct():
            return sum(map(_text_bytes, column.struct.unnest()))
        case pl.Binary():
            return int(column.bin.size().cast(pl.Int64).sum())
        case pl.String():
            return int(column.str.len_bytes().cast(pl.Int64).sum())
        case pl.Categorical() | pl.Enum():
            return int(column.cat.len_bytes().cast(pl.Int64).sum())
    return 0
