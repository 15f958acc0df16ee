"""What the jobs still to run should cost, in dollars and in GPU hours.

Work on a file that is still to be made is counted in full, since its requests are not yet known.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from metar.cluster.usage import gpu_hours
from metar.config import Endpoint, Settings, Weights
from metar.models.ledger import read_ledger
from metar.models.steps import bought_bytes, is_paid, relative_size
from metar.models.usage import FLEX_PRICE_SHARE
from metar.step import Calls, Job, Work, declared_steps

# Assumed until there are calls to measure.
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 2000
GPU_SECONDS_PER_REPLY = 2


def is_dear(job: Job) -> bool:
    return bool(job.step.training) or any(is_paid(job.settings, role.model) for role in job.roles)


def spending(job: Job) -> int:
    """Its paid calls, or its rollouts."""
    calls = job.step.calls([job]).items()
    paid = sum(count for (_, model), count in calls if is_paid(job.settings, model))
    return job.step.training(job).number if job.step.training else paid


def cached(job: Job) -> dict[str, int]:
    return bought_bytes(job) | job.step.cached(job)


def seconds_for(jobs: list[Work], gpus: int) -> float:
    """Longest first, each on the GPUs that are free soonest. Jobs too large to share take turns."""
    free_at = [0.0] * max(gpus, 1)
    for job in sorted(jobs, key=lambda job: -job.total / job.gpus):
        taken = free_at[: job.gpus]
        free_at = sorted([taken[-1] + job.total / job.gpus] * len(taken) + free_at[job.gpus :])
    return free_at[-1]


class Estimate:
    def __init__(self, settings: Settings, jobs: Sequence[Job]) -> None:
        self.settings, self.ledger, self.calls = settings, read_ledger(settings.cache), Calls()
        self.phases: list[list[Work]] = []
        """In the order that they run. The work of one phase can run side by side."""
        for rule, step in {job.rule: job.step for job in jobs}.items():
            own = [job for job in jobs if job.rule == rule]
            self.calls += (calls := +step.calls(own))
            work = [step.training(job) for job in own] if step.training else []
            work = [part for part in (*work, *self._replies(own[0], calls)) if part.number]
            takes_turns = any(len(job.roles) > 1 for job in own)
            self.phases += [[part] for part in work] if takes_turns else [work]
        self.paid = list(self._paid_calls())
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
        if not (parts := [part for phase in self.phases for part in phase]):
            return "It needs no GPU"
        if self.settings.compute.device == "cpu":
            return f"It needs no GPU. On the CPU: {'; '.join(part.name for part in parts)}"
        lines = [f"It should take about {sum(p.total for p in parts) / 3600:,.0f} GPU hours:"]
        for part in parts:
            basis = part.basis if part.measured is None else "going by a measured run"
            lines.append(f"{part.name}: {part.total / 3600:,.1f}, {basis}")
        return "\n  - ".join(lines)

    def days(self, gpus_at_once: int) -> float:
        return sum(seconds_for(phase, gpus_at_once) for phase in self.phases) / 86400

    def _paid_calls(self) -> Iterator[Work]:
        for (stage, name), count in self.calls.items():
            entry = self.settings.model(name)
            if isinstance(entry, Endpoint) and entry.is_paid and entry.price:
                past = self.ledger.filter(stage=stage, model=name)
                made, usd = int(past["calls"].sum()), float(past["usd"].sum())
                guess = entry.price.of(INPUT_TOKENS, min(OUTPUT_TOKENS, entry.max_tokens or 0))
                guess *= FLEX_PRICE_SHARE if entry.flex else 1
                yield Work(name, count, usd / made if made else None, guess)

    def _replies(self, job: Job, calls: Calls) -> Iterator[Work]:
        settings, steps = self.settings, declared_steps()
        entries = {name: settings.model(name) for name in [*settings.models, *settings.trained]}
        local = {name: entry for name, entry in entries.items() if isinstance(entry, Weights)}
        for name, entry in local.items():
            if replies := sum(count for (_, model), count in calls.items() if model == name):
                made = int(self.ledger.filter(pl.col("model").is_in(list(local)))["calls"].sum())
                used = gpu_hours(settings.cache).items()
                hours = sum(n for (rule, _), n in used if rule in steps and steps[rule].asks_models)
                measured = 3600 * hours / made if made and hours else None
                guess, gpus = (
                    GPU_SECONDS_PER_REPLY * relative_size(job, name),
                    entry.gpus * entry.replicas,
                )
                basis = f"a guess at {guess:.3g} GPU-seconds a response"
                yield Work(f"{replies:,} replies of {name}", replies, measured, guess, gpus, basis)
