"""One round: a trial for each answer still in play."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from metar.config import Settings
from metar.errors import MetarError
from metar.files import Columns, read_record, write_parquet
from metar.models import Door
from metar.models.budget import BudgetReached
from metar.models.recall import NotCached, Recall
from metar.progress import Progress
from metar.riddles.outcome import REVISED, Outcome
from metar.riddles.trial import STAGES, Trial

log = logging.getLogger(__name__)

RULES = {"verdicts": 2}
"""Raised when the same replies can give a riddle another outcome."""
ATTEMPT = pl.Struct(
    {
        "solver": pl.String,
        "guess": pl.String,
        "matches": pl.Boolean,
        "accepted": pl.Boolean,
        "analysis": pl.String,
    }
)
TRIAL_COLUMNS: Columns = {
    "round": pl.Int64,
    "riddle": pl.String,
    "outcome": pl.String,
    "pass_rate": pl.Float64,
    "attempts": pl.List(ATTEMPT),
}


def in_play(number: int, previous: Path) -> pl.DataFrame:
    """`previous` is the answers table for round 0, and the round before for the others."""
    table = pl.read_parquet(previous, glob=False)
    return table.filter(pl.col("outcome").is_in(REVISED)) if number else table


def has_older_verdicts(round_file: Path) -> bool:
    return round_file.exists() and read_record(round_file) != RULES


def play_round(
    settings: Settings, number: int, previous: Path, output: Path, kind: str = "riddles"
) -> None:
    table, outcomes = in_play(number, previous), Counter[str]()
    title = f"Literal round {number}" if kind == "literal" else f"Round {number}"
    settings = settings.for_rounds_of(kind)
    door = Recall(settings, ()) if settings.riddles.only_cached else Door(settings, title)
    progress = Progress(
        title,
        len(table),
        "answers",
        note=lambda: "; ".join(filter(None, [door.spending(), tally(outcomes)])),
    )

    async def play(index: int) -> dict[str, Any] | None:
        trial, shares = Trial(door, number, table.row(index, named=True)), [1 / STAGES] * STAGES
        try:
            result = await trial.play(stage_done=lambda: progress.advance(shares.pop()))
        except NotCached:
            return None
        outcomes[result["outcome"]] += 1
        progress.advance(sum(shares))
        return result

    models = [model for _, model in settings.riddles.roles(number)]
    try:
        results = door.run(play, range(len(table)), progress, models=models)
    except BudgetReached as error:
        if not (number or outcomes[Outcome.PASS]):
            raise
        raise BudgetReached(
            f"{error}\n{title} has finished {outcomes.total():,} of {len(table):,} answers "
            f"({tally(outcomes) or 'none'}). To make a dataset of the riddles that have passed so "
            "far, at no cost, set `riddles.only_cached: true` and ask for "
            f"{settings.results / kind}/dataset.parquet."
        ) from None
    if unfinished := results.count(None):
        if not (number or outcomes):
            raise MetarError("riddles.only_cached is set, but the cache has no finished trial.")
        log.warning(f"{title}: {unfinished:,} unfinished are left out, by riddles.only_cached")
        table = table.filter(pl.Series([result is not None for result in results]))
    trials = pl.DataFrame(list(filter(None, results)), schema=TRIAL_COLUMNS)
    write_parquet(table.with_columns(trials), output, RULES)
    log.info(f"{title}: {tally(outcomes) or 'nobody left'}")


def tally(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
