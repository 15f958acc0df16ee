"""Whether two mathematical answers are equal. All but plain numbers go to math-verify."""

import json
import re
import subprocess
import sys
import threading
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

from metar.checkers.math_answer import DECIMAL, as_a_number
from metar.errors import MetarError
from metar.final_answer import last_boxed, unwrapped
from metar.final_answer.markup import plain

MAX_LENGTH = 500
FRACTION = re.compile(r"(-?)\\[dt]?frac\{(\d+)\}\{([1-9]\d*)\}|(-?)(\d+)/([1-9]\d*)")
AS_WRITTEN = re.compile(r"[A-Za-z]{4,}|\d\d?:\d\d")
BASE = re.compile(r"(?<=\d)_\{?(\d+)")
TYPED: dict[str, Any] = {
    r"\*\*": "^",
    r"(?<!\\)%": r"\\%",
    r"(?<![\\a-z])pi\b|π": r"\\pi ",
    r"(?:(?<!\\)sqrt|√)\(([^()]*)\)": r"\\sqrt{\1}",
    r"√(\d+|[a-z])": r"\\sqrt{\1}",
    r"^(-?\d+) (\d+)/(\d+)$": r"\1\\frac{\2}{\3}",
    r"(?<=\d) (?=\d{3}\b)": "",
    r"[¼-¾⅐-⅞]": lambda found: (
        r"\frac{" + normalize("NFKD", found[0]).replace("\u2044", "}{") + "}"
    ),
}
ROUNDING = Fraction(1, 10**5)  # math-verify compares decimals to six places

_one_at_a_time = threading.Lock()  # verl asks for rewards from many threads


def right_answer(given: str) -> str:
    """From a table's cell, which may hold a whole solution, as GSM8K's and MATH's do."""
    if "####" in given:
        return given.rpartition("####")[2].strip()
    boxed = last_boxed(given)
    return boxed.text if boxed else as_a_number(given) or given


@lru_cache(maxsize=1 << 16)
def is_equal(answer: str, right: str) -> bool:
    if answer in (right, unwrapped(right)):
        return True
    if max(len(answer), len(right)) > MAX_LENGTH:
        return False
    one, other = _number(answer), _number(right)
    if one is not None and other is not None:
        is_near = 0 < abs(one - other) < min(ROUNDING, ROUNDING * abs(other))
        return _ask_the_worker(answer, right) if is_near else one == other
    # math-verify takes a word for a product, a time for a ratio, and drops a number's base.
    forms = [AS_WRITTEN.fullmatch("".join(plain(text).split())) for text in (answer, right)]
    if forms[0] and forms[1]:
        return forms[0][0].casefold() == forms[1][0].casefold()
    if len({base for text in (answer, right) for base in BASE.findall(text)}) > 1:
        return False
    return _ask_the_worker(_as_latex(answer), _as_latex(right))


def _as_latex(text: str) -> str:
    """From the ways in which people and programs type a formula."""
    for typed, latex in TYPED.items():
        text = re.sub(typed, latex, text)
    return text


def _number(text: str) -> Fraction | None:
    if len(text) > MAX_LENGTH:
        return None
    if re.fullmatch(DECIMAL, text):
        return Fraction(text.replace(",", ""))
    if found := FRACTION.fullmatch(text):
        sign, above, below = found.groups()[:3] if found[2] else found.groups()[3:]
        return Fraction(int(sign + above), int(below))
    return None


def _ask_the_worker(answer: str, right: str) -> bool:
    with _one_at_a_time:
        worker = _worker()
        assert worker.stdin and worker.stdout
        print(json.dumps([answer, right]), file=worker.stdin, flush=True)
        if verdict := worker.stdout.readline():
            return verdict == "True\n"
        worker.communicate()  # it ran past its limits, so the answer is not shown to be right
        _worker.cache_clear()
        return False


@cache
def _worker() -> subprocess.Popen[str]:
    command = [sys.executable, "-P", "-m", "metar.checkers.math_worker"]
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    if not (worker.stdout and worker.stdout.readline()):
        raise MetarError(f"math-verify does not start in {sys.executable}; the cause is above.")
    return worker
