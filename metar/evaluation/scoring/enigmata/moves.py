"""Puzzles whose answer is a sequence of moves, which is played out."""

from itertools import chain, combinations, pairwise

from metar.evaluation.scoring.enigmata.attempt import Attempt, Checker, Grid, Puzzle
from metar.evaluation.scoring.faults import Fault

STEPS = {"L": (0, -1), "R": (0, 1), "U": (-1, 0), "D": (1, 0)}
NO_SEQUENCE = ("No valid sequence", "not exist")
NO_PERMUTATION = ("not a valid", "not valid")


def sliding_tiles(puzzle: Puzzle, attempt: Attempt) -> bool:
    """The prompt's letters move a tile and upstream's move the blank, so either reading counts."""
    size, tiles = len(puzzle.question), list(chain(*puzzle.question))
    row = tiles.index(0) // size
    is_stuck = _is_odd([tile for tile in tiles if tile]) != (size % 2 == 0 and row % 2 == 0)
    has_none = puzzle.says("No feasible") or (
        is_stuck and Fault.UNSOLVABLE_BOARD not in attempt.faults
    )
    if (claims_none := attempt.says("No feasible")) or has_none:
        return claims_none and has_none
    letters = attempt.block()
    if not attempt.is_strict and set(letters) <= set("lrud, \n"):
        letters = letters.upper()
    steps = [STEPS[letter] for letter in letters if letter in STEPS]
    return _slides_home(puzzle.question, steps) or (
        Fault.BLANK_MOVES not in attempt.faults
        and _slides_home(puzzle.question, [(-down, -right) for down, right in steps])
    )


def _slides_home(board: Grid, steps_of_the_blank: list[tuple[int, int]]) -> bool:
    size, tiles = len(board), list(chain(*board))
    row, column = divmod(tiles.index(0), size)
    for down, right in steps_of_the_blank:
        blank, row, column = row * size + column, row + down, column + right
        if not (0 <= row < size and 0 <= column < size):
            return False
        tiles[blank], tiles[row * size + column] = tiles[row * size + column], 0
    return tiles == [*range(1, size * size), 0]


def rotating_lines(puzzle: Puzzle, attempt: Attempt) -> bool:
    size, tiles = len(puzzle.question), list(chain(*puzzle.question))
    is_stuck = size % 2 == 1 and _is_odd(tiles)  # turning a line of odd length keeps the parity
    has_none = puzzle.says(*NO_SEQUENCE) or (
        is_stuck and Fault.UNSOLVABLE_BOARD not in attempt.faults
    )
    if (claims_none := attempt.says(*NO_SEQUENCE, quoted=True, any_case=True)) or has_none:
        return claims_none and has_none
    lines = "0-9" if Fault.RULE_UNCHECKED in attempt.faults else f"1-{size}"
    for kind, number, steps in attempt.items(rf"([RC])([{lines}])(\d)"):
        index, turn = int(number) - 1, int(steps) % size
        line = slice(index * size, (index + 1) * size) if kind == "R" else slice(index, None, size)
        tiles[line] = tiles[line][turn:] + tiles[line][:turn]
    return tiles == sorted(tiles)


def twiddle(puzzle: Puzzle, attempt: Attempt) -> bool:
    tiles = list(chain(*puzzle.question))
    for row, column in attempt.pairs():
        if max(row, column) > 1:
            return False
        clockwise = [3 * row + column + offset for offset in (0, 1, 4, 3)]
        values = [tiles[place] for place in clockwise]
        for place, value in zip(clockwise, values[1:] + values[:1], strict=True):
            tiles[place] = value
    return tiles == sorted(tiles)


def stack_permutation(puzzle: Puzzle, attempt: Attempt) -> bool:
    waiting, wanted = list(puzzle.meta["input_sequence"]), puzzle.meta["output_sequence"]
    if (claims_none := attempt.says(*NO_PERMUTATION, quoted=True)) or puzzle.says(*NO_PERMUTATION):
        return claims_none and puzzle.says(*NO_PERMUTATION)
    stack, popped = [], []
    for (pushed,) in attempt.items(r"Push\((\d{1,18})\)|Pop\(\)"):
        if pushed and waiting[:1] == [int(pushed)]:
            stack.append(waiting.pop(0))
        elif not pushed and stack:
            popped.append(stack.pop())
        else:
            return False
    return not waiting and popped == wanted


def car_painting(puzzle: Puzzle, attempt: Attempt) -> bool:
    cars, colours, reach, fewest = (
        puzzle.meta[k] for k in ("car_ids", "colors", "K", "min_switches")
    )
    order = attempt.integers()
    return (
        sorted(order) == sorted(cars)
        and all(abs(cars.index(car) - place) <= reach for place, car in enumerate(order))
        and sum(colours[a - 1] != colours[b - 1] for a, b in pairwise(order)) == fewest
    )


def _is_odd(tiles: list[int]) -> bool:
    return sum(earlier > later for earlier, later in combinations(tiles, 2)) % 2 == 1


CHECKERS: dict[str, Checker] = {
    "car_painting": car_painting,
    "eight_puzzle": sliding_tiles,
    "fifteen_puzzle": sliding_tiles,
    "nine_puzzle": rotating_lines,
    "sixteen_puzzle": rotating_lines,
    "stack_permutation": stack_permutation,
    "twiddle": twiddle,
}
