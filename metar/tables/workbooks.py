"""Excel workbooks, whose cells may show another text than the value that they hold."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import column_index_from_string

from metar.errors import MetarError
from metar.tables.cells import Shown, Unreadable
from metar.tables.limits import MAX_COLUMNS, MAX_ROWS_ABOVE_A_HEADER, refuse_if_huge
from metar.tables.rows import Cells, Rows, below_the_header, is_header, no_header

Merged = dict[int, dict[int, int]]
"""The last row of a merged cell, by its first row and its column."""

MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]+(\d+)"')
UNCALCULATED = Unreadable("is a formula with no value. Open the file in a spreadsheet and save it.")


def sheet_rows(path: Path, required: Sequence[str], columns: Sequence[str]) -> Rows:
    with ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(path))
        refuse_if_huge(path, sum(part.file_size for part in archive.infolist()))

        def opened(*, values: bool) -> Any:
            book = openpyxl.load_workbook(path, read_only=True, data_only=values)
            for sheet in stack.enter_context(closing(book)).worksheets:
                sheet.reset_dimensions()  # some writers record them wrongly
            return book

        sheet, start, width = _the_table(path, opened(values=True), required, columns)

        def formulas() -> Cells:
            rows = opened(values=False)[sheet.title].iter_rows(start, None, 1, width, True)
            yield from enumerate(rows, start)

        merged = _survey(path, archive.read(sheet._worksheet_path))
        rows = _values(path, enumerate(sheet.iter_rows(start, None, 1, width), start), formulas())
        yield from below_the_header(path, _filled_down(rows, merged, start), columns)


def _survey(path: Path, xml: bytes) -> Merged:
    """What openpyxl would tell only after it had read the whole sheet, slowly."""
    filled = xml.count(b"</v></c></row>") + xml.count(b"</is></c></row>")
    refuse_if_huge(path, rows=filled - MAX_ROWS_ABOVE_A_HEADER)
    merged: Merged = defaultdict(dict)
    for found in MERGED.finditer(xml):
        merged[int(found[2])][column_index_from_string(found[1].decode()) - 1] = int(found[3])
    return merged


def _filled_down(rows: Iterator[tuple[int, list[object]]], merged: Merged, start: int) -> Cells:
    """A cell that is merged down a column, as a category often is, belongs to each of its rows."""
    above: dict[int, tuple[int, object]] = {}
    for number, values in rows:
        if any(value is not None for value in values):
            for column, (last, value) in above.items():
                values[column] = value if number <= last else values[column]
        for column, last in merged.get(number, {}).items():
            if number > start and column < len(values):
                above[column] = last, values[column]
        yield number, values


def _the_table(
    path: Path, book: Any, required: Sequence[str], columns: Sequence[str]
) -> tuple[Any, int, int]:
    """Its sheet, the row of its header, and its last column."""
    tables = []
    for sheet in book.worksheets:
        top = sheet.iter_rows(1, MAX_ROWS_ABOVE_A_HEADER, 1, MAX_COLUMNS, values_only=True)
        for number, cells in enumerate(top, start=1):
            if is_header(cells, required, columns):
                tables.append((sheet, number, max(n for n, c in enumerate(cells, start=1) if c)))
                break
    if len(tables) > 1:
        titles = [sheet.title for sheet, _, _ in tables]
        raise MetarError(f"{path} has such a table on several sheets: {titles}. Keep one.")
    if not tables:
        raise no_header(path, required, columns)
    return tables[0]


def _values(
    path: Path, rows: Iterator[tuple[int, Any]], formulas: Cells
) -> Iterator[tuple[int, list[object]]]:
    for number, cells in rows:
        refuse_if_huge(path, lines=number)
        values = list(map(_value, cells))
        # A script saves a formula with no value. Only a second reading tells it from a blank.
        if blanks := [n for n, cell in enumerate(cells) if _may_be_a_formula(cell)]:
            written = next(row for at, row in formulas if at == number)
            for n in blanks:
                values[n] = None if written[n] is None else UNCALCULATED
        yield number, values


def _may_be_a_formula(cell: Any) -> bool:
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"


def _value(cell: Any) -> object:
    value = cell.value
    if cell.data_type == "e":
        return Unreadable(f"is the spreadsheet error {value}.")
    if isinstance(value, str):
        return value.replace("_x000D_", "")  # how Excel stores the CR of a pasted CRLF
    if value is None or cell.data_type != "n":
        return value
    code = _bare_format(cell.number_format)
    if re.fullmatch(r"00+", code) and value == int(value) >= 0:
        return Shown(value, f"{int(value):0{len(code)}}", code)
    if re.fullmatch(r"general|@|[#,]*0?(?:\.[0#]*)?(?:e[+-]0+)?", code):
        return value
    percent = re.fullmatch(r"0(?:\.(0+))?%", code)
    text = f"{value:.{len(percent[1] or '')}%}" if percent else None
    return Shown(value, text, cell.number_format)


@lru_cache
def _bare_format(code: str) -> str:
    """A number format's part for positive numbers, without its padding, colour and locale."""
    return re.sub(r"[_*].|\[(?:[a-z]+|\$-\w+)\]|\\? ", "", code.partition(";")[0].lower())
