"""The calls that some rounds will make: played from the cache as far as it goes, then assumed."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from metar.models.cache_only import CacheOnlyClient, NotCached
from metar.riddles.outcome import REVISED
from metar.riddles.trial import Trial
from metar.step import Calls

USUAL_SHARE_REVISED = 0.73  # with the paper's answers and solvers, some 155,000 calls
MIN_TRIALS_TO_MEASURE = 20
STAGES_AFTER = {
    "draft": ("solve", "review"),
    "revise": ("solve", "review"),
    "solve": ("review",),
    "review": (),
}


def forecast(
    client: CacheOnlyClient,
    rounds: range,
    rows: Iterable[dict[str, Any]],
    unknown: int,
    share_revised: float,
) -> Calls:
    """`rows` are in play as the first round starts, with `unknown` answers yet to be chosen."""
    if client.settings.riddles.only_cached:
        return Calls()
    roles = client.settings.riddles.roles
    calls: dict[tuple[str, str], float] = defaultdict(float)
    unfinished = dict.fromkeys(rounds, 0)

    async def replay() -> None:
        for row in rows:
            if gap := await _first_gap(client, rounds, row):
                number, stage = gap
                unfinished[number] += 1
                for role in roles(number):
                    calls[role] += role[0] in STAGES_AFTER[stage]

    asyncio.run(replay())
    in_play: float = unknown
    for number in rounds:
        for role in roles(number):
            calls[role] += in_play
        in_play = share_revised * (in_play + unfinished[number])
    return client.missing + Calls({role: round(count) for role, count in calls.items()})


def share_revised(rounds: Iterable[Path]) -> float:
    """Of the trials in those of the files that exist, such as a pilot's."""
    outcomes = [
        outcome
        for path in filter(Path.exists, rounds)
        for outcome in pl.read_parquet(path, columns=["outcome"], glob=False)["outcome"]
    ]
    if len(outcomes) < MIN_TRIALS_TO_MEASURE:
        return USUAL_SHARE_REVISED
    return sum(outcome in REVISED for outcome in outcomes) / len(outcomes)


async def _first_gap(
    client: CacheOnlyClient, rounds: range, row: dict[str, Any]
) -> tuple[int, str] | None:
    """The round and stage of this answer's first call that is not cached."""
    for number in rounds:
        try:
            row = row | await Trial(client, number, row).play()
        except NotCached as gap:
            return number, gap.stage
        if row["outcome"] not in REVISED:
            break
    return None
