"""The cap on spending. A call starts only if the worst that it could cost still fits."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import filelock

from metar.config import Endpoint
from metar.errors import MetarError
from metar.models.ledger import Ledger
from metar.models.messages import Request
from metar.models.rate_limiter import StopSignal

log = logging.getLogger(__name__)

NO_BUDGET = "this run makes paid calls, and `budget_usd` is not set"
PILOT = (
    "Set it to the most that you will spend. To measure the cost first, run a pilot: set "
    "`answers.limit: 50` and a small budget. The full run reuses its replies"
)
REACHED = "The budget is reached"
# What a model might write if it ignores its cap, as some do while they reason.
UNCAPPED_TOKENS = 65536
SECONDS_BETWEEN_TRIES = 0.1


class BudgetReached(MetarError):
    pass


def uncapped_tokens(entry: Endpoint) -> int:
    return max(UNCAPPED_TOKENS, entry.max_tokens or 0)


class Budget:
    def __init__(self, cap_usd: float | None, ledger: Ledger, stop: StopSignal) -> None:
        self.cap_usd, self.ledger, self.stop = cap_usd, ledger, stop
        self._in_flight, self._held_usd, self._margin_usd = 0, 0.0, 0.0
        self._queue, self._landed = asyncio.Lock(), asyncio.Event()
        self._payers, self._locking = 0, asyncio.Lock()
        self._lock: filelock.BaseFileLock | None = None

    def left_usd(self) -> float:
        """With the calls in flight not yet counted."""
        return (self.cap_usd or 0) - self.ledger.total_usd() + self._held_usd

    def worst_usd(self, name: str, entry: Endpoint, input_tokens: int) -> float:
        by_price = entry.worst_usd(input_tokens, entry.max_tokens or 0)
        return max(by_price, self.ledger.overruns.get(name, 0))

    def worst_uncapped_usd(
        self, name: str, entry: Endpoint, input_tokens: int, output: int
    ) -> float:
        """The worst case with this much output, at the rate that the model has really charged."""
        read, written, usd = self.ledger.metered(name)
        listed = entry.worst_usd(read, written)
        markup = max(1, usd / listed) if listed else 1
        by_rate = markup * entry.worst_usd(input_tokens, output)
        return max(by_rate, self.worst_usd(name, entry, input_tokens))

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """One job at a time pays from a cache, so it knows of all that was spent and bought."""
        if self.cap_usd is None:
            raise MetarError(NO_BUDGET)
        self._payers += 1
        try:
            async with self._locking:
                self._lock = self._lock or await self._take_the_lock()
            yield
        finally:
            self._payers -= 1
            if self._lock and not self._payers:
                self._lock.release()
                self._lock = None

    @asynccontextmanager
    async def hold(
        self, request: Request, entry: Endpoint, input_tokens: int
    ) -> AsyncIterator[float]:
        """Unless the block settles or releases the money in the ledger, it stays counted."""
        async with self.turn():
            async with self._queue:
                usd, margin = await self._wait_for_room(request.model, entry, input_tokens)
                self.ledger.hold(request, usd)
                self._count(1, usd, margin)
            try:
                yield usd
            finally:
                self._count(-1, -usd, -margin)
                self._landed.set()

    def _count(self, calls: int, usd: float, margin: float) -> None:
        self._in_flight += calls
        self._held_usd += usd
        self._margin_usd += margin

    async def _wait_for_room(
        self, name: str, entry: Endpoint, input_tokens: int
    ) -> tuple[float, float]:
        """The worst case, and a margin beside it: short replies do not show that a cap holds."""
        cap = self.cap_usd or 0
        while True:
            self.stop.check()
            total = self.ledger.total_usd()
            usd = self.worst_usd(name, entry, input_tokens)
            margin = (
                self.worst_uncapped_usd(name, entry, input_tokens, uncapped_tokens(entry)) - usd
            )
            if total + usd + (self._margin_usd + margin if self._in_flight else 0) <= cap:
                return usd, margin
            if not self._in_flight:
                raise BudgetReached(
                    f"{REACHED}: ${total:,.2f} of ${cap:,.2f} is spent, and the next call could "
                    f"cost ${usd:.2f}. Every reply is kept: raise `budget_usd` and run the same "
                    "command to go on."
                )
            self._landed.clear()
            await self._landed.wait()

    async def _take_the_lock(self) -> filelock.BaseFileLock:
        lock, has_waited = filelock.FileLock(self.ledger.lock_file), False
        while True:
            self.stop.check()
            with suppress(filelock.Timeout):
                lock.acquire(blocking=False)
                self.ledger.look()
                return lock
            if not has_waited:
                log.warning("Another job is paying for calls from this cache. Waiting for its end.")
            has_waited = True
            await self.stop.sleep(SECONDS_BETWEEN_TRIES)
