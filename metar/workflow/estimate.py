"""What the jobs still to run should cost, in dollars and in GPU hours."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import polars as pl

from metar.cluster.usage import gpu_hours
from metar.config import Endpoint, Run, Settings, Weights
from metar.errors import MetarError
from metar.models.completion import FLEX_PRICE_SHARE
from metar.models.ledger import read_ledger
from metar.models.preview import preview
from metar.training.checkpoints import steps_saved
from metar.training.metrics import gpu_seconds_a_rollout
from metar.workflow.plan import Planned, is_planned
from metar.workflow.workload import Workload

# Assumed until there are calls and runs to measure.
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 2000
GPU_SECONDS_A_REPLY = 2
GPU_SECONDS_A_ROLLOUT_TOKEN = 30 / 32768  # of the cap, with the dropped rollouts and the update
GUESSED_WEIGHTS = 8.2e9  # those two are for Qwen3-8B, and grow with the size
SMALLEST_SHARE = 0.25  # of that, since a small model does not fill its GPU

GENERATING_RULES = ("riddle_round", "propose_taxonomy", "ask_weights", "compare_difficulty")


class Part(NamedTuple):
    """Some calls or rollouts, and the dollars or GPU-seconds of each."""

    name: str
    number: int
    measured: float | None
    guess: float
    gpus: int = 0
    """That one job uses for them."""

    @property
    def total(self) -> float:
        return self.number * (self.guess if self.measured is None else self.measured)


def seconds_for(jobs: list[Part], gpus: int) -> float:
    """Longest first, each on the GPUs that are free soonest. Jobs too large to share take turns."""
    free_at = [0.0] * max(gpus, 1)
    for job in sorted(jobs, key=lambda job: -job.total / job.gpus):
        taken = free_at[: job.gpus]
        free_at = sorted([taken[-1] + job.total / job.gpus] * len(taken) + free_at[job.gpus :])
    return free_at[-1]


def in_words(days: float) -> str:
    return (
        f"about {days:,.1f} days" if days >= 1 else f"about {days:.2f} days ({24 * days:.1f} hours)"
    )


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
        if not (parts := [part for stage in self._gpu_stages for part in stage]):
            return "It needs no GPU"
        lines = [f"It should take about {sum(p.total for p in parts) / 3600:,.0f} GPU hours:"]
        for part in parts:
            guessed = f"a guess at {part.guess:.3g} GPU-seconds a response"
            basis = guessed if part.measured is None else "going by a measured run"
            lines.append(f"{part.name}: {part.total / 3600:,.1f}, {basis}")
        return "\n  - ".join(lines)

    def days(self, gpus_at_once: int) -> float:
        return sum(seconds_for(stage, gpus_at_once) for stage in self._gpu_stages) / 86400

    def _paid_parts(self) -> Iterator[Part]:
        for (stage, name), count in self.calls.items():
            entry = self.settings.model(name)
            if isinstance(entry, Endpoint) and entry.is_paid and entry.price:
                past = self.ledger.filter(stage=stage, model=name)
                made, usd = int(past["calls"].sum()), float(past["usd"].sum())
                guess = entry.price.of(INPUT_TOKENS, min(OUTPUT_TOKENS, entry.max_tokens or 0))
                guess *= FLEX_PRICE_SHARE if entry.flex else 1
                yield Part(name, count, usd / made if made else None, guess)

    @cached_property
    def _gpu_stages(self) -> list[list[Part]]:
        """In the order that they run. The jobs of one stage can run side by side."""
        if self.settings.compute.device != "cuda":
            return []
        writing = [[part] for part in self._replies(evaluating=False)]
        return [*writing, list(self._training()), list(self._replies(evaluating=True))]

    def _replies(self, *, evaluating: bool) -> Iterator[Part]:
        settings = self.settings
        entries = {name: settings.model(name) for name in [*settings.models, *settings.trained]}
        local = {name: entry for name, entry in entries.items() if isinstance(entry, Weights)}
        made = int(self.ledger.filter(pl.col("model").is_in(list(local)))["calls"].sum())
        used = gpu_hours(settings.cache).items()
        hours = sum(hours for (rule, _), hours in used if rule in GENERATING_RULES)
        measured = 3600 * hours / made if made and hours else None
        for name, entry in local.items():
            if replies := sum(
                count
                for (stage, model), count in self.calls.items()
                if model == name and (stage == "evaluate") == evaluating
            ):
                label, gpus = f"{replies:,} replies of {name}", entry.gpus * entry.replicas
                yield Part(label, replies, measured, GPU_SECONDS_A_REPLY * self._size(name), gpus)

    def _training(self) -> Iterator[Part]:
        settings = self.settings
        for job in (job for job in self.jobs if job.rule == "train"):
            run = settings.runs[job.wildcards["run"]]
            yield Part(
                run.name,
                self._steps_left(run) * run.batch_size * run.group_size,
                gpu_seconds_a_rollout(settings.cache, settings.backbone(run).source),
                GPU_SECONDS_A_ROLLOUT_TOKEN * run.max_response_tokens * self._size(run.backbone),
                run.nodes * run.gpus_per_node,
            )

    def _size(self, name: str) -> float:
        """Against the model that the guesses are for."""
        name = self.settings.base_of(name)
        with suppress(MetarError):  # the checks say why it cannot be read
            is_to_fetch = is_planned(self.jobs, "weights", model=name)
            if model := preview(self.settings, name, is_to_fetch=is_to_fetch):
                return max(SMALLEST_SHARE, model.shape.weights / GUESSED_WEIGHTS)
        return 1

    def _steps_left(self, run: Run) -> int:
        """Checkpoints count only once it is known which data and backbone they must have."""
        has_new_data = is_planned(self.jobs, "training_data", run=run.name)
        if has_new_data or is_planned(self.jobs, "weights", model=run.backbone):
            return run.steps
        return run.steps - steps_saved(self.settings, run)
