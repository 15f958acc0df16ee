"""Snakemake's DAG as jobs with steps, in which each result that is not today's is made again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from metar.config import Settings
from metar.models.identity import Servers
from metar.step import Job, declared_steps
from metar.workflow import provenance


class Plan:
    """`asks_servers` is whether endpoints are asked which weights they have."""

    def __init__(
        self, workflow: Any, settings: Settings, on_cluster: bool, asks_servers: bool
    ) -> None:
        self.workflow, self.dag, steps = workflow, workflow.dag, declared_steps()
        nodes = [node for level in self.dag.toposorted() for node in sorted(level, key=_order)]
        jobs = {
            node: Job(
                node.rule.name,
                steps[node.rule.name],
                settings,
                node.wildcards_dict,
                inputs=list(map(Path, node.input)),
                outputs=list(map(Path, node.output)),
                named_files=_named(node.input) | _named(node.output),
                log=Path(node.log[0]),
                on_cluster=on_cluster,
            )
            for node in nodes
            if node.rule.name in steps
        }
        self.servers = Servers(settings.cache)
        models = dict.fromkeys(role.model for job in jobs.values() for role in job.roles)
        self.settings = self.servers.pinned(settings, models, asks=asks_servers)
        self.nodes = {replace(job, settings=self.settings): node for node, job in jobs.items()}
        """In an order in which they can run."""
        self.producers = {output: job for job in self.nodes for output in job.outputs}
        self.status: dict[Job, provenance.Status] = {}
        records: dict[Path, provenance.Record] = {}
        for job, node in self.nodes.items():
            status = self.status[job] = provenance.status_of(job, records)
            records |= dict.fromkeys(job.outputs, status.now)
            if status.was_started:
                self.dag.reason(node).code_changed |= status.has_new_code and not status.is_kept
                self.dag.reason(node).params_changed = status.changes()
                self.dag.reason(node).forced |= bool(status.replaced and workflow.touch)
        workflow.async_run(self.dag.update_needrun())

    @property
    def to_run(self) -> list[Job]:
        waiting = set(self.dag.needrun_jobs())
        return [job for job, node in self.nodes.items() if node in waiting]

    def as_planned(self) -> list[Job]:
        """With what Snakemake has decided of each job that is still to run."""
        pending = frozenset(output for job in self.to_run for output in job.outputs)
        return [
            replace(
                job, pending=pending, resources=dict(node.resources.items()), is_local=node.is_local
            )
            for job in self.to_run
            if (node := self.nodes[job])
        ]

    def parents(self, job: Job) -> set[Job]:
        return {self.producers[path] for path in job.inputs if path in self.producers}

    def ancestors(self, jobs: set[Job]) -> set[Job]:
        found: set[Job] = set()
        for job in reversed(self.nodes):
            found |= self.parents(job) if job in jobs | found else set()
        return found

    def problems(self) -> list[str]:
        """A large file that was deleted is missed only by a job that has to run."""
        to_run = set(self.to_run)
        missing = [
            f"{key}: there is no file {path}"
            for job, status in self.status.items()
            for path, key in status.missing.items()
            if job in to_run or str(path) not in status.now.large_files
        ]
        replaced = [
            f"{path} has been replaced or edited. Move it away to have it made again, or ask "
            "for it once with `--touch` to have it taken as it is"
            for job in self.nodes.keys() - to_run
            for path in self.status[job].replaced
        ]
        return self.servers.problems + missing + sorted(replaced)


def _order(node: Any) -> list[str]:
    return [node.rule.name, *node.wildcards]


def _named(files: Any) -> dict[str, str | list[str]]:
    return {n: str(f) if isinstance(f, str) else list(map(str, f)) for n, f in files.items()}
