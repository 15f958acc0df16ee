"""The steps from the answers to the dataset, and those of the literal control."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from metar import hub, paths
from metar.answers.steps import answers_expected, known_answers
from metar.config import Settings
from metar.errors import MetarError
from metar.languages import language_notes
from metar.models.steps import (
    cache_only_client,
    is_endpoint,
    prompt_params,
    role_params,
    role_resources,
)
from metar.prompts import as_param
from metar.riddles import curation, difficulty, judge
from metar.riddles.dataset import read_riddles
from metar.riddles.edits import read_edits
from metar.riddles.export import export_problems
from metar.riddles.forecast import forecast, share_revised
from metar.riddles.history import read_dataset
from metar.riddles.rounds import by_answer, pending_riddles, to_write
from metar.step import Calls, Job, Params, Role, Step, failure_of, language_params


def import_params(settings: Settings, key: str, source: str | None) -> Params:
    own = {key: hub.as_param(source), "riddles.holdout": settings.riddles.holdout}
    return own | language_params(settings)


def import_problems(settings: Settings, source: str | None) -> Iterator[str]:
    return failure_of(lambda: read_riddles(hub.local_file(settings, str(source))))


def _round_roles(job: Job) -> list[Role]:
    prefix = "literal_" if job["kind"] == "literal" else ""
    roles = job.settings.for_rounds_of(job["kind"]).riddles.roles(int(job["number"]))
    return [Role(stage, model, (prefix + stage,)) for stage, model in roles]


def _matching_params(settings: Settings) -> Params:
    return {"matching": settings.matching} | language_params(settings)


def _trial_params(job: Job, settings: Settings, *rules: str) -> Params:
    """An option that is off leaves no trace, so results from before it existed stand."""
    shaping = settings.riddles.model_dump(
        include={"solvers", "max_pass_rate", "review_margin", "only_cached", *rules}
    )
    if share := settings.riddles.min_figurative:
        shaping["min_figurative"] = share
    return {"riddles": shaping, "roles": job.roles} | _matching_params(settings) | role_params(job)


def _round_params(job: Job) -> Params:
    settings = job.settings.for_rounds_of(job["kind"])
    several = ("per_answer", "imagery") if settings.riddles.per_answer > 1 else ()
    return _trial_params(job, settings, *several) | {
        role.stage: as_param(role.prompts[0], getattr(settings.prompts, role.stage))
        for role in job.roles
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
        rounds, settings = range(min(numbers), max(numbers) + 1), job.settings.for_rounds_of(kind)
        table = _pending_riddles(job, settings, min(numbers))
        calls += forecast(
            cache_only_client(job, settings),
            rounds,
            answers=[] if table is None else by_answer(table),
            unknown=answers_expected(job) * settings.riddles.per_answer if table is None else 0,
            share_revised=share_revised(
                path.at(job.settings) for path in paths.rounds(job.settings, kind)
            ),
        )
    return calls


def _pending_riddles(job: Job, settings: Settings, number: int) -> pl.DataFrame | None:
    if (previous := paths.before_round(job["kind"], number)) == paths.ANSWERS:
        return None if (answers := known_answers(job)) is None else to_write(settings, answers)
    return pending_riddles(settings, number, previous.at(settings)) if job.has(previous) else None


def _edit_params(job: Job) -> Params:
    settings = job.settings
    files = {"riddles.edits": settings.riddles.edits}
    return (
        _trial_params(job, settings) | files | {"riddles.file": hub.as_param(settings.riddles.file)}
    )


def _edit_calls(job: Job) -> Calls:
    settings, rounds = job.settings, paths.rounds(job.settings)
    if settings.riddles.only_cached:
        return Calls()
    with suppress(MetarError):  # an unreadable table is reported in its own place
        if rounds and all(map(job.has, rounds)):
            files = [path.at(settings) for path in rounds]
            return curation.calls_to_come(cache_only_client(job), files)
        assert settings.riddles.edits
        rewritten = sum(bool(edit.riddle) for edit in read_edits(settings.riddles.edits))
        return Calls(dict.fromkeys(curation.trial_roles(settings), rewritten))
    return Calls()


def _export_params(job: Job) -> Params:
    settings = job.settings
    models = [model for number in (0, 1) for _, model in settings.riddles.roles(number)]
    return {
        **prompt_params(settings, "solve"),
        "riddles": settings.riddles.model_dump(mode="json", exclude={"probe_limit"}),
        **language_params(settings),
        "models": [settings.models[name].source for name in models],
    }


def _difficulty_params(job: Job) -> Params:
    settings = job.settings
    own = {"analysis.sample": settings.analysis.sample}
    return own | _matching_params(settings) | role_params(job)


def _difficulty_calls(jobs: Sequence[Job]) -> Calls:
    return Calls({("difficulty", job["model"]): 2 * job.settings.analysis.sample for job in jobs})


def _riddles_expected(job: Job) -> int:
    """At most, while the dataset is still to be made."""
    settings = job.settings
    if not settings.riddles.file:
        return answers_expected(job) * settings.riddles.per_answer
    with suppress(MetarError):  # an unreadable file is reported in its own place
        return len(read_riddles(hub.local_file(settings, settings.riddles.file)))
    return 0


def _probe_params(job: Job) -> Params:
    settings, sampled = job.settings, {"group_size", "temperature", "max_response_tokens"}
    return {
        "recipe": difficulty.hyperparameters_for(settings, job["model"]).model_dump(
            include=sampled
        ),
        "riddles.probe_limit": settings.riddles.probe_limit,
        **_matching_params(settings),
        **role_params(job),
    }


def _probe_calls(job: Job) -> int:
    settings, model = job.settings, job["model"]
    training, limit = difficulty.hyperparameters_for(settings, model), settings.riddles.probe_limit
    if not job.has(paths.DATASET):
        return training.group_size * min(count := _riddles_expected(job), limit or count)
    client = cache_only_client(job, difficulty.as_in_training(settings, model, training))
    return sum(
        not client.has(request)
        for row in difficulty.riddles_to_probe(settings, paths.DATASET.at(settings))
        for request in difficulty.requests_for(settings, model, row)
    )


def _metaphor_calls(job: Job) -> Calls:
    settings, client = job.settings, cache_only_client(job)
    riddles = list(judge.EXAM_RIDDLES)
    unknown = 0
    for dataset in datasets_to_label(settings):
        if job.has(dataset):
            riddles += read_dataset(dataset.at(settings))["riddle", "answer"].rows()
        else:
            unknown += _riddles_expected(job)
    missing = sum(not client.has(judge.request_for(settings, *riddle)) for riddle in riddles)
    return Calls({(judge.STAGE, settings.riddles.metaphor_judge): missing + unknown})


def datasets_to_label(settings: Settings) -> list[paths.ResultPath]:
    return [paths.DATASET, *([paths.LITERAL_DATASET] if settings.literal_backbones else [])]


PROBE = Step(
    run="metar.riddles.difficulty:probe_difficulty",
    params=_probe_params,
    resources=role_resources,
    is_local=lambda _: False,
    roles=lambda job: [Role(difficulty.STAGE, job["model"], ("solve",))],
    calls=lambda jobs: Calls({(difficulty.STAGE, job["model"]): _probe_calls(job) for job in jobs}),
)
STEPS = {
    "riddle_round": Step(
        run="metar.riddles.rounds:play_round",
        params=_round_params,
        resources=role_resources,
        is_local=lambda settings: is_endpoint(settings, settings.riddles.reviewer),
        roles=_round_roles,
        calls=_round_calls,
        problems=_round_problems,
        notes=lambda job: language_notes(job.settings),
    ),
    "dataset": Step(
        run="metar.riddles.dataset:write_round_dataset",
        params=lambda job: {"riddles.holdout": job.settings.riddles.holdout},
    ),
    "edit_riddles": Step(
        run="metar.riddles.curation:edit_riddles",
        params=_edit_params,
        resources=role_resources,
        is_local=lambda settings: (
            bool(settings.riddles.file) or is_endpoint(settings, settings.riddles.reviewer)
        ),
        roles=lambda job: [Role(*role, role[:1]) for role in curation.trial_roles(job.settings)],
        calls=lambda jobs: _edit_calls(jobs[0]),
        problems=lambda job: failure_of(read_edits, job.settings.riddles.edits),
    ),
    "own_riddles": Step(
        run="metar.riddles.dataset:write_own_riddles",
        params=lambda job: import_params(job.settings, "riddles.file", job.settings.riddles.file),
        problems=lambda job: import_problems(job.settings, job.settings.riddles.file),
        notes=lambda job: language_notes(job.settings),
    ),
    "export": Step(
        run="metar.riddles.export:export_dataset",
        params=_export_params,
        problems=lambda job: export_problems(job.settings),
    ),
    "probe_weights": PROBE,
    "probe_endpoint": replace(PROBE, is_local=lambda _: True),
    "check_metaphors": Step(
        run="metar.riddles.metaphors:check_metaphors",
        params=lambda job: {"judge": job.settings.riddles.metaphor_judge} | role_params(job),
        resources=role_resources,
        is_local=lambda settings: is_endpoint(settings, settings.riddles.metaphor_judge),
        roles=lambda job: [Role(judge.STAGE, job.settings.riddles.metaphor_judge, (judge.STAGE,))],
        calls=lambda jobs: _metaphor_calls(jobs[0]),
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
