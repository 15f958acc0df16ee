"""Telling a hung job from a slow one, so that it does not sit out its allocation."""

import time

from metar.config import Settings

START_SECONDS = 3600
BASE_MINUTES = 30
# The longest silence is one response at full length, from a server whose cache is full.
MIN_TOKENS_PER_MINUTE = 1000


class Watchdog:
    """`progress` is any value that changes as work is done. Before the first change, a start
    may have to load and compile a model."""

    def __init__(self, settings: Settings, max_tokens: int, *, is_starting: bool = False) -> None:
        usual = BASE_MINUTES + max_tokens / MIN_TOKENS_PER_MINUTE
        self._limit = 60 * (settings.compute.stall_minutes or usual)
        self._allowed = max(self._limit, START_SECONDS) if is_starting else self._limit
        self._progress: object = None
        self._since = time.monotonic()

    def is_stalled(self, progress: object) -> bool:
        if progress != self._progress:
            self._progress, self._since, self._allowed = progress, time.monotonic(), self._limit
        return time.monotonic() - self._since > self._allowed

    def __str__(self) -> str:
        return f"nothing was finished in {self._allowed / 60:.3g} minutes (compute.stall_minutes)"
