"""`metar check` and `metar keep`: Snakemake plans the jobs, and they then act on the plan."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import snakemake.cli
import snakemake.workflow

from metar.cluster.site import Site, gpus_at_once
from metar.errors import MetarError
from metar.models.budget import NO_BUDGET, PILOT
from metar.workflow import board, preflight
from metar.workflow.estimate import Estimate
from metar.workflow.guard import Guard, adopt
from metar.workflow.hooks import Hooks
from metar.workflow.needs import Needs, replay_advice
from metar.workflow.plan import Plan


def with_the_plan(command: Callable[[Plan, Site], None], arguments: list[str]) -> None:
    Hooks.instead_of_running = command
    # Whatever the Snakefile says, nothing can run without a scheduler.
    snakemake.workflow.JobScheduler = lambda *_: sys.exit(
        "This Snakefile does not include METAR's."
    )
    options = ["--quiet", "rules", "host", "reason", "progress", "--rerun-incomplete"]
    snakemake.cli.main([*options, *arguments])


def check(plan: Plan, site: Site) -> None:
    settings, jobs, problems = plan.settings, plan.as_planned(), plan.problems()
    if start := _start_under_way():
        print(f"A run is under way on {start.pulse.host}: see `metar status`. Of what it has left:")
    lacking = {job.log for job, status in plan.status.items() if status.missing}
    site = site._replace(is_watched=bool(start))
    needs = Needs(plan, site, [job for job in jobs if job.log not in lacking])
    missing = [f"{each}. {PILOT}" if each == NO_BUDGET else each for each in needs.problems()]
    missing += needs.probes(may_spend=False)
    try:
        guard = None if problems else Guard(plan)
    except MetarError as error:  # in the trial of new code
        guard, problems = None, [str(error)]
    problems += [*missing, *(guard.problems() if guard else [])]
    estimate = needs.estimate or (guard.estimate if guard else Estimate(settings, jobs))
    left = max(0, (settings.budget_usd or 0) - estimate.spent_usd)
    if settings.budget_usd is not None and estimate.usd > left:
        problems.append(f"budget_usd has ${left:,.2f} left, so the run may stop half done")

    rules = Counter(sorted(job.rule for job in jobs))
    counts = ", ".join(f"{count} {rule}" for rule, count in rules.items())
    print(f"Will run {len(jobs)} jobs: {counts}" if jobs else "All is up to date.")
    if kept := [str(job) for job, status in plan.status.items() if status.is_kept]:
        print(f"Kept as you asked, and not made by today's code: {', '.join(kept)}.")
    print(f"{estimate.describe_cost()}.\n{estimate.describe_gpu_time()}.", flush=True)
    days = estimate.days(gpus_at_once(settings, jobs, site))
    if days and settings.compute.device == "cuda":
        time = f"{days:,.1f} days" if days >= 1 else f"{days:.2f} days ({24 * days:.1f} hours)"
        print(
            f"On these GPUs that is about {time}, without the queue and the API calls.", flush=True
        )
    for note in [*preflight.notes(jobs), *needs.notes()]:
        print(note, flush=True)
    if problems:
        raise MetarError.listing("Missing", problems + replay_advice(plan))
    print("Nothing is missing.")


def _start_under_way() -> board.Start | None:
    with suppress(MetarError):  # there has been no start
        if (start := board.last_start()[1]).is_under_way:
            return start
    return None


def keep(plan: Plan, _: Site) -> None:
    if problems := plan.problems():
        raise MetarError.listing("Nothing was changed", problems)
    with plan.workflow.persistence.lock():
        guard = Guard(plan)
        for job in (kept := guard.keepable):
            adopt(plan, job)
    print(f"Kept as they are: {', '.join(map(str, kept)) or 'nothing'}.")
    if left := [str(job) for job in guard.costly if job not in kept]:
        print(
            f"Not kept, being unfinished or changed by a setting or a file: {', '.join(left)}. "
            "Your command says what they would still cost."
        )
