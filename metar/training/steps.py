"""The steps from a run's riddles to its exported model."""

import math
from collections.abc import Iterator
from contextlib import suppress

from metar import hub, paths
from metar.answers.steps import answers_at_most
from metar.cluster import node, resources
from metar.config import Run, Settings
from metar.errors import MetarError
from metar.languages import language_notes, language_packages
from metar.models.preview import serving_problems
from metar.models.shape import Shape
from metar.models.steps import known_shape, preview_of, prompt_params, weights_bytes
from metar.riddles.dataset import read_riddles, with_splits
from metar.riddles.difficulty import Shares, probe_of
from metar.riddles.history import read_dataset
from metar.riddles.steps import import_params, import_problems
from metar.step import Job, Params, Step, Work, failure_of, language_params
from metar.tables.questions import question_table_params, read_items
from metar.training.checkpoints import (
    current_checkpoints,
    is_finished,
    shaping_settings,
    steps_saved,
)
from metar.training.estimate import work_of
from metar.training.feasibility import host_bytes, infeasible_settings, refused_keys

GB = 1000 * 2**20  # as `compute` counts it: a thousand of SLURM's megabytes
CHECKPOINT_TO_MODEL_SIZE = 6  # float32 weights and two moments, to bfloat16 weights
LORA_CHECKPOINT_TO_MODEL_SIZE = 2


def _run(job: Job) -> Run:
    if "run" in job.wildcards:
        return job.settings.runs[job["run"]]
    return job.settings.trained[job["model"]].run


def _sources(run: Run) -> list[object]:
    return [(source.label, source.weight, source.checker) for source in run.sources]


def _data_params(job: Job) -> Params:
    run = _run(job)
    shaping: Params = {"batch_size": run.batch_size, "skipping": run.recipe == "skipping"}
    shaping |= {"data": _sources(run)}
    return shaping | prompt_params(job.settings, run.prompt) | tables_params(job.settings, run)


def tables_params(settings: Settings, run: Run) -> Params:
    params: Params = {}
    for source in run.tables:
        params |= question_table_params(settings, source, f"{run.name}'s data {source.label}")
    return params


def _data_problems(job: Job) -> Iterator[str]:
    for source in _run(job).tables:
        yield from failure_of(read_items, job.settings, source)


def _training_params(job: Job) -> Params:
    # The device is left out: looking at a cluster's results from a laptop must not retrain them.
    settings, run = job.settings, _run(job)
    others = {"steps": run.steps, "matching": settings.matching, "data": _sources(run)}
    return shaping_settings(settings, run) | others | language_params(settings)


def _check_params(job: Job) -> Params:
    checked = {"keep_steps", "sequence_parallel", "tensor_parallel", "verl"}
    return _training_params(job) | _run(job).model_dump(include=checked)


def _packages(job: Job) -> list[str]:
    rollouts = "vllm" if job.settings.compute.device == "cuda" else "torch"
    starting = ["submitit"] if job.on_cluster else []
    return [rollouts, "verl", *starting, *language_packages(job.settings)]


def _training_resources(job: Job) -> resources.Resources:
    """Snakemake asks again as it submits. A finished run has only to say so, and needs no GPU."""
    if is_finished(job.settings, _run(job)):
        return resources.Resources()
    return resources.for_training(job.settings, _run(job))


def _rehearsal_resources(job: Job) -> resources.Resources:
    settings, run = job.settings, _run(job)
    if not settings.compute.rehearse or is_finished(settings, run):
        return resources.Resources()
    gpus = resources.rehearsal_gpus(run)
    return resources.beside_training(settings, run, gpus, resources.REHEARSAL_HOURS)


def _export_resources(job: Job) -> resources.Resources:
    return resources.beside_training(job.settings, _run(job), 1, resources.EXPORT_HOURS)


def _work_left(job: Job) -> Work:
    """Checkpoints count only once it is known which data and backbone they must have."""
    settings, run = job.settings, _run(job)
    steps = run.steps - (steps_saved(settings, run) if _has_inputs(job, run) else 0)
    return work_of(settings, run, steps, known_shape(job, run.backbone), _probe(job, run))


def _has_inputs(job: Job, run: Run) -> bool:
    return job.has(paths.TRAINING_DATA, run=run.name) and job.has(paths.WEIGHTS, model=run.backbone)


def _probe(job: Job, run: Run) -> Shares | None:
    dataset = paths.DATASET.at(job.settings)
    return probe_of(job.settings, run, read_dataset(dataset)) if dataset.exists() else None


def _training_notes(job: Job) -> Iterator[str]:
    run = _run(job)
    yield from language_notes(job.settings)
    if not _has_inputs(job, run) and any(job.settings.cache.glob("checkpoints/*/*/global_step_*")):
        data = paths.TRAINING_DATA.fill(run=run.name).at(job.settings)
        yield (
            f"{run.name} is estimated from its first step, because its checkpoints are found by "
            f"inputs that are yet to be made. To count those that it has, first make {data} and "
            f"{paths.WEIGHTS.fill(model=run.backbone).at(job.settings)}."
        )
    if not is_finished(job.settings, run) and (probe := _probe(job, run)):
        verdict = f" The set is {probe.warning}." if probe.warning else ""
        yield f"For {run.backbone}, {probe}.{verdict}"


