"""Local weights take turns, since each needs the machine. Requests gather until a model's turn."""

import asyncio
import logging
from collections import defaultdict
from contextlib import AsyncExitStack
from typing import NamedTuple

from metar.config import Settings, Weights
from metar.models.budget import Budget
from metar.models.messages import Backend, Generate, PendingRequest, Reply, Request, StoreReply
from metar.models.rate_limiter import Stopped
from metar.models.weights import folder_of
from metar.progress import Progress

log = logging.getLogger(__name__)


class _Waiting(NamedTuple):
    job: PendingRequest
    done: asyncio.Future[Reply]


class LocalModels(AsyncExitStack):
    def __init__(self, settings: Settings, budget: Budget) -> None:
        super().__init__()
        self.settings, self.budget = settings, budget
        self.waiting: dict[str, list[_Waiting]] = defaultdict(list)
        self._loaded: dict[str, Generate] = {}  # at most one

    async def reply(self, key: str, request: Request, keep: StoreReply) -> Reply:
        self.budget.stop.check()
        done = asyncio.get_running_loop().create_future()
        self.waiting[request.model].append(_Waiting(PendingRequest(key, request, keep), done))
        reply: Reply = await done
        return reply

    async def run_batch(self) -> None:
        """Answer all that waits for one model: the loaded one if it has any, or else the first."""
        name = next(iter(self._loaded.keys() & self.waiting.keys() or self.waiting))
        batch = self.waiting.pop(name)
        try:
            self.budget.stop.check()
            replies = await self._generate(name, [waiting.job for waiting in batch])
        except Exception as error:
            self.budget.stop.set(error)
            for waiting in batch:
                waiting.done.set_exception(Stopped())
        else:
            # Only now: generating blocks the event loop, so no call to an endpoint may be open.
            for waiting, reply in zip(batch, replies, strict=True):
                waiting.done.set_result(reply)

    async def _generate(self, name: str, jobs: list[PendingRequest]) -> list[Reply]:
        log.info(f"{name}: {len(jobs):,} new requests, on {self.settings.compute.device}")
        if name not in self._loaded:
            self._loaded.clear()
            await self.aclose()
            self._loaded[name] = await self.enter_async_context(self._backend(name))
        with Progress(name, len(jobs), "replies") as progress:
            return await self._loaded[name](jobs, progress)

    def _backend(self, name: str) -> Backend:
        entry, folder = self.settings.model(name), folder_of(self.settings, name, to_load=True)
        assert isinstance(entry, Weights)
        # Imported here because they are slow, and torch may not be installed.
        if self.settings.compute.device == "cuda":
            from metar.models.vllm import Vllm

            return Vllm(self.settings, name, entry, folder, self.budget.ledger)
        from metar.models.in_process import run_in_process

        return run_in_process(folder, entry, self.budget.ledger)
