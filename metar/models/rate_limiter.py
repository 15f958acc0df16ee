"""When the next call may start."""

import asyncio
import time
from contextlib import suppress


class Stopped(Exception):
    """Another part of the job has failed."""


class StopSignal:
    """The first failure of a job. No more calls start, but those in flight are awaited and kept."""

    def __init__(self) -> None:
        self.cause: Exception | None = None
        self._raised = asyncio.Event()

    def set(self, cause: Exception) -> None:
        self.cause = self.cause or cause
        self._raised.set()

    def check(self) -> None:
        if self.cause:
            raise Stopped

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._raised.wait(), seconds)
        self.check()


class RateLimiter:
    """One model's limits a minute. Calls are spread evenly: providers count shorter spans too."""

    def __init__(self, requests: int | None, tokens: int | None, stop: StopSignal) -> None:
        self.seconds_per_request = 60 / requests if requests else 0
        self.seconds_per_token = 60 / tokens if tokens else 0
        self.stop, self._turn, self._free_at = stop, asyncio.Lock(), 0.0

    async def wait(self, tokens: int) -> None:
        async with self._turn:
            while (seconds := self._free_at - time.monotonic()) > 0:
                await self.stop.sleep(seconds)
            self.stop.check()
            self.pause(max(self.seconds_per_request, tokens * self.seconds_per_token))

    def pause(self, seconds: float) -> None:
        self._free_at = max(self._free_at, time.monotonic() + seconds)