def _saved_steps(job: Job) -> dict[str, int]:
    saved = current_checkpoints(job.settings, _run(job))
    return {saved.folder.name: saved.latest()} if saved else {}


def _checkpoint_bytes(job: Job) -> float:
    run = _run(job)
    if steps_saved(job.settings, run):
        return 0
    size, _ = weights_bytes(job.settings, run.backbone)
    return size * (
        (LORA_CHECKPOINT_TO_MODEL_SIZE if run.lora else CHECKPOINT_TO_MODEL_SIZE) * 2
        + 2 * len(run.keep_steps)
    )


def _training_problems(job: Job) -> Iterator[str]:
    settings, run = job.settings, _run(job)
    if is_finished(settings, run):
        return
    if run.recipe == "skipping":
        saved = steps_saved(settings, run)
        yield (
            f"{run.name}: `recipe: skipping` only finds a run that was finished with it. "
            f"{f'Set `steps: {saved}`, the last one saved, or choose' if saved else 'Choose'} "
            "another recipe, which trains from the start"
        )
    with suppress(MetarError):  # an unreadable file is reported in its own place
        yield from _of_batch(job, run)
    if model := preview_of(job, run.backbone):
        yield from serving_problems(settings, run.backbone, model, is_served=False)
        yield from infeasible_settings(settings, run, model.shape)
        yield from _of_host_memory(job, run, model.shape)


def _of_host_memory(job: Job, run: Run, shape: Shape) -> Iterator[str]:
    settings = job.settings
    asked = resources.for_training(settings, run).mem_mb * 2**20
    needed = host_bytes(settings, run, shape) / GB
    if needed > (room := (asked if job.on_cluster else node.memory_bytes()) / GB):
        key = "memory_gb_per_gpu" if settings.compute.device == "cuda" else "cpu_job_memory_gb"
        has = (
            f"its job asks for {room:,.0f}. Use more nodes, or raise compute.{key} if you can"
            if job.on_cluster
            else f"this machine has {room:,.0f}. Choose a smaller backbone"
        )
        yield (
            f"{run.name}: {shape.weights / 1e9:.1f} billion weights need about "
            f"{needed:,.0f} GB of host memory on a node, and {has}"
        )


def _of_batch(job: Job, run: Run) -> Iterator[str]:
    settings = job.settings
    holdout, batch = settings.riddles.holdout, f"a batch of {run.batch_size} (training.batch_size)"
    if any(source.checker for source in run.sources):
        tables = (read_items(settings, source) for source in run.sources if source.checker)
        rows = sum(item.split != "test" for table in tables for item in table)
        if rows < run.batch_size and not run.has_riddles:
            yield f"{run.name}: {rows} training questions do not fill {batch}"
    elif source := run.riddle_file or (run.control != "literal" and settings.riddles.file):
        table = read_riddles(hub.local_file(settings, source))
        if (riddles := len(with_splits(table, holdout).filter(split="train"))) < run.batch_size:
            yield f"{run.name}: {riddles} training riddles do not fill {batch}"
    elif not settings.riddles.file and (count := answers_at_most(job)) is not None:
        each = 1 if run.control == "literal" else settings.riddles.per_answer
        left = each * (count - math.ceil(round(holdout * count, 9)))
        if left < run.batch_size:
            yield (
                f"{run.name}: {count} answers give at most {left} training riddles, which cannot "
                f"fill {batch}. Use more answers, a higher riddles.per_answer or a smaller batch. "
                "For a pilot, ask for "
                f"{paths.DATASET.at(settings)}"
            )


STEPS = {
    "run_riddles": Step(
        run="metar.riddles.dataset:write_own_riddles",
        params=lambda job: import_params(
            job.settings, f"{job['run']}'s data", _run(job).riddle_file
        ),
        problems=lambda job: import_problems(job.settings, _run(job).riddle_file),
    ),
    "training_data": Step(
        run="metar.training.data:write_training_data", params=_data_params, problems=_data_problems
    ),
    "check_training": Step(
        run="metar.training.checks:check_run",
        params=_check_params,
        refusals=refused_keys,
        packages=_packages,
        is_slow=True,
    ),
    "rehearse": Step(
        run="metar.training.rehearsal:rehearse",
        params=_check_params,
        resources=_rehearsal_resources,
        is_local=lambda settings: not settings.compute.rehearse,
        packages=_packages,
        is_slow=True,
    ),
    "train": Step(
        run="metar.training.run:train",
        params=_training_params,
        resources=_training_resources,
        is_local=lambda _: False,
        spans_nodes=True,
        training=_work_left,
        cached=_saved_steps,
        problems=_training_problems,
        notes=_training_notes,
        packages=_packages,
        disk_bytes=_checkpoint_bytes,
        is_slow=True,
    ),
    "export_model": Step(
        run="metar.training.export:export_model",
        params=lambda job: {"step": job.settings.trained[job["model"]].step},
        resources=_export_resources,
        is_local=lambda _: False,
        packages=_packages,
        is_slow=True,
    ),
}
