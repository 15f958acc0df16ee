"""Neither a new version of METAR nor a lost cache makes a study pay or train again unasked."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from metar.files import digest, write_json
from metar.step import Job
from metar.workflow import provenance
from metar.workflow.estimate import Estimate, cached, is_dear, spending
from metar.workflow.plan import Plan
from metar.workflow.trial import Trial


class Guard:
    def __init__(self, plan: Plan) -> None:
        self.plan, dear = plan, list(filter(is_dear, plan.to_run))
        shown = Counter[str]()
        for _, record in provenance.all_records(plan.settings):
            shown |= Counter(record.cached)
        self._lost = {
            job: {key for key, amount in cached(job).items() if amount < shown[key]} for job in dear
        }
        self.guarded = {job for job in dear if self._lost[job] or self._is_upgraded(job)}
        """The jobs that may neither pay nor train."""
        self.costly: list[Job] = []
        self._estimate = self._try_out(plan.to_run) if self.guarded else None

    @property
    def estimate(self) -> Estimate:
        return self._estimate or Estimate(self.plan.settings, self.plan.as_planned())

    def problems(self) -> Iterator[str]:
        if not self.costly or self.plan.settings.pay_again:
            return
        cause, advice = "METAR has changed", ""
        if any(self._lost[job] for job in self.costly):
            cause = f"{self.plan.settings.cache} lacks replies or checkpoints that it once had"
            advice = "If `cache` has moved, point to it. "
        if self.keepable:
            advice += "To go on with the old results, run `metar keep` with the same arguments. "
        if any(self.plan.status[job].has_new_basis for job in self.costly):
            advice += "A result cannot be kept once its settings or files have changed. "
        jobs = ", ".join(map(str, self.costly[:5])) + (" and more" if self.costly[5:] else "")
        yield (
            f"{cause}, so these jobs could pay or train for what you already had: {jobs}.\n"
            f"{self.estimate.describe_cost()}.\n{self.estimate.describe_gpu_time()}.\n"
            f"{advice}To accept that, add `--config pay_again=true`"
        )

    def consent(self) -> None:
        """So that a run that is then interrupted goes on without being asked again."""
        for file, record in provenance.all_records(self.plan.settings):
            if any(record.cached.keys() & keys for keys in self._lost.values()):
                write_json(msgspec.structs.replace(record, cached={}), file)
        for job in self.guarded:
            provenance.write(job, self.plan.status[job].now, is_finished=False)
        self.guarded = set()

    @property
    def keepable(self) -> list[Job]:
        """Of the costly jobs and those before them, the finished ones that only new code reruns."""
        plan, chosen = self.plan, {*self.costly, *self.plan.ancestors(set(self.costly))}
        return [
            job
            for job in plan.to_run
            if job in chosen and _is_finished(plan, job) and not plan.status[job].has_new_basis
        ]

    def _is_upgraded(self, job: Job) -> bool:
        status = self.plan.status[job]
        if status.records:
            return status.is_changed_by_upgrade
        marks = _marks(self.plan, job)
        return job.is_made or (marks[0].parent.exists() and not any(map(Path.exists, marks)))

    def _try_out(self, to_run: list[Job]) -> Estimate:
        before = self.plan.ancestors(self.guarded)
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(self.plan, Path(folder))
            for job in to_run:
                if job in self.guarded and spending(trial.copy(job)):
                    self.costly.append(job)
                elif job in before and not (job.step.training and spending(trial.copy(job))):
                    trial.make(job)
            left = [trial.copy(job) for job in to_run if trial.pending.intersection(job.outputs)]
            return Estimate(self.plan.settings, left)


def mark_as_used(plan: Plan) -> None:
    """The cache remembers the code that has run on it, for jobs that have no record to go by."""
    for job in filter(is_dear, plan.nodes):
        for mark in () if plan.status[job].is_kept else _marks(plan, job):
            if not mark.exists():
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()


def adopt(plan: Plan, job: Job) -> None:
    """Take a job's outputs as they are."""
    if _is_finished(plan, job):
        status = plan.status[job]
        old = status.records[0] if status.records else msgspec.structs.replace(status.now, code="")
        provenance.write(
            job, status.now, code=old.code, kept_for=status.now.code, cached=old.cached
        )
        for output in plan.nodes[job].output:
            output.touch()
            plan.workflow.persistence.cleanup_metadata(output)


def _is_finished(plan: Plan, job: Job) -> bool:
    return job.is_made and all(record.is_finished for record in plan.status[job].records)


def _marks(plan: Plan, job: Job) -> list[Path]:
    now, folder = plan.status[job].now, plan.settings.cache / "versions" / job.rule
    return [folder / now.release, folder / digest([now.code, now.defaults])]
