"""What the jobs still to run should cost, in dollars and in GPU hours."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from metar.cluster.usage import gpu_hours
from metar.config import Endpoint, Run, Settings
from metar.models.completion import FLEX_PRICE_SHARE
from metar.models.ledger import read_ledger
from metar.training.checkpoints import steps_saved
from metar.training.metrics import gpu_seconds_a_rollout
from metar.workflow.plan import Planned, is_planned
from metar.workflow.workload import Workload

# Assumed until there are calls and runs to measure.
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 2000
GPU_SECONDS_A_REPLY = 2
GPU_SECONDS_A_ROLLOUT_TOKEN = 30 / 32768  # of the cap, with the dropped rollouts and the update

GENERATING_RULES = ("riddle_round", "propose_taxonomy", "ask_weights", "compare_difficulty")


class Part(NamedTuple):
    """Some calls or rollouts, and the dollars or GPU-seconds of each."""

    name: str
    number: int
    measured: float | None
    guess: float

    @property
    def total(self) -> float:
        return self.number * (self.guess if self.measured is None else self.measured)


class Estimate:
    def __init__(self, settings: Settings, jobs: list[Planned]) -> None:
        self.settings, self.jobs = settings, jobs
        self.calls, self.ledger = +Workload(settings, jobs).calls(), read_ledger(settings.cache)
        self.paid = list(self._paid_parts())
        self.usd = sum(part.total for part in self.paid)
        self.spent_usd = float(self.ledger["usd"].sum()) + float(self.ledger["unsettled_usd"].sum())

    def describe_cost(self) -> str:
        if not self.paid:
            return "The work still to do needs no paid call"
        basis = "going by the calls so far"
        if any(part.measured is None for part in self.paid):
            basis += f", or else {INPUT_TOKENS:,} tokens in and {OUTPUT_TOKENS:,} out for each"
        return (
            f"The work still to do should take about {sum(p.number for p in self.paid):,} paid "
            f"calls and ${self.usd:,.2f}, {basis}"
        )

    def describe_gpu_time(self) -> str:
        parts = list(self._gpu_parts()) if self.settings.compute.device == "cuda" else []
        if not parts:
            return "It needs no GPU"
        lines = [f"It should take about {sum(p.total for p in parts) / 3600:,.0f} GPU hours:"]
        for part in parts:
            guessed = f"a guess at {part.guess:.2g} GPU-seconds a response"
            basis = guessed if part.measured is None else "going by a measured run"
            lines.append(f"{part.name}: {part.total / 3600:,.1f}, {basis}")
        return "\n  - ".join(lines)

    def _paid_parts(self) -> Iterator[Part]:
        for (stage, name), count in self.calls.items():
            entry = self.settings.model(name)
            if isinstance(entry, Endpoint) and entry.is_paid and entry.price:
                past = self.ledger.filter(stage=stage, model=name)
                made, usd = int(past["calls"].sum()), float(past["usd"].sum())
                guess = entry.price.of(INPUT_TOKENS, min(OUTPUT_TOKENS, entry.max_tokens or 0))
                guess *= FLEX_PRICE_SHARE if entry.flex else 1
                yield Part(name, count, usd / made if made else None, guess)

    def _gpu_parts(self) -> Iterator[Part]:
        settings = self.settings
        names = [*settings.models, *settings.trained]
        local = [name for name in names if not isinstance(settings.model(name), Endpoint)]
        if replies := sum(count for (_, name), count in self.calls.items() if name in local):
            made = int(self.ledger.filter(pl.col("model").is_in(local))["calls"].sum())
            used = gpu_hours(settings.cache).items()
            hours = sum(hours for (rule, _), hours in used if rule in GENERATING_RULES)
            measured = 3600 * hours / made if made and hours else None
            yield Part(f"{replies:,} replies", replies, measured, GPU_SECONDS_A_REPLY)
        for job in (job for job in self.jobs if job.rule == "train"):
            run = settings.runs[job.wildcards["run"]]
            yield Part(
                run.name,
                self._steps_left(run) * run.batch_size * run.group_size,
                gpu_seconds_a_rollout(settings.cache, settings.model(run.backbone).source),
                GPU_SECONDS_A_ROLLOUT_TOKEN * run.max_response_tokens,
            )

    def _steps_left(self, run: Run) -> int:
        """Checkpoints count only once it is known which data and backbone they must have."""
        has_new_data = is_planned(self.jobs, "training_data", run=run.name)
        if has_new_data or is_planned(self.jobs, "weights", model=run.backbone):
            return run.steps
        return run.steps - steps_saved(self.settings, run)
