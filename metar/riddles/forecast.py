"""The calls that some rounds will make: played from the cache as far as it goes, then assumed."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import polars as pl

from metar.models.cache_only import CacheOnlyClient
from metar.riddles import judge
from metar.riddles.outcome import REVISED
from metar.riddles.trial import Panel, Row, Trial
from metar.step import Calls

USUAL_SHARE_REVISED = 0.73  # with the paper's answers and solvers, some 155,000 calls
MIN_TRIALS_TO_MEASURE = 20
STAGE_ORDER = ("draft", "revise", "solve", "review", judge.STAGE)


def forecast(
    client: CacheOnlyClient,
    rounds: range,
    answers: Iterable[list[Row]],
    unknown: int,
    share_revised: float,
) -> Calls:
    """`answers` are in play as the first round starts, with `unknown` riddles yet to be chosen."""
    if client.settings.riddles.only_cached:
        return Calls()
    roles = client.settings.riddles.roles
    calls: dict[tuple[str, str], float] = defaultdict(float)
    unfinished = dict.fromkeys(rounds, 0)

    async def replay() -> None:
        panel = Panel(client)
        for rows in answers:
            await asyncio.sleep(0)  # cached replies never wait, and Ctrl-C needs a turn
            async for number, stage in _first_gaps(panel, rounds, rows):
                unfinished[number] += 1
                for role in roles(number):
                    calls[role] += comes_after(role[0], stage)

    asyncio.run(replay())
    in_play: float = unknown
    for number in rounds:
        for role in roles(number):
            calls[role] += in_play
        in_play = share_revised * (in_play + unfinished[number])
    return client.missing + Calls({role: round(count) for role, count in calls.items()})


def comes_after(stage: str, other: str) -> bool:
    return STAGE_ORDER.index(stage) > STAGE_ORDER.index(other)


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


async def _first_gaps(
    panel: Panel, rounds: range, rows: list[Row]
) -> AsyncIterator[tuple[int, str]]:
    """For each of an answer's riddles, the round and stage of its first call that is not cached."""
    for number in rounds:
        results = await panel.play(number, trials := [Trial(row) for row in rows])
        rows = []
        for trial, result in zip(trials, results, strict=True):
            if trial.uncached_stage:
                yield number, trial.uncached_stage
            elif result and trial.outcome in REVISED:
                rows.append({**trial.row, **result})
        if not rows:
            return
