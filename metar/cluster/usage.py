"""The GPU time of all jobs that share a cache, written as it passes so that killed ones count."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from metar.journal import Journal

SECONDS_BETWEEN_ENTRIES = 60


class _Entry(msgspec.Struct):
    rule: str
    subject: str
    gpu_seconds: float


@contextmanager
def metering(cache: Path, rule: str, subject: str, gpus: int) -> Iterator[None]:
    journal, ended = _journal(cache), threading.Event()

    def keep_count() -> None:
        last, is_over = time.monotonic(), False
        while gpus and not is_over:
            is_over, now = ended.wait(SECONDS_BETWEEN_ENTRIES), time.monotonic()
            journal.append(_Entry(rule, subject, gpus * (now - last)))
            last = now

    meter = threading.Thread(target=keep_count)
    meter.start()
    try:
        yield
    finally:
        ended.set()
        meter.join()


def gpu_hours(cache: Path) -> dict[tuple[str, str], float]:
    """For each rule and its run, model or round."""
    hours: dict[tuple[str, str], float] = defaultdict(float)
    for _, entry in _journal(cache).read_new():
        hours[entry.rule, entry.subject] += entry.gpu_seconds / 3600
    return dict(hours)


def usage_folder(cache: Path) -> Path:
    return cache / "usage" / "v1"


def _journal(cache: Path) -> Journal[_Entry]:
    return Journal(usage_folder(cache), _Entry)
