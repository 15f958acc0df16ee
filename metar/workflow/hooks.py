"""What METAR does as Snakemake plans, starts and ends. A study's own hooks run after these."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

from snakemake.logging import logger

from metar import paths
from metar.cluster import sbatch
from metar.cluster.environment import is_built_by_metar, secret_names
from metar.cluster.installation import build_gpu_stack, record_versions
from metar.cluster.site import Site
from metar.config import Settings
from metar.errors import MetarError
from metar.models.budget import NO_BUDGET, PILOT, REACHED
from metar.models.ledger import ledger_files, write_costs
from metar.models.offline import is_replay
from metar.workflow import board, invocation, preflight, provenance
from metar.workflow.estimate import Estimate
from metar.workflow.guard import Guard, adopt, mark_as_used
from metar.workflow.needs import Needs, replay_advice
from metar.workflow.plan import Plan
from metar.workflow.watch import Watch


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except MetarError as error:
        logger.error(str(error))
        raise SystemExit(1) from None


def quote_the_interpreter() -> None:
    """Snakemake starts a cluster's jobs by giving a shell this path as it is, spaces and all."""
    sys.executable = shlex.quote(sys.executable)


class Hooks:
    """Snakemake has no hook between planning and running, so its planning is wrapped."""

    instead_of_running: Callable[[Plan, Site], None] | None = None

    def __init__(self, workflow: Any, settings: Settings, on_cluster: bool) -> None:
        self.workflow, self.settings, self.on_cluster = workflow, settings, on_cluster
        self.watch: Watch | None = None
        self._config = deepcopy(workflow.config)
        self._build_dag, workflow._build_dag = workflow._build_dag, self._plan

    @plain_errors()
    def _plan(self) -> None:
        workflow = self.workflow
        if workflow.config != self._config:
            raise MetarError("METAR reads its config at `include:`. Put `configfile:` above that.")
        self._build_dag()
        is_run = workflow.executor_plugin is not None  # and not, say, --dag or --unlock
        is_real = is_run and not workflow.dryrun and not workflow.touch
        self.plan = Plan(
            workflow, self.settings, self.on_cluster, asks_servers=is_real and not is_replay()
        )
        if Hooks.instead_of_running:
            Hooks.instead_of_running(self.plan, self._site)
            raise SystemExit(0)
        if is_run and not workflow.touch and (problems := self.plan.problems()):
            raise MetarError.listing("Nothing was run", problems + replay_advice(self.plan))
        if is_real and not self.plan.to_run:
            self._remember()
            self._post_that_all_stands()
        if is_run:
            self._attach()

    def _post_that_all_stands(self) -> None:
        """But a start that was killed stays in view, since its jobs may live on."""
        with suppress(MetarError):
            if not board.last_start()[1].outcome:
                return
        if not any(self.plan.dag.needrun_jobs()):  # not even of the study's own rules
            folder = invocation.freeze(self.plan.settings, {}, set(), invocation.Doubt([], []))
            Watch(self.plan, folder).end(is_finished=True)

    def _attach(self) -> None:
        workflow = self.workflow
        has_own = not workflow.execution_settings.no_hooks
        workflow.execution_settings.no_hooks = False
        for name, ours in (("start", self._start), ("success", self._end), ("error", self._fail)):
            theirs = getattr(workflow, f"_on{name}") if has_own else lambda _: None
            setattr(workflow, f"_on{name}", _one_after_another(ours, theirs))

    @property
    def _site(self) -> Site:
        has_conda = bool(self.workflow.deployment_settings.deployment_method)
        if self.on_cluster != self.workflow.non_local_exec:
            raise MetarError(
                "The resource `on_cluster=1` must be given with a cluster executor, and only then. "
                "`--profile slurm` gives it, unless `--resources` replaces it."
            )
        return Site(self.on_cluster, self.workflow.executor_settings, has_conda)

    @plain_errors()
    def _start(self) -> None:
        plan, settings, jobs = self.plan, self.plan.settings, self.plan.as_planned()
        if self.workflow.touch:
            for job in plan.to_run:
                adopt(plan, job)
            return
        needs, guard = Needs(plan, self._site, jobs), None
        problems = needs.problems()
        if NO_BUDGET in problems:
            advice = f"{NO_BUDGET}. {Estimate(settings, jobs).describe_cost()}. {PILOT}"
            problems = [advice if problem == NO_BUDGET else problem for problem in problems]
        if not problems and not is_replay():  # which can neither pay nor train
            guard = Guard(plan)
            problems += guard.problems()
        # The probes cost a little, so they come last.
        if problems := problems or needs.probes(may_spend=True):
            raise MetarError.listing("Nothing was run", problems + replay_advice(plan))
        for note in [*preflight.notes(jobs), *needs.notes()]:
            logger.warning(note)
        if guard and settings.pay_again:
            guard.consent()
        self._remember()
        records = {job: plan.status[job].now for job in plan.to_run}
        doubt = invocation.Doubt(list(map(str, needs.doubtful)), needs.lacking())
        folder = invocation.freeze(settings, records, guard.guarded if guard else set(), doubt)
        self.watch = Watch(plan, folder)
        self.watch.follow()
        try:
            self._prepare(
                self.watch, has_weights=bool(preflight.packages_needed(jobs, needs.spared))
            )
        except MetarError as error:
            self.watch.end(is_finished=False, cause=str(error))
            raise

    def _prepare(self, watch: Watch, *, has_weights: bool) -> None:
        settings = self.plan.settings
        # Not a rule: its output would tie every result to a machine, and rerun them all on another.
        if has_weights:
            if is_built_by_metar(settings):
                watch.note("The GPU stack is being installed, before any job.")
                build_gpu_stack(settings)
                watch.note(None)
            record_versions(settings)
        if self.on_cluster:
            sbatch.install_wrapper(
                watch.folder / "bin", secret_names(settings), settings.compute.gpu_type
            )
        quote_the_interpreter()

    def _remember(self) -> None:
        """The servers, and that the results which stand do so under this version too."""
        self.plan.servers.save()
        if self.plan.to_run and not is_replay():
            mark_as_used(self.plan)
        for job in self.plan.nodes.keys() - self.plan.to_run:
            now, records = self.plan.status[job].now, self.plan.status[job].records
            if records and (records[0].release, records[0].defaults) != (now.release, now.defaults):
                provenance.write(job, records[0], release=now.release, defaults=now.defaults)

    def _end(self, *, is_finished: bool = True) -> None:
        if self.watch:
            self.watch.end(is_finished=is_finished)
        with suppress(OSError):  # on a full disk, the job's own failure is the one to show
            if ledger_files(self.settings.cache):
                write_costs(self.settings, paths.COSTS.at(self.settings))

    def _fail(self) -> None:
        for failure in self.watch.causes() if self.watch else ():
            if failure.startswith(REACHED):
                failure += (
                    f"\n{Estimate(self.plan.settings, self.plan.as_planned()).describe_cost()}."
                )
            logger.error(f"\n{failure}\n")
        self._end(is_finished=False)


def _one_after_another(ours: Callable[[], None], theirs: Callable[[str], None]) -> Any:
    def both(log: str) -> None:
        ours()
        theirs(log)

    return both
