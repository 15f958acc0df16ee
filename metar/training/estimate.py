"""The GPU time that a run's remaining steps should take."""

from contextlib import suppress
from pathlib import Path

import msgspec
import polars as pl

from metar.config import Run, Settings
from metar.errors import MetarError
from metar.files import read_json, write_json
from metar.models.shape import Shape, gpu_memory_gb
from metar.riddles.difficulty import Shares
from metar.step import Work
from metar.training.hardware import QWEN3_8B, Server
from metar.training.metrics import read_metrics
from metar.training.parallelism import VLLM_MEMORY_SHARE, choose_parallelism
from metar.training.timing import ASSUMED_MIXED, DRAWS, Plan, Responses


class _Planned(msgspec.Struct):
    backbone: str
    plan: Plan


def plan_of(settings: Settings, run: Run, shape: Shape | None) -> Plan:
    server, memory = QWEN3_8B, gpu_memory_gb(settings)
    if shape:
        gpus = run.gpus_per_node
        with suppress(MetarError):  # the checks say that it will not fit
            gpus = choose_parallelism(shape, run, memory).tensor_parallel
        room = gpus * memory * 1e9 * VLLM_MEMORY_SHARE - shape.served_bytes
        cached = max(1, shape.cached_bytes_per_token)
        server = Server(shape.weights, cached, gpus, room / cached)
    return Plan.of(run, server)


def note_plan(folder: Path, settings: Settings, run: Run, shape: Shape) -> None:
    planned = _Planned(settings.backbone(run).source, plan_of(settings, run, shape))
    write_json(planned, folder / "plan.json")


def work_of(
    settings: Settings, run: Run, steps: int, shape: Shape | None, probe: Shares | None
) -> Work:
    plan, responses, source = plan_of(settings, run, shape), Responses.assumed(run), "assumed"
    measured, slowness = _measured(settings, run) or (None, None)
    if measured:
        responses, source = measured, "as measured"
    elif probe:
        responses, source = Responses(probe.tokens, probe.mixed), "by the probe"
    # A run that would need more rollouts than it may draw stops, and costs no more.
    most_draws = run.max_batches_per_step * run.group_size / run.rollouts_a_group
    responses = Responses(
        max(1, min(responses.tokens, run.max_response_tokens)),
        max(responses.mixed, min(DRAWS[plan.recipe] / most_draws, ASSUMED_MIXED)),
    )
    seconds = plan.gpus * plan.seconds(responses) / plan.rollouts
    name = (
        f"{run.name}, {steps:,} steps, {steps * plan.generated(responses):,.0f} rollouts of "
        f"{responses.tokens:,.0f} tokens {source}"
    )
    basis = f"modelled for the `{plan.recipe}` recipe on {plan.gpus} A100s"
    scaled = slowness * seconds if slowness else None
    return Work(name, steps * plan.rollouts, scaled, seconds, plan.gpus, basis)


def _measured(settings: Settings, run: Run) -> tuple[Responses, float] | None:
    """The latest like run's responses, and its time over the formula's."""
    files = settings.cache.glob("checkpoints/*/*/plan.json")
    for file in sorted(files, key=lambda path: -path.stat().st_mtime):
        planned = read_json(file, _Planned)
        is_alike = planned.plan.max_tokens == run.max_response_tokens
        is_alike &= planned.backbone == settings.backbone(run).source
        if is_alike and len(steps := read_metrics(file.parent)):
            means = steps.select(pl.mean("response_length", "rollouts", "seconds"))
            (tokens, rollouts, seconds), plan = means.row(0), planned.plan
            mixed = DRAWS[plan.recipe] * plan.rollouts / rollouts
            responses = Responses(tokens, mixed if plan.drops_groups else ASSUMED_MIXED)
            return responses, seconds / plan.seconds(responses)
    return None
