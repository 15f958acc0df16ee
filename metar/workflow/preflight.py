"""Checks before any job starts, for just the jobs that need to run.

`spared` are the models that the run does without, since the cache has their replies.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from metar.cluster.site import Site, disk_problems, shortcomings
from metar.config import Endpoint, Settings
from metar.errors import MetarError
from metar.models.steps import is_endpoint, role_packages, role_problems
from metar.step import Job


def problems(
    settings: Settings, jobs: Sequence[Job], site: Site, spared: Collection[str] = ()
) -> list[str]:
    packages, disk_bytes = packages_needed(jobs, spared), 0.0
    sized = [replace(j, resources={}) if j.is_local and _is_spared(j, spared) else j for j in jobs]
    found = list(shortcomings(settings, sized, site, packages))
    for job in jobs:
        try:
            roles = (role for role in job.roles if role.model not in spared)
            found += (problem for role in roles for problem in role_problems(job, role))
            found += job.step.problems(job)
            disk_bytes += job.step.disk_bytes(job)
        except MetarError as error:
            found.append(str(error))
    return [*found, *disk_problems(settings, disk_bytes, packages)]


def notes(jobs: Sequence[Job]) -> list[str]:
    return list(dict.fromkeys(note for job in jobs for note in job.step.notes(job)))


def probes(
    settings: Settings, jobs: Sequence[Job], *, may_spend: bool, spared: Collection[str] = ()
) -> Iterator[tuple[str, str]]:
    """Each problem, after the name of its model."""
    for name in dict.fromkeys(role.model for job in jobs for role in job.roles):
        entry = settings.model(name)
        if isinstance(entry, Endpoint) and entry.key() != "" and name not in spared:
            from metar.models.probe import probe  # the client is a slow import

            yield from ((name, problem) for problem in probe(settings, name, may_spend=may_spend))


def packages_needed(jobs: Sequence[Job], spared: Collection[str] = ()) -> list[str]:
    needed = [name for job in jobs if not _is_spared(job, spared) for name in role_packages(job)]
    return list(dict.fromkeys([*needed, *(n for job in jobs for n in job.step.packages(job))]))


def _is_spared(job: Job, spared: Collection[str]) -> bool:
    """Whether it has weights to ask, and will load none of them."""
    weights = {role.model for role in job.roles if not is_endpoint(job.settings, role.model)}
    return bool(weights) and weights <= set(spared)
