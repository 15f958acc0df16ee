"""An answer's turn in a round: its riddles are written, then put to the solvers and a reviewer."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from metar.matching import is_answer, leaks, same_name
from metar.models import ModelClient, PromptRefused, Request
from metar.models.cache_only import NotCached
from metar.prompts import render
from metar.riddles.judge import MetaphorJudge, share_figurative
from metar.riddles.outcome import Attempt, Outcome, judge, needs_review
from metar.riddles.review import distinct, review
from metar.similarity import are_similar
from metar.tags import last_tag

STAGES = 3
# Sample numbers that a round may use. A riddle that comes back unchanged is revised afresh.
SAMPLES_PER_ROUND = 100

type Row = Mapping[str, Any]


@dataclass
class Trial:
    row: Row
    """The answer, and after round 0 the riddle's last trial."""
    riddle: str | None = None
    """If it is given, no model writes one."""
    attempts: list[Attempt] = field(default_factory=list)
    outcome: Outcome | None = None
    pass_rate: float | None = None
    uncached_stage: str | None = None
    """Where it stopped, for a client that only reads the cache."""

    @property
    def is_open(self) -> bool:
        return not (self.outcome or self.uncached_stage)


class Panel:
    """The models of the riddle loop. `advance` is told each part of an answer that is done."""

    def __init__(self, client: ModelClient, advance: Callable[[float], object] = float) -> None:
        self.client, self.settings, self._advance = client, client.settings, advance
        self._metaphors = MetaphorJudge(client)

    async def play(self, round: int, trials: Sequence[Trial]) -> list[dict[str, Any] | None]:
        """For one answer's riddles: each one's columns in the round's table, if it has ended."""
        await self._stage(trials, partial(self._write, round))
        kept = list(trials[0].row.get("kept", ()))
        self._refuse_duplicates(trials, kept)
        await self._stage(trials, self._solve)
        await self._stage(trials, self._decide)
        kept += (trial.riddle for trial in trials if trial.outcome == Outcome.PASS)
        return [
            {
                "round": round,
                "riddle": trial.riddle,
                "outcome": trial.outcome.value,
                "pass_rate": trial.pass_rate,
                "attempts": [attempt._asdict() for attempt in trial.attempts],
                "kept": kept,
            }
            if trial.outcome
            else None
            for trial in trials
        ]

    async def _stage(
        self, trials: Sequence[Trial], act: Callable[[Trial], Awaitable[None]]
    ) -> None:
        """No model is asked about a riddle whose outcome is known."""

        async def attempt(trial: Trial) -> None:
            try:
                await act(trial)
            except PromptRefused:
                trial.outcome, trial.pass_rate = Outcome.ERROR, None
            except NotCached as gap:
                trial.uncached_stage = gap.stage

        waiting = [attempt(trial) for trial in trials if trial.is_open]
        await (waiting[0] if len(waiting) == 1 else asyncio.gather(*waiting))  # a task is slow
        self._advance(1 / STAGES)

    async def _write(self, round: int, trial: Trial) -> None:
        settings, row = self.settings, trial.row
        if trial.riddle is None:
            stage, model = settings.riddles.roles(round)[0]
            messages = render(getattr(settings.prompts, stage), **_brief(row, settings.language))
            request = Request(stage, model, messages, sample=round * SAMPLES_PER_ROUND)
            trial.riddle = await self.client.ask_and_read(request, partial(last_tag, tag="riddle"))
        aliases = [] if settings.matching == "exact" else row["aliases"]
        if trial.riddle is None:
            trial.outcome = Outcome.ERROR
        elif leaks(trial.riddle, row["answer"], aliases, settings.language):
            trial.outcome = Outcome.LEAK

    def _refuse_duplicates(self, trials: Sequence[Trial], kept: Sequence[str]) -> None:
        """In the table's order, so that the order in which replies arrive changes nothing."""
        earlier = list(kept)
        for trial in trials:
            if trial.is_open and trial.riddle:
                if any(are_similar(trial.riddle, other) for other in earlier):
                    trial.outcome = Outcome.DUPLICATE
                else:
                    earlier.append(trial.riddle)

    async def _solve(self, trial: Trial) -> None:
        settings, names = self.settings, (trial.row["answer"], trial.row["aliases"])
        messages = render(settings.prompts.solve, riddle=trial.riddle)

        async def attempt(solver: str) -> Attempt | None:
            request = Request("solve", solver, messages)
            with suppress(PromptRefused):  # the others are awaited first, since they are paid for
                guess = await self.client.ask_and_read(request, partial(last_tag, tag="answer"))
                matches = is_answer(guess, *names, settings.matching, settings.language)
                return Attempt(solver, guess, matches)
            return None

        # Started at once, a task whose reply is cached never has to be scheduled.
        tasks = (
            asyncio.create_task(attempt(s), eager_start=True) for s in settings.riddles.solvers
        )
        attempts = await asyncio.gather(*tasks)
        trial.attempts = list(filter(None, attempts))
        if None in attempts:
            raise PromptRefused

    async def _decide(self, trial: Trial) -> None:
        assert trial.riddle is not None
        rules = self.settings.riddles
        if needs_review(trial.attempts):
            trial.attempts = await self._reviewed(trial.riddle, trial.attempts)
        outcome, trial.pass_rate = judge(trial.attempts, rules.max_pass_rate)
        if outcome == Outcome.PASS and rules.min_figurative:
            await self._metaphors.require_trust()
            if not (clues := await self._metaphors.clues(trial.riddle, trial.row["answer"])):
                outcome = Outcome.ERROR
            elif share_figurative(clues) < rules.min_figurative:
                outcome = Outcome.LITERAL
        trial.outcome = outcome

    async def _reviewed(self, riddle: str, attempts: list[Attempt]) -> list[Attempt]:
        language = self.settings.language
        guesses = distinct((attempt.guess for attempt in attempts if attempt.guess), language)
        verdicts = await review(self.client, riddle, guesses)
        for guess, verdict in zip(guesses, verdicts or [], strict=bool(verdicts)):
            attempts = [
                attempt._replace(accepted=verdict.accepted, analysis=verdict.analysis)
                if attempt.guess and same_name(attempt.guess, guess, language)
                else attempt
                for attempt in attempts
            ]
        return attempts


def _brief(row: Row, language: str) -> dict[str, Any]:
    """A row as the writer sees it: each distinct guess once, and no solver's name."""
    by_guess = {a["guess"]: a | {"solver": None} for a in row.get("attempts", []) if a["guess"]}
    attempts = [by_guess[guess] for guess in distinct(by_guess, language)]
    return {"imagery": None, **row, "description": row["description"] or "", "attempts": attempts}
