"""Whether each model fits its job, and each run's riddles its batch, before anything is fetched."""

import math
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from metar import hub
from metar.answers.taxonomy import SHIPPED, read_taxonomy
from metar.cluster import node, resources
from metar.config import Run, Settings, Weights
from metar.errors import MetarError
from metar.models.preview import Preview, preview, serving_problems
from metar.riddles.dataset import read_riddles, splits
from metar.training.checkpoints import is_finished
from metar.training.fit import host_bytes, misfits
from metar.workflow.plan import Planned, is_planned, uses
from metar.workflow.workload import Workload

GB = 1000 * 2**20  # as `compute` counts it: a thousand of SLURM's megabytes


def misfitting(settings: Settings, jobs: list[Planned], *, on_cluster: bool) -> Iterator[str]:
    runs = [settings.runs[job.wildcards["run"]] for job in jobs if job.rule == "train"]
    runs = [run for run in runs if not is_finished(settings, run)]
    served = {settings.base_of(use.model) for job in jobs for use in uses(settings, job)}
    for name in sorted(served | {run.backbone for run in runs}):
        if not isinstance(settings.models[name], Weights):
            continue
        try:
            model = preview(settings, name, is_to_fetch=is_planned(jobs, "weights", model=name))
        except MetarError as error:
            if any(run.backbone == name for run in runs):  # vLLM serves more than verl trains
                yield str(error)
            continue
        if model:
            yield from serving_problems(settings, name, model, is_served=name in served)
            for run in (run for run in runs if run.backbone == name):
                yield from _of_run(settings, run, model, on_cluster)
    for run in runs:
        with suppress(MetarError):  # an unreadable file is reported in its own place
            yield from _of_batch(settings, run, jobs)


def _of_run(settings: Settings, run: Run, model: Preview, on_cluster: bool) -> Iterator[str]:
    yield from misfits(settings, run, model.shape)
    asked = resources.for_training(settings, run).mem_mb * 2**20
    needed = host_bytes(settings, run, model.shape) / GB
    if needed > (room := (asked if on_cluster else node.memory_bytes()) / GB):
        key = "memory_gb_per_gpu" if settings.compute.device == "cuda" else "cpu_job_memory_gb"
        has = (
            f"its job asks for {room:,.0f}. Use more nodes, or raise compute.{key} if you can"
            if on_cluster
            else f"this machine has {room:,.0f}. Choose a smaller backbone"
        )
        yield (
            f"{run.name}: {model.shape.weights / 1e9:.1f} billion weights need about "
            f"{needed:,.0f} GB of host memory on a node, and {has}"
        )


def _of_batch(settings: Settings, run: Run, jobs: list[Planned]) -> Iterator[str]:
    holdout, batch = settings.riddles.holdout, f"a batch of {run.batch_size} (training.batch_size)"
    if source := run.data or (run.control != "literal" and settings.riddles.file):
        table = read_riddles(hub.local_file(settings, source))
        given = table["split"].fill_null(pl.Series(splits(table["answer"].to_list(), holdout)))
        if (riddles := given.to_list().count("train")) < run.batch_size:
            yield f"{run.name}: {riddles} training riddles do not fill {batch}"
    elif not settings.riddles.file and (count := _answers_at_most(settings, jobs)) is not None:
        left = count - math.ceil(round(holdout * count, 9))
        if left < run.batch_size:
            yield (
                f"{run.name}: {count} answers give at most {left} training riddles, which cannot "
                f"fill {batch}. Use more answers or a smaller batch. For a pilot, ask for "
                f"{settings.results}/riddles/dataset.parquet"
            )


def _answers_at_most(settings: Settings, jobs: list[Planned]) -> int | None:
    if (known := Workload(settings, jobs).answers) is not None:
        return len(known)
    if (rules := settings.answers).file:  # it cannot be read
        return None
    seeds = read_taxonomy(rules.taxonomy or SHIPPED, rules.max_depth)
    quota = rules.quota * seeds["h1", "h2"].n_unique()
    return min(quota, rules.limit or quota)
