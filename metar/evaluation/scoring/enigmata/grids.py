"""Puzzles whose answer is a grid of numbers."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain, groupby
from typing import Any

from metar.evaluation.scoring.enigmata.attempt import Attempt, Checker, Grid, Puzzle, columns
from metar.evaluation.scoring.faults import Fault

Givens = list[list[int | None]]


def binario(puzzle: Puzzle, attempt: Attempt) -> bool:
    if (claims_none := attempt.says("No valid solution")) or puzzle.says("No valid solution"):
        return claims_none and puzzle.says("No valid solution")
    givens = _givens(puzzle.question, blank=None)
    grid = attempt.grid(signed=False, spaced_only=True)
    is_binary = Fault.RULE_UNCHECKED in attempt.faults or all(set(row) <= {0, 1} for row in grid)
    return (
        is_binary
        and _keeps(givens, grid)
        and all(
            max(line.count(0), line.count(1)) <= len(line) // 2
            and all(len(list(run)) < 3 for _, run in groupby(line))
            for line in grid + columns(grid)
        )
    )


def sudoku(puzzle: Puzzle, attempt: Attempt, box: int) -> bool:
    givens, grid = _givens(puzzle.question, blank=0), attempt.grid(signed=False)
    corners = range(0, box * box, box)
    boxes = (
        [cell for row in grid[top : top + box] for cell in row[left : left + box]]
        for top in corners
        for left in corners
    )
    return _keeps(givens, grid) and _is_latin(grid) and all(map(_is_one_to_n, boxes))


def magic_square(puzzle: Puzzle, attempt: Attempt) -> bool:
    """Without the puzzle in `meta`, only the stored square is known to fit it."""
    givens = _givens(puzzle.meta.get("question") or puzzle.answer, blank=None)
    grid = attempt.grid(signed=Fault.MAGIC_NEGATIVE not in attempt.faults)
    if Fault.ONE_SOLUTION_ONLY in attempt.faults or grid == puzzle.answer:
        return bool([row[:3] for row in grid[:3]] == puzzle.answer)
    if not _keeps(givens, grid):
        return False
    cells = [cell for row in grid for cell in row]
    filled = [cell for cell, given in zip(cells, chain(*givens), strict=True) if given is None]
    lines = [*grid, *columns(grid), cells[::4], cells[2:7:2]]
    repeats_a_given = any(cell in row for cell in filled for row in givens)
    return len(set(map(sum, lines))) == 1 and not repeats_a_given


def skyscraper(puzzle: Puzzle, attempt: Attempt, measure: Callable[[list[int]], int]) -> bool:
    clues = [puzzle.question[side] for side in ("left", "right", "top", "bottom")]
    grid = attempt.grid(signed=False)
    if not len(grid) == len(grid[0]) == len(clues[0]):
        return False
    views = [
        [line[::step] for line in lines] for lines in (grid, columns(grid)) for step in (1, -1)
    ]
    return (Fault.RULE_UNCHECKED in attempt.faults or _is_latin(grid)) and all(
        clue in (0, measure(sorted(set(accumulate(line, max)))))
        for side, lines in zip(clues, views, strict=True)
        for clue, line in zip(side, lines, strict=True)
    )


def slant(puzzle: Puzzle, attempt: Attempt) -> bool:
    return _givens(puzzle.answer, blank=None) == attempt.grid()


def symbolic_hard(puzzle: Puzzle, attempt: Attempt) -> bool:
    return _givens(puzzle.answer, blank=None) == attempt.grid(may_be_inline=False)


def _givens(source: Any, blank: int | None) -> Givens:
    """From nested lists, or from text in which whatever is no number is a blank."""
    if isinstance(source, str):
        lines = (line.replace(",", " ").split() for line in source.strip().splitlines())
        source = [
            [int(cell) if cell.lstrip("-").isdigit() else None for cell in row] for row in lines
        ]
    return [[None if cell == blank else cell for cell in row] for row in source]


def _keeps(givens: Givens, grid: Grid) -> bool:
    return (len(grid), len(grid[0])) == (len(givens), len(givens[0])) and all(
        given in (None, cell)
        for rows in zip(givens, grid, strict=True)
        for given, cell in zip(*rows, strict=True)
    )


def _is_latin(grid: Grid) -> bool:
    return all(map(_is_one_to_n, grid + columns(grid)))


def _is_one_to_n(line: Sequence[int]) -> bool:
    return sorted(line) == list(range(1, len(line) + 1))


CHECKERS: dict[str, Checker] = {
    "binario": binario,
    "magic_square": magic_square,
    "skyscraper": partial(skyscraper, measure=len),
    "sum_skyscraper": partial(skyscraper, measure=sum),
    "slant": slant,
    "sudoku": partial(sudoku, box=3),
    "sudoku2": partial(sudoku, box=2),
    "symbolic_hard": symbolic_hard,
}
