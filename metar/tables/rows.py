"""What every format shares: numbered rows, their header, and how a fault in one is told."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from metar.errors import MetarError
from metar.tables.limits import MAX_LINE_LENGTH, refuse_if_huge

Rows = Iterable[tuple[int, dict[str, Any]]]
Cells = Iterator[tuple[int, Sequence[Any]]]

FENCE = "```"  # left by pasting from a chat
INVISIBLE = "\N{ZERO WIDTH SPACE}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}"


def fault(path: Path, row: int, cause: object) -> MetarError:
    return MetarError(f"{path}, row {row}: {cause}")


def read_lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise fault(path, row, "this is not UTF-8 text; save it as 'CSV UTF-8'.") from error
    refuse_if_huge(path, lines=text.count("\n"))
    lines = text.split("\n")
    if len(longest := max(lines, key=len)) > MAX_LINE_LENGTH:
        cause = f"the line is past the limit of {MAX_LINE_LENGTH:,} characters."
        raise fault(path, lines.index(longest) + 1, cause)
    return lines if lines[-1] else lines[:-1]


def below_the_header(path: Path, rows: Cells, columns: Sequence[str]) -> Rows:
    start, first = next(rows)
    header = [heading(cell) for cell in first]
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise fault(path, start, f"the header has {', '.join(sorted(twice))} twice.")
    places = [(name, header.index(name)) for name in columns if name in header]
    named, place = set(header) - {""}, places[0][1]
    for number, cells in rows:
        # Where two exports were joined, the header comes again.
        may_be_header = place < len(cells) and heading(cells[place]) in named
        if may_be_header and set(map(heading, cells)) - {""} == named:
            if [heading(cell) for cell in cells[: len(header)]] != header[: len(cells)]:
                raise fault(path, number, "the header comes again, in another order.")
            continue
        yield number, {name: cells[at] for name, at in places if at < len(cells)}


def is_header(cells: Sequence[Any], required: Sequence[str], columns: Sequence[str]) -> bool:
    """Where no column is required, any of them shows the header."""
    named = set(map(heading, cells))
    return set(required) <= named and not named.isdisjoint(columns)


def no_header(path: Path, required: Sequence[str], columns: Sequence[str]) -> MetarError:
    names = ", ".join(required) or f"some of {', '.join(columns)}"
    bare = " A list with no header is read from a .txt file." if len(required) == 1 else ""
    return MetarError(f"{path} needs a header row with {names}.{bare}")


def heading(cell: object) -> str:
    return _heading(cell) if isinstance(cell, str) and len(cell) < 1000 else ""


@lru_cache(maxsize=1024)  # JSON Lines has its headings in every row
def _heading(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().strip(f'"{INVISIBLE}').strip().casefold())
