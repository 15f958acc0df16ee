"""Reading the tables that users supply, as people really save them."""

import csv
import datetime
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from metar.errors import MetarError
from metar.files import opened_parquet
from metar.matching import unambiguous_aliases

SEPARATORS = (",", ";", "\t")
# Columns that hold several values. In text they are separated by "|".
LIST_COLUMNS = ("aliases",)
# The paper's riddles are 3,444 rows and 3 MB.
MOST_BYTES = 200_000_000
MOST_ROWS = 500_000
MOST_COLUMNS = 100
LONGEST_CELL = csv.field_size_limit()
MOST_ROWS_ABOVE_A_HEADER = 100

CHAT = pl.List(pl.Struct({"role": pl.String, "content": pl.String}))

Rows = Iterable[tuple[int, dict[str, Any]]]


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame:
    """The named columns as text, so "NA" and "1984" stay what they are. Empty cells are null."""
    columns, records = [*required, *optional], []
    try:
        _refuse_if_huge(path, path.stat().st_size)
        for number, row in _rows(path, required):
            _refuse_if_huge(path, rows=number)
            record = {c: _cell(c, row.get(c), f"{path}, row {number}") for c in columns}
            if not any(record.values()):
                continue
            if empty := [column for column in required if not record[column]]:
                raise MetarError(f"{path}, row {number}: no {' and no '.join(empty)}.")
            records.append(record)
    except UnicodeDecodeError as error:
        raise MetarError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'. ({error})") from error
    except (
        OSError,
        KeyError,
        SyntaxError,
        ValueError,
        csv.Error,
        zipfile.BadZipFile,
        pl.exceptions.PolarsError,
    ) as error:
        raise MetarError(f"Cannot read {path}: {error}") from error
    if not records:
        raise MetarError(f"{path} has no rows with {', '.join(required)}.")
    schema = {c: pl.List(pl.String) if c in LIST_COLUMNS else pl.String() for c in columns}
    return pl.DataFrame(records, schema=schema)


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    """Parquet or JSON Lines, as it is."""
    _refuse_if_huge(path, path.stat().st_size)
    return (record for _, record in _records(path))


def with_unambiguous_aliases(table: pl.DataFrame) -> pl.DataFrame:
    aliases = unambiguous_aliases(table["answer"].to_list(), table["aliases"].to_list())
    return table.with_columns(aliases=pl.Series(aliases, dtype=pl.List(pl.String)))


def _refuse_if_huge(path: Path, size: int = 0, rows: int = 0) -> None:
    if size > MOST_BYTES or rows > MOST_ROWS:
        raise MetarError(
            f"{path} is past the limit for a table: {MOST_ROWS:,} rows, and "
            f"{MOST_BYTES / 1e6:.0f} MB when unpacked."
        )


def _rows(path: Path, required: Sequence[str]) -> Rows:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".jsonl"):
        return ((n, {_heading(k): v for k, v in row.items()}) for n, row in _records(path))
    if suffix in (".xls", ".ods", ".numbers"):
        raise MetarError(
            f"{path} is in a format that is not read; save it as .xlsx or 'CSV UTF-8'."
        )
    return _sheet_rows(path, required) if suffix == ".xlsx" else _text_rows(path, required)


def _records(path: Path) -> Rows:
    if path.suffix.lower() == ".parquet":
        with opened_parquet(path) as file:
            footer = file.metadata
        size = sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))
        _refuse_if_huge(path, size, footer.num_rows)
        yield from enumerate(pl.read_parquet(path, glob=False).iter_rows(named=True), start=1)
        return
    for number, line in enumerate(_lines(path), start=1):
        try:
            if line.strip():
                yield number, msgspec.json.decode(line, type=dict[str, Any])
        except msgspec.DecodeError as error:
            raise MetarError(f"{path}, row {number} is not one JSON object: {error}") from error


def _lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig") as file:  # a fence is left by pasting from a chat
        lines = ["\n" if line.startswith("```") else line for line in islice(file, 10 * MOST_ROWS)]
        if file.read(1):
            _refuse_if_huge(path, rows=len(lines))
    return lines


