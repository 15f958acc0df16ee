"""The riddle browser's data. Details are packed a few together, and unpacked only when opened."""

from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from metar import paths
from metar.analysis.report.rendering import packed
from metar.analysis.trials import all_trials, read
from metar.config import Settings
from metar.files import digest
from metar.riddles.history import SLOT, last_trials
from metar.riddles.outcome import MEANINGS

type Files = Collection[paths.ResultPath]

RIDDLES_PER_PACK = 100
WRONG_GUESSES_SHOWN = 8
DESCRIBED = ["id", "answer", "riddle", "aliases", "h1", "h2", "h3", "pass_rate", "rounds"]
DETAILS = ["aliases", "history", "clues", "probed"]


def browser_data(settings: Settings, files: Files) -> dict[str, Any]:
    """`files` are the results that it may read."""
    edits = read(settings, paths.EDITS) if paths.EDITS in files else None
    riddles = _riddles(settings, edits)
    models = [*settings.models, *settings.trained]
    probed = [model for model in models if paths.PROBE.fill(model=model) in files]
    if probed:
        riddles = _joined(riddles, _probes(settings, probed))
    is_judge_sound = _is_judge_sound(settings) if paths.METAPHORS in files else None
    if is_judge_sound:
        riddles = _joined(riddles, _clues(settings))
    details = riddles.select(name for name in DETAILS if name in riddles)
    return {
        "index": _packed(riddles.drop(details.columns)),
        "packs": [_packed(part) for part in details.iter_slices(RIDDLES_PER_PACK)],
        "packSize": RIDDLES_PER_PACK,
        "meanings": list(MEANINGS.items()),
        "edits": _packed(pl.DataFrame() if edits is None else edits),
        "editsFile": settings.riddles.edits and PurePosixPath(settings.riddles.edits).name,
        "isJudgeSound": is_judge_sound,
        "probed": probed,
        # Browsers give all pages on a disk one store, so each study needs a name in it.
        "study": digest(str(settings.results.resolve())),
    }


def _riddles(settings: Settings, edits: pl.DataFrame | None) -> pl.DataFrame:
    """Those of the dataset, which have a `split`, and then the others."""
    kept = read(settings, paths.DATASET).select(*DESCRIBED, "split")
    if settings.riddles.file:
        # Only its edit tells of an imported riddle that was dropped.
        fitted = kept if edits is None else edits.remove(result="unmatched")
        gone = fitted.select("id", "answer").unique("id", maintain_order=True)
        return pl.concat([kept, _not_in(gone, kept)], how="diagonal")
    trials = all_trials(settings)
    histories = trials.group_by(SLOT).agg(
        original=pl.col("riddle").drop_nulls().last(),
        history=pl.struct("riddle", "outcome", "attempts", "imagery"),
    )
    last = last_trials(trials)
    gone = _not_in(last, kept).select(*DESCRIBED, "variant").drop("riddle")
    kept = _joined(kept, last.select("id", "variant").unique("id"))
    ends = last.select(*SLOT, "outcome").join(histories, SLOT)
    riddles = pl.concat([kept, gone], how="diagonal")
    return (
        riddles.join(ends, SLOT, "left", maintain_order="left")
        .with_columns(
            riddle=pl.coalesce("riddle", "original"),
            original=pl.when(pl.col("riddle") != pl.col("original")).then("original"),
        )
        .drop("variant")
    )


def _probes(settings: Settings, models: list[str]) -> pl.DataFrame:
    tables = [
        read(settings, paths.PROBE, model=model)
        .unique("id", maintain_order=True)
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
    shares = pl.read_csv(paths.FIGURATIVE.as_input(settings), glob=False)
    return bool(shares["per_cent_figurative"].count())


def _clues(settings: Settings) -> pl.DataFrame:
    clues = read(settings, paths.METAPHORS).filter(set="riddles")
    return clues.group_by("id").agg(clues=pl.struct("clue", "figurative", "source", "target"))


def _joined(riddles: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return riddles.join(more, "id", "left", maintain_order="left")


def _not_in(riddles: pl.DataFrame, kept: pl.DataFrame) -> pl.DataFrame:
    return riddles.join(kept, "id", "anti", maintain_order="left")


def _packed(table: pl.DataFrame) -> str:
    return packed(table.write_json().encode())
