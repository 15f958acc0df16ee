"""What a job shows: its log, and tqdm's bar on a terminal, of which a log gets a line at times."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from metar import gauges

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15
SECONDS_BETWEEN_DRAWS = 0.25
LINE, TIME = "%(asctime)s %(message)s", "%H:%M:%S"
BAR = "{desc}: |{bar:10}| {n:,.0f} of {total:,.0f} {unit}, {remaining} left{postfix}"
COUNT = "{desc}: {n:,.0f} {unit}{postfix}"


class Progress(tqdm):  # type: ignore[misc]
    monitor_interval = 0

    def __init__(
        self,
        title: str,
        total: float | None,
        unit: str,
        done: float = 0,
        note: Callable[[], str] = str,
    ) -> None:
        self.note, self._last_line = note, time.monotonic()
        self.whole: int | None = None
        """The items that are finished, where the bar also counts parts of them."""
        pace = dict.fromkeys(["mininterval", "delay"], SECONDS_BETWEEN_DRAWS) | {"miniters": 0}
        look = {
            "bar_format": BAR if total else COUNT,
            "leave": False,
            "position": 0,
            "smoothing": 0,
        }
        super().__init__(desc=title, total=total, unit=unit, initial=done, **pace, **look)
        self._post()

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        self._post()
        if msg is None and time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            log.info(str(self))
        return sys.stderr.isatty() and super().display(msg, pos)

    def hold(self) -> None:
        """Show nothing for a moment, while what came as one batch is counted."""
        self.last_print_t = time.time()

    def close(self) -> None:
        if not self.disable:
            self._post()
            super().close()
            gauges.retire(self.desc)

    def _post(self) -> None:
        self.postfix, made = self.note(), self.n - self.initial
        total = None if self.total is None else round(self.total)
        left = self.format_dict["elapsed"] * (total - self.n) / made if total and made else None
        done = round(self.n) if self.whole is None else self.whole
        gauges.show(gauges.Gauge(self.desc, done, total, self.unit, left, self.postfix))


Progress.set_lock(threading.RLock())  # tqdm's own lock starts a helper process


def log_to(file: Path) -> None:
    terminal = logging.StreamHandler()
    if sys.stderr.isatty():  # there a line replaces the bar, which is drawn in place
        terminal.setFormatter(logging.Formatter(f"\r\x1b[K{LINE}", TIME))
        terminal.addFilter(lambda record: record.name != __name__)
    on_disk = logging.FileHandler(file, encoding="utf-8")
    logging.basicConfig(format=LINE, datefmt=TIME, handlers=[terminal, on_disk])
    logging.raiseExceptions = False  # a full disk is reported once, as the cause
    logging.getLogger("metar").setLevel(logging.INFO)
