"""Puzzles whose answer is compared with the stored one as text."""

import re

from metar.evaluation.scoring.enigmata.attempt import Attempt, Checker, Puzzle, table_rows
from metar.evaluation.scoring.faults import Fault

NO_SOLUTION = "No valid solution"


def plaintext(puzzle: Puzzle, attempt: Attempt) -> bool:
    given, wanted = attempt.word().split(), str(puzzle.answer).split()
    return (
        given == wanted if attempt.is_strict else "".join(given).upper() == "".join(wanted).upper()
    )


def label(puzzle: Puzzle, attempt: Attempt) -> bool:
    given, wanted = attempt.word(), str(puzzle.answer)
    return given == wanted if attempt.is_strict else given.lower() == wanted.lower()


def knights_and_knaves(puzzle: Puzzle, attempt: Attempt) -> bool:
    return label(puzzle, attempt) or attempt.block().replace('"', "") == puzzle.answer


def checkmate(puzzle: Puzzle, attempt: Attempt) -> bool:
    given, wanted = attempt.word(), str(puzzle.answer)
    return given == wanted if attempt.is_strict else given.rstrip("#") == wanted.rstrip("#")


def integer_list(puzzle: Puzzle, attempt: Attempt) -> bool:
    return list(puzzle.answer) == attempt.integers()


def crossword(puzzle: Puzzle, attempt: Attempt) -> bool:
    # Upstream takes any sentence in quotes for the claim that there is no solution.
    claims_none = attempt.says("" if attempt.is_strict else NO_SOLUTION, quoted=True)
    if claims_none or puzzle.says(NO_SOLUTION):
        return claims_none and puzzle.says(NO_SOLUTION)
    wanted = {
        way: ",".join(puzzle.answer[way]).replace(" ", "").lower() for way in ("across", "down")
    }
    return (
        dict(re.findall(r"(across|down):(.*)", attempt.block().replace(" ", "").lower())) == wanted
    )


def zebra(puzzle: Puzzle, attempt: Attempt) -> bool:
    wanted, rows = table_rows(puzzle.answer), attempt.table()
    headings = {row[0] for row in wanted}
    contradicts = any(row[0] in headings and row not in wanted for row in rows)
    return all(row in rows for row in wanted) and (
        Fault.RULE_UNCHECKED in attempt.faults or not contradicts
    )


CHECKERS: dict[str, Checker] = {
    "FOLIO": label,
    "big_bench_symbolic": integer_list,
    "checkmate_in_one": checkmate,
    "crypto_KKA": plaintext,
    "crypto_KPA": plaintext,
    "full_crosswords": crossword,
    "knights_and_knaves": knights_and_knaves,
    "zebra_logic": zebra,
}
