"""Reading the tables that users supply, as people really save them."""

import reprlib
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from metar.errors import MetarError
from metar.matching.stored_names import unambiguous_aliases
from metar.tables import records
from metar.tables.cells import (
    LIST_COLUMNS,
    may_be_several,
    printed_list,
    read_cell,
    several,
    shows_its_parts,
)
from metar.tables.delimited import SEPARATORS, text_rows
from metar.tables.limits import refuse_if_huge
from metar.tables.rows import Rows, fault

__all__ = [
    "CHAT",
    "LIST_COLUMNS",
    "SEPARATORS",
    "Rows",
    "fault",
    "read_numbered",
    "read_records",
    "read_rows",
    "read_table",
    "with_plain_answers",
    "with_unambiguous_aliases",
]

CHAT = pl.List(pl.Struct({"role": pl.String, "content": pl.String}))
UNREADABLE = (
    OSError,
    EOFError,
    LookupError,
    SyntaxError,
    TypeError,  # openpyxl's word for a part that it does not know
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
    pl.exceptions.PolarsError,
)


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame:
    """The named columns as text, so "NA" and "1984" stay what they are. Empty cells are null."""
    return _read(path, required, optional)[0]


def read_numbered(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> pl.DataFrame:
    """The same with `row`, the place in the file, for a caller that has more to check."""
    table, numbers = _read(path, required, optional)
    return table.with_columns(row=pl.Series(numbers))


def read_rows(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Rows:
    """Each row with its place in the file. All is text, but for lists and maps."""
    return _records(path, required, optional, keeps_nested=True)


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    """Parquet or JSON Lines, as it is."""
    refuse_if_huge(path, path.stat().st_size)
    return (record for _, record in records.records(path))


def with_plain_answers(path: Path, numbered: pl.DataFrame) -> pl.DataFrame:
    """A riddle's answer is one name, as a solver would write it."""
    answers = numbered["answer"].to_list()
    for place, (row, answer) in enumerate(numbered["row", "answer"].iter_rows()):
        if "\t" in answer or "\n" in answer:
            raise fault(path, row, f"answer {reprlib.repr(answer)} has a tab or a line break.")
        if ("'" in answer or '"' in answer) and (items := printed_list(answer)):
            if len(items) > 1 or not items[0].strip():
                raise fault(path, row, f"answer {several('answer', items)}")
            answers[place] = items[0].strip()
    return numbered.with_columns(answer=pl.Series(answers))


def with_unambiguous_aliases(table: pl.DataFrame, language: str = "en") -> pl.DataFrame:
    aliases = unambiguous_aliases(table["answer"].to_list(), table["aliases"].to_list(), language)
    return table.with_columns(aliases=_lists(aliases))


def _read(
    path: Path, required: Sequence[str], optional: Sequence[str]
) -> tuple[pl.DataFrame, list[int]]:
    columns: dict[str, list[Any]] = {name: [] for name in (*required, *optional)}
    numbers: list[int] = []
    for number, record in _records(path, required, optional, keeps_nested=False):
        numbers.append(number)
        for name, values in columns.items():
            values.append(record.get(name))
    series = {
        name: _lists(values) if name in LIST_COLUMNS else pl.Series(values, dtype=pl.String)
        for name, values in columns.items()
    }
    return pl.DataFrame(series), numbers


def _records(
    path: Path, required: Sequence[str], optional: Sequence[str], *, keeps_nested: bool
) -> Rows:
    count = size = 0
    try:
        refuse_if_huge(path, path.stat().st_size)
        rows = _rows(path, required, list(dict.fromkeys([*required, *optional])))
        for number, row in _with_clear_aliases(path, rows):
            record = _record(path, number, row, keeps_nested)
            if not any(record.values()):
                continue
            if empty := [name for name in required if not record.get(name)]:
                raise fault(path, number, f"no {' and no '.join(empty)}.")
            count += 1
            # A workbook stores a repeated text once.
            size += sum(len(str(value)) for value in record.values() if value)
            refuse_if_huge(path, size, count)
            yield number, record
    except UNREADABLE as error:
        raise MetarError(f"Cannot read {path}: {error}") from error
    if required and not count:
        raise MetarError(f"{path} has no rows with {', '.join(required)}.")


def _rows(path: Path, required: Sequence[str], columns: Sequence[str]) -> Rows:
    suffix = path.suffix.lower()
    if suffix in records.SUFFIXES:
        return records.record_rows(path, columns)
    if suffix in (".xlsx", ".xlsm"):
        from metar.tables.workbooks import sheet_rows  # openpyxl is a slow import

        return sheet_rows(path, required, columns)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".docx", ".rtf", ".gz", ".zip"):
        raise MetarError(
            f"{path} is in a format that is not read; save it as .xlsx or 'CSV UTF-8'."
        )
    return text_rows(path, required, columns)


def _record(path: Path, number: int, row: dict[str, Any], keeps_nested: bool) -> dict[str, Any]:
    record = {}
    for name, value in row.items():
        try:
            is_kept = keeps_nested and isinstance(value, list | dict)
            record[name] = value if is_kept else read_cell(name, value)
        except ValueError as error:
            cause = "is not valid text." if isinstance(error, UnicodeError) else error
            raise fault(path, number, f"{name} {cause}") from error
    return record


def _with_clear_aliases(path: Path, rows: Rows) -> Rows:
    """A comma is part of an alias if some row shows that the file divides them in another way."""
    doubt, is_settled = None, False
    for number, row in rows:
        if not is_settled and (aliases := row.get("aliases")):
            is_settled = shows_its_parts(aliases)
            doubt = doubt or (may_be_several(aliases) and (number, reprlib.repr(aliases)))
        yield number, row
    if doubt and not is_settled:
        cause = "may be one or several. Divide them with |, or end a single one with |."
        raise fault(path, doubt[0], f"aliases {doubt[1]} {cause}")


def _lists(values: Sequence[list[str] | None]) -> pl.Series:
    import pyarrow  # polars would make a series of each list

    return pl.Series(pyarrow.array([v or [] for v in values], pyarrow.list_(pyarrow.string())))
