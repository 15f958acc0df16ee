"""Puzzles whose answer is where to put things on a board."""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import combinations, takewhile

from scipy.optimize import LinearConstraint, linear_sum_assignment, milp

from metar.evaluation.scoring.enigmata.attempt import (
    Attempt,
    Cell,
    Checker,
    Puzzle,
    board_rows,
    neighbours,
)
from metar.evaluation.scoring.faults import Fault

HIDDEN, NO_MINES = -2, "Unable to determine"
type Marks = tuple[str, ...]
THREES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def same_cells(puzzle: Puzzle, attempt: Attempt, none: list[str]) -> bool:
    if (claims_none := attempt.says(*none, quoted=True)) or puzzle.says(*none):
        return claims_none and puzzle.says(*none)
    return set(attempt.cells()) == set(map(tuple, puzzle.answer))


def minesweeper(puzzle: Puzzle, attempt: Attempt) -> bool:
    """Upstream stores only the mines that are easy to prove, so the board decides."""
    if Fault.STORED_MINES in attempt.faults or not isinstance(puzzle.meta.get("question"), list):
        return same_cells(puzzle, attempt, none=[NO_MINES])
    mines = _certain_mines(tuple(map(tuple, puzzle.question)))
    return mines == (set() if attempt.says(NO_MINES, quoted=True) else set(attempt.cells()))


def light_up(puzzle: Puzzle, attempt: Attempt) -> bool:
    """Without the puzzle in `meta`, only the stored bulbs are known to fit it."""
    board = _cells(board_rows(puzzle.meta.get("question") or ""))
    if (claims_none := attempt.says("No solution", "no solution")) or puzzle.says("No solution"):
        return claims_none and puzzle.says("No solution")
    bulbs = attempt.cells()
    if (is_stored := sorted(bulbs) == sorted(map(tuple, puzzle.answer))) or (
        Fault.ONE_SOLUTION_ONLY in attempt.faults or not board
    ):
        return is_stored
    empty, lit = _where(board, "."), set(bulbs)
    if len(lit) < len(bulbs) or not lit <= empty:
        return False
    shone_on = {cell for bulb in bulbs for cell in _in_sight(bulb, empty)}
    numbers = ((cell, int(mark)) for cell, mark in board.items() if mark.isdigit())
    return shone_on == empty - lit and all(len(lit & set(neighbours(c))) == n for c, n in numbers)


def campsite(puzzle: Puzzle, attempt: Attempt) -> bool:
    clues, _, stored = puzzle.answer.partition("<begin_board>")
    (total,), rows, columns = (
        [*map(int, re.findall(r"\d+", line))] for line in clues.strip().splitlines()
    )
    solved, board = _cells(board_rows(stored.partition("<end_board>")[0])), _cells(attempt.board())
    tents, trees = _where(board, "*"), _where(solved, "X")
    counts = [
        [sum(t[axis] == n for t in tents) for n in range(len(wanted))]
        for axis, wanted in enumerate((rows, columns))
    ]
    if (
        board.keys() != solved.keys()
        or not trees <= _where(board, "X")
        or counts != [rows, columns]
        or len(tents) != total
    ):
        return False
    if Fault.RULE_UNCHECKED in attempt.faults:
        return not any(tents & set(neighbours(tent)) for tent in tents)
    touch = any(_touch(*pair) for pair in combinations(tents, 2))
    beside = [[tent in neighbours(tree) for tent in tents] for tree in trees]
    paired = zip(*linear_sum_assignment(beside, maximize=True), strict=True) if tents else ()
    return (
        not touch
        and sum(beside[tree][tent] for tree, tent in paired) == len(tents)
        and trees == _where(board, "X")
    )


def star_battle(puzzle: Puzzle, attempt: Attempt) -> bool:
    return board_rows(puzzle.answer) == attempt.board()


def tic_tac_toe(puzzle: Puzzle, attempt: Attempt) -> bool:
    before = tuple(mark for row in puzzle.meta["current_board"] for mark in row)
    player, blanks = (
        puzzle.meta["active_player"],
        ("",) if attempt.is_strict else ("", "_", ".", "-"),
    )
    marks = [mark.replace('"', "") for mark in attempt.block().split()]
    after = tuple("" if mark in blanks else mark for mark in marks)
    if len(before) != 9:  # too large to search
        return after == tuple(mark for row in puzzle.answer for mark in row)
    options = list(_moves(before, player))
    best = min(_value(option, _other(player)) for option in options)
    good = [option for option in options if _value(option, _other(player)) == best]
    if Fault.STORED_ANSWER_REJECTED in attempt.faults:
        threats = zip(options, _moves(before, _other(player)), strict=True)
        blocks = [option for option, theirs in threats if _has_won(theirs, _other(player))]
        good = [option for option in options if _has_won(option, player)] or blocks or good
    return after in good


@cache  # a board is solved once, however often it is asked
def _certain_mines(board: tuple[tuple[int, ...], ...]) -> set[Cell]:
    """Each pass finds the layout that clears most suspects, until none can be cleared."""
    shown = {(r, c): n for r, row in enumerate(board) for c, n in enumerate(row)}
    hidden = [cell for cell, n in shown.items() if n == HIDDEN]
    numbers = {cell: n for cell, n in shown.items() if n != HIDDEN}
    around = [[_touch(cell, other) for other in hidden] for cell in numbers]
    counts, suspects = list(numbers.values()), set(hidden)
    if not (hidden and numbers):
        return set()
    fits = LinearConstraint(around, counts, counts)
    while True:
        cost = [cell in suspects for cell in hidden]
        if (layout := milp(cost, integrality=1, bounds=(0, 1), constraints=fits).x) is None:
            raise ValueError("no layout of mines fits the numbers of a Minesweeper board")
        mines = {cell for cell, mine in zip(hidden, layout, strict=True) if round(mine)}
        if suspects <= mines:
            return suspects
        suspects &= mines


def _touch(one: Cell, other: Cell) -> bool:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1])) == 1


@cache
def _value(marks: Marks, player: str) -> int:
    """For the player who is to move: 1 wins, 0 draws and -1 loses."""
    if _has_won(marks, _other(player)):
        return -1
    return max((-_value(after, _other(player)) for after in _moves(marks, player)), default=0)


def _moves(marks: Marks, player: str) -> Iterator[Marks]:
    return ((*marks[:n], player, *marks[n + 1 :]) for n, mark in enumerate(marks) if not mark)


def _has_won(marks: Marks, player: str) -> bool:
    return any(all(marks[place] == player for place in three) for three in THREES)


def _other(player: str) -> str:
    return "O" if player == "X" else "X"


def _cells(rows: list[str]) -> dict[Cell, str]:
    return {(r, c): mark for r, row in enumerate(rows) for c, mark in enumerate(row)}


def _where(board: dict[Cell, str], wanted: str) -> set[Cell]:
    return {cell for cell, mark in board.items() if mark == wanted}


def _in_sight(cell: Cell, empty: set[Cell]) -> Iterator[Cell]:
    for down, right in neighbours((0, 0)):
        ray = ((cell[0] + n * down, cell[1] + n * right) for n in range(1, len(empty) + 1))
        yield from takewhile(empty.__contains__, ray)


CHECKERS: dict[str, Checker] = {
    "campsite": campsite,
    "hitori": partial(same_cells, none=["No valid solution"]),
    "kakurasu": partial(same_cells, none=["No valid solution", "无有效解决方案"]),
    "light_up": light_up,
    "minesweeper": minesweeper,
    "star_battle": star_battle,
    "tic_tac_toe": tic_tac_toe,
}
