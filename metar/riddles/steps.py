"""The steps from the answers to the dataset, and those of the literal control."""

from collections.abc import Iterator, Sequence

import polars as pl

from metar import hub, paths
from metar.answers.steps import answers_expected, known_answers
from metar.config import Settings
from metar.models.steps import (
    cache_only_client,
    is_endpoint,
    prompt_params,
    role_params,
    role_resources,
)
from metar.prompts import as_param
from metar.riddles.dataset import read_riddles
from metar.riddles.export import export_problems
from metar.riddles.forecast import forecast, share_revised
from metar.riddles.rounds import pending_answers
from metar.step import Calls, Job, Params, Role, Step, failure_of


def import_params(settings: Settings, key: str, source: str | None) -> Params:
    return {key: hub.as_param(source), "riddles.holdout": settings.riddles.holdout}


def import_problems(settings: Settings, source: str | None) -> Iterator[str]:
    return failure_of(lambda: read_riddles(hub.local_file(settings, str(source))))


def _round_roles(job: Job) -> list[Role]:
    prefix = "literal_" if job["kind"] == "literal" else ""
    roles = job.settings.riddles.roles(int(job["number"]))
    return [Role(stage, model, (prefix + stage,)) for stage, model in roles]


def _round_params(job: Job) -> Params:
    prompts = job.settings.for_rounds_of(job["kind"]).prompts
    rules = {"solvers", "max_pass_rate", "review_margin", "only_cached"}
    return {
        "riddles": job.settings.riddles.model_dump(include=rules),
        "roles": job.roles,
        **{
            role.stage: as_param(role.prompts[0], getattr(prompts, role.stage))
            for role in job.roles
        },
        "matching": job.settings.matching,
        **role_params(job),
    }


def _round_problems(job: Job) -> Iterator[str]:
    settings = job.settings
    if job.on_cluster and len({is_endpoint(settings, role.model) for role in job.roles}) > 1:
        yield (
            "riddles: on a cluster the models must be all endpoints (called from the login host) "
            "or all weights (run on a compute node). To mix them, serve the weights yourself and "
            "list them as endpoints"
        )
    if settings.riddles.review_margin is not None and (
        is_endpoint(settings, settings.riddles.reviewer) or settings.compute.device != "cpu"
    ):
        yield "riddles.review_margin needs a reviewer with `weights` and `compute.device: cpu`"


def _round_calls(jobs: Sequence[Job]) -> Calls:
    calls = Calls()
    for kind, job in {job["kind"]: job for job in jobs}.items():
        numbers = [int(each["number"]) for each in jobs if each["kind"] == kind]
        rounds, table = range(min(numbers), max(numbers) + 1), _pending_answers(job, min(numbers))
        calls += forecast(
            cache_only_client(job, job.settings.for_rounds_of(kind)),
            rounds,
            rows=[] if table is None else table.iter_rows(named=True),
            unknown=answers_expected(job) if table is None else 0,
            share_revised=share_revised(
                path.at(job.settings) for path in paths.rounds(job.settings, kind)
            ),
        )
    return calls


def _pending_answers(job: Job, number: int) -> pl.DataFrame | None:
    if (previous := paths.before_round(job["kind"], number)) == paths.ANSWERS:
        return known_answers(job)
    return pending_answers(number, previous.at(job.settings)) if job.has(previous) else None


def _export_params(job: Job) -> Params:
    settings = job.settings
    models = [model for number in (0, 1) for _, model in settings.riddles.roles(number)]
    return {
        **prompt_params(settings, "solve"),
        "riddles": settings.riddles.model_dump(),
        "models": [settings.models[name].source for name in models],
    }


def _difficulty_params(job: Job) -> Params:
    settings = job.settings
    own = {"analysis.sample": settings.analysis.sample, "matching": settings.matching}
    return own | role_params(job)


def _difficulty_calls(jobs: Sequence[Job]) -> Calls:
    return Calls({("difficulty", job["model"]): 2 * job.settings.analysis.sample for job in jobs})


STEPS = {
    "riddle_round": Step(
        run="metar.riddles.rounds:play_round",
        params=_round_params,
        resources=role_resources,
        is_local=lambda settings: is_endpoint(settings, settings.riddles.reviewer),
        roles=_round_roles,
        calls=_round_calls,
        problems=_round_problems,
    ),
    "dataset": Step(
        run="metar.riddles.dataset:write_round_dataset",
        params=lambda job: {"riddles.holdout": job.settings.riddles.holdout},
    ),
    "own_riddles": Step(
        run="metar.riddles.dataset:write_own_riddles",
        params=lambda job: import_params(job.settings, "riddles.file", job.settings.riddles.file),
        problems=lambda job: import_problems(job.settings, job.settings.riddles.file),
    ),
    "export": Step(
        run="metar.riddles.export:export_dataset",
        params=_export_params,
        problems=lambda job: export_problems(job.settings),
    ),
    "literal_answers": Step(run="metar.riddles.literal:write_answers"),
    "literal_dataset": Step(run="metar.riddles.literal:collect_puzzles"),
    "compare_difficulty": Step(
        run="metar.riddles.literal:compare_difficulty",
        params=_difficulty_params,
        resources=role_resources,
        is_local=lambda _: False,
        roles=lambda job: [Role("difficulty", job["model"], ("solve", "literal_solve"))],
        calls=_difficulty_calls,
    ),
}
