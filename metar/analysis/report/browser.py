"""The riddle browser's data. Details are packed a few together, and unpacked only when opened."""

from typing import Any

import msgspec
import polars as pl

from metar import hub, paths
from metar.analysis.report.rendering import packed
from metar.analysis.report.results import Files, read_csv
from metar.analysis.trials import all_trials, read
from metar.config import Settings
from metar.files import digest
from metar.riddles.dataset import read_riddles
from metar.riddles.edits import read_edits
from metar.riddles.history import SLOT, last_trials, read_dataset, with_ids
from metar.riddles.outcome import MEANINGS

RIDDLES_PER_PACK = 100
WRONG_GUESSES_SHOWN = 8
DESCRIBED = ["id", "answer", "riddle", "aliases", "h1", "h2", "h3", "rounds"]
DETAILS = ["aliases", "history", "clues", "probed"]


def browser_data(settings: Settings, files: Files) -> dict[str, Any]:
    """`files` are the results that it may read."""
    dataset = read_dataset(paths.DATASET.as_input(settings))
    riddles = _riddles(settings, dataset)
    models = [*settings.models, *settings.trained]
    probed = [model for model in models if paths.PROBE.fill(model=model) in files]
    if probed:
        riddles = _joined(riddles, _probes(settings, probed, dataset))
    is_checked = paths.METAPHORS in files and paths.FIGURATIVE in files
    is_judge_sound = _is_judge_sound(settings) if is_checked else None
    if is_judge_sound:
        riddles = _joined(riddles, _clues(settings))
    details = riddles.select(name for name in DETAILS if name in riddles)
    return {
        "index": _packed(riddles.drop(details.columns)),
        "packs": [_packed(part) for part in details.iter_slices(RIDDLES_PER_PACK)],
        "packSize": RIDDLES_PER_PACK,
        "meanings": list(MEANINGS.items()),
        "edits": packed(msgspec.json.encode(_edits(settings, files))),
        "editsFile": settings.riddles.edits and settings.riddles.edits.name,
        "isJudgeSound": is_judge_sound,
        "probed": probed,
        # Browsers give all pages on a disk one store, so each study needs a name in it. This
        # file leads to the study from the scratch folder of a report so far, too.
        "study": digest(str(paths.ENVIRONMENT.at(settings).resolve())),
    }


def _riddles(settings: Settings, dataset: pl.DataFrame) -> pl.DataFrame:
    """Each as it was before any edit. Those of the dataset have a `split`, and come first."""
    if not (file := settings.riddles.file):
        trials = all_trials(settings)
        histories = trials.group_by(SLOT).agg(
            pl.col("riddle").drop_nulls().last(),
            history=pl.struct("riddle", "outcome", "attempts", "imagery"),
        )
        last = last_trials(trials).drop("riddle").join(histories, SLOT, maintain_order="left")
        riddles = last.select(*DESCRIBED, "outcome", "history")
    elif settings.riddles.edits:
        riddles = with_ids(read_riddles(hub.local_file(settings, file))).select(DESCRIBED)
    else:
        riddles = dataset.select(DESCRIBED)
    riddles = _joined(riddles, dataset.select("id", "pass_rate", "split").unique("id"))
    return riddles.sort(pl.col("split").is_null(), maintain_order=True)


def _edits(settings: Settings, files: Files) -> dict[str, Any]:
    """The user's own rows go back into a saved table as they are, unless a reader changes them."""
    if not (file := settings.riddles.edits) or paths.EDITS not in files:
        return {"given": [], "results": []}
    return {"given": read_edits(file), "results": read(settings, paths.EDITS).to_dicts()}


def _probes(settings: Settings, models: list[str], dataset: pl.DataFrame) -> pl.DataFrame:
    """A riddle that has been rewritten since keeps its id, but not its difficulty."""
    tables = [
        read(settings, paths.PROBE, model=model)
        .join(dataset, ["id", "riddle"], "semi")
        .filter(pl.col("samples") > 0)
        .unique("id")
        .with_columns(pl.col("wrong_guesses").list.head(WRONG_GUESSES_SHOWN), model=pl.lit(model))
        for model in models
    ]
    return (
        pl.concat(tables)
        .group_by("id")
        .agg(
            probes=pl.struct("model", "samples", "right"),
            probed=pl.struct("model", "samples", "right", "cut_off", "wrong_guesses"),
        )
    )


def _is_judge_sound(settings: Settings) -> bool:
    """Whether the model that labels the clues could tell known metaphors from literal clues."""
    shares = read_csv(settings, paths.FIGURATIVE)
    return bool(shares["per_cent_figurative"].count())


def _clues(settings: Settings) -> pl.DataFrame:
    clues = read(settings, paths.METAPHORS).filter(set="riddles")
    return clues.group_by("id").agg(clues=pl.struct("clue", "figurative", "source", "target"))


def _joined(riddles: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return riddles.join(more, "id", "left", maintain_order="left")


def _packed(table: pl.DataFrame) -> str:
    return packed(table.write_json().encode())
