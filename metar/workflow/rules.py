"""Giving each of METAR's rules what its step declares, where Snakemake needs to know it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.resources import Resources

from metar.cluster import resources
from metar.config import Settings
from metar.errors import MetarError
from metar.home import ENVS, WORKFLOW
from metar.models.offline import is_replay
from metar.models.steps import role_packages
from metar.step import Job, Step, declared_steps, supplied_in


def declare(workflow: Any, settings: Settings) -> None:
    steps, overrides = declared_steps(), workflow.resource_settings
    for rule in workflow.rules:
        if rule.norun or not Path(rule.snakefile).is_relative_to(WORKFLOW / "rules"):
            continue
        if rule.name not in steps:
            raise MetarError(
                f"The rule {rule.name} has no step. Declare one in its stage's steps.py."
            )
        step = steps[rule.name]
        job_of = partial(_job, rule.name, step, settings)
        rule.set_input(lambda wildcards, job_of=job_of: _supplied_results(job_of(wildcards)))
        if step.is_local(settings) or is_replay():
            workflow.localrules(rule.name)
        if not step.resources:
            continue
        if rule.name not in overrides._parsed_overwrite_threads:
            rule.resources["_cores"] = _resource("threads", job_of)
        names = resources.of(settings, resources.Resources(), step.spans_nodes)
        rule.resources.update(
            Resources.from_mapping({n: _resource(n, job_of) for n in names if n != "threads"})
        )
        rule.resources.update(overrides._parsed_overwrite_resources.get(rule.name, {}))
        if settings.compute.device == "cuda":
            rule.conda_env = lambda wildcards, job_of=job_of: _compiler(job_of(wildcards))


def _job(rule: str, step: Step, settings: Settings, wildcards: Any) -> Job:
    return Job(rule, step, settings, dict(wildcards.items()))


def _resource(name: str, job_of: Callable[[Any], Job]) -> Callable[[Any], int | str]:
    def value(wildcards: Any) -> int | str:
        job = job_of(wildcards)
        assert job.step.resources
        return resources.of(job.settings, job.step.resources(job), job.step.spans_nodes)[name]

    return value


def _compiler(job: Job) -> str | None:
    return str(ENVS / "gpu.yaml") if role_packages(job) or job.step.packages(job) else None


def _supplied_results(job: Job) -> list[Path]:
    """A user may name a table that another rule makes, which must then come first."""
    results = job.settings.results
    files = (path for value in job.step.params(job).values() for path in supplied_in(value))
    inside = (
        path.absolute() for path in files if path.absolute().is_relative_to(results.absolute())
    )
    return [
        results / path.relative_to(results.absolute())
        for path in inside
        if path.suffix == ".parquet"
    ]