def _text_rows(path: Path, required: Sequence[str]) -> Rows:
    lines = _lines(path)
    may_be_list = path.suffix.lower() in (".txt", "") and len(required) == 1
    # The header is the first line that names the required columns, and it shows the separator.
    for start, line in enumerate(lines[:MOST_ROWS_ABOVE_A_HEADER]):
        for separator in SEPARATORS:
            header = line.split(separator, MOST_COLUMNS)
            if _is_header(header, required) and not (may_be_list and len(header) == 1 and start):
                return _below_the_header(path, _split(path, lines, start, separator))
    if may_be_list:
        return ((number, {required[0]: line}) for number, line in enumerate(lines, start=1))
    raise _no_header(path, required)


def _split(
    path: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, Sequence[Any]]]:
    # Tab-separated text has no quoting rule that writers agree on, so it is read leniently.
    reader = csv.reader(
        lines[start:], delimiter=separator, skipinitialspace=True, strict=separator != "\t"
    )
    width = 0
    try:
        for cells in reader:
            width = width or len(cells)
            if any(cell.strip() for cell in cells[width:]):
                raise csv.Error(
                    f"more cells than the header has. Put text with {separator!r} in quotes"
                )
            yield start + reader.line_num, cells
    except csv.Error as error:
        raise MetarError(f"{path}, row {start + reader.line_num}: {error}.") from error


def _sheet_rows(path: Path, required: Sequence[str]) -> Rows:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _refuse_if_huge(path, sum(part.file_size for part in archive.infolist()))
    starts = {}
    for sheet in openpyxl.load_workbook(path, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some writers record them wrongly
        top = sheet.iter_rows(1, MOST_ROWS_ABOVE_A_HEADER, 1, MOST_COLUMNS, values_only=True)
        if found := [n for n, cells in enumerate(top, start=1) if _is_header(cells, required)]:
            starts[sheet] = found[0]
    if len(starts) > 1:
        raise MetarError(
            f"{path} has such a table on several sheets: {[s.title for s in starts]}. Keep one."
        )
    for sheet, start in starts.items():
        rows = sheet.iter_rows(min_row=start, min_col=1, max_col=MOST_COLUMNS, values_only=True)
        return _below_the_header(path, enumerate(rows, start))
    raise _no_header(path, required)


def _below_the_header(path: Path, rows: Iterator[tuple[int, Sequence[Any]]]) -> Rows:
    start, first = next(rows)
    header = [_heading(cell) for cell in first]
    if twice := {name for name in header if name and header.count(name) > 1}:
        raise MetarError(f"{path}, row {start}: the header has {', '.join(sorted(twice))} twice.")
    for number, cells in rows:
        # Where two exports were joined, the header comes again.
        if not (cells and _heading(cells[0]) == header[0] and [*map(_heading, cells)] == header):
            yield number, dict(zip(header, cells, strict=False))


def _is_header(cells: Sequence[Any], required: Sequence[str]) -> bool:
    return set(required) <= set(map(_heading, cells))


def _no_header(path: Path, required: Sequence[str]) -> MetarError:
    bare = " A list with no header is read from a .txt file." if len(required) == 1 else ""
    return MetarError(f"{path} needs a header row with {', '.join(required)}.{bare}")


def _heading(cell: object) -> str:
    return re.sub(r"[\s-]+", "_", str(cell).strip().strip('"').strip().casefold()) if cell else ""


def _cell(column: str, value: object, place: str) -> str | list[str] | None:
    if isinstance(value, datetime.date | datetime.time):  # a spreadsheet makes one of "May 4"
        raise MetarError(
            f"{place}: {column} is the date {value}. Format the cell as text, and retype it."
        )
    if isinstance(value, str) and len(value) > LONGEST_CELL:
        raise MetarError(f"{place}: {column} is past the limit of {LONGEST_CELL:,} characters.")
    if column in LIST_COLUMNS:
        parts = value if isinstance(value, list) else str(value or "").split("|")
        return [text for part in parts if part is not None and (text := _text(part))]
    return None if value is None else _text(value) or None


def _text(value: object) -> str:
    is_whole = isinstance(value, float) and value.is_integer()  # 1984 in a column of numbers
    return (f"{value:.0f}" if is_whole else str(value)).replace("\N{NO-BREAK SPACE}", " ").strip()
