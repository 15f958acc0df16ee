"""Trying out a plan in a scratch folder, as far as the cache goes, to see what it would cost."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from metar.step import Job
from metar.workflow.plan import Plan


class Trial:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.results = plan, plan.settings.results
        self.settings = plan.settings.model_copy(update={"results": folder, "budget_usd": 0})
        self.pending = set(plan.producers)
        for job in plan.nodes.keys() - plan.to_run:
            self._take_as_it_is(job)

    def copy(self, job: Job) -> Job:
        return replace(
            job,
            settings=self.settings,
            inputs=self._moved(job.inputs),
            outputs=self._moved(job.outputs),
            named_files={name: self._moved(files) for name, files in job.named_files.items()},
            pending=frozenset(self._moved(self.pending)),
        )

    def make(self, job: Job) -> None:
        """If that is quick, and asks no model."""
        if self.pending.intersection(job.inputs):
            return
        if not job.step.is_slow and not +job.step.calls([self.copy(job)]):
            self.copy(job).run()
            self.pending.difference_update(job.outputs)
        elif job.step.is_slow and job.is_made and not self.plan.status[job].has_new_basis:
            self._take_as_it_is(job)

    def _take_as_it_is(self, job: Job) -> None:
        for output in job.outputs:
            self._moved(output).parent.mkdir(parents=True, exist_ok=True)
            self._moved(output).symlink_to(output.absolute())
        self.pending.difference_update(job.outputs)

    def _moved(self, files: Any) -> Any:
        if not isinstance(files, str | Path):
            return list(map(self._moved, files))
        if not Path(files).is_relative_to(self.results):
            return files
        return self.settings.results / Path(files).relative_to(self.results)
