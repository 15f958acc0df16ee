"""Which figures a study has, and the files under `results` that each is made from."""

from metar import paths
from metar.config import Settings
from metar.evaluation.benchmarks import is_held_out
from metar.evaluation.rows import TABLES, models_in
from metar.paths import ResultPath

SHOWN_SETTINGS = {
    "language",
    "answers",
    "matching",
    "riddles",
    "training",
    "benchmarks",
    "evaluation",
    "analysis",
}
REPORT_RULES = ("report", "riddles_report")


def analysed_run(settings: Settings) -> str | None:
    return settings.analysis.run or next(iter(settings.runs), None)


def responses_of(settings: Settings, model: str) -> list[ResultPath]:
    return paths.for_each_benchmark(settings, paths.RESPONSES, model=model)


def scores_of(settings: Settings, model: str) -> list[ResultPath]:
    kinds = (paths.SCORES, paths.RECORD)
    return [
        path for kind in kinds for path in paths.for_each_benchmark(settings, kind, model=model)
    ]


def riddle_figures(settings: Settings) -> dict[str, list[ResultPath]]:
    if settings.riddles.file:
        return {"taxonomy": [paths.DATASET]}
    return {
        "taxonomy": [paths.DATASET, paths.ANSWERS],
        "solvers": paths.rounds(settings),
        "rounds": paths.rounds(settings),
    }


def training_figures(settings: Settings) -> dict[str, list[ResultPath]]:
    has_baselines = any(row.reference for row in TABLES["table2"](settings))
    compared = {"differences": [paths.STATISTICS["table2"]]} if has_baselines else {}
    if not (run := analysed_run(settings)):
        return compared
    mixtures = [each.name for each in settings.training.runs if len(each.sources) > 1]
    metrics = [paths.METRICS.fill(run=name) for name in settings.runs]
    responses = responses_of(settings, run)
    return {
        **compared,
        "training": metrics,
        **({"sources": [paths.METRICS.fill(run=name) for name in mixtures]} if mixtures else {}),
        "response_length": [paths.HELD_OUT.fill(run=name) for name in settings.runs],
        "rollouts": metrics,
        "embeddings": [paths.EMBEDDINGS],
        "vocabulary": responses,
        "words": responses + responses_of(settings, settings.runs[run].backbone),
    }


def figures(settings: Settings) -> dict[str, list[ResultPath]]:
    return riddle_figures(settings) | training_figures(settings)


def shown_figures(settings: Settings) -> dict[str, list[ResultPath]]:
    """A study that needs no riddles makes none for the sake of their figures."""
    return figures(settings) if has_own_riddles(settings) else training_figures(settings)


def has_own_riddles(settings: Settings) -> bool:
    """Whether the study has a dataset of its own, and not only runs with their own `data`."""
    asks_held_out = any(is_held_out(settings, name) for name in settings.evaluation.benchmarks)
    trains_on_it = any(run.has_riddles and not run.riddle_file for run in settings.training.runs)
    return asks_held_out or trains_on_it or bool(settings.riddles.file)


def riddles_trained_on(settings: Settings) -> list[ResultPath]:
    own = [paths.DATASET] if has_own_riddles(settings) or not settings.runs else []
    return [*own, *paths.riddles_of_own_data(settings)]


def tables(settings: Settings) -> list[str]:
    """Those that have rows."""
    return [name for name, rows in TABLES.items() if name == "table2" or rows(settings)]


def wikidata_tables(settings: Settings) -> dict[str, ResultPath]:
    """What the answers were chosen from."""
    if settings.riddles.file or settings.answers.file:
        return {}
    return {"Wikidata concepts": paths.CLASSES, "In the chosen categories": paths.CANDIDATES}


def report_files(settings: Settings, *, riddles_only: bool) -> list[ResultPath]:
    files, drawn = [], {} if riddles_only else training_figures(settings)
    if riddles_only or has_own_riddles(settings):
        files += [paths.DATASET, *paths.rounds(settings), paths.CRITERIA, paths.NEAR_DUPLICATES]
        files += [paths.EDITS] if settings.riddles.edits else []
        files += wikidata_tables(settings).values()
        drawn |= riddle_figures(settings)
    if not riddles_only:
        files += [paths.OVERLAP] if settings.runs or has_own_riddles(settings) else []
        files += [paths.STATISTICS[name] for name in tables(settings)]
        files += [paths.METRICS.fill(run=name) for name in settings.runs]
        files += [
            paths.DIFFICULTY.fill(model=name)
            for name in settings.literal_backbones
            if "controls" in tables(settings)
        ]
        for model in reported_models(settings):
            files += scores_of(settings, model)
        files += paths.for_each_benchmark(settings, paths.QUESTIONS)
    return files + [
        paths.FIGURE.fill(name=name, format=end) for name in drawn for end in ("csv", "svg")
    ]


def optional_files(settings: Settings, *, riddles_only: bool) -> list[ResultPath]:
    """A report shows these if they are there, and never has them made."""
    files = [] if riddles_only else [paths.RESPONSES_PAGE]
    if riddles_only or has_own_riddles(settings):
        files += [paths.PROBE.fill(model=name) for name in (*settings.models, *settings.trained)]
        files += [paths.METAPHORS, paths.FIGURATIVE]
    return files


def reported_models(settings: Settings) -> list[str]:
    return models_in([row for rows_of in TABLES.values() for row in rows_of(settings)])
