"""Writing files whole, and naming things by their content."""

import hashlib
import io
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

if TYPE_CHECKING:  # verl's environment has no polars
    import polars as pl

type Columns = "dict[str, pl.DataType | type[pl.DataType]]"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path`, a file or a folder, only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        yield scratch
        if scratch.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        scratch.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.unlink(missing_ok=True)


def write_parquet(
    table: pl.DataFrame, path: Path, record: object = None, rows_a_group: int | None = None
) -> None:
    """`record` is JSON data on how the table was made. It goes in the file's footer."""
    metadata = {"metar": json.dumps(record)} if record else None
    packed = io.BytesIO()  # polars would report a full disk as a malformed file
    table.write_parquet(packed, metadata=metadata, row_group_size=rows_a_group)
    with atomic_write(path) as scratch:
        scratch.write_bytes(packed.getbuffer())


@contextmanager
def opened_parquet(path: Path) -> Iterator[Any]:
    """Given a Python file, Arrow's threads may need Python as it exits, which aborts the job."""
    import pyarrow.parquet

    with pyarrow.OSFile(str(path)) as file:
        yield pyarrow.parquet.ParquetFile(file)


def read_record(path: Path) -> dict[str, Any]:
    import polars as pl

    with path.open("rb") as file:
        return dict(json.loads(pl.read_parquet_metadata(file).get("metar", "{}")))


def write_csv(table: pl.DataFrame, path: Path, decimals: int = 2) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    import polars as pl

    inert = table.with_columns(pl.col(pl.String).str.replace(r"^\s*[-=+@]", "'$0"))
    write_text(inert.write_csv(float_precision=decimals), path)


def write_json(record: object, path: Path) -> None:
    write_text(msgspec.json.encode(record).decode(), path)


def read_json[T](path: Path, kind: type[T]) -> T:
    return msgspec.json.decode(path.read_bytes(), type=kind)


def write_text(text: str, path: Path) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def digest(value: object) -> str:
    """A 128-bit name for JSON-like data. Stored replies are found by it, so it must not change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
