"""What a start of Snakemake and its jobs post about themselves, for `metar status` to read.

Each file has one writer, and is replaced whole, so a reader needs no lock. What reads them must
start at once: import neither Snakemake, polars nor pydantic here.
"""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from metar.errors import MetarError
from metar.files import digest, read_json, write_json
from metar.gauges import Gauge
from metar.workflow.spending import Spending

STARTS = Path(".snakemake/metar")
SECONDS_BETWEEN_BEATS = 10
SECONDS_OF_SILENCE = 120  # a network disk may show a file a minute late

type Life = Literal["alive", "dead", "silent"]
type Outcome = Literal["finished", "failed", "interrupted"]


class Pulse(msgspec.Struct):
    """A process, and when it last gave a sign of life."""

    host: str
    space: str
    """Within which its id means the same."""
    pid: int
    born: str | None
    time: float

    @classmethod
    def now(cls) -> Pulse:
        return cls(socket.gethostname(), _space(), os.getpid(), _born(os.getpid()), time.time())

    def life(self) -> Life:
        if self.space == _space():
            return "alive" if _born(self.pid) == self.born else "dead"
        return "alive" if time.time() - self.time < SECONDS_OF_SILENCE else "silent"


class Entry(msgspec.Struct):
    """What Snakemake knows of a job."""

    state: Literal["waiting", "started", "done", "failed"]
    log: str | None = None
    after: list[str] = []
    """The jobs of this start that it waits for."""
    slurm_id: str | None = None
    slurm_log: str | None = None
    error: str | None = None
    gauges: list[Gauge] = []
    """Of a job that an earlier start finished."""


class Start(msgspec.Struct):
    pulse: Pulse
    began: float
    targets: list[str]
    jobs: dict[str, Entry]
    """In an order in which they can run."""
    spending: Spending
    budget_usd: float | None = None
    slurm_name: str | None = None
    """The name that all its jobs have in SLURM."""
    outcome: Outcome | None = None
    note: str | None = None

    @property
    def is_under_way(self) -> bool:
        return not self.outcome and self.pulse.life() == "alive"


class Post(msgspec.Struct):
    """What a job says of itself."""

    pulse: Pulse
    began: float
    state: Literal["running", "done", "failed", "interrupted"] = "running"
    gauges: list[Gauge] = []
    cause: str | None = None
    stops_all: bool = False
    """No other job should begin after this failure."""


class Heartbeat:
    """Calls `write` now and then from a thread, and whenever it is asked to, one at a time."""

    def __init__(self, write: Callable[[], None], is_due: Callable[[], bool] = bool) -> None:
        self._write, self._is_due, self._lock = write, is_due, threading.Lock()
        self._ended, self._last = threading.Event(), 0.0
        self.beat()
        threading.Thread(target=self._keep_on, daemon=True).start()

    def beat(self) -> None:
        with self._lock, suppress(OSError):  # a full disk is for the job itself to report
            self._last = time.monotonic()
            self._write()

    def end(self) -> None:
        self._ended.set()
        self.beat()

    def _keep_on(self) -> None:
        while not self._ended.wait(1):
            if self._is_due() or time.monotonic() - self._last >= SECONDS_BETWEEN_BEATS:
                self.beat()


def last_start() -> tuple[Path, Start]:
    """And its folder. One that is still under way goes before a later one that is over."""
    folders = sorted((file.parent for file in STARTS.glob("*/start.json")), reverse=True)
    unended = [folder for folder in folders if not (folder / "ended").exists()]
    for candidates, must_live in ((unended, True), (folders, False)):
        for folder in candidates:
            if (start := read_start(folder)) and (start.is_under_way or not must_live):
                return folder, start
    raise MetarError("No run has been started in this folder.")


def read_start(folder: Path) -> Start | None:
    return _read(folder / "start.json", Start)


def write_start(folder: Path, start: Start) -> None:
    write_json(start, folder / "start.json")
    if start.outcome:
        (folder / "ended").touch()


def read_post(folder: Path, job: str) -> Post | None:
    return _read(post_file(folder, job), Post)


def post_file(folder: Path, job: str) -> Path:
    return folder / f"post-{digest(job)}.json"


def summary_file(job: str, basis: str) -> Path:
    """A finished job's gauges, for the later starts in which its result stands."""
    return STARTS / "summaries" / f"{digest([job, basis])}.json"


def read_summary(job: str, basis: str) -> list[Gauge]:
    return _read(summary_file(job, basis), list[Gauge]) or []


def _read[T](file: Path, kind: type[T]) -> T | None:
    try:
        return read_json(file, kind)
    except FileNotFoundError, msgspec.DecodeError:  # a power cut can leave it empty
        return None


def _space() -> str:
    """With the user, since a site may hide the processes of others."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return f"{boot} {Path('/proc/self/ns/pid').readlink()} {os.getuid()}"


def _born(pid: int) -> str | None:
    """An id is used again, but not with the same starting time."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if state == "Z" else fields[18]
