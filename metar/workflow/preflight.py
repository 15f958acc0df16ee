"""Checks before any job starts, for just the jobs that need to run."""

from collections.abc import Callable, Iterator
from pathlib import Path

from metar import hub
from metar.answers.blocklist import Blocklist, blocklist_files
from metar.answers.sources.web import is_url, needs_contact
from metar.answers.table import own_answers
from metar.answers.taxonomy import read_taxonomy
from metar.config import Endpoint, Settings, Weights
from metar.errors import MetarError
from metar.evaluation.benchmarks import is_held_out
from metar.evaluation.questions import read_questions
from metar.evaluation.rows import TABLES, WHY_EMPTY
from metar.models.budget import NO_BUDGET
from metar.riddles.dataset import read_riddles
from metar.riddles.rounds import has_older_verdicts
from metar.workflow.estimate import Estimate
from metar.workflow.fit import misfitting
from metar.workflow.plan import Planned, Use, uses
from metar.workflow.site import Site, shortcomings


def check(settings: Settings, jobs: list[Planned], site: Site) -> None:
    if found := problems(settings, jobs, site, may_spend=True):
        raise MetarError.listing("Nothing was run", found)


def problems(settings: Settings, jobs: list[Planned], site: Site, *, may_spend: bool) -> list[str]:
    found = list(shortcomings(settings, jobs, site))
    found += misfitting(settings, jobs, on_cluster=site.on_cluster)
    for job in jobs:
        found += _of_job(settings, job, site)
        found += (problem for use in uses(settings, job) for problem in _of_model(settings, use))
    if NO_BUDGET in found:
        found = [problem for problem in found if problem != NO_BUDGET]
        estimate = f" {Estimate(settings, jobs).describe_cost()}." if may_spend else ""
        found.append(
            f"{NO_BUDGET}.{estimate} Set it to the most that you will "
            "spend. To measure the cost first, run a pilot: set `answers.limit: 50` and a small "
            f"budget, and ask for {settings.results}/riddles/dataset.parquet. The full run reuses "
            "its replies"
        )
    if found and may_spend:  # the probes cost a little, so they come last
        return found
    for name in dict.fromkeys(use.model for job in jobs for use in uses(settings, job)):
        if isinstance(entry := settings.model(name), Endpoint) and entry.key() != "":
            from metar.models.probe import probe  # the client is a slow import

            found += probe(settings, name, may_spend=may_spend)
    return found


def _of_job(settings: Settings, job: Planned, site: Site) -> Iterator[str]:
    rule, wildcards, answers = job.rule, job.wildcards, settings.answers
    if rule in ("download", "query_classes"):
        url = str(getattr(settings.wikidata, wildcards.get("name", "sparql")))
        if needs_contact(url) and not settings.wikidata.contact:
            yield "set wikidata.contact to your e-mail address or web page: Wikimedia requires one"
    elif rule == "classes":
        yield from _absent("wikidata.dump", settings.wikidata.dump)
    elif rule == "answers":
        yield from _absent("wikidata.qrank", settings.wikidata.qrank)
        yield from _failure_of(Blocklist, blocklist_files(answers.blocklist))
        if answers.taxonomy:
            yield from _failure_of(read_taxonomy, answers.taxonomy, answers.max_depth)
    elif rule == "own_answers":
        yield from _failure_of(own_answers, answers.file, answers)
    elif rule in ("own_riddles", "run_riddles"):
        source = str(settings.runs[wildcards["run"]].data if wildcards else settings.riddles.file)
        yield from _failure_of(lambda: read_riddles(hub.local_file(settings, source)))
    elif rule == "riddle_round":
        yield from _of_round(settings, job, site)
    elif rule == "questions":
        yield from _of_benchmark(settings, wildcards["benchmark"])
    elif rule in TABLES and not TABLES[rule](settings):
        yield f"{rule} has no rows: {WHY_EMPTY[rule]}"


def _absent(key: str, source: str) -> Iterator[str]:
    if not (is_url(source) or Path(source).exists()):
        yield f"{key}: there is no file {source}"


def _failure_of(read: Callable[..., object], *arguments: object) -> Iterator[str]:
    try:
        read(*arguments)
    except MetarError as error:
        yield str(error)


def _of_round(settings: Settings, job: Planned, site: Site) -> Iterator[str]:
    if (
        site.on_cluster
        and len({type(settings.model(use.model)) for use in uses(settings, job)}) > 1
    ):
        yield (
            "riddles: on a cluster the models must be all endpoints (called from the login host) "
            "or all weights (run on a compute node). To mix them, serve the weights yourself and "
            "list them as endpoints"
        )
    reviewer = settings.model(settings.riddles.reviewer)
    in_process = isinstance(reviewer, Weights) and settings.compute.device == "cpu"
    if settings.riddles.review_margin is not None and not in_process:
        yield "riddles.review_margin needs a reviewer with `weights` and `compute.device: cpu`"
    yield from _of_upgrade(settings, job)


def _of_upgrade(settings: Settings, job: Planned) -> Iterator[str]:
    """Installing a new version reruns the rounds, which must not pay or train again unasked."""
    folder = settings.results / job.wildcards["kind"]
    entries = [settings.model(use.model) for use in uses(settings, job)]
    is_paid = any(isinstance(entry, Endpoint) and entry.is_paid for entry in entries)
    is_dear = is_paid or any(settings.cache.glob("checkpoints/*/*"))
    if is_dear and has_older_verdicts(folder / f"round_{job.wildcards['number']}.parquet"):
        yield (
            f"an earlier version of METAR judged the rounds in {folder}. Judged again, some "
            "riddles may need paid revisions, and a run on changed riddles trains anew. To keep "
            f"them, ask once for {folder}/dataset.parquet with `--touch --no-hooks`. To judge "
            f"them again, delete {folder}/round_*.parquet and add `--forcerun riddle_round`"
        )


def _of_model(settings: Settings, use: Use) -> Iterator[str]:
    entry = settings.model(use.model)
    if not isinstance(entry, Endpoint):
        return
    if entry.api_key_env and not entry.key():
        yield f"the API key {entry.api_key_env} is not set in the environment"
    if entry.is_paid and entry.price is None:
        yield f"models.{use.model} has a key but no price; give `price: {{input: X, output: Y}}`"
    if entry.is_paid and settings.budget_usd is None:
        yield NO_BUDGET
    for prompt in use.prompts:
        if "assistant" in getattr(settings.prompts, prompt)[-1]:
            yield f"prompts.{prompt} ends with an assistant turn, which only weights can continue"


def _of_benchmark(settings: Settings, name: str) -> Iterator[str]:
    if not is_held_out(settings, name):
        yield from _failure_of(read_questions, settings, name)
    elif not (settings.riddles.holdout or settings.riddles.file):  # a file may have its own split
        yield f"the benchmark {name!r} is the held-out riddles, but riddles.holdout is 0"
