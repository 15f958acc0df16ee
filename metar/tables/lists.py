"""A list with one entry a line, as it is typed, or pasted from a document or a chat."""

import re
import reprlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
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
EMPHASISED = re.compile(r"(\*\*?|`)([^*`]+)\1")
BOLD = re.compile(r"\*\*[^*]+\*\*")
SENTENCE = re.compile(r".*[.!?]|(?:\S+\s+){4}.*")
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
    marked = {
        n: m for n, text in entries.items() if (m := NUMBER.match(text) or BULLET.match(text))
    }
    above_a_marker = {n for n, below in pairwise(entries) if below in marked}
    headings = {n for n in above_a_marker if BOLD.fullmatch(entries[n])}
    entries = {n: text for n, text in entries.items() if n not in headings}
    if bare := unmarked(list(entries.values())):
        return dict(zip(entries, bare, strict=True))
    # Such a number may be part of the name, as in "1. FC Köln".
    ordinals = [n for n, m in marked.items() if m.re is NUMBER and entries[n][m.end()].isupper()]
    if len(ordinals) == len(marked) == 1 and not headings:
        return entries
    if 2 * len(marked) >= len(entries):
        for number, text in entries.items():
            # It may be a heading or a remark.
            if number not in marked and (number in above_a_marker or SENTENCE.fullmatch(text)):
                cause = "has no bullet or number, as most lines do. Give it one, or take it out."
                raise fault(path, number, f"{reprlib.repr(text)} {cause}")
    elif ordinals:
        cause = f"starts with a bullet or number, as most lines do not. {QUOTE_IT}"
        raise fault(path, ordinals[0], f"{reprlib.repr(entries[ordinals[0]])} {cause}")
    return {n: text[marked[n].end() :] if n in marked else text for n, text in entries.items()}
