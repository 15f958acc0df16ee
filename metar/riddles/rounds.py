"""One round: a trial for each answer still in play."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from metar import paths
from metar.config import Settings
from metar.errors import MetarError
from metar.files import Columns, digest, write_parquet
from metar.models import ModelClient
from metar.models.budget import BudgetReached
from metar.models.cache_only import CacheOnlyClient
from metar.progress import Progress
from metar.riddles.outcome import REVISED, Outcome
from metar.riddles.trial import Panel, Row, Trial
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


def pending_riddles(settings: Settings, number: int, previous: Path) -> pl.DataFrame:
    """`previous` is the answers table for round 0, and the round before for the others."""
    table = pl.read_parquet(previous, glob=False)
    return table.filter(pl.col("outcome").is_in(REVISED)) if number else to_write(settings, table)


def to_write(settings: Settings, answers: pl.DataFrame) -> pl.DataFrame:
    """A row for each riddle. Raising `per_answer` only adds rows, so nothing is paid for twice."""
    if (count := settings.riddles.per_answer) == 1:
        return answers
    fields = [
        field
        for answer in answers["answer"]
        for field in [None, *_in_the_order_of(answer, settings.riddles.imagery)[: count - 1]]
    ]
    variants = pl.DataFrame({"variant": range(count)})
    rows = answers.join(variants, how="cross", maintain_order="left_right")
    return rows.with_columns(imagery=pl.Series(fields, dtype=pl.String))


def by_answer(table: pl.DataFrame) -> Iterator[list[Row]]:
    """An answer's rows stand together in every round."""
    return (list(rows) for _, rows in groupby(table.iter_rows(named=True), itemgetter("answer")))


def _in_the_order_of(answer: str, fields: Sequence[str]) -> list[str]:
    return sorted(fields, key=lambda field: digest([answer, field]))


def client_for(settings: Settings, title: str) -> ModelClient:
    if settings.riddles.only_cached:
        return CacheOnlyClient(settings, ())
    return ModelClient(settings, title, UnusableReplies(settings.riddles.max_unusable_share).count)


def play_round(
    settings: Settings, number: int, previous: Path, output: Path, kind: str = "riddles"
) -> None:
    settings, outcomes = settings.for_rounds_of(kind), Counter[str]()
    table, per_answer = pending_riddles(settings, number, previous), settings.riddles.per_answer
    unit = "answers" if per_answer == 1 else "riddles"
    title = f"Literal round {number}" if kind == "literal" else f"Round {number}"
    client = client_for(settings, title)
    progress = Progress(
        title,
        table["answer"].n_unique(),
        "answers",
        note=lambda: "; ".join(filter(None, [client.spending(), tally(outcomes)])),
    )

    panel = Panel(client, progress.update)

    async def play(rows: list[Row]) -> list[dict[str, Any] | None]:
        played = await panel.play(number, [Trial(row) for row in rows])
        outcomes.update(result["outcome"] for result in played if result)
        return played

    models = [model for _, model in settings.riddles.roles(number)] * per_answer
    try:
        answers = client.run(play, list(by_answer(table)), progress, models=models)
    except BudgetReached as error:
        if not (number or outcomes[Outcome.PASS]):
            raise
        dataset = paths.LITERAL_DATASET if kind == "literal" else paths.DATASET
        raise BudgetReached(
            f"{error}\n{title} has finished {outcomes.total():,} of {len(table):,} {unit} "
            f"({tally(outcomes) or 'none'}). To make a dataset of the riddles that have passed so "
            "far, at no cost, set `riddles.only_cached: true` and ask for "
            f"{dataset.at(settings)}."
        ) from None
    results = [result for played in answers for result in played]
    if unfinished := results.count(None):
        if not (number or outcomes):
            raise MetarError("riddles.only_cached is set, but the cache has no finished trial.")
        log.warning(f"{title}: {unfinished:,} unfinished are left out, by riddles.only_cached")
        table = table.filter(pl.Series([result is not None for result in results]))
    kept = {"kept": pl.List(pl.String)} if per_answer > 1 else {}  # the answer's riddles so far
    trials = pl.DataFrame(list(filter(None, results)), schema=TRIAL_COLUMNS | kept)
    write_parquet(table.with_columns(trials), output)
    log.info(f"{title}: {tally(outcomes) or 'nobody left'}")


def tally(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
