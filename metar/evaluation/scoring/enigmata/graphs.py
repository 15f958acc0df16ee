"""Puzzles whose answer is a path."""

import re
from functools import partial
from itertools import pairwise

from metar.evaluation.scoring.enigmata.attempt import Attempt, Checker, Puzzle, neighbours
from metar.evaluation.scoring.faults import Fault

ROAD = r"(\d+) meters long from \w+ ([A-Z]) to (\w+) ([A-Z])\b"


def hamiltonian(puzzle: Puzzle, attempt: Attempt, is_cycle: bool) -> bool:
    (count,), *pairs = ([*map(int, line.split())] for line in puzzle.question.strip().splitlines())
    edges = set(map(frozenset, pairs))
    if puzzle.answer == "NO":
        return attempt.word().upper() == "NO" and Fault.HAMILTONIAN_NO not in attempt.faults
    path = attempt.integers()
    visits = path[:-1] if is_cycle else path
    if is_cycle and Fault.RULE_UNCHECKED in attempt.faults:
        path = visits + visits[:1]
    return (
        sorted(visits) == list(range(count))
        and all(frozenset(step) in edges for step in pairwise(path))
        and (not is_cycle or path[0] == path[-1])
    )


def maze(puzzle: Puzzle, attempt: Attempt) -> bool:
    goal, rows = (puzzle.meta["height"], puzzle.meta["width"]), enumerate(puzzle.question, start=1)
    free = {(r, c) for r, row in rows for c, mark in enumerate(row, start=1) if mark != "B"}
    if (claims_none := attempt.says("not exist")) or puzzle.says("not exist"):
        return claims_none and puzzle.says("not exist")
    path = attempt.pairs()
    return (
        path[:1] + path[-1:] == [(1, 1), goal]
        and set(path) <= free
        and all(there in neighbours(here) for here, there in pairwise(path))
    )


def navigation(puzzle: Puzzle, attempt: Attempt) -> bool:
    """A stored route may stop short of its goal, or tie with another, so the story decides."""
    stored = "" if puzzle.answer == "we dont need to remove" else puzzle.answer
    wanted = _shortest_routes(str(puzzle.meta.get("question")), start=stored[:1])
    if Fault.STORED_ROUTE in attempt.faults or not wanted:
        wanted = {stored}
    elif any(len(route) == 2 for route in wanted):
        wanted.add("")  # the prompt asks for an empty block when no landmark lies between
    unreadable_is_empty = Fault.RULE_UNCHECKED in attempt.faults
    if unreadable_is_empty and attempt.text.count("```") < 2:
        return "" in wanted
    if re.fullmatch("[A-Z, ]*" if attempt.is_strict else r"[-A-Z,\s>→]*", attempt.block()):
        return re.sub("[^A-Z]", "", attempt.block()) in wanted
    return unreadable_is_empty and "" in wanted


def _shortest_routes(story: str, start: str) -> set[str]:
    """Empty if the story is in other words. Its roads form a tree, and lead away from the start."""
    roads, goal = re.findall(ROAD, story), re.search(r"nearest (\w+)\?", story)
    if not (goal and re.search(rf"start point is \w+ {re.escape(start)}\.", story)):
        return set()
    routes = [(start, "", 0)]
    for route, _, length in routes:
        routes.extend(
            (route + there, kind, length + int(metres))
            for metres, here, kind, there in roads
            if here == route[-1] and there not in route
        )
    lengths = {route: length for route, kind, length in routes if kind == goal[1]}
    return {route for route, length in lengths.items() if length == min(lengths.values())}


CHECKERS: dict[str, Checker] = {
    "hamiltonian_cycle": partial(hamiltonian, is_cycle=True),
    "hamiltonian_path": partial(hamiltonian, is_cycle=False),
    "maze": maze,
    "natural_language_navigation": navigation,
}
