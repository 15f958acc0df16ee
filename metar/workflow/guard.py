"""Neither a new version of METAR nor a lost cache makes a study pay or train again unasked."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from metar.files import write_json
from metar.step import Job
from metar.workflow import provenance
from metar.workflow.estimate import Estimate, cached, is_dear, would_spend
from metar.workflow.plan import Plan

NEW_VERSION = "METAR has changed since they were made"
LOST_CACHE = (
    "{} lacks replies or checkpoints that they were made from (if it has moved, set `cache`)"
)


class Guard:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.to_run, status = plan, plan.to_run, plan.status
        self._shown: dict[str, int] = {}
        for _, record in provenance.all_records(plan.settings):
            self._shown |= {
                key: max(n, self._shown.get(key, 0)) for key, n in record.cached.items()
            }
        by_code: set[Job] = set()
        for job in self.to_run:
            is_affected = status[job].has_new_code or bool(plan.parents(job) & by_code)
            if is_affected and status[job].was_started and not status[job].is_changed_by_user:
                by_code.add(job)
        dear = [job for job in self.to_run if is_dear(job)]
        self._lost = {key for job in dear for key in self._lost_of(job)}
        self._bereft = {job for job in dear if self._lost_of(job)}
        self.guarded = by_code.intersection(dear) | self._bereft
        self.costly: list[Job] = []
        self.estimate = (
            self._try_out() if self.guarded else Estimate(plan.settings, plan.as_planned())
        )

    def problems(self) -> Iterator[str]:
        if not self.costly or self.plan.settings.pay_again:
            return
        is_lost = self._bereft.intersection(self.costly)
        cause = LOST_CACHE.format(self.plan.settings.cache) if is_lost else NEW_VERSION
        jobs = ", ".join(map(str, self.costly[:5])) + (" and more" if self.costly[5:] else "")
        yield (
            f"some results would be paid for or trained again, since {cause}: {jobs}.\n"
            f"{self.estimate.describe_cost()}.\n{self.estimate.describe_gpu_time()}.\n"
            "To go on with the old results, run `metar keep` with the same arguments, and then "
            "this command. To pay for new ones, add `--config pay_again=true`"
        )

    def consent(self) -> None:
        """So that a run that is then interrupted goes on without being asked again."""
        for file, record in provenance.all_records(self.plan.settings):
            if record.cached.keys() & self._lost:
                write_json(msgspec.structs.replace(record, cached={}), file)
        for job in self.guarded:
            provenance.write(job, self.plan.status[job].now, is_finished=False)
        self.guarded = set()

    def keep(self) -> list[Job]:
        """Take the costly results, and those before them, as they are."""
        chosen = {*self.costly, *self.plan.ancestors(set(self.costly))}
        unchanged = (job for job in self.to_run if not self.plan.status[job].is_changed_by_user)
        return [job for job in unchanged if job in chosen and adopt(self.plan, job)]

    def _lost_of(self, job: Job) -> list[str]:
        return [key for key, amount in cached(job).items() if amount < self._shown.get(key, 0)]

    def _try_out(self) -> Estimate:
        """Make in a scratch folder what leads up to the guarded jobs, as far as the cache goes."""
        plan, before = self.plan, self.plan.ancestors(self.guarded)
        pending = {output for job in self.to_run for output in job.outputs}
        with tempfile.TemporaryDirectory() as scratch:
            settings = plan.settings.model_copy(update={"results": Path(scratch), "budget_usd": 0})

            def moved(files: Any) -> Any:
                if not isinstance(files, str | Path):
                    return list(map(moved, files))
                is_result = Path(files).is_relative_to(plan.settings.results)
                return (
                    scratch / Path(files).relative_to(plan.settings.results) if is_result else files
                )

            def copy(job: Job) -> Job:
                return replace(
                    job,
                    settings=settings,
                    inputs=moved(job.inputs),
                    outputs=moved(job.outputs),
                    named_files={name: moved(files) for name, files in job.named_files.items()},
                    pending=frozenset(moved(pending)),
                )

            def link(job: Job) -> None:
                for output in job.outputs:
                    moved(output).parent.mkdir(parents=True, exist_ok=True)
                    moved(output).symlink_to(output.absolute())
                pending.difference_update(job.outputs)

            for job in plan.nodes.keys() - self.to_run:
                link(job)
            logging.getLogger("metar").addHandler(logging.NullHandler())  # the real run will speak
            for job in self.to_run:
                if job in self.guarded | before and is_dear(job) and would_spend(copy(job)):
                    self.costly += [job] if job in self.guarded else []
                elif job not in before or pending.intersection(job.inputs):
                    continue
                elif job.step.is_slow:
                    if _is_whole(job) and not plan.status[job].is_changed_by_user:
                        link(job)
                elif not +job.step.calls([copy(job)]):
                    copy(job).run()
                    pending.difference_update(job.outputs)
            left = [copy(job) for job in self.to_run if pending.intersection(job.outputs)]
            return Estimate(plan.settings, left)


def adopt(plan: Plan, job: Job) -> bool:
    """A job that never finished has nothing to keep, and is left to go on under the new code."""
    status, node = plan.status[job], plan.nodes[job]
    old = status.records[0] if status.records else msgspec.structs.replace(status.now, code="")
    if not _is_whole(job) or not old.is_finished:
        provenance.write(job, status.now, is_finished=False, cached=old.cached)
        return False
    provenance.write(job, status.now, code=old.code, kept_for=status.now.code, cached=old.cached)
    for output in node.output:
        output.touch()
        plan.workflow.persistence.cleanup_metadata(output)
    return True


def _is_whole(job: Job) -> bool:
    return all(output.exists() for output in job.outputs)
