"""Where a published scorer departs from its benchmark's rules. docs/benchmarks.md lists them."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from metar.evaluation.benchmark import Score


class Fault(Enum):
    STRICT_FORMAT = auto()
    """A clear answer counts only in the very form that the prompt asks for."""
    RULE_UNCHECKED = auto()
    # KOR-Bench
    FIRST_ANSWER = auto()
    ANY_BRACKET = auto()
    SUBSTRING = auto()
    SIGN_IGNORED = auto()
    FLOAT_ARITHMETIC = auto()
    RUN_TOGETHER = auto()
    ROW_ORDER = auto()
    # Enigmata
    HAMILTONIAN_NO = auto()
    UNSOLVABLE_BOARD = auto()
    MAGIC_NEGATIVE = auto()
    ONE_SOLUTION_ONLY = auto()
    STORED_ANSWER_REJECTED = auto()
    EMPTY_LIST = auto()
    BLANK_MOVES = auto()
    STORED_ROUTE = auto()
    STORED_MINES = auto()


Faults = frozenset[Fault]
NONE, UPSTREAM = Faults(), Faults(Fault)

Judge = Callable[[str, Any, Faults], tuple[str | None, bool]]
"""From a response, a key and the faults to imitate: the answer that was read, and the verdict."""


def with_and_without_faults(judge: Judge) -> Callable[[str, Any], Score]:
    def score(text: str, key: Any) -> Score:
        return Score(*judge(text, key, NONE), official=judge(text, key, UPSTREAM)[1])

    return score
