"""The steps for the figures, the measures of quality and the reports."""

from pathlib import Path

from metar.analysis.catalogue import SHOWN_SETTINGS, analysed_run, riddle_figures
from metar.cluster import resources
from metar.evaluation.steps import benchmark_modules, benchmark_params, rows_params
from metar.models.steps import hub_sizes
from metar.step import Job, Params, Step, language_params
from metar.training.steps import tables_params


def _riddles_params(job: Job) -> Params:
    shaping = job.settings.riddles.model_dump(include={"file", "max_rounds", "solvers"})
    return {"riddles": shaping} | language_params(job.settings)


def _sample_params(job: Job) -> Params:
    settings = job.settings
    sample = {"analysis.run": analysed_run(settings), "analysis.sample": settings.analysis.sample}
    return sample | benchmark_params(settings)


def _figure_params(job: Job) -> Params:
    if job["name"] in riddle_figures(job.settings):
        return _riddles_params(job)
    return _sample_params(job) | _runs_params(job) | language_params(job.settings)


def _runs_params(job: Job) -> Params:
    sources = (source for run in job.settings.training.runs for source in run.sources)
    data = [source.model_dump(mode="json") for source in sources]
    return job.settings.model_dump(include={"training"}) | {"training data": data}


def _overlap_params(job: Job) -> Params:
    params = rows_params(job.settings, "table2") | _riddles_params(job)
    for run in job.settings.training.runs:
        params |= tables_params(job.settings, run)
    return params


def _embedder_params(job: Job) -> Params:
    name = job.settings.analysis.embedder
    return {"analysis.embedder": Path(name).absolute() if Path(name).is_dir() else name}


def _embedder_bytes(job: Job) -> int:
    name = job.settings.analysis.embedder
    return 0 if Path(name).is_dir() else hub_sizes(job.settings, "analysis.embedder", name, None)[1]


def _report_params(job: Job) -> Params:
    """It shows the settings, so nearly all of them count."""
    settings = job.settings
    models = {
        name: [entry.source, entry.sampling, entry.baseline]
        for name, entry in settings.models.items()
    }
    return settings.model_dump(include={*SHOWN_SETTINGS, "prompts"}) | {
        **_runs_params(job),
        "models": models,
        "compute": settings.compute.model_dump(include={"gpu_type", "gpu_memory_gb"}),
        "outdated results": [Path(file).name for file in job.named_files.get("outdated", ())],
    }


REPORT = Step(
    run="metar.analysis.report.page:write_report", loads=benchmark_modules, params=_report_params
)
STEPS = {
    "figure": Step(
        run="metar.analysis.figures:write_figure",
        loads=lambda job: [f"metar.analysis.figures.{job['name']}", *benchmark_modules(job)],
        params=_figure_params,
    ),
    "embedder": Step(
        run="metar.analysis.embeddings:fetch_embedder",
        params=_embedder_params,
        disk_bytes=_embedder_bytes,
    ),
    "embeddings": Step(
        run="metar.analysis.embeddings:write_embeddings",
        loads=lambda _: ["metar.analysis.embedder"],
        params=_sample_params,
        resources=lambda job: resources.for_embedding(job.settings),
        is_local=lambda _: False,
        packages=lambda _: ["sentence_transformers"],
    ),
    "quality": Step(run="metar.analysis.quality:write_quality", params=_riddles_params),
    "overlap": Step(
        run="metar.analysis.overlap:write_overlap",
        params=_overlap_params,
    ),
    "report": REPORT,
    "riddles_report": REPORT,
}
