"""Each rule's params: just the settings that change its output, so that no others rerun it."""

from typing import Any

from metar.config import Settings, Weights
from metar.evaluation.benchmarks import benchmark, definition_file
from metar.evaluation.rows import TABLES
from metar.files import digest, file_digest
from metar.home import PACKAGE
from metar.training.checkpoints import recipe_of

Params = dict[str, Any]


def answers(settings: Settings) -> Params:
    if settings.answers.file:
        return {"limit": settings.answers.limit}
    return settings.answers.model_dump(exclude={"taxonomy", "blocklist", "file"})


def taxonomy_proposal(settings: Settings) -> Params:
    return settings.taxonomy.model_dump(exclude={"model"}) | {
        "model": _model(settings, settings.taxonomist),
        "prompt": _prompt(settings, "taxonomy"),
    }


def weights(settings: Settings, name: str) -> Params:
    entry = settings.model(name)
    assert isinstance(entry, Weights)
    return {} if entry.folder else {"hub_id": entry.weights, "revision": entry.revision}


def round_models(settings: Settings, number: int) -> list[str]:
    return [model for _, model in settings.riddles.roles(number)]


def riddle_round(settings: Settings, kind: str, number: int) -> Params:
    settings = settings.for_rounds_of(kind)
    prompts = ("revise" if number else "draft", "solve", "review")
    return {
        "models": [_model(settings, name) for name in round_models(settings, number)],
        "prompts": [_prompt(settings, name) for name in prompts],
        "matching": settings.matching,
        **settings.riddles.model_dump(include={"solvers", "max_pass_rate", "review_margin"}),
        **({"only_cached": True} if settings.riddles.only_cached else {}),
    }


def solve_prompt(settings: Settings) -> Params:
    return {"prompt": _prompt(settings, "solve")}


def training_data(settings: Settings, run: str) -> Params:
    entry = settings.runs[run]
    prompt = digest(settings.solve_prompt(entry))
    return {"prompt": prompt, "batch_size": entry.batch_size, "skipping": entry.skipping}


def training_checks(settings: Settings, run: str) -> Params:
    checked = {"keep_steps", "sequence_parallel", "tensor_parallel", "verl"}
    return training(settings, run) | settings.runs[run].model_dump(include=checked)


def training(settings: Settings, run: str) -> Params:
    # The device is left out: looking at a cluster's results from a laptop must not retrain them.
    entry = settings.runs[run]
    return recipe_of(settings, entry) | {"steps": entry.steps, "matching": settings.matching}


def questions(settings: Settings, name: str) -> Params:
    definition = benchmark(settings, name)
    return {
        "definition": file_digest(definition_file(settings, name)),
        "limit": settings.benchmark(name).limit,
        "repeats": settings.benchmark(name).repeats if definition.for_repeat else None,
        "prompt": definition.prompt and _prompt(settings, definition.prompt),
        "matching": settings.matching if definition.prompt == "solve" else None,
    }


def responses(settings: Settings, model: str) -> Params:
    repeats = {name: settings.benchmark(name).repeats for name in settings.evaluation.benchmarks}
    return {"model": _model(settings, model), "repeats": sorted(repeats.items())}


def scores() -> Params:
    """A benchmark's own file reruns its questions, and so these."""
    shared = (
        "final_answer/*.py",
        "matching/*.py",
        "tags.py",
        "evaluation/multiple_choice.py",
        "evaluation/scoring/**/*.py",
    )
    return {
        "scorers": digest(
            [file_digest(path) for each in shared for path in sorted(PACKAGE.glob(each))]
        )
    }


def table(settings: Settings, name: str) -> Params:
    return {"rows": repr(TABLES[name](settings)), "columns": settings.evaluation.benchmarks}


def difficulty(settings: Settings, model: str) -> Params:
    prompts = [_prompt(settings, name) for name in ("solve", "literal_solve")]
    sample, matching = settings.analysis.sample, settings.matching
    return {
        "model": _model(settings, model),
        "prompts": prompts,
        "sample": sample,
        "matching": matching,
    }


def figure(settings: Settings, name: str) -> Params:
    return {
        "code": file_digest(PACKAGE / f"analysis/figures/{name}.py"),
        "sample": settings.analysis.sample if name in ("vocabulary", "words") else None,
    }


def _model(settings: Settings, name: str) -> str:
    return digest(settings.model(name).fingerprint())


def _prompt(settings: Settings, name: str) -> str:
    return digest(getattr(settings.prompts, name))
