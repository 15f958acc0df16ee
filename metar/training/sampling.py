"""How many groups to draw, which of them make a step's batch, and when to stop waiting.

A sampler is told of each group that finishes, and knows a group by its number in the order drawn.
It does no I/O, so the same code runs in verl and on the benchmark's virtual clock.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, override

import msgspec

from metar.training.accounting import Group, account, accuracies, total
from metar.training.retries import Retries, Try

SAVED_AS = "sampler.json"  # in each checkpoint
MAX_IMPORTANCE_WEIGHT = 2.0  # of a token that older weights wrote
MAX_AGE = 8  # the steps that a group may span, as in verl
FIRST_MIXED_SHARE, FIRST_GROUPS = 0.5, 4  # a guess, and the groups that it is worth
FADING = 0.7  # of what earlier steps say about the share of mixed groups, at each step


class Options(msgspec.Struct, frozen=True):
    batch_size: int
    group_size: int
    drops_groups: bool
    max_groups: int
    """That may finish in one step."""
    max_in_flight: int
    margin: float
    """`InOrder` draws this many standard deviations more than it should need."""
    window: int
    """`Streaming` keeps this many groups in flight or waiting to be trained on."""


class Draw(NamedTuple):
    tried: Try
    step: int


class Sampler(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Its fields are all its state, and are saved with each checkpoint."""

    options: Options
    retries: Retries | None = None
    step: int = 1
    drawn: int = 0
    in_flight: dict[int, Draw] = {}
    finished: dict[int, Group] = {}
    """Until they are accounted for."""
    first_tries: dict[int, Group] = {}
    """Those that finished in this step. Retries would make the accuracy seem lower."""
    finished_in_step: int = 0
    carried_tokens: float = 0

    def wanted(self) -> int:
        """How many groups to draw now."""
        raise NotImplementedError

    def batch(self) -> list[int] | None:
        """The groups to train on, once they are decided."""
        raise NotImplementedError

    def end_step(self, batch: list[int], generated_tokens: float) -> dict[str, float]:
        """The step's account. `generated_tokens` is the servers' count, with unfinished replies."""
        raise NotImplementedError

    def draw(self, riddles: Iterator[int]) -> tuple[int, int]:
        """The next group's number, and its riddle."""
        tried = self.retries.choose(riddles) if self.retries else Try(next(riddles))
        self.in_flight[self.drawn] = Draw(tried, self.step)
        self.drawn += 1
        return self.drawn - 1, tried.riddle

    def finish(self, number: int, group: Group) -> None:
        tried = self.in_flight.pop(number).tried
        self.finished[number] = group
        self.finished_in_step += 1
        if tried.number == 1:
            self.first_tries[number] = group
        if self.retries:
            self.retries.record(tried, is_solved=group.rewarded > 0)

    def is_usable(self, group: Group) -> bool:
        return group.is_mixed or not self.options.drops_groups

    def usable(self) -> list[int]:
        return sorted(number for number, group in self.finished.items() if self.is_usable(group))

    def is_starved(self) -> bool:
        is_short = len(self.usable()) < self.options.batch_size
        return is_short and self.finished_in_step >= self.options.max_groups

    def _close(self, batch: list[int], unused: list[int], generated: float) -> dict[str, float]:
        counts = account(*([self.finished.pop(n) for n in part] for part in (batch, unused)))
        self.carried_tokens += generated - total(counts, "tokens")
        counts |= accuracies(self.first_tries.values()) | {"generated_tokens": generated}
        self.first_tries, self.finished_in_step = {}, 0
        self.step += 1
        return counts

    def _within_limit(self, count: int) -> int:
        return max(0, min(count, self.options.max_in_flight - len(self.in_flight)))


class InOrder(Sampler, tag=True):
    """The first mixed groups in the order drawn, all from the current weights.

    Taking the first to finish would favour short responses. Whatever was drawn after the batch's
    last group has no bearing on it, and is aborted.
    """

    mixed: float = FIRST_MIXED_SHARE * FIRST_GROUPS
    groups: float = FIRST_GROUPS

    @override
    def wanted(self) -> int:
        options, usable, in_flight = self.options, len(self.usable()), len(self.in_flight)
        missing = options.batch_size - usable
        if not options.drops_groups:
            return missing - in_flight
        # Those that finish first are no fair sample, so hope for the rest while there is hope.
        share = self.mixed / self.groups
        if missing <= math.sqrt(share) * in_flight:
            return 0
        share = min(share, (self.mixed + usable) / (self.groups + len(self.finished)))
        # A late draw makes the step wait for its longest response all over again.
        needed = (missing + options.margin * math.sqrt(missing * (1 - share))) / share
        allowed = options.max_groups - len(self.finished)
        return self._within_limit(min(math.ceil(needed), allowed) - in_flight)

    @override
    def batch(self) -> list[int] | None:
        batch = self.usable()[: self.options.batch_size]
        is_full = len(batch) == self.options.batch_size
        return batch if is_full and batch[-1] < min(self.in_flight, default=math.inf) else None

    @override
    def end_step(self, batch: list[int], generated_tokens: float) -> dict[str, float]:
        # Of the later groups only the short ones have finished.
        self.first_tries = {n: group for n, group in self.finished.items() if n <= batch[-1]}
        self.mixed = FADING * self.mixed + len(batch)
        self.groups = FADING * self.groups + len(self.first_tries)
        counts = self._close(batch, [*self.finished.keys() - batch], generated_tokens)
        counts["aborted_rollouts"] = self.options.group_size * len(self.in_flight)
        counts["aborted_tokens"], self.carried_tokens, self.in_flight = self.carried_tokens, 0, {}
        return counts | {"carried_tokens": 0}


class Streaming(Sampler, tag=True):
    """The oldest mixed groups that have finished. The others go on after the update.

    No group is dropped for its age, which would drop the longest reasoning: the step waits for it.
    """

    lost_rollouts: int = 0
    lost_tokens: float = 0

    @override
    def wanted(self) -> int:
        return self._within_limit(self.options.window - len(self.usable()) - len(self.in_flight))

    @override
    def batch(self) -> list[int] | None:
        batch = self.usable()[: self.options.batch_size]
        oldest = min((draw.step for draw in self.in_flight.values()), default=self.step)
        is_overdue = self.step - oldest + 1 >= MAX_AGE
        return batch if len(batch) == self.options.batch_size and not is_overdue else None

    @override
    def end_step(self, batch: list[int], generated_tokens: float) -> dict[str, float]:
        dropped = [number for number, group in self.finished.items() if not self.is_usable(group)]
        counts = self._close(batch, dropped, generated_tokens)
        counts["aborted_rollouts"], counts["aborted_tokens"] = self.lost_rollouts, self.lost_tokens
        self.lost_rollouts, self.lost_tokens = 0, 0
        return counts | {"carried_tokens": self.carried_tokens}

    def restart(self, intact: dict[int, Group]) -> None:
        """From a checkpoint, which also holds `intact`. verl begins the other groups anew."""
        for number, group in intact.items():
            self.finish(number, group)
        kept = sum(group.tokens for group in self.finished.values())
        self.lost_rollouts = self.options.group_size * len(self.in_flight)
        self.lost_tokens, self.carried_tokens = self.carried_tokens - kept, kept
        self.in_flight = {n: Draw(draw.tried, self.step) for n, draw in self.in_flight.items()}
