"""Reading a provider's JSON, in which any field may be absent or of another type."""

import json
import math
from typing import Any

Object = dict[str, Any]


def parse(content: bytes) -> Object:
    """A stray byte or half an emoji must not cost a reply. Gemini puts its errors in a list."""
    try:
        return first(json.loads(content.decode("utf-8-sig", errors="replace"), strict=False))
    except ValueError, RecursionError:
        return {}


def first(value: object) -> Object:
    """An object, or the first of a list of them. Anything else is an empty one."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def string(value: object) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def amount(value: Any) -> float:
    """A count or a sum of money, which some write as text. Nonsense counts as unreported: 0."""
    try:
        number = float(value or 0)
    except TypeError, ValueError, OverflowError:
        return 0
    return number if 0 < number < math.inf else 0


def largest(fields: Object, *names: str) -> float:
    return max((amount(fields[name]) for name in names if name in fields), default=0)
