"""A key, a server, a budget or a GPU is missed only by a request that is not in the cache."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from metar.cluster.site import Site, shortcomings
from metar.errors import MetarError
from metar.models.known_weights import known_weights
from metar.models.offline import is_replay, set_offline
from metar.models.steps import cache_only_client, is_endpoint, role_packages, role_problems
from metar.step import Job
from metar.workflow import preflight
from metar.workflow.estimate import Estimate, spending
from metar.workflow.plan import Plan
from metar.workflow.trial import Trial


class Needs:
    """Where a model cannot be asked, the plan is played from the cache to see if it has to be."""

    def __init__(self, plan: Plan, site: Site, jobs: Sequence[Job]) -> None:
        self.plan, self.site, self.jobs = plan, site, jobs
        self.spared: dict[str, list[str]] = {}
        """The models that the run does without, and why each cannot be asked."""
        self.doubtful: list[Job] = []
        """Jobs that may yet need one of those: a slow step hides their requests."""
        self.estimate: Estimate | None = None
        if is_replay():
            self.spared = {role.model: [] for job in jobs for role in job.roles}

    def problems(self) -> list[str]:
        if is_replay() and (runs := [str(job) for job in self.jobs if job.step.training]):
            return [f"`metar replay` trains nothing, and the target needs {', '.join(runs)}"]
        found = self._problems()
        if found and not is_replay() and self._spare(self._obstacles()):
            return self._problems()
        return found

    def probes(self, *, may_spend: bool) -> list[str]:
        settings, obstacles = self.plan.settings, dict[str, list[str]]()
        for name, why in preflight.probes(
            settings, self.jobs, may_spend=may_spend, spared=self.spared
        ):
            obstacles.setdefault(name, []).append(why)
        self._spare(obstacles)
        return [why for name, each in obstacles.items() if name not in self.spared for why in each]

    def lacking(self) -> list[str]:
        return list(dict.fromkeys(why for each in self.spared.values() for why in each))

    def notes(self) -> list[str]:
        if not self.lacking():
            return []
        title = f"Only the stored replies of {', '.join(self.spared)} are used"
        if self.doubtful:
            title += ". If they prove too few, the run stops before it spends anything"
        return [str(MetarError.listing(f"{title}. To send new requests, fix this", self.lacking()))]

    def _problems(self) -> list[str]:
        asked = {role.model for job in self.jobs for role in job.roles} - self.spared.keys()
        unsure = [why for name, why in self.plan.servers.unsure.items() if name in asked]
        return unsure + preflight.problems(self.plan.settings, self.jobs, self.site, self.spared)

    def _obstacles(self) -> dict[str, list[str]]:
        settings, unsure, found = self.plan.settings, self.plan.servers.unsure, {}
        first = {role.model: (job, role) for job in reversed(self.jobs) for role in job.roles}
        for name, (job, role) in first.items():
            try:
                found[name] = list(role_problems(job, role))
            except MetarError as error:
                found[name] = [str(error)]
            found[name] += [unsure[name]] if name in unsure else []
            if not (is_endpoint(settings, name) or self.site.on_cluster):
                found[name] += shortcomings(settings, [job], self.site, list(role_packages(job)))
        return {name: problems for name, problems in found.items() if problems}

    def _spare(self, obstacles: dict[str, list[str]]) -> bool:
        """Whether any of these models can be done without."""
        roles = [(job, role.model) for job in self.jobs for role in job.roles]
        first = {name: job for job, name in reversed(roles) if name in obstacles}
        stored = {name for name, job in first.items() if cache_only_client(job).knows(name)}
        if not stored:
            return False
        obstacles, before = self.spared | obstacles, set(self.spared)
        set_offline(obstacles)  # so that their stored refusals count
        with suppress(MetarError):  # a bad input is reported in its own place
            needed = self._play(set(obstacles), stored | before) - before
            self.spared = {name: why for name, why in obstacles.items() if name not in needed}
        set_offline(self.spared)
        return self.spared.keys() > before

    def _play(self, models: set[str], stored: set[str]) -> set[str]:
        """Those of the models that will be asked something new."""
        plan, needed, self.doubtful = self.plan, set[str](), []
        asking = {job for job in plan.to_run if any(role.model in models for role in job.roles)}
        before, new = plan.ancestors(asking), set[Job]()
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(plan, Path(folder))
            for job in (job for job in plan.to_run if job in asking or job in before):
                copy, follows_new = trial.copy(job), bool(plan.parents(job) & new)
                asked = {model for _, model in +job.step.calls([copy])}
                if not follows_new and trial.pending.intersection(job.inputs):
                    needed |= asked - stored
                    self.doubtful += [job] if asked & models else []
                elif follows_new or asked or (job.step.training and spending(copy)):
                    new.add(job)
                    needed |= asked
                elif job in before:
                    trial.make(job)
            if not needed & models:
                left = [job for job in plan.to_run if trial.pending.intersection(job.outputs)]
                self.estimate = Estimate(plan.settings, list(map(trial.copy, left)))
        return needed


def replay_advice(plan: Plan) -> list[str]:
    """For a study that was handed the replies of weights, and has made no result of them yet."""
    known = {each.model for each in known_weights(plan.settings.cache)}
    new = (job for job in plan.to_run if not plan.status[job].was_started)
    if is_replay() or not any(role.model in known for job in new for role in job.roles):
        return []
    return ["to use the stored replies in place of weights and training, run `metar replay`"]
