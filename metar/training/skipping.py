"""Which riddle to draw next, so that few groups come out all right or all wrong.

Each riddle is in a situation: its solvers' pass rate, and how its last groups came out. The run
learns as it goes how often each situation yields a mixed group. Riddles come up in shuffled passes,
and one is skipped the more often, the less its situation yields.
"""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

# A riddle that starts to yield after being all wrong goes on yielding while it is learnt. One that
# was all right soon is again. Each keeps some chance in every pass, since the model changes.
# Steeper values save more, but a real model then misses what it could learn, and forgets the rest.
STEEPNESS = {"new": 1, "wrong": 1, "right": 3}
MIN_CHANCE = {"new": 0.1, "wrong": 0.08, "right": 0.025}
MAX_STREAK = 10
PRIOR_GROUPS = 4
MEMORY_GROUPS = 1000  # of each situation, so that its yield follows the model
PASS_RATE_BANDS = 3


class Situation(NamedTuple):
    band: int
    """Of the solvers' pass rate; -1 if there is none."""
    last: str = "new"
    """Or how its last group was: right, wrong or mixed."""
    streak: int = 0


class Tally(NamedTuple):
    mixed: float = 0
    groups: float = 0


def first_situation(pass_rate: float | None) -> Situation:
    if pass_rate is None:
        return Situation(-1)
    return Situation(min(int(pass_rate * PASS_RATE_BANDS), PASS_RATE_BANDS - 1))


def situation_after(before: Situation, right: int, size: int) -> Situation:
    last = {0: "wrong", size: "right"}.get(right, "mixed")
    streak = before.streak + 1 if last == before.last and right in (0, size) else 1
    return Situation(before.band, last, min(streak, MAX_STREAK))


def tally_after(before: Tally, is_mixed: bool) -> Tally:
    fading = 1 - 1 / MEMORY_GROUPS
    return Tally(fading * before.mixed + is_mixed, fading * before.groups + 1)


def expected_yield(situation: Situation, tally: Tally) -> float:
    """The chance of a mixed group: a guess at first, and soon the run's own count."""
    if situation.last == "new":  # what split the solvers is likeliest to split the model
        guess = 0.9 if situation.band in (-1, PASS_RATE_BANDS // 2) else 0.7
    else:
        guess = 0.4**situation.streak
    return (tally.mixed + PRIOR_GROUPS * guess) / (tally.groups + PRIOR_GROUPS)


def chance_of_a_try(situation: Situation, tally: Tally) -> float:
    if situation.last == "mixed":
        return 1.0
    steepness = STEEPNESS[situation.last]
    return max(MIN_CHANCE[situation.last], expected_yield(situation, tally) ** steepness)


def refills(missing: int, in_flight: int, mixed_share: float) -> int:
    """How many more to draw for `missing` mixed groups. verl draws two for each one dropped."""
    return max(0, math.floor(missing / max(mixed_share, 0.25)) - in_flight)


class History(msgspec.Struct):
    """All that the choice depends on. It is saved with each checkpoint."""

    seed: int
    situations: list[Situation]
    tallies: dict[str, Tally] = {}
    overall: Tally = Tally(1, 1)
    looked_at: int = 0

    @classmethod
    def start(cls, seed: int, pass_rates: Sequence[float | None]) -> History:
        return cls(seed, [first_situation(rate) for rate in pass_rates])

    def draw(self) -> int:
        chances: dict[Situation, float] = {}
        while True:
            number, place = divmod(self.looked_at, len(self.situations))
            riddle, luck = _pass(self.seed, number, len(self.situations))[place]
            self.looked_at += 1
            if (situation := self.situations[riddle]) not in chances:
                chances[situation] = chance_of_a_try(situation, self._tally(situation))
            if luck < chances[situation]:
                return riddle

    def record(self, riddle: int, right: int, size: int) -> None:
        before, is_mixed = self.situations[riddle], 0 < right < size
        self.tallies[_name(before)] = tally_after(self._tally(before), is_mixed)
        self.overall = tally_after(self.overall, is_mixed)
        self.situations[riddle] = situation_after(before, right, size)

    @property
    def mixed_share(self) -> float:
        return self.overall.mixed / self.overall.groups

    def _tally(self, situation: Situation) -> Tally:
        return self.tallies.get(_name(situation), Tally())


def _name(situation: Situation) -> str:
    return f"{situation.band} {situation.last} {situation.streak}"


@lru_cache(maxsize=1)
def _pass(seed: int, number: int, count: int) -> list[tuple[int, float]]:
    source = random.Random(f"{seed}/{number}")
    return [(riddle, source.random()) for riddle in source.sample(range(count), count)]
