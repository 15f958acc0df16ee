"""Whether this machine or cluster has what the jobs need: nodes, GPUs, software and disk."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from metar import hub
from metar.cluster import sbatch, slurm
from metar.cluster.environment import (
    check_compiler,
    gpu_stack,
    has_packages,
    is_built_by_metar,
    python,
)
from metar.cluster.gpus import OLDEST_DRIVER, local_gpus
from metar.cluster.resources import gpu_count
from metar.config import Settings, Weights
from metar.errors import MetarError
from metar.models.weights import MODEL_FILES, locate, model_files
from metar.workflow.plan import Planned, is_planned, uses

TRAINING_RULES = ("check_training", "rehearse", "train", "export_model")
GPU_STACK_BYTES = 12e9
CHECKPOINT_TO_MODEL_SIZE = 6  # float32 weights and two moments, to bfloat16 weights


class Site(NamedTuple):
    on_cluster: bool = False
    submits_jobs: bool = False
    executor_settings: object = None
    has_conda: bool = False


def shortcomings(settings: Settings, jobs: list[Planned], site: Site) -> Iterator[str]:
    try:
        yield from (
            _cluster(settings, jobs, site) if site.on_cluster else _machine(settings, jobs, site)
        )
    except MetarError as error:  # SLURM does not answer, or the machine has no compiler
        yield str(error)
    yield from _software(settings, jobs, site)
    yield from _weights_and_disk(settings, jobs, site)


def gpus_at_once(settings: Settings, jobs: list[Planned], site: Site) -> int:
    """What jobs share on a cluster. It is 0 where they take turns, or SLURM does not answer."""
    on_gpus = [_as_submitted(settings, job) for job in jobs if job.resources.get("gres")]
    try:
        return min(map(slurm.gpus_for, on_gpus), default=0) if site.on_cluster else 0
    except MetarError, OSError:
        return 0


def _as_submitted(settings: Settings, job: Planned) -> dict[str, Any]:
    gres = sbatch.real_gres(job.resources.get("gres") or "", settings.compute.gpu_type)
    return {**job.resources, "gres": gres}


def _cluster(settings: Settings, jobs: list[Planned], site: Site) -> Iterator[str]:
    if not shutil.which("sbatch"):
        yield "SLURM's commands are not on the path: `--profile slurm` is for a login host"
        return
    if alive := slurm.jobs_of_this_study():
        yield (
            f"SLURM jobs {', '.join(alive)} of an earlier start are still queued or running, and "
            f"would be doubled. Wait for them, or end them with `scancel {' '.join(alive)}`. The "
            "same command then goes on from their checkpoints and cached replies"
        )
    requests = {repr(job.resources): job for job in reversed(jobs) if not job.is_local}
    for job in requests.values():
        yield from slurm.unmet_needs(str(job), _as_submitted(settings, job), site.executor_settings)


def _machine(settings: Settings, jobs: list[Planned], site: Site) -> Iterator[str]:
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
    if gpus and is_built_by_metar(settings) and gpus[0].driver < OLDEST_DRIVER[cuda]:
        advice = "Set `compute.cuda: 12`" if gpus[0].driver >= OLDEST_DRIVER[12] else "Update it"
        yield f"CUDA {cuda} needs driver {OLDEST_DRIVER[cuda]}, not {gpus[0].driver}. {advice}"
    if gpus and not site.has_conda:
        check_compiler(settings)


def packages_needed(settings: Settings, jobs: list[Planned], site: Site) -> list[str]:
    on_gpus, trains = settings.compute.device == "cuda", is_planned(jobs, *TRAINING_RULES)
    asked = (settings.model(use.model) for job in jobs for use in uses(settings, job))
    packages = {
        "vllm" if on_gpus else "torch": trains or any(isinstance(each, Weights) for each in asked),
        "verl": trains,
        "submitit": trains and site.on_cluster,
        "sentence_transformers": is_planned(jobs, "embeddings"),
    }
    return [name for name, is_needed in packages.items() if is_needed]


def _software(settings: Settings, jobs: list[Planned], site: Site) -> Iterator[str]:
    interpreter, needed = python(settings), packages_needed(settings, jobs, site)
    missing = ", ".join(name for name in needed if not has_packages(interpreter, name))
    if not missing:
        return
    if settings.compute.device == "cpu":
        yield f"{interpreter} lacks {missing}: run `metar install cpu`"
    elif not is_built_by_metar(settings):
        yield f"compute.gpu_python: {interpreter} lacks {missing}. With null, METAR builds one"


def _weights_and_disk(settings: Settings, jobs: list[Planned], site: Site) -> Iterator[str]:
    sizes: dict[str, int] = {}
    needed = 0.0
    for name in (job.wildcards["model"] for job in jobs if job.rule == "weights"):
        entry = settings.models.get(name)
        if not isinstance(entry, Weights):
            continue
        if entry.folder:
            sizes[name] = _size(entry.folder)
            if not sizes[name]:
                yield f"models.{name}: {entry.folder} is not a folder with a model in it"
            continue
        try:
            sizes[name], to_fetch = hub.sizes(settings, entry.weights, entry.revision, MODEL_FILES)
            needed += to_fetch
        except (OSError, ValueError) as error:
            yield f"models.{name}: {hub.explain(entry.weights, error)}"
    if is_planned(jobs, "embedder") and not Path(embedder := settings.analysis.embedder).is_dir():
        try:
            needed += hub.sizes(settings, embedder, None, MODEL_FILES)[1]
        except (OSError, ValueError) as error:
            yield f"analysis.embedder: {hub.explain(embedder, error)}"
    for run in (settings.runs[job.wildcards["run"]] for job in jobs if job.rule == "train"):
        if not (settings.cache / "checkpoints" / run.name).exists():
            size = sizes.get(run.backbone) or _fetched_size(settings, run.backbone)
            needed += size * (CHECKPOINT_TO_MODEL_SIZE * 2 + 2 * len(run.keep_steps))
    if packages_needed(settings, jobs, site) and is_built_by_metar(settings):
        needed += 0 if gpu_stack(settings).exists() else GPU_STACK_BYTES
    cache = settings.cache.absolute()
    free = shutil.disk_usage(next(path for path in (cache, *cache.parents) if path.exists())).free
    if free < needed:
        yield (
            f"weights, checkpoints and the GPU stack need {needed / 1e9:,.0f} GB under {cache}, "
            f"and {free / 1e9:,.0f} GB are free. Point `cache` at scratch space"
        )


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in model_files(folder))


def _fetched_size(settings: Settings, name: str) -> int:
    try:
        return _size(Path(locate(settings, name).folder))
    except MetarError, FileNotFoundError:  # reported above, or by the job that needs it
        return 0
