"""One round: a trial for each answer still in play."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from metar.config import Settings
from metar.files import Columns, write_parquet
from metar.models import Door
from metar.progress import Progress
from metar.riddles.outcome import REVISED
from metar.riddles.trial import STAGES, Trial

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


def in_play(number: int, previous: Path) -> pl.DataFrame:
    """`previous` is the answers table for round 0, and the round before for the others."""
    table = pl.read_parquet(previous, glob=False)
    return table.filter(pl.col("outcome").is_in(REVISED)) if number else table


def play_round(
    settings: Settings, number: int, previous: Path, output: Path, kind: str = "riddles"
) -> None:
    table, outcomes = in_play(number, previous), Counter[str]()
    title = f"Literal round {number}" if kind == "literal" else f"Round {number}"
    door = Door(settings.for_rounds_of(kind), title)
    progress = Progress(
        title,
        len(table),
        "answers",
        note=lambda: "; ".join(filter(None, [door.spending(), tally(outcomes)])),
    )

    async def play(index: int) -> dict[str, Any]:
        trial, shares = Trial(door, number, table.row(index, named=True)), [1 / STAGES] * STAGES
        result = await trial.play(stage_done=lambda: progress.advance(shares.pop()))
        outcomes[result["outcome"]] += 1
        progress.advance(sum(shares))
        return result

    results = door.run(play, range(len(table)), progress)
    write_parquet(table.with_columns(pl.DataFrame(results, schema=TRIAL_COLUMNS)), output)
    log.info(f"{title}: {tally(outcomes) or 'nobody left'}")


def tally(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
