"""From whatever a cell holds to the text that its writer meant. A ValueError says why not."""

import datetime
import math
import re
import reprlib
from typing import NamedTuple

from metar.tables.limits import MAX_CELL_LENGTH
from metar.tables.rows import INVISIBLE

LIST_COLUMNS = ("aliases",)
NUMBER_COLUMNS = ("pass_rate", "max_depth", "rounds")
# These are compared, so what cannot be seen in them would do harm.
NAME_COLUMNS = ("answer", "aliases", "qid", "split")
# A whole cell of aliases that says there are none. The case counts: "Na" is sodium.
NO_ALIASES = ("NA", "N/A", "n/a", "#N/A", "<NA>", "none", "None")
RETYPE = "Format the cell as text, and retype it."

QUOTED = r"'(?:[^'\\]|\\.)*+'" r'|"(?:[^"\\]|\\.)*+"'
NUMBER = r"-?\d++(?:\.\d++)?"
ITEM = re.compile(f"({QUOTED})|({NUMBER})")
ELEMENT = rf"{QUOTED}|{NUMBER}|np\.str_\((?:{QUOTED})\)|None|null|nan|NaN"
# As JSON, Python, NumPy (with no commas) and R print a list.
PRINTED_LIST = re.compile(rf"(?:[\[{{]|c?\((?=['\"]))(?:\s*+(?:{ELEMENT})\s*+,?)*+\s*[\]}})]")
ESCAPE = re.compile(r"(?:\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[nrt]))+|\\(.)")


class Shown(NamedTuple):
    """A number in a workbook, and its text on the screen if we can tell."""

    value: float
    text: str | None
    format: str


class Unreadable(NamedTuple):
    cause: str


def read_cell(column: str, value: object) -> str | list[str] | None:
    if column in LIST_COLUMNS:
        return [text for part in _parts(value) if (text := _text(column, part))]
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    return _text(column, value) or None


def printed_list(text: str) -> list[str] | None:
    """The items, if the text is a list as a program prints one."""
    if not PRINTED_LIST.fullmatch(text):
        return None
    items = ITEM.findall(text)
    return [number or ESCAPE.sub(_unescaped, quoted[1:-1]) for quoted, number in items]


def may_be_several(value: object) -> bool:
    """Two aliases are likely in "fiddle, violon", and one in "Washington, D.C." or "1,000"."""
    if not isinstance(value, str) or "," not in value or shows_its_parts(value):
        return False
    return any(part.strip()[:1].islower() for part in value.split(",")[1:])


def shows_its_parts(value: object) -> bool:
    return isinstance(value, str) and bool(re.search(r"""[|;\n]|^\s*(?:[\[{]|c?\(['"])""", value))


def _parts(value: object) -> list[object]:
    if isinstance(value, list):
        return value
    if not isinstance(value, str):
        return [value]
    if (text := _text("", value)) in NO_ALIASES:
        return []
    if (items := printed_list(text)) is not None:
        return [*items]
    if re.match(r"""[\[{]\s*+(?:['"\[{]|[^\[\]{}|,]*,[^\[\]{}|]*[\]}]$)""", text):
        raise ValueError(f"is {reprlib.repr(text)}, which is no whole list of quoted texts.")
    text = text.replace("\N{FULLWIDTH VERTICAL LINE}", "|")
    return [*(text.split("|") if "|" in text else re.split(r"[;\n]", text))]


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1]:
        return escape[1]
    # JSON writes an emoji as two halves.
    halves = escape[0].encode().decode("unicode_escape")
    return halves.encode("utf-16", "surrogatepass").decode("utf-16")


def _text(column: str, value: object) -> str:
    match value:
        case str():
            if len(value) > MAX_CELL_LENGTH:
                raise ValueError(f"is past the limit of {MAX_CELL_LENGTH:,} characters.")
            text = value.replace("\N{NO-BREAK SPACE}", " ").strip()
            return text.strip(INVISIBLE).strip() if column in NAME_COLUMNS else text
        case None:
            return ""
        case bytes():
            return _text(column, value.decode())
        case float() if math.isnan(value):  # an empty cell, to pandas
            return ""
        case float() if value.is_integer():  # 1984 in a column of numbers
            return f"{value:.0f}"
        case Shown() if column in NUMBER_COLUMNS:
            return _text(column, value.value)
        case Shown(text=str(text)):
            return text
        case Shown():
            raise ValueError(f"is the number {value.value}, shown as {value.format}. {RETYPE}")
        case Unreadable():
            raise ValueError(value.cause)
        case datetime.date() | datetime.time() | datetime.timedelta():  # as "May 4" becomes
            raise ValueError(f"is the date {value}. {RETYPE}")
        case list() | dict():
            raise ValueError(several(column, value))
    return str(value)


def several(column: str, value: object) -> str:
    advice = " Keep one, and put other names in `aliases`." if column == "answer" else ""
    return f"holds several values, {reprlib.repr(value)}, where one text is needed.{advice}"
