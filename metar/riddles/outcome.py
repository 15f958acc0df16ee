"""What the solvers' guesses and the reviewer's verdicts say about a riddle."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    PASS = "PASS"
    EASY = "EASY"
    MULTI = "MULTI"
    UNSOLV = "UNSOLV"
    LEAK = "LEAK"
    DUPLICATE = "DUPLICATE"
    LITERAL = "LITERAL"
    ERROR = "ERROR"


REVISED = tuple(outcome for outcome in Outcome if outcome not in (Outcome.PASS, Outcome.ERROR))
MEANINGS = {
    Outcome.PASS: "some solvers found the answer, and no other answer fits",
    Outcome.EASY: "too many solvers found the answer",
    Outcome.MULTI: "the reviewer accepted another answer",
    Outcome.UNSOLV: "no solver gave an answer that the reviewer accepted",
    Outcome.LEAK: "it says its own answer",
    Outcome.DUPLICATE: "it is too like another riddle for this answer",
    Outcome.LITERAL: "too few of its clues are figurative",
    Outcome.ERROR: "a model gave no usable reply",
}


class Attempt(NamedTuple):
    solver: str
    guess: str | None
    """None if the solver gave no usable reply."""
    matches: bool
    accepted: bool | None = None
    """The reviewer's verdict, if it was asked and gave one."""
    analysis: str | None = None


def needs_review(attempts: Sequence[Attempt]) -> bool:
    return any(attempt.guess is not None and not attempt.matches for attempt in attempts)


def judge(attempts: Sequence[Attempt], max_pass_rate: float) -> tuple[Outcome, float | None]:
    """The outcome and the pass rate.

    A missing solver is left out: counting it as wrong would let an easy riddle pass.
    """
    given = [attempt for attempt in attempts if attempt.guess is not None]
    if not given:
        return Outcome.ERROR, None
    if not needs_review(given):
        return Outcome.EASY, 1.0
    if any(attempt.accepted is None for attempt in given):
        return Outcome.ERROR, None
    accepted = [attempt for attempt in given if attempt.accepted]
    pass_rate = sum(attempt.matches for attempt in accepted) / len(given)
    if not all(attempt.matches for attempt in accepted):
        return Outcome.MULTI, pass_rate
    if not accepted:
        return Outcome.UNSOLV, pass_rate
    return (Outcome.PASS if pass_rate <= max_pass_rate else Outcome.EASY), pass_rate
