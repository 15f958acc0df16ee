"""Which riddle a small group is spent on next.

A hard riddle would seldom get its first right answer from one small group, so it is tried again at
once. If every try fails it sits out some passes over the data, and twice as many the next time.
An easy riddle is never skipped, since the model would forget it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

MAX_TRIES = 4  # of a quarter group each, so a riddle has the chances that the paper gives it
MAX_REST = 8  # passes


class Try(NamedTuple):
    riddle: int
    number: int = 1


class Retries(msgspec.Struct):
    queue: list[Try] = []
    last_rest: dict[int, int] = {}
    """By riddle, until it is next solved."""
    rest_left: dict[int, int] = {}

    def choose(self, riddles: Iterator[int]) -> Try:
        """`riddles` is endless passes over the data."""
        if self.queue:
            return self.queue.pop(0)
        while left := self.rest_left.get(riddle := next(riddles)):
            self.rest_left[riddle] = left - 1
        return Try(riddle)

    def record(self, tried: Try, is_solved: bool) -> None:
        riddle = tried.riddle
        if is_solved:
            self.last_rest.pop(riddle, None)
            self.rest_left.pop(riddle, None)
        elif tried.number < MAX_TRIES:
            self.queue.append(Try(riddle, tried.number + 1))
        else:
            rest = min(2 * self.last_rest.get(riddle, 0) or 1, MAX_REST)
            self.last_rest[riddle] = self.rest_left[riddle] = rest
