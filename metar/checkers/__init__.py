"""Judging a response against a question's key. Benchmarks and training rewards both use these.

A checker is given the text after the reasoning. This package imports nothing that verl's
environment lacks.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from metar.checkers import own, symbolic
from metar.checkers.choice import chosen_letter
from metar.checkers.math_answer import stated_answer
from metar.final_answer import unwrapped
from metar.matching import is_answer
from metar.tags import last_tag


class Score(NamedTuple):
    extracted: str | None
    correct: bool
    official: bool
    """What the benchmark's published scorer would say of the same final answer."""


type Checker = Callable[[str, Any], Score]


def multiple_choice(text: str, key: Any) -> Score:
    letter = chosen_letter(text, key["options"])
    return _score(letter, letter == key["right"])


def match(text: str, key: Any) -> Score:
    guess = last_tag(text, "answer")
    language = key.get("language", "en")
    correct = is_answer(guess, key["answer"], key["aliases"], key["matching"], language)
    return _score(None if guess is None else unwrapped(guess), correct)


def math(text: str, key: Any) -> Score:
    if not (stated := stated_answer(text)):
        return _score(None, False)
    (answer, as_written), right = stated, key["answer"]
    forms = [answer] if right.isdecimal() and "%" not in as_written else [answer, as_written]
    return _score(answer, any(symbolic.is_equal(form, right) for form in forms))


BUILT_IN: dict[str, Checker] = {"multiple_choice": multiple_choice, "math": math, "match": match}


def checker(name: str) -> Checker:
    """By its name, or the path of a user's Python file."""
    if name in BUILT_IN:
        return BUILT_IN[name]

    def users(text: str, key: Any) -> Score:
        if not text.strip():
            return _score(None, False)
        return _score(text.strip().rpartition("\n")[2], own.check(Path(name), text, key))

    return users


def _score(extracted: str | None, correct: bool) -> Score:
    return Score(extracted, correct, official=correct)
