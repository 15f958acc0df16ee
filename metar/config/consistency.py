"""Mistakes that lie between settings, each of which is valid alone."""

from collections import Counter
from collections.abc import Iterator

from metar import prompts
from metar.config import verl_keys
from metar.config.models import Endpoint, Weights
from metar.config.section import unknown
from metar.config.settings import Settings
from metar.files import digest

WRITING_ROLES = ("generator", "reviewer", "reviser")


def inconsistencies(settings: Settings) -> Iterator[str]:
    selections = {
        **{f"riddles.{role}": [getattr(settings.riddles, role)] for role in WRITING_ROLES},
        "riddles.solvers": settings.riddles.solvers,
        "riddles.judge": [settings.riddles.judge] if settings.riddles.judge else [],
        "taxonomy.model": [settings.taxonomy.model] if settings.taxonomy.model else [],
        "training.runs": [run.backbone for run in settings.training.runs],
        "evaluation.models": [m for m in settings.evaluation.models if m not in settings.trained],
    }
    strangers = [
        f"{key}: {unknown('model', name, settings.models)}"
        for key, names in selections.items()
        for name in names
        if name not in settings.models
    ]
    if settings.analysis.run not in (None, *settings.runs):
        strangers.append(f"analysis.run: {unknown('run', settings.analysis.run, settings.runs)}")
    known = [*settings.models, *settings.trained]
    for name in known:
        if (baseline := settings.baseline_of(name)) not in (None, *known):
            strangers.append(f"{name}'s baseline: {unknown('model', baseline, known)}")
        elif baseline == name and name not in settings.models.keys() & settings.trained.keys():
            strangers.append(f"{name} cannot be its own baseline")
    yield from strangers
    if not strangers:
        yield from _repeated_names(settings)
        yield from _biased_solvers(settings)
        yield from _unpassable_riddles(settings)
        yield from _unheard_settings(settings)
        yield from _untrainable_runs(settings)


def _repeated_names(settings: Settings) -> Iterator[str]:
    lists = {
        "riddles.solvers": settings.riddles.solvers,
        "riddles.imagery": settings.riddles.imagery,
        "training.runs": [run.name for run in settings.training.runs],
        "evaluation.benchmarks": settings.evaluation.benchmarks,
    }
    for name in {"model", "overall", "note"} & {*settings.evaluation.benchmarks}:
        yield f"evaluation.benchmarks: the tables have a column {name!r} of their own. Rename it"
    for key, names in lists.items():
        yield from (
            f"{key}: {name!r} is listed twice" for name, n in Counter(names).items() if n > 1
        )


def _which(entry: Endpoint | Weights) -> tuple[str, str | None]:
    return entry.source, entry.revision


def _where(entry: Endpoint | Weights) -> str | None:
    return entry.address if isinstance(entry, Endpoint) and not entry.revision else None


def _biased_solvers(settings: Settings) -> Iterator[str]:
    for solver in settings.riddles.solvers:
        entry = settings.models[solver]
        roles = [
            role
            for role in WRITING_ROLES
            if _which(settings.models[getattr(settings.riddles, role)]) == _which(entry)
        ]
        if roles:
            yield (
                f"riddles.solvers: {solver!r} ({entry.source}) is also the {' and '.join(roles)}; "
                "a model may not solve riddles that it writes or judges"
            )


def _unpassable_riddles(settings: Settings) -> Iterator[str]:
    """A riddle passes only if some solvers are right and some are not."""
    riddles = settings.riddles
    if riddles.file:
        return
    # Two names for one model with the same settings share their replies, and so always agree.
    entries = [settings.models[name] for name in riddles.solvers]
    alike = Counter(
        digest([_which(entry), _where(entry), entry.fingerprint()]) for entry in entries
    )
    if len(alike) < 2:
        yield (
            "riddles.solvers: no riddle can pass with one solver, since some must solve it and "
            "some must not. List at least two different models"
        )
    elif (fewest := min(alike.values())) / len(entries) > riddles.max_pass_rate:
        yield (
            f"riddles.max_pass_rate: no riddle can pass at {riddles.max_pass_rate}, since the "
            f"lowest pass rate of a solved one is {fewest}/{len(entries)}. Raise it, or add solvers"
        )


def _unheard_settings(settings: Settings) -> Iterator[str]:
    """Some settings work only through a prompt, which a user's own may leave out."""
    riddles, needs = settings.riddles, []
    if riddles.per_answer > 1:
        needs += [("per_answer", name, "imagery") for name in ("draft", "revise")]
        needs.append(("per_answer", "revise", "DUPLICATE"))
    if riddles.min_figurative:
        needs.append(("min_figurative", "revise", "LITERAL"))
    if riddles.file:
        for key in dict.fromkeys(key for key, *_ in needs):
            yield f"riddles.{key} is for riddles that METAR writes, and these are from riddles.file"
        return
    for key, name, word in needs:
        if word not in str(getattr(settings.prompts, name)):
            yield (
                f"riddles.{key}: your {name} prompt never uses `{word}`. "
                f"Take those lines from {prompts.file(name)}"
            )
    if riddles.per_answer > len(riddles.imagery) + 1:
        yield (
            f"riddles.per_answer: {riddles.per_answer} riddles need {riddles.per_answer - 1} "
            f"fields, and riddles.imagery has {len(riddles.imagery)}"
        )


def _untrainable_runs(settings: Settings) -> Iterator[str]:
    for name in settings.trained.keys() & settings.models.keys():
        yield f"training.runs: the name {name!r} is taken by an entry of `models`"
    for run in settings.training.runs:
        for step in run.keep_steps:
            if step > run.steps or (step < run.steps and step % run.save_every):
                yield (
                    f"training.runs: {run.name} never saves step {step}. `keep_steps` must be "
                    f"multiples of `save_every` ({run.save_every}), up to `steps` ({run.steps})"
                )
            if step != run.steps and f"{run.name}-step{step}" in settings.runs:
                yield f"training.runs: the name '{run.name}-step{step}' is taken by a kept step"
        keys = verl_keys.values(run.verl)
        if not (type(batches := keys.get(verl_keys.BATCHES_IN_FLIGHT, 1)) is int and batches > 0):
            yield f"training.runs: {run.name}'s {verl_keys.BATCHES_IN_FLIGHT} must be 1 or more"
        if run.is_asynchronous and keys.get(verl_keys.LOG_PROBS) is False:
            yield f"training.runs: {run.name}'s importance weights need {verl_keys.LOG_PROBS}"
        if run.control == "literal" and run.data:
            yield f"training.runs: {run.name} is a literal control, so it cannot have `data`"
        labels = Counter(source.label for source in run.sources)
        for label in (label for label, count in labels.items() if count > 1):
            yield f"training.runs: two of {run.name}'s data are {label!r}. Give each a `name`"
        if run.control == "format_only" and any(source.checker_file for source in run.sources):
            yield f"training.runs: {run.name} rewards a format, and your own checker has none"
        if not isinstance(settings.models[run.backbone], Weights):
            yield f"training.runs: the backbone {run.backbone!r} is an endpoint; it needs `weights`"
    for name in ("solve", "literal_solve"):
        if "assistant" in getattr(settings.prompts, name)[-1]:
            yield f"prompts.{name}: training uses it too, so it cannot end with an assistant turn"
