"""One round: a trial for each answer still in play."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from metar import paths
from metar.config import Settings
from metar.errors import MetarError
from metar.files import Columns, write_parquet
from metar.models import ModelClient
from metar.models.budget import BudgetReached
from metar.models.cache_only import CacheOnlyClient, NotCached
from metar.progress import Progress
from metar.riddles.outcome import REVISED, Outcome
from metar.riddles.trial import STAGES, Trial
from metar.riddles.unusable import UnusableReplies

log = logging.getLogger(__name__)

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


def pending_answers(number: int, previous: Path) -> pl.DataFrame:
    """`previous` is the answers table for round 0, and the round before for the others."""
    table = pl.read_parquet(previous, glob=False)
    return table.filter(pl.col("outcome").is_in(REVISED)) if number else table


def play_round(
    settings: Settings, number: int, previous: Path, output: Path, kind: str = "riddles"
) -> None:
    table, outcomes = pending_answers(number, previous), Counter[str]()
    title = f"Literal round {number}" if kind == "literal" else f"Round {number}"
    settings = settings.for_rounds_of(kind)
    client = (
        CacheOnlyClient(settings, ())
        if settings.riddles.only_cached
        else ModelClient(
            settings, title, UnusableReplies(settings.riddles.max_unusable_share).count
        )
    )
    progress = Progress(
        title,
        len(table),
        "answers",
        note=lambda: "; ".join(filter(None, [client.spending(), tally(outcomes)])),
    )

    async def play(index: int) -> dict[str, Any] | None:
        trial, shares = Trial(client, number, table.row(index, named=True)), [1 / STAGES] * STAGES
        try:
            result = await trial.play(stage_done=lambda: progress.update(shares.pop()))
        except NotCached:
            return None
        outcomes[result["outcome"]] += 1
        progress.update(sum(shares))
        return result

    models = [model for _, model in settings.riddles.roles(number)]
    try:
        results = client.run(play, range(len(table)), progress, models=models)
    except BudgetReached as error:
        if not (number or outcomes[Outcome.PASS]):
            raise
        dataset = paths.LITERAL_DATASET if kind == "literal" else paths.DATASET
        raise BudgetReached(
            f"{error}\n{title} has finished {outcomes.total():,} of {len(table):,} answers "
            f"({tally(outcomes) or 'none'}). To make a dataset of the riddles that have passed so "
            "far, at no cost, set `riddles.only_cached: true` and ask for "
            f"{dataset.at(settings)}."
        ) from None
    if unfinished := results.count(None):
        if not (number or outcomes):
            raise MetarError("riddles.only_cached is set, but the cache has no finished trial.")
        log.warning(f"{title}: {unfinished:,} unfinished are left out, by riddles.only_cached")
        table = table.filter(pl.Series([result is not None for result in results]))
    trials = pl.DataFrame(list(filter(None, results)), schema=TRIAL_COLUMNS)
    write_parquet(table.with_columns(trials), output)
    log.info(f"{title}: {tally(outcomes) or 'nobody left'}")


def tally(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
