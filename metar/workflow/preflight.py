"""Checks before any job starts, for just the jobs that need to run."""

from collections.abc import Iterator, Sequence

from metar.cluster.site import Site, disk_problems, shortcomings
from metar.config import Endpoint, Settings
from metar.errors import MetarError
from metar.models.steps import role_packages, role_problems
from metar.step import Job


def problems(settings: Settings, jobs: Sequence[Job], site: Site) -> list[str]:
    packages, disk_bytes = packages_needed(jobs), 0.0
    found = list(shortcomings(settings, jobs, site, packages))
    for job in jobs:
        try:
            found += (problem for role in job.roles for problem in role_problems(job, role))
            found += job.step.problems(job)
            disk_bytes += job.step.disk_bytes(job)
        except MetarError as error:
            found.append(str(error))
    return [*found, *disk_problems(settings, disk_bytes, packages)]


def notes(jobs: Sequence[Job]) -> list[str]:
    return list(dict.fromkeys(note for job in jobs for note in job.step.notes(job)))


def probes(settings: Settings, jobs: Sequence[Job], *, may_spend: bool) -> Iterator[str]:
    for name in dict.fromkeys(role.model for job in jobs for role in job.roles):
        if isinstance(entry := settings.model(name), Endpoint) and entry.key() != "":
            from metar.models.probe import probe  # the client is a slow import

            yield from probe(settings, name, may_spend=may_spend)


def packages_needed(jobs: Sequence[Job]) -> list[str]:
    needed = (name for job in jobs for name in (*role_packages(job), *job.step.packages(job)))
    return list(dict.fromkeys(needed))
