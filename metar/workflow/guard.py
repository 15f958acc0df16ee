"""Neither a new version of METAR nor a lost cache makes a study pay or train again unasked."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from metar.files import write_json
from metar.step import Job
from metar.workflow import provenance
from metar.workflow.estimate import Estimate, cached, is_dear, spending
from metar.workflow.plan import Plan
from metar.workflow.trial import Trial


class Guard:
    def __init__(self, plan: Plan) -> None:
        self.plan, to_run, status = plan, plan.to_run, plan.status
        by_upgrade: set[Job] = set()
        for job in to_run:
            follows = plan.parents(job) & by_upgrade and status[job].may_be_as_the_user_left_it
            by_upgrade |= {job} if follows or status[job].is_changed_by_upgrade else set()
        asked_for = frozenset(
            path for job in to_run if job not in by_upgrade for path in job.outputs
        )
        shown = Counter[str]()
        for _, record in provenance.all_records(plan.settings):
            shown |= Counter(record.cached)
        self.allowances: dict[Job, int] = {}
        self._lost: dict[Job, set[str]] = {}
        for job in filter(is_dear, to_run):
            self._lost[job] = {key for key, amount in cached(job).items() if amount < shown[key]}
            if job in by_upgrade or self._lost[job]:
                self.allowances[job] = 0
            elif job.step.training and plan.parents(job) & by_upgrade:  # such as for more steps
                self.allowances[job] = spending(replace(job, pending=asked_for))
        self.costly: list[Job] = []
        self._estimate = self._try_out(to_run) if self.allowances else None

    @property
    def estimate(self) -> Estimate:
        return self._estimate or Estimate(self.plan.settings, self.plan.as_planned())

    def problems(self) -> Iterator[str]:
        if not self.costly or self.plan.settings.pay_again:
            return
        cause = "METAR has changed since they were made"
        if any(self._lost[job] for job in self.costly):
            cause = f"{self.plan.settings.cache} lacks replies or checkpoints that it once had"
        jobs = ", ".join(map(str, self.costly[:5])) + (" and more" if self.costly[5:] else "")
        yield (
            f"some results would be paid for or trained again, as {cause}: {jobs}.\n"
            f"{self.estimate.describe_cost()}.\n{self.estimate.describe_gpu_time()}.\n"
            "If `cache` has moved, point to it. To go on with the old results, run `metar keep` "
            "with the same arguments, and then this command. To pay for new ones, add "
            "`--config pay_again=true`"
        )

    def consent(self) -> None:
        """So that a run that is then interrupted goes on without being asked again."""
        for file, record in provenance.all_records(self.plan.settings):
            if any(record.cached.keys() & keys for keys in self._lost.values()):
                write_json(msgspec.structs.replace(record, cached={}), file)
        for job in self.allowances:
            provenance.write(job, self.plan.status[job].now, is_finished=False)
        self.allowances = {}

    def keep(self) -> list[Job]:
        """Take the costly results, and those before them, as they are."""
        plan, chosen = self.plan, {*self.costly, *self.plan.ancestors(set(self.costly))}
        unchanged = (job for job in plan.to_run if plan.status[job].may_be_as_the_user_left_it)
        return [job for job in unchanged if job in chosen and adopt(plan, job)]

    def _try_out(self, to_run: list[Job]) -> Estimate:
        before = self.plan.ancestors(set(self.allowances))
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(self.plan, Path(folder))
            for job in to_run:
                cost = spending(trial.copy(job)) if job in self.allowances else 0
                if cost > self.allowances.get(job, 0):
                    self.costly.append(job)
                elif job in before and not (job.step.training and spending(trial.copy(job))):
                    trial.make(job)
            left = [trial.copy(job) for job in to_run if trial.pending.intersection(job.outputs)]
            return Estimate(self.plan.settings, left)


def adopt(plan: Plan, job: Job) -> bool:
    """A job that never finished has nothing to keep, and is left to go on under the new code."""
    status = plan.status[job]
    old = status.records[0] if status.records else msgspec.structs.replace(status.now, code="")
    if not (job.is_made and old.is_finished):
        provenance.write(job, status.now, is_finished=False, cached=old.cached)
        return False
    made_by = (
        old.code if old.basis == status.now.basis else ""
    )  # or a new default would pass unseen
    provenance.write(job, status.now, code=made_by, kept_for=status.now.code, cached=old.cached)
    for output in plan.nodes[job].output:
        output.touch()
        plan.workflow.persistence.cleanup_metadata(output)
    return True
