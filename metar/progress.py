"""A progress bar: redrawn in place on a terminal, and a line now and then in a log."""

import logging
import shutil
import sys
import time
from collections.abc import Callable
from datetime import timedelta

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15
SECONDS_BETWEEN_DRAWS = 0.25
BAR_WIDTH = 10
ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(
        self,
        title: str,
        total: float | None,
        unit: str,
        done: float = 0,
        note: Callable[[], str] = str,
    ) -> None:
        self.title, self.total, self.unit, self.done, self.note = title, total, unit, done, note
        self._last_line = self._last_draw = time.monotonic()
        self._first_line: tuple[float, float] | None = None

    def advance(self, amount: float = 1) -> None:
        self.done += amount
        now = time.monotonic()
        if now - self._last_draw < SECONDS_BETWEEN_DRAWS:
            return
        self._last_draw = now
        if now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            # The rate is taken from the first line on, so that start-up does not count.
            self._first_line = self._first_line or (now, self.done)
            log.info(self._describe(now))
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(
                ERASE_LINE,
                self._describe(now)[:width],
                sep="",
                end="\r",
                file=sys.stderr,
                flush=True,
            )

    def hold(self) -> None:
        """Show nothing for a moment, while what came as one batch is counted."""
        self._last_draw = time.monotonic()

    def _describe(self, now: float) -> str:
        parts = [f"{self.done:,.0f} {self.unit}"]
        if self.total:
            bar = "#" * int(BAR_WIDTH * self.done / self.total)
            parts = [f"[{bar:.<{BAR_WIDTH}}] {self.done:,.0f} of {self.total:,.0f} {self.unit}"]
            since, done_then = self._first_line or (now, self.done)
            if done_then < self.done <= self.total:
                seconds = (self.total - self.done) * (now - since) / (self.done - done_then)
                parts.append(f"{timedelta(seconds=round(seconds))} left")
        return f"{self.title}: {', '.join(filter(None, [*parts, self.note()]))}"
