"""Local weights on GPUs: requests to a vLLM server that lives as long as the job needs it."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from pydantic import HttpUrl

from metar.cluster.watchdog import Watchdog
from metar.config import Endpoint, Settings, Weights
from metar.errors import MetarError
from metar.models.budget import Budget
from metar.models.endpoint import EndpointClient
from metar.models.ledger import Ledger
from metar.models.messages import PendingRequest, Reply
from metar.models.rate_limiter import StopSignal
from metar.models.vllm_server import URL, Server, ServerLost, started
from metar.progress import Progress

log = logging.getLogger(__name__)

POLL_SECONDS = 1
NO_TIMEOUT = 365 * 24 * 3600  # the watchdog judges the server, not each request


class Vllm(AsyncExitStack):
    """A server that dies or hangs is started again, once."""

    def __init__(
        self, settings: Settings, name: str, entry: Weights, folder: Path, ledger: Ledger
    ) -> None:
        super().__init__()
        self.settings, self.name, self.entry = settings, name, entry
        self.folder, self.ledger = folder, ledger
        self._server: Server | None = None
        self._was_lost = False

    async def __call__(self, jobs: Sequence[PendingRequest], progress: Progress) -> list[Reply]:
        replies: dict[str, Reply] = {}
        while missing := [job for job in jobs if job.key not in replies]:
            self._server = self._server or await self.enter_async_context(
                started(self.settings, self.name, self.entry, self.folder)
            )
            try:
                await self._answer(self._server, missing, replies, progress)
            except ServerLost as loss:
                if self._was_lost:
                    raise MetarError(f"{self.name}: for the second time, {loss}") from None
                log.warning(f"{self.name}: {loss}\nStarting it again.")
                self._server, self._was_lost = None, True
                await self.aclose()
        return [replies[job.key] for job in jobs]

    async def _answer(
        self,
        server: Server,
        jobs: list[PendingRequest],
        replies: dict[str, Reply],
        progress: Progress,
    ) -> None:
        # A stop signal of its own, so that a lost server does not fail the job.
        budget = Budget(None, self.ledger, StopSignal())
        endpoint_client = EndpointClient(
            self.name, self._endpoint(), None, budget, server.transport()
        )

        async def one(job: PendingRequest) -> None:
            replies[job.key] = await endpoint_client.reply(job.request, job.keep, seed=job.seed)
            progress.update()

        watchdog = Watchdog(self.settings, self.entry.sampling.max_tokens or server.context)
        async with endpoint_client.client:
            tasks = [asyncio.create_task(one(job)) for job in jobs]
            calls = asyncio.gather(*tasks, return_exceptions=True)
            try:
                while not (await asyncio.wait([calls], timeout=POLL_SECONDS))[0]:
                    if server.has_exited():
                        raise server.loss("died")
                    if watchdog.is_stalled(len(replies)):
                        raise server.loss(f"hung: {watchdog}")
            finally:
                for task in tasks:
                    task.cancel()
                failures = [failure for failure in await calls if failure]
        if failures:
            if not await server.is_healthy():
                raise server.loss("died")
            raise budget.stop.cause or failures[0]

    def _endpoint(self) -> Endpoint:
        entry, arguments = self.entry, self.entry.chat_template_kwargs
        return Endpoint(
            base_url=HttpUrl(f"{URL}/v1"),
            model=self.name,
            sampling=entry.sampling.model_copy(update={"max_tokens": None}),  # the server has it
            extra_body={"chat_template_kwargs": arguments} if arguments else {},
            concurrency=entry.concurrency * entry.replicas,
            timeout_seconds=NO_TIMEOUT,
            retries=2,
        )
