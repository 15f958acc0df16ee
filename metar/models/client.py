"""Asking models. A reply is made once, by whichever backend suits the model, and then cached.

A job describes the work on one item as a coroutine that asks what it needs, and the client runs it
for all items at once. So an item moves on as soon as its own replies are in.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING

from metar.config import Endpoint, Settings
from metar.errors import MetarError
from metar.models.admission import Admission, Ticket
from metar.models.budget import Budget
from metar.models.cache import Replies, ReplyCache
from metar.models.ledger import Ledger
from metar.models.local_models import LocalModels
from metar.models.messages import REFUSED, Reply, Request, StoreReply
from metar.models.offline import NotStored, is_offline
from metar.models.rate_limiter import StopSignal
from metar.progress import Progress

if TYPE_CHECKING:
    from metar.models.endpoint import EndpointClient

log = logging.getLogger(__name__)

MAX_CONCURRENT_ITEMS = 8192
TICK_SECONDS = 0.02
SAMPLES_TO_TRY = 3

_ticket: ContextVar[Ticket] = ContextVar("ticket")


class PromptRefused(Exception):
    """A model would not take the prompt. That costs the item, not the job."""


class ModelClient:
    """It serves one call of `run`. `job` is the name that its calls have in the ledger.

    `on_read` is told whether each first reply of `ask_and_read` was usable, and may stop the job.
    """

    def __init__(
        self,
        settings: Settings,
        job: str,
        on_read: Callable[[Request, Reply, bool], None] = lambda *_: None,
    ) -> None:
        self._on_read = on_read
        self.settings, self.stop, self.ledger = settings, StopSignal(), Ledger(settings.cache, job)
        self.budget = Budget(settings.budget_usd, self.ledger, self.stop)
        self.replies = Replies(settings)
        self._local = LocalModels(settings, self.budget)
        self._closing = AsyncExitStack()
        self._endpoints: dict[str, EndpointClient] = {}
        self._under_way: dict[tuple[ReplyCache, str], asyncio.Task[Reply]] = {}
        self._admission = Admission(settings, self.budget, models=())
        self._turn_to_pay: asyncio.Task[None] | None = None
        self._asked = self._refused = 0

    def run[Item, T](
        self,
        work: Callable[[Item], Awaitable[T]],
        items: Sequence[Item],
        progress: Progress,
        at_once: int = MAX_CONCURRENT_ITEMS,
        models: Sequence[str] = (),
    ) -> list[T]:
        """The result of `work` on each item. A request that fails stops the job.

        Where an item is worth nothing until several calls are made, `models` has the model of each.
        """
        self._admission = Admission(self.settings, self.budget, models)
        with progress:
            results = asyncio.run(self._run(work, items, progress, at_once))
        log.info(f"{progress.desc}: {self.spending()}; {self.replies.describe_reuse()}")
        if self.stop.cause:
            raise self.stop.cause
        return [results[index] for index in range(len(items))]

    def ask_all(self, requests: Sequence[Request]) -> list[Reply]:
        progress = Progress(self.ledger.job, len(requests), "replies", note=self.spending)

        async def work(request: Request) -> Reply:
            reply = await self.ask(request)
            progress.update()
            return reply

        # Weights take what waits as one batch, and their server idles at the tail of each.
        has_weights = any(
            not isinstance(self.settings.model(name), Endpoint)
            for name in {r.model for r in requests}
        )
        at_once = len(requests) if has_weights else MAX_CONCURRENT_ITEMS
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
            if is_offline(request.model):
                raise NotStored(request.model, self.settings.cache)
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
                self._note_first(request, reply, is_usable=value is not None)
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
        waiting, progress.whole = enumerate(items), 0

        async def take_items() -> None:
            try:
                for index, item in waiting:
                    _ticket.set(ticket := Ticket())
                    results[index] = await work(item)
                    progress.whole = len(results)
                    self._admission.leave(ticket)
                    await asyncio.sleep(0)  # cached items never wait, and Ctrl-C needs a turn
            except Exception as error:
                self.stop.set(error)

        async with self._closing, self._local, asyncio.TaskGroup() as group:
            workers = {group.create_task(take_items()) for _ in items[:at_once]}
            for worker in workers:
                worker.add_done_callback(workers.discard)
            while workers or self._under_way:
                asked = self._asked
                await asyncio.sleep(TICK_SECONDS)
                if asked == self._asked:  # so that the items that are furthest on have arrived
                    self._admission.admit()
                progress.update(0)
                for_weights = sum(map(len, self._local.waiting.values()))
                if 0 < for_weights == len(self._under_way) and asked == self._asked:
                    await self._local.run_batch()  # all else waits, so its batch can grow no more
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
        keep: StoreReply = partial(cache.add, key, request.stage, request.model)
        entry = self.settings.model(request.model)
        try:
            if isinstance(entry, Endpoint):
                reply = await self._endpoint(request.model, entry).reply(request, keep)
            else:
                reply = await self._local.reply(key, request, keep)
            if reply is REFUSED:
                self._refused += 1
                cache.add_refusal(key)
            return reply
        except Exception as error:
            self.stop.set(error)
            raise
        finally:
            del self._under_way[cache, key]

    def _endpoint(self, name: str, entry: Endpoint) -> EndpointClient:
        if name not in self._endpoints:
            from metar.models.endpoint import (
                EndpointClient,  # a slow import, which a replay does without
            )

            self._endpoints[name] = EndpointClient(name, entry, entry.checked_key(), self.budget)
            self._closing.push_async_callback(self._endpoints[name].client.close)
        return self._endpoints[name]

    def _note_first(self, request: Request, reply: Reply, *, is_usable: bool) -> None:
        try:
            self._on_read(request, reply, is_usable)
        except MetarError as error:
            self.stop.set(error)  # at once, before another call starts
            raise
