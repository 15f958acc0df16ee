"""One pass over a Wikidata JSON dump, keeping the entities that are subclasses of something.

Few entities are, so the bytes are searched for the property's name, and only those lines parsed.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import simdjson
import stringzilla

from metar.answers.sources.blocks import blocks
from metar.answers.sources.class_table import Class, write_classes
from metar.answers.sources.download import local_copy
from metar.answers.sources.entities import read_class
from metar.answers.sources.terms import Terms
from metar.config import Settings
from metar.errors import MetarError

SUBCLASS_OF = b'"P279"'
# Some hundred times the longest entity in the excerpts that METAR is tested on.
MAX_LINE_BYTES = 64 << 20
# On a line of its own: a cut can also fall just after a "]" inside an entity.
CLOSED_ARRAY = re.compile(rb"\n\s*\]\s*$")


def write_dump_classes(settings: Settings, output: Path) -> None:
    scan_dump(local_copy(settings, settings.wikidata.dump), output, settings.language)


def scan_dump(dump: Path, output: Path, language: str = "en") -> None:
    write_classes(_classes(dump, Terms(language)), output, str(dump), language)


def _classes(dump: Path, terms: Terms) -> Iterator[Class]:
    parser = simdjson.Parser()
    for offset, line in _likely_lines(dump):
        try:
            found = read_class(parser, line, terms)
        except (ValueError, RuntimeError, LookupError, TypeError, AttributeError) as error:
            raise MetarError(
                f"{dump} is corrupt: the line at byte {offset:,} of its text is not one whole "
                f"entity ({error})."
            ) from error
        if found:
            yield found


def _likely_lines(dump: Path) -> Iterator[tuple[int, bytes | memoryview]]:
    """The lines that mention subclass-of, without their commas, and where each starts."""
    offset, opening, ending = 0, b"", b""
    begun = bytearray()  # the line that the last block left unfinished
    for block in blocks(dump):
        opening = opening or _opening(dump, block)
        ending = (ending + bytes(block[-1024:]))[-1024:]
        first_end, last_end = block.find(b"\n"), block.rfind(b"\n")
        start = offset - len(begun)
        begun += block if first_end < 0 else block[:first_end]
        if len(begun) > MAX_LINE_BYTES:
            raise MetarError(
                f"{dump} has a line of over {MAX_LINE_BYTES >> 20} MB at byte {start:,} of its "
                "text. A dump has one entity a line."
            )
        if first_end >= 0:
            begun += b"\n"
            yield from _search(begun, 0, len(begun), start)
            yield from _search(block, first_end + 1, last_end + 1, offset)
            begun = block[last_end + 1 :]
        offset += len(block)
    # An array ends with "]". Filtering tools write bare lines, which can only be seen to end whole.
    if not (CLOSED_ARRAY.search(ending) if opening == b"[" else ending.rstrip().endswith(b"}")):
        raise MetarError(
            f"{dump} is cut off: its text ends at byte {offset:,}, without its closing ]."
        )
    if opening == b"{" and begun.strip():
        yield offset - len(begun), bytes(begun)
    else:
        yield from _search(begun + b"\n", 0, len(begun) + 1, offset - len(begun))


def _opening(dump: Path, block: bytearray) -> bytes:
    opening = bytes(block.lstrip()[:1])
    if opening not in b"[{":
        raise MetarError(
            f"{dump} is not a Wikidata JSON dump: it begins {bytes(block[:20])!r}. If it is "
            "compressed, its name must end in .gz or .bz2."
        )
    return opening


def _search(text: bytearray, start: int, end: int, offset: int) -> Iterator[tuple[int, memoryview]]:
    """`start` and `end` are at the edges of lines."""
    view = memoryview(text)
    while (hit := stringzilla.find(view[start:end], SUBCLASS_OF)) >= 0:
        line_start = text.rfind(b"\n", start, start + hit) + 1 or start
        line_end = start = text.find(b"\n", start + hit)
        while text[line_end - 1] in b", \r":
            line_end -= 1
        yield offset + line_start, view[line_start:line_end]
