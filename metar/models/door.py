"""Asking models. A reply is made once, by whichever backend suits the model, and then cached.

A job describes the work on one item as a coroutine that asks what it needs, and the door runs it
for all items at once. So an item moves on as soon as its own replies are in.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING

from metar.cluster.requeue import outlasting_the_time_limit
from metar.config import Endpoint, Settings
from metar.errors import MetarError
from metar.models.admission import Admission, Ticket
from metar.models.budget import Budget
from metar.models.cache import Replies, ReplyCache
from metar.models.exchange import REFUSED, Keep, Reply, Request
from metar.models.ledger import Ledger
from metar.models.pace import Halt
from metar.models.turns import Turns
from metar.progress import Progress

if TYPE_CHECKING:
    from metar.models.endpoint import Caller

log = logging.getLogger(__name__)

ITEMS_AT_ONCE = 8192
SECONDS_A_TICK = 0.02
SAMPLES_TO_TRY = 3
REPLIES_BEFORE_JUDGING = 20

_ticket: ContextVar[Ticket] = ContextVar("ticket")


class PromptRefused(Exception):
    """A model would not take the prompt. That costs the item, not the job."""


class Door:
    """It serves one call of `run`. `job` is the name that its calls have in the ledger."""

    def __init__(self, settings: Settings, job: str) -> None:
        self.settings, self.halt, self.ledger = settings, Halt(), Ledger(settings.cache, job)
        self.budget = Budget(settings.budget_usd, self.ledger, self.halt)
        self.replies = Replies(settings)
        self._turns = Turns(settings, self.budget)
        self._closing = AsyncExitStack()
        self._callers: dict[str, Caller] = {}
        self._under_way: dict[tuple[ReplyCache, str], asyncio.Task[Reply]] = {}
        self._admission = Admission(settings, self.budget, models=())
        self._turn_to_pay: asyncio.Task[None] | None = None
        self._asked = self._refused = 0
        self._first_replies: Counter[tuple[str, str, bool]] = Counter()

    def run[Item, T](
        self,
        work: Callable[[Item], Awaitable[T]],
        items: Sequence[Item],
        progress: Progress,
        at_once: int = ITEMS_AT_ONCE,
        models: Sequence[str] = (),
    ) -> list[T]:
        """The result of `work` on each item. A request that fails stops the job.

        Where an item is worth nothing until several calls are made, `models` has the model of each.
        """
        self._admission = Admission(self.settings, self.budget, models)
        advice = "Raise compute.generation_hours."
        with outlasting_the_time_limit(lambda: self.ledger.own_calls, advice):
            results = asyncio.run(self._run(work, items, progress, at_once))
        if self.ledger.own_usd or self._refused:
            log.info(f"{progress.title}: {self.spending()}")
        if self.halt.cause:
            raise self.halt.cause
        return [results[index] for index in range(len(items))]

    def ask_all(self, requests: Sequence[Request]) -> list[Reply]:
        progress = Progress(self.ledger.job, len(requests), "replies", note=self.spending)

        async def work(request: Request) -> Reply:
            reply = await self.ask(request)
            progress.advance()
            return reply

        # Weights take what waits as one batch, and their server idles at the tail of each.
        has_weights = any(
            not isinstance(self.settings.model(name), Endpoint)
            for name in {r.model for r in requests}
        )
        at_once = len(requests) if has_weights else ITEMS_AT_ONCE
        replies = self.run(work, requests, progress, at_once)
        if replies and all(reply is REFUSED for reply in replies):
            raise MetarError(f"{requests[0].model} refuses every prompt. The log has its reasons.")
        return replies

    def spending(self) -> str:
        usd = f", ${self.ledger.own_usd:,.2f}" if self.ledger.own_usd else ""
        refused = f", {self._refused:,} refused" if self._refused else ""
        return f"{self.ledger.own_calls:,} new calls{usd}{refused}"

    async def ask(self, request: Request) -> Reply:
        self._asked += 1
        cache, key = self.replies.of(request.model), self.replies.key(request)
        if key not in cache:
            await self._wait_to_pay(request.model)
        if reply := cache.get(key):
            _ticket.get().cached_replies += 1
            return reply
        if (cache, key) not in self._under_way:
            self._under_way[cache, key] = asyncio.create_task(self._make(cache, key, request))
        return await self._under_way[cache, key]

    async def ask_and_read[T](self, request: Request, read: Callable[[str], T | None]) -> T | None:
        """What `read` makes of the reply's final text.

        Where that is None, the request is made again under the next sample number, twice at most.
        """
        for again in range(SAMPLES_TO_TRY):
            reply = await self.ask(request._replace(sample=request.sample + again))
            value = read(reply.final_text)
            if not again:
                self._watch_for_waste(request, reply, usable=value is not None)
            if reply is REFUSED:
                raise PromptRefused
            if value is not None:
                return value
        return None

    async def _run[Item, T](
        self,
        work: Callable[[Item], Awaitable[T]],
        items: Sequence[Item],
        progress: Progress,
        at_once: int,
    ) -> dict[int, T]:
        results: dict[int, T] = {}
        waiting = enumerate(items)

        async def take_items() -> None:
            try:
                for index, item in waiting:
                    _ticket.set(ticket := Ticket())
                    results[index] = await work(item)
                    self._admission.leave(ticket)
            except Exception as error:
                self.halt.set(error)

        async with self._closing, self._turns, asyncio.TaskGroup() as group:
            workers = {group.create_task(take_items()) for _ in items[:at_once]}
            for worker in workers:
                worker.add_done_callback(workers.discard)
            while workers or self._under_way:
                asked = self._asked
                await asyncio.sleep(SECONDS_A_TICK)
                if asked == self._asked:  # so that the items that are furthest on have arrived
                    self._admission.admit()
                progress.advance(0)
                for_weights = sum(map(len, self._turns.waiting.values()))
                if 0 < for_weights == len(self._under_way) and asked == self._asked:
                    await self._turns.take_one()  # all else waits, so its batch can grow no more
                    progress.hold()
        return results

    async def _wait_to_pay(self, model: str) -> None:
        entry = self.settings.model(model)
        if not (isinstance(entry, Endpoint) and entry.is_paid):
            return
        self._turn_to_pay = self._turn_to_pay or asyncio.create_task(self._take_the_turn())
        await self._turn_to_pay
        await self._admission.enter(_ticket.get())

    async def _take_the_turn(self) -> None:
        await self._closing.enter_async_context(self.budget.turn())
        self.replies.refresh()  # the job before may have bought the same

    async def _make(self, cache: ReplyCache, key: str, request: Request) -> Reply:
        keep: Keep = partial(cache.add, key, request.stage, request.model)
        entry = self.settings.model(request.model)
        try:
            if isinstance(entry, Endpoint):
                reply = await self._caller(request.model, entry).reply(request, keep)
            else:
                reply = await self._turns.reply(key, request, keep)
            self._refused += reply is REFUSED
            return reply
        except Exception as error:
            self.halt.set(error)
            raise
        finally:
            del self._under_way[cache, key]

    def _caller(self, name: str, entry: Endpoint) -> Caller:
        if name not in self._callers:
            from metar.models.endpoint import Caller  # a slow import, which a replay does without

            self._callers[name] = Caller(name, entry, entry.checked_key(), self.budget)
            self._closing.push_async_callback(self._callers[name].client.close)
        return self._callers[name]

    def _watch_for_waste(self, request: Request, reply: Reply, *, usable: bool) -> None:
        role = (request.stage, request.model)
        self._first_replies[*role, usable] += 1
        bad, good = self._first_replies[*role, False], self._first_replies[*role, True]
        is_the_rule = bad > self.settings.riddles.max_unusable_share * (bad + good)
        if not usable and bad + good >= REPLIES_BEFORE_JUDGING and is_the_rule:
            error = MetarError(
                f"{bad} of {bad + good} {request.stage} replies of {request.model} are unusable: "
                "refused, cut off or without their tags. Check its sampling.max_tokens and the "
                "prompt, or raise riddles.max_unusable_share. The last one "
                f"(finish_reason {reply.finish_reason!r}) ends: {reply.text[-200:]!r}"
            )
            self.halt.set(error)
            raise error
