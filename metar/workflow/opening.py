"""What happens once Snakemake knows its jobs, and before it starts any."""

from collections import Counter

from metar.cluster import sbatch
from metar.cluster.environment import is_built_by_metar, secret_names
from metar.cluster.installation import build_gpu_stack, record_versions
from metar.config import Settings
from metar.errors import MetarError
from metar.workflow import preflight, study
from metar.workflow.estimate import Estimate, in_words
from metar.workflow.plan import Planned
from metar.workflow.site import Site, gpus_at_once, packages_needed


def begin(settings: Settings, jobs: list[Planned], site: Site) -> None:
    if site.on_cluster != site.submits_jobs:
        raise MetarError(
            "The resource `on_cluster=1` must be given with a cluster executor, and only then. "
            "`--profile slurm` gives it, unless `--resources` replaces it."
        )
    if study.is_only_a_check():
        _report(settings, jobs, site)
    preflight.check(settings, jobs, site)
    # Not a rule: its output would tie every result to a machine, and rerun them all on another.
    if packages_needed(settings, jobs, site):
        if is_built_by_metar(settings):
            build_gpu_stack(settings)
        record_versions(settings)
    folder = study.freeze(settings)
    if site.on_cluster:
        sbatch.install_wrapper(folder / "bin", secret_names(settings), settings.compute.gpu_type)


def _report(settings: Settings, jobs: list[Planned], site: Site) -> None:
    problems = preflight.problems(settings, jobs, site, may_spend=False)
    estimate = Estimate(settings, jobs)
    if settings.budget_usd is not None:
        left = max(0, settings.budget_usd - estimate.spent_usd)
        if estimate.usd > left:
            problems.append(f"budget_usd has ${left:,.2f} left, so the run may stop half done")
    rules = Counter(sorted(job.rule for job in jobs))
    print(f"Will run {len(jobs)} jobs:", ", ".join(f"{n} {rule}" for rule, n in rules.items()))
    print(f"{estimate.describe_cost()}.\n{estimate.describe_gpu_time()}.", flush=True)
    if days := estimate.days(gpus_at_once(settings, jobs, site)):
        print(
            f"On these GPUs that is {in_words(days)}, without the queue and the API calls.",
            flush=True,
        )
    if problems:
        raise MetarError.listing("Missing", problems)
    print("Nothing is missing.")
    raise SystemExit(0)
