"""What the report shows of the riddles."""

from typing import Any

import polars as pl

from metar import paths
from metar.analysis.catalogue import wikidata_tables
from metar.analysis.report.browser import browser_data
from metar.analysis.report.results import Files, read_csv
from metar.analysis.trials import all_trials, read
from metar.config import Settings
from metar.riddles.dataset import COLUMNS
from metar.riddles.history import SLOT
from metar.riddles.outcome import MEANINGS

DUPLICATES_SHOWN = 10


def riddles_section(settings: Settings, files: Files) -> dict[str, Any] | None:
    """An unfinished study may have rounds in which no riddle has passed, and so no dataset."""
    has_dataset = paths.DATASET in files
    if not (has_dataset or any(path in files for path in paths.rounds(settings))):
        return None
    dataset = read(settings, paths.DATASET) if has_dataset else pl.DataFrame(schema=COLUMNS)
    trials = None if settings.riddles.file else all_trials(settings)
    # The browser saves a table of edits, which must not lack those that the user already has.
    has_every_edit = paths.EDITS in files or not settings.riddles.edits
    section = {
        "count": len(dataset),
        "answers": dataset["answer"].n_unique(),
        "training": len(dataset.filter(split="train")),
        "made_by": None if trials is None else settings.riddles,
        "funnel": _funnel(settings, files, dataset, trials),
        "example": dataset.sample(1, seed=0).row(0, named=True) if len(dataset) else None,
        "outcomes": None if trials is None else _outcomes(trials),
        "browser": browser_data(settings, files) if has_dataset and has_every_edit else None,
    }
    if paths.CRITERIA in files:
        duplicates = read_csv(settings, paths.NEAR_DUPLICATES)
        section |= {
            "criteria": read_csv(settings, paths.CRITERIA),
            "duplicate_count": len(duplicates),
            "duplicates": duplicates.drop("split", "other_split").head(DUPLICATES_SHOWN),
        }
    return section


def _funnel(
    settings: Settings, files: Files, dataset: pl.DataFrame, trials: pl.DataFrame | None
) -> dict[str, int]:
    steps = {}
    for label, path in wikidata_tables(settings).items():
        if path in files:
            table = pl.scan_parquet(path.as_input(settings), glob=False)
            steps[label] = table.select(pl.n_unique("qid")).collect().item()
    if trials is not None:
        steps["Answers chosen"] = trials["answer"].n_unique()
        if (drafted := trials.n_unique(SLOT)) > steps["Answers chosen"]:
            steps["Riddles drafted"] = drafted
    return steps | {
        "Riddles kept": len(dataset),
        "Riddles for training": len(dataset.filter(split="train")),
    }


def _outcomes(trials: pl.DataFrame) -> pl.DataFrame:
    last = trials.unique(SLOT, keep="last")["outcome"]
    rows = [
        (str(outcome), meaning, count, (last == outcome).sum())
        for outcome, meaning in MEANINGS.items()
        if (count := (trials["outcome"] == outcome).sum())
    ]
    return pl.DataFrame(
        rows, ["outcome", "meaning", "trials", "riddles that ended so"], orient="row"
    )
