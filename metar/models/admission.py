"""When an item may begin to spend, so that a budget that runs out has bought whole items."""

import asyncio
import heapq
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from metar.config import Endpoint, Settings
from metar.models.budget import Budget, uncapped_tokens

# An item's later prompts are not known when it begins.
USUAL_INPUT_TOKENS = 4000
REPLIES_TO_KNOW_A_MODEL = 5


@dataclass(eq=False)
class Ticket:
    """One item's."""

    cached_replies: int = 0
    admitted: asyncio.Event | None = None


class Admission:
    """An item begins only if the budget could finish it, and all those that have begun.

    `models` has a name for each call that an item makes.
    """

    def __init__(self, settings: Settings, budget: Budget, models: Sequence[str]) -> None:
        entries = [(name, settings.model(name)) for name in models]
        self.budget = budget
        self._paid = [(n, e) for n, e in entries if isinstance(e, Endpoint) and e.is_paid]
        self._waiting: list[tuple[int, int, Ticket, asyncio.Event]] = []
        self._begun: set[Ticket] = set()
        self._arrivals = itertools.count()

    async def enter(self, ticket: Ticket) -> None:
        if not self._paid:
            return
        if ticket.admitted is None:
            ticket.admitted = asyncio.Event()
            place = (-ticket.cached_replies, next(self._arrivals))  # the furthest on go first
            heapq.heappush(self._waiting, (*place, ticket, ticket.admitted))
        await ticket.admitted.wait()

    def leave(self, ticket: Ticket) -> None:
        if ticket in self._begun:
            self._begun.remove(ticket)
            self.admit()

    def admit(self) -> None:
        if not self._waiting:
            return
        left = self.budget.left_usd()
        each = sum(self._call_usd(*paid) for paid in self._paid)
        # One alone may always try, since calls cost far less than their worst. After a failure
        # all go on, to meet it.
        while self._waiting and (
            not self._begun or (len(self._begun) + 1) * each <= left or self.budget.stop.cause
        ):
            *_, ticket, admitted = heapq.heappop(self._waiting)
            self._begun.add(ticket)
            admitted.set()

    def _call_usd(self, name: str, entry: Endpoint) -> float:
        is_known = self.budget.ledger.replies[name] >= REPLIES_TO_KNOW_A_MODEL
        output = (entry.max_tokens or 0) if is_known else uncapped_tokens(entry)
        return self.budget.worst_uncapped_usd(name, entry, USUAL_INPUT_TOKENS, output)
