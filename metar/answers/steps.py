"""The steps from Wikidata, or from a user's list, to the answers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from metar import paths
from metar.answers.blocklist import Blocklist, blocklist_files
from metar.answers.proposal import request_for
from metar.answers.table import own_answers
from metar.answers.taxonomy import SHIPPED, read_taxonomy, taxonomy_file
from metar.cluster import resources
from metar.config import Settings
from metar.errors import MetarError
from metar.languages import language_notes
from metar.models.steps import cache_only_client, is_endpoint, role_params, role_resources
from metar.step import Calls, Job, Params, Role, Step, failure_of, language_params
from metar.web import is_url, needs_contact

PAPERS_ANSWERS = 5466


def known_answers(job: Job) -> pl.DataFrame | None:
    """The answers that a later job will get, if that can be said before the run."""
    if job.has(paths.ANSWERS):
        return pl.read_parquet(paths.ANSWERS.at(job.settings), glob=False)
    rules = job.settings.answers
    with suppress(MetarError):  # an unreadable file is reported in its own place
        return own_answers(rules.file, rules, job.settings.language) if rules.file else None
    return None


def answers_expected(job: Job) -> int:
    if (known := known_answers(job)) is not None:
        return len(known)
    return min(PAPERS_ANSWERS, job.settings.answers.limit or PAPERS_ANSWERS)


def answers_at_most(job: Job) -> int | None:
    if (known := known_answers(job)) is not None:
        return len(known)
    if (rules := job.settings.answers).file:  # it cannot be read
        return None
    seeds = read_taxonomy(taxonomy_file(rules), rules.max_depth)
    quota = rules.quota * seeds["h1", "h2"].n_unique()
    return min(quota, rules.limit or quota)


def _source(settings: Settings, name: str) -> Params:
    source = getattr(settings.wikidata, name)
    if is_url(source):
        return {f"wikidata.{name}": source, "wikidata.snapshot": settings.wikidata.snapshot}
    return {f"wikidata.{name}": Path(source)}


def _no_contact(settings: Settings, name: str) -> Iterator[str]:
    if needs_contact(str(getattr(settings.wikidata, name))) and not settings.wikidata.contact:
        yield "set wikidata.contact to your e-mail address or web page: Wikimedia requires one"


def _lists(settings: Settings) -> Params:
    names = settings.answers.blocklist
    lists = {"answers.blocklist": blocklist_files(names), "the block lists' names": names}
    return lists | language_params(settings)


def _query_params(job: Job) -> Params:
    wikidata, rules = job.settings.wikidata, job.settings.answers
    return {
        "wikidata.sparql": str(wikidata.sparql),
        "wikidata.snapshot": wikidata.snapshot,
        "answers.taxonomy": taxonomy_file(rules),
        "answers.max_depth": rules.max_depth,
        **language_params(job.settings),
    }


def _answers_params(job: Job) -> Params:
    rules = job.settings.answers
    return {
        "answers": rules.model_dump(exclude={"taxonomy", "blocklist"}),
        "answers.taxonomy": taxonomy_file(rules),
        **_lists(job.settings),
        **_source(job.settings, "qrank"),
    }


def _answers_problems(job: Job) -> Iterator[str]:
    rules = job.settings.answers
    yield from failure_of(Blocklist, blocklist_files(rules.blocklist))
    if taxonomy_file(rules) != SHIPPED:
        yield from failure_of(read_taxonomy, rules.taxonomy, rules.max_depth)


def _own_answers_params(job: Job) -> Params:
    rules = job.settings.answers
    return {"answers.file": rules.file, "answers.limit": rules.limit, **_lists(job.settings)}


def _notes(job: Job) -> Iterator[str]:
    return language_notes(job.settings)


def _taxonomy_params(job: Job) -> Params:
    wishes = job.settings.taxonomy.model_dump()
    return {"taxonomy": wishes, **role_params(job), **language_params(job.settings)}


def _taxonomy_calls(jobs: Sequence[Job]) -> Calls:
    (job,) = jobs
    client, settings = cache_only_client(job), job.settings
    requests = (request_for(settings, domain) for domain in settings.taxonomy.domains)
    return Calls((each.stage, each.model) for each in requests if not client.has(each))


STEPS = {
    "download": Step(
        run="metar.answers.sources.download:download",
        params=lambda job: _source(job.settings, job["name"]),
        problems=lambda job: _no_contact(job.settings, job["name"]),
        is_slow=True,
    ),
    "query_classes": Step(
        run="metar.answers.sources.sparql:query_classes",
        params=_query_params,
        notes=_notes,
        problems=lambda job: _no_contact(job.settings, "sparql"),
        is_slow=True,
    ),
    "classes": Step(
        run="metar.answers.sources.dump:write_dump_classes",
        params=lambda job: _source(job.settings, "dump") | language_params(job.settings),
        notes=_notes,
        resources=lambda job: resources.for_the_dump(job.settings),
        is_local=lambda _: False,
        is_slow=True,
    ),
    "answers": Step(
        run="metar.answers.table:write_wikidata_answers",
        params=_answers_params,
        notes=_notes,
        resources=lambda _: resources.Resources(),
        problems=_answers_problems,
    ),
    "own_answers": Step(
        run="metar.answers.table:write_own_answers",
        params=_own_answers_params,
        notes=_notes,
        problems=lambda job: failure_of(
            own_answers, job.settings.answers.file, job.settings.answers, job.settings.language
        ),
    ),
    "propose_taxonomy": Step(
        run="metar.answers.proposal:propose_taxonomy",
        params=_taxonomy_params,
        resources=role_resources,
        is_local=lambda settings: is_endpoint(settings, settings.taxonomist),
        roles=lambda job: [Role("taxonomy", job.settings.taxonomist, ("taxonomy",))],
        calls=_taxonomy_calls,
    ),
}
