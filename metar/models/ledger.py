"""The record of spending, over all jobs that share a cache.

A paid call is written down at its worst cost before it is sent, and settled when its reply is kept.
So one that a killed job left in flight, which the provider may have billed, still counts.
"""

import time
from collections import Counter
from pathlib import Path

import msgspec
import polars as pl

from metar.config import Settings
from metar.files import write_csv
from metar.journal import Journal
from metar.models.folders import ledger_folder, replies_folder
from metar.models.messages import CHECK, Reply, Request

POLL_SECONDS = 0.2
ROUNDING_USD = 1e-9


class _Line(msgspec.Struct, omit_defaults=True):
    job: str
    stage: str
    model: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0.0
    unsettled_usd: float = 0.0

    def add(self, other: _Line) -> None:
        self.calls += other.calls
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.usd += other.usd
        self.unsettled_usd += other.unsettled_usd


AMOUNTS = _Line.__struct_fields__[3:]


class Ledger:
    calls_of_this_process = 0

    def __init__(self, cache: Path, job: str) -> None:
        self.job, self._journal = job, _journal(cache)
        self.own_calls, self.own_usd = 0, 0.0
        self.lock_file = replies_folder(cache) / "paying.lock"
        self.overruns: dict[str, float] = {}
        """For each model, the dearest call that cost more than was held for it."""
        self.replies: Counter[str] = Counter()
        """For each model. A check's one word shows too little to count."""
        self._metered: dict[str, tuple[int, int, float]] = {}
        self._total_usd, self._next_look = 0.0, 0.0

    def total_usd(self) -> float:
        """With calls in flight, and with what other jobs are spending meanwhile."""
        if time.monotonic() >= self._next_look:
            self.look()
        return round(self._total_usd, 9)

    def look(self) -> None:
        for _, line in self._journal.read_new():
            self._count(line)
        self._next_look = time.monotonic() + POLL_SECONDS

    def metered(self, model: str) -> tuple[int, int, float]:
        """The input tokens, output tokens and dollars of all calls that reported their usage."""
        return self._metered.get(model, (0, 0, 0.0))

    def hold(self, request: Request, usd: float) -> None:
        if usd:
            self._write(_Line(self.job, request.stage, request.model, unsettled_usd=usd))

    def release(self, request: Request, held_usd: float, billed_usd: float) -> None:
        """For a call that gave no reply, at a cost that is known."""
        if held_usd or billed_usd:
            names = (self.job, request.stage, request.model)
            self._write(_Line(*names, usd=billed_usd, unsettled_usd=-held_usd))
            self.own_usd += billed_usd

    def settle(self, request: Request, reply: Reply, held_usd: float = 0) -> None:
        tokens, usd = (reply.input_tokens, reply.output_tokens), reply.cost_usd
        self._write(_Line(self.job, request.stage, request.model, 1, *tokens, usd, -held_usd))
        self.own_calls += 1
        Ledger.calls_of_this_process += 1
        self.own_usd += usd

    def _write(self, line: _Line) -> None:
        self._journal.append(line)
        self._count(line)

    def _count(self, line: _Line) -> None:
        change = line.usd + line.unsettled_usd
        self._total_usd += change
        if line.usd and change > ROUNDING_USD:
            self.overruns[line.model] = max(line.usd, self.overruns.get(line.model, 0))
        if line.stage != CHECK:
            self.replies[line.model] += line.calls
        if line.input_tokens and line.output_tokens:
            read, written, usd = self.metered(line.model)
            sums = (read + line.input_tokens, written + line.output_tokens, usd + line.usd)
            self._metered[line.model] = sums


def read_ledger(cache: Path) -> pl.DataFrame:
    """The amounts of each job, stage and model."""
    sums: dict[tuple[str, str, str], _Line] = {}
    for _, line in _journal(cache).read_new():
        total = sums.setdefault((line.job, line.stage, line.model), line)
        if total is not line:
            total.add(line)
    rows = list(map(msgspec.structs.astuple, sums.values()))
    return pl.DataFrame(rows, schema=_Line.__annotations__, orient="row")


def ledger_files(cache: Path) -> list[Path]:
    return sorted(_journal(cache).folder.glob("*.jsonl"))


def write_costs(settings: Settings, output: Path) -> None:
    costs = read_ledger(settings.cache).group_by("stage", "model").agg(pl.col(AMOUNTS).sum())
    write_csv(costs.with_columns(pl.col("unsettled_usd").abs()).sort("stage", "model"), output, 6)


def _journal(cache: Path) -> Journal[_Line]:
    return Journal(ledger_folder(cache), _Line)
