"""Text whose cells are separated by commas, semicolons or tabs."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from metar.tables.cells import Unreadable
from metar.tables.limits import MAX_COLUMNS, MAX_ROWS_ABOVE_A_HEADER
from metar.tables.lists import LIST_SUFFIXES, list_entries
from metar.tables.rows import (
    FENCE,
    Cells,
    Rows,
    below_the_header,
    fault,
    is_header,
    no_header,
    read_lines,
)

SEPARATORS = (",", ";", "\t")
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)")
# A published benchmark is asked as it stands, so such errors are sought only in our own columns.
OUR_COLUMNS = ("answer", "aliases", "description", "riddle", "instruction", "h1", "h2", "h3")

IN_QUOTES = r' *"((?:[^"]|"")*+)"'
TSV_CELL = re.compile(rf"(?:{IN_QUOTES} *|([^\t\n]*))(?:\t|\Z)")
CLOSE_IT = 'Close it, or put the cell in quotes and write "" for each quote in it.'


def text_rows(path: Path, required: Sequence[str], columns: Sequence[str]) -> Rows:
    for number, row in _rows(path, required, columns):
        for name, cell in row.items():
            if "#" in cell and name in OUR_COLUMNS and SPREADSHEET_ERROR.fullmatch(cell.strip()):
                row[name] = Unreadable(f"is the spreadsheet error {cell.strip()}.")
        yield number, row


def _rows(path: Path, required: Sequence[str], columns: Sequence[str]) -> Rows:
    lines = read_lines(path)
    may_be_list = path.suffix.lower() in LIST_SUFFIXES and len(required) == 1
    # The header is the first line that names the required columns, and it shows the separator.
    for start, line in enumerate(lines[:MAX_ROWS_ABOVE_A_HEADER]):
        for separator in SEPARATORS:
            header = line.split(separator, MAX_COLUMNS)
            if is_header(header, required, columns) and not (may_be_list and len(header) == 1):
                return below_the_header(path, _split(path, lines, start, separator), columns)
    if not may_be_list:
        raise no_header(path, required, columns)
    if lines and is_header(lines[:1], required, columns):
        lines = ["" if line == lines[0] else line for line in lines]
    return ((number, {required[0]: entry}) for number, entry in list_entries(path, lines))


def _split(path: Path, lines: list[str], start: int, separator: str) -> Cells:
    reader = csv.reader(
        (f"{line}\n" for line in islice(lines, start, None)),
        delimiter=separator,
        skipinitialspace=True,
        strict=separator != "\t",
    )
    width, first = 0, start + 1
    try:
        for cells in reader:
            number, first = first, start + reader.line_num + 1
            own_lines = lines[number - 1 : first - 1]
            if not cells or own_lines[0].startswith(FENCE):
                continue
            if separator == "\t" and '"' in own_lines[0]:
                cells = _tab_separated(path, number, own_lines)
            width = width or len(cells)
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                cause = f"more cells than the header has. Put text with {separator!r} in quotes."
                raise fault(path, number, cause)
            yield number, cells
    except csv.Error as error:
        last = start + reader.line_num
        hint = f" A quote that opens in row {first} may not be closed. {CLOSE_IT}"
        hint = hint if '"' in lines[first - 1] else ""
        raise fault(path, last, f"{error}.{hint}") from error


def _tab_separated(path: Path, number: int, lines: list[str]) -> list[str]:
    """Some writers quote a cell and some never do, so only quotes around a whole cell go."""
    text, cells, position = "\n".join(lines), [], 0
    # Two stray quotes make one cell of the rows between them.
    each_is_a_row = all("\t" in line.strip() for line in lines if line.strip())
    while position < len(text):
        found = TSV_CELL.match(text, position)
        quoted, bare = found.groups() if found else (None, '"')
        if quoted is None:
            is_open = bare.lstrip(" ").startswith('"') and not re.match(IN_QUOTES, bare)
        else:
            is_open = each_is_a_row and "\n" in quoted and "\t" in quoted
        if is_open or not found:
            raise fault(path, number, f"a quote opens a cell and is not closed. {CLOSE_IT}")
        cells.append(bare if quoted is None else quoted.replace('""', '"'))
        position = found.end()
    return [*cells, ""] if text.endswith("\t") else cells
