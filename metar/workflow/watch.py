"""Following Snakemake's scheduler: to post each job's state, and to say what a failure stops."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from metar.cluster.usage import usage_folder
from metar.errors import MetarError
from metar.models.folders import ledger_folder
from metar.workflow import board
from metar.workflow.board import Entry, Heartbeat, Outcome, Pulse, Start
from metar.workflow.plan import Plan
from metar.workflow.spending import Spending


class Watch:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self.workflow, self.folder, settings = plan.workflow, folder, plan.settings
        journals = [str(find(settings.cache)) for find in (ledger_folder, usage_folder)]
        targets = [str(path) for node in plan.dag.targetjobs for path in node.output or node.input]
        self.start = Start(
            Pulse.now(),
            began=time.time(),
            targets=sorted(map(str, plan.workflow.dag_settings.targets)) or targets,
            jobs=dict(_entries(plan)),
            spending=Spending(journals),
            budget_usd=settings.budget_usd,
        )
        self._next_count = 0.0
        self._heartbeat = Heartbeat(self._write)

    def follow(self) -> None:
        """Snakemake has no hook for a single job, so the scheduler's own calls are wrapped."""
        scheduler = self.workflow.scheduler
        scheduler.keepgoing, executor = True, scheduler._executor
        self.start.slurm_name = getattr(executor, "run_uuid", None)
        for owner, name, ours in (
            (scheduler, "run", self._started),
            (scheduler, "finish_callback", self._finished),
            (scheduler, "_handle_error", self._failed),
            (executor, "report_job_submission", self._submitted),
            (executor, "report_job_error", self._explained),
            (executor, "cancel", self._cancelled),
        ):
            setattr(owner, name, self._before(getattr(owner, name), ours))

    def note(self, text: str | None) -> None:
        self.start.note = text
        self._heartbeat.beat()

    def end(self, *, is_finished: bool, cause: str | None = None) -> None:
        has_failed = cause or any(entry.state == "failed" for entry in self.start.jobs.values())
        outcome: Outcome = "finished" if is_finished else "failed" if has_failed else "interrupted"
        self.start.outcome = self.start.outcome or outcome
        self.start.note = cause or self.start.note
        self._heartbeat.end()

    def causes(self) -> list[str]:
        """Why jobs failed, on whichever node they ran."""
        posts = (board.read_post(self.folder, name) for name in self.start.jobs)
        return sorted({post.cause for post in posts if post and post.cause})

    def _write(self) -> None:
        if time.monotonic() >= self._next_count:  # a reader adds the lines that have come since
            with suppress(MetarError, OSError):  # which stop the job that needs those lines
                self.start.spending = self.start.spending.up_to_date()
            self._next_count = time.monotonic() + board.SECONDS_BETWEEN_BEATS / 2
        self.start.pulse = Pulse.now()
        board.write_start(self.folder, self.start)

    def _before(self, theirs: Callable[..., Any], ours: Callable[..., None]) -> Callable[..., Any]:
        def both(*arguments: Any, **options: Any) -> Any:
            ours(*arguments, **options)
            self._heartbeat.beat()
            return theirs(*arguments, **options)

        return both

    def _set(self, node: Any, **fields: object) -> None:
        for name in self.start.jobs.keys() & map(_name, _members(node)):
            self.start.jobs[name] = msgspec.structs.replace(self.start.jobs[name], **fields)

    def _started(self, nodes: list[Any], **_: object) -> None:
        for node in nodes:
            self._set(node, state="started", slurm_id=None, error=None)

    def _submitted(self, info: Any, **_: object) -> None:
        if log := (info.aux or {}).get("slurm_logfile"):
            self._set(info.job, slurm_id=info.external_jobid, slurm_log=str(log))

    def _explained(self, info: Any, msg: str | None = None, **_: object) -> None:
        self._set(info.job, error=msg and msg.partition(" Detailed failure reason")[0])

    def _cancelled(self) -> None:
        self.start.outcome = "interrupted"

    def _finished(self, node: Any) -> None:
        self._set(node, state="done")

    def _failed(self, node: Any, **_: object) -> None:
        """The rules with a priority are those that must fail before anything is paid for."""
        self._set(node, state="failed")
        posts = (board.read_post(self.folder, _name(each)) for each in _members(node))
        is_final = any(post and post.stops_all for post in posts)
        is_final |= any(each.rule.priority for each in _members(node))
        if is_final and not self.workflow.execution_settings.keep_going:
            self.workflow.scheduler.keepgoing = False
            self.start.note = "After this failure no other job is begun."


def _entries(plan: Plan) -> Iterator[tuple[str, Entry]]:
    """A study's own rules have entries too."""
    dag, to_run = plan.dag, set(plan.dag.needrun_jobs())
    bases = {node: plan.status[job].now.basis for job, node in plan.nodes.items()}
    for node in (node for level in dag.toposorted() for node in sorted(level, key=_name)):
        if node.rule.norun:
            continue
        name, log = _name(node), next(map(str, node.log), None)
        if node in to_run:
            after = sorted(_name(each) for each in dag.job_dependencies(node) if each in to_run)
            yield name, Entry("waiting", log, after)
        else:
            yield name, Entry("done", log, gauges=board.read_summary(name, bases.get(node, "")))


def _members(node: Any) -> list[Any]:
    return list(node.jobs) if node.is_group() else [node]


def _name(node: Any) -> str:
    """As `str` gives it for a Job."""
    return " ".join([node.rule.name, *node.wildcards_dict.values()])
