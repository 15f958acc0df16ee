"""A list with one entry a line, as it is typed, or pasted from a document or a chat."""

import re
import reprlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from metar.tables.limits import refuse_if_huge
from metar.tables.rows import FENCE, fault

LIST_SUFFIXES = (".txt", "")
BULLET = re.compile(r"(?:[-*+\u2013\u2014]\s+(?:\[[ xX]\]\s+)?|[•◦▪●‣·・\uf0b7]\s*)(?=\S)")
NUMBER = re.compile(
    r"(?:\d{1,6}[.)](?:\s+|(?=[^\W\d]{2}))|\d{1,6}(?::|\s[-\u2013])\s+|\d{1,6}[、\uff0e](?!\d)\s*"
    r"|[(\[]\d{1,6}[)\]]\s+|[a-z]\)\s+)(?=\S)"
)
NO_ENTRY = re.compile(rf"{FENCE}.*|#+\s.*|.*:\**|[-=*_]{{3,}}")  # a heading or a rule
QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
EMPHASISED = re.compile(r"(\*\*|`)([^*`]+)\1")
COMMA = r"(?:(?<!\d),|,(?!\d)|[;、\uff0c\uff1b])"  # not that of 1,000
SURELY_SEVERAL = re.compile(rf"\t|\||{COMMA}.*{COMMA}")
# One title may have any of these. In most lines, they divide columns.
MAYBE_SEVERAL = re.compile(rf"{COMMA}|:\s|\uff1a|\s[-=\u2013\u2014]\s")
QUOTE_IT = "If it is one entry, put it in double quotes."


def list_entries(path: Path, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    stripped = enumerate(map(str.strip, lines), start=1)
    entries = {n: line for n, line in stripped if line and not NO_ENTRY.fullmatch(line)}
    refuse_if_huge(path, rows=len(entries))
    entries = {n: entry.rstrip(",;") for n, entry in _without_markers(path, entries).items()}
    unquoted = (entry for entry in entries.values() if not QUOTED.fullmatch(entry))
    divided = sum(bool(MAYBE_SEVERAL.search(entry)) for entry in unquoted)
    several = MAYBE_SEVERAL if 2 * divided > len(entries) else SURELY_SEVERAL
    for number, entry in entries.items():
        if quoted := QUOTED.fullmatch(entry):
            yield number, quoted[1].replace('""', '"')
        elif SURELY_SEVERAL.search(entry) or several.search(entry):
            cause = (
                f"{reprlib.repr(entry)} looks like several entries or columns. Put one entry on "
                f"each line, or name the columns in a header. {QUOTE_IT}"
            )
            raise fault(path, number, cause)
        else:
            yield number, emphasised[2] if (emphasised := EMPHASISED.fullmatch(entry)) else entry


def unmarked(entries: Sequence[str]) -> list[str] | None:
    """The entries without their bullets or numbers, if every one has such a marker."""
    bare = []
    for place, entry in enumerate(entries, start=1):
        if marker := NUMBER.match(entry) or BULLET.match(entry):
            bare.append(entry[marker.end() :])
        elif len(entries) > 2 and entry.startswith(f"{place} "):
            bare.append(entry.partition(" ")[2].strip())
        else:
            return None
    return bare


def _without_markers(path: Path, entries: dict[int, str]) -> dict[int, str]:
    if bare := unmarked(list(entries.values())):
        return dict(zip(entries, bare, strict=True))
    marked = {
        n: m for n, text in entries.items() if (m := NUMBER.match(text) or BULLET.match(text))
    }
    if 2 * len(marked) > len(entries):
        number = next(n for n in entries if n not in marked)
        cause = "has no bullet or number, as most lines do. Give it one, or take it out."
        raise fault(path, number, f"{reprlib.repr(entries[number])} {cause}")
    for number, marker in marked.items():
        is_ordinal = marker.re is NUMBER and entries[number][marker.end()].isupper()  # 1. FC Köln
        if not (is_ordinal and len(marked) == 1):
            cause = f"starts with a bullet or number, as most lines do not. {QUOTE_IT}"
            raise fault(path, number, f"{reprlib.repr(entries[number])} {cause}")
    return entries
