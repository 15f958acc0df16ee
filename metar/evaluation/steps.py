"""The steps from the benchmarks to the tables."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from metar import hub, paths
from metar.answers.steps import answers_expected
from metar.config import Settings
from metar.errors import MetarError
from metar.evaluation.benchmarks import benchmark, is_held_out, module_of, unknown_formats
from metar.evaluation.questions import read_questions
from metar.evaluation.responses import requests_of, with_repeats
from metar.evaluation.rows import TABLES, WHY_EMPTY, models_in
from metar.models.cache_only import CacheOnlyClient
from metar.models.steps import (
    cache_only_client,
    is_endpoint,
    prompt_params,
    role_params,
    role_resources,
)
from metar.step import Calls, Job, Params, Role, Step, failure_of, language_params
from metar.tables.questions import question_table_params

UNKNOWN_QUESTIONS = 1000


def benchmark_params(settings: Settings) -> Params:
    entries = {name: settings.benchmark(name) for name in settings.evaluation.benchmarks}
    return {"benchmarks": [(name, entry.model_dump()) for name, entry in entries.items()]}


def benchmark_modules(job: Job) -> list[str]:
    return [module_of(job.settings, name) for name in job.settings.evaluation.benchmarks]


def _questions_params(job: Job) -> Params:
    settings, name = job.settings, job["benchmark"]
    definition, entry = benchmark(settings, name), settings.benchmark(name)
    if entry.checker:
        return question_table_params(settings, entry, f"benchmarks.{name}")
    return {
        f"benchmarks.{name}": entry.model_dump(
            exclude=set() if definition.for_repeat else {"repeats"}
        ),
        f"benchmarks.{name}.source": hub.as_param(entry.source),
        **prompt_params(settings, *filter(None, [definition.prompt])),
        "matching": settings.matching if definition.prompt == "solve" else None,
        **language_params(settings),
    }


def _questions_problems(job: Job) -> Iterator[str]:
    settings, name = job.settings, job["benchmark"]
    if not is_held_out(settings, name):
        yield from failure_of(read_questions, settings, name)
    elif not (settings.riddles.holdout or settings.riddles.file):  # a file may have its own split
        yield f"the benchmark {name!r} is the held-out riddles, but riddles.holdout is 0"


def _asking_roles(job: Job) -> list[Role]:
    prompts = (benchmark(job.settings, name).prompt for name in job.settings.evaluation.benchmarks)
    return [Role("evaluate", job["model"], tuple(filter(None, prompts)))]


def _asking_problems(job: Job) -> Iterator[str]:
    for name in (
        job.settings.evaluation.benchmarks if is_endpoint(job.settings, job["model"]) else ()
    ):
        if (prompt := job.settings.benchmark(name).prompt) and "assistant" in prompt[-1]:
            yield f"benchmarks.{name}.prompt ends with an assistant turn, so it needs weights"


def _asking_calls(jobs: Sequence[Job]) -> Calls:
    # Every model gets the same questions, so a benchmark's source is read once.
    calls, expected = Calls(), cache(lambda name: _questions_expected(jobs[0], name))
    for job in jobs:
        client = cache_only_client(job)
        for name in job.settings.evaluation.benchmarks:
            calls["evaluate", job["model"]] += (
                _uncached(job, client, name)
                if job.has(paths.QUESTIONS, benchmark=name)
                else expected(name) * job.settings.benchmark(name).repeats
            )
    return calls


def _uncached(job: Job, client: CacheOnlyClient, name: str) -> int:
    settings, model = job.settings, job["model"]
    asked = with_repeats(settings, name, paths.QUESTIONS.at(settings, benchmark=name))
    if not client.knows(model):
        return len(asked)
    return sum(not client.has(request) for request in requests_of(model, asked))


def _questions_in(job: Job, name: str) -> int | None:
    with suppress(MetarError):  # an unreadable file is reported in its own place
        return len(read_questions(job.settings, name)[0])
    return None


def _questions_expected(job: Job, name: str) -> int:
    settings = job.settings
    public = benchmark(settings, name).public
    count = public.rows if public else UNKNOWN_QUESTIONS
    if is_held_out(settings, name):
        count = math.ceil(settings.riddles.holdout * answers_expected(job))
    elif settings.benchmark(name).source:
        count = _questions_in(job, name) or count
    return min(count, settings.benchmark(name).limit or count)


def rows_params(settings: Settings, table: str) -> Params:
    rows = TABLES[table](settings)
    kinds = [(is_endpoint(settings, name), name in settings.trained) for name in models_in(rows)]
    return {f"the rows of {table}": [rows, kinds], **benchmark_params(settings)}


def _table_problems(job: Job) -> Iterator[str]:
    if not TABLES[job.rule](job.settings):
        yield f"{job.rule} has no rows: {WHY_EMPTY[job.rule]}"


ASK = Step(
    run="metar.evaluation.responses:write_responses",
    params=lambda job: benchmark_params(job.settings) | role_params(job),
    resources=role_resources,
    roles=_asking_roles,
    calls=_asking_calls,
    problems=_asking_problems,
)
TABLE = Step(
    run="metar.evaluation.tables:write_table",
    loads=benchmark_modules,
    params=lambda job: rows_params(job.settings, job.rule),
    problems=_table_problems,
)
STEPS = {
    "questions": Step(
        run="metar.evaluation.questions:write_questions",
        loads=lambda job: [module_of(job.settings, job["benchmark"])],
        params=_questions_params,
        refusals=unknown_formats,
        problems=_questions_problems,
    ),
    "ask_endpoint": ASK,
    "ask_weights": replace(ASK, is_local=lambda _: False),
    "scores": Step(
        run="metar.evaluation.scores:write_all_scores",
        loads=benchmark_modules,
        params=lambda job: benchmark_params(job.settings),
    ),
    **dict.fromkeys(TABLES, TABLE),
    "paper_comparison": Step(run="metar.evaluation.tables:write_paper_comparison"),
}
