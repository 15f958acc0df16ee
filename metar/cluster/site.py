"""Whether this machine or cluster has what the jobs need: nodes, GPUs, software and disk."""

import shutil
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from metar.cluster import sbatch, slurm
from metar.cluster.environment import (
    check_compiler,
    gpu_stack,
    has_packages,
    is_built_by_metar,
    python,
)
from metar.cluster.gpus import MIN_DRIVER, local_gpus
from metar.cluster.resources import gpu_count
from metar.config import Settings
from metar.errors import MetarError
from metar.step import Job

GPU_STACK_BYTES = 12e9


class Site(NamedTuple):
    on_cluster: bool = False
    executor_settings: object = None
    has_conda: bool = False
    is_watched: bool = False
    """The study's jobs in SLURM's queue are those of a run that is under way, and no fault."""


def shortcomings(
    settings: Settings, jobs: Sequence[Job], site: Site, packages: list[str]
) -> Iterator[str]:
    try:
        yield from (
            _cluster(settings, jobs, site) if site.on_cluster else _machine(settings, jobs, site)
        )
    except MetarError as error:  # SLURM does not answer, or the machine has no compiler
        yield str(error)
    yield from _software(settings, packages)


def gpus_at_once(settings: Settings, jobs: Sequence[Job], site: Site) -> int:
    """What jobs share on a cluster. It is 0 where they take turns, or SLURM does not answer."""
    on_gpus = [_as_submitted(settings, job) for job in jobs if job.resources.get("gres")]
    try:
        return min(map(slurm.gpus_for, on_gpus), default=0) if site.on_cluster else 0
    except MetarError, OSError:
        return 0


def _as_submitted(settings: Settings, job: Job) -> dict[str, Any]:
    gres = sbatch.real_gres(job.resources.get("gres") or "", settings.compute.gpu_type)
    return {**job.resources, "gres": gres}


def _cluster(settings: Settings, jobs: Sequence[Job], site: Site) -> Iterator[str]:
    if not shutil.which("sbatch"):
        yield "SLURM's commands are not on the path: `--profile slurm` is for a login host"
        return
    if not site.is_watched and (alive := slurm.jobs_of_this_study()):
        yield (
            f"SLURM jobs {', '.join(alive)} of an earlier start are still queued or running, and "
            f"would be doubled. Wait for them, or end them with `scancel {' '.join(alive)}`. The "
            "same command then goes on from their checkpoints and cached replies"
        )
    requests = {repr(job.resources): job for job in reversed(jobs) if not job.is_local}
    for job in requests.values():
        yield from slurm.unmet_needs(str(job), _as_submitted(settings, job), site.executor_settings)


def _machine(settings: Settings, jobs: Sequence[Job], site: Site) -> Iterator[str]:
    for job in jobs:
        if job.resources.get("nodes", 1) > 1:
            yield f"{job} needs several nodes: use `--profile slurm`, or set `nodes: 1`"
    wanted = max((gpu_count(job.resources.get("gres")) for job in jobs), default=0)
    gpus, cuda = local_gpus() if wanted else [], settings.compute.cuda
    if wanted and not gpus:
        yield "compute.device is cuda, but this machine has no NVIDIA driver"
    elif len(gpus) < wanted:
        yield (
            f"a job needs {wanted} GPUs, and this machine has {len(gpus)}. See "
            "training.gpus_per_node, and each model's `gpus` and `replicas`"
        )
    if gpus and is_built_by_metar(settings) and gpus[0].driver < MIN_DRIVER[cuda]:
        advice = "Set `compute.cuda: 12`" if gpus[0].driver >= MIN_DRIVER[12] else "Update it"
        yield f"CUDA {cuda} needs driver {MIN_DRIVER[cuda]}, not {gpus[0].driver}. {advice}"
    if gpus and not site.has_conda:
        check_compiler(settings)


def _software(settings: Settings, packages: list[str]) -> Iterator[str]:
    interpreter = python(settings)
    missing = ", ".join(name for name in packages if not has_packages(interpreter, name))
    if not missing:
        return
    if settings.compute.device == "cpu":
        yield f"{interpreter} lacks {missing}: run `metar install cpu`"
    elif not is_built_by_metar(settings):
        yield f"compute.gpu_python: {interpreter} lacks {missing}. With null, METAR builds one"


def disk_problems(settings: Settings, needed: float, packages: list[str]) -> Iterator[str]:
    if packages and is_built_by_metar(settings):
        needed += 0 if gpu_stack(settings).exists() else GPU_STACK_BYTES
    cache = settings.cache.absolute()
    free = shutil.disk_usage(next(path for path in (cache, *cache.parents) if path.exists())).free
    if free < needed:
        yield (
            f"weights, checkpoints and the GPU stack need {needed / 1e9:,.0f} GB under {cache}, "
            f"and {free / 1e9:,.0f} GB are free. Point `cache` at scratch space"
        )
