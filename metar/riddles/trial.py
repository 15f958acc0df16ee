"""One answer's turn in a round: a riddle is written, then put to the solvers and the reviewer."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from metar.matching import is_answer, leaks, same_name
from metar.models import ModelClient, PromptRefused, Request
from metar.prompts import render
from metar.riddles.outcome import Attempt, Outcome, judge, needs_review
from metar.riddles.review import distinct, review
from metar.tags import last_tag

STAGES = 3
# Sample numbers that a round may use. A riddle that comes back unchanged is revised afresh.
SAMPLES_PER_ROUND = 100


@dataclass
class Trial:
    client: ModelClient
    round: int
    row: Mapping[str, Any]
    """The answer, and after round 0 its last trial."""
    riddle: str | None = None
    attempts: list[Attempt] = field(default_factory=list)

    async def play(self, stage_done: Callable[[], None] = lambda: None) -> dict[str, Any]:
        """The trial's columns in the round's table."""
        outcome, pass_rate = await self._decide(stage_done)
        return {
            "round": self.round,
            "riddle": self.riddle,
            "outcome": outcome.value,
            "pass_rate": pass_rate,
            "attempts": [attempt._asdict() for attempt in self.attempts],
        }

    async def _decide(self, stage_done: Callable[[], None]) -> tuple[Outcome, float | None]:
        """The outcome and the pass rate. No model is asked what cannot change them."""
        try:
            self.riddle = await self._write()
            stage_done()
            if self.riddle is None:
                return Outcome.ERROR, None
            aliases = [] if self.client.settings.matching == "exact" else self.row["aliases"]
            if leaks(self.riddle, self.row["answer"], aliases):
                return Outcome.LEAK, None
            await self._solve()
            stage_done()
            if needs_review(self.attempts):
                await self._review(self.riddle)
        except PromptRefused:
            return Outcome.ERROR, None
        return judge(self.attempts, self.client.settings.riddles.max_pass_rate)

    async def _write(self) -> str | None:
        stage, model = self.client.settings.riddles.roles(self.round)[0]
        messages = render(getattr(self.client.settings.prompts, stage), **_brief(self.row))
        request = Request(stage, model, messages, sample=self.round * SAMPLES_PER_ROUND)
        return await self.client.ask_and_read(request, partial(last_tag, tag="riddle"))

    async def _solve(self) -> None:
        settings = self.client.settings
        messages = render(settings.prompts.solve, riddle=self.riddle)

        async def attempt(solver: str) -> Attempt | None:
            request = Request("solve", solver, messages)
            try:
                guess = await self.client.ask_and_read(request, partial(last_tag, tag="answer"))
            except PromptRefused:
                return None  # the others are awaited first, since they are paid for
            matches = is_answer(guess, self.row["answer"], self.row["aliases"], settings.matching)
            return Attempt(solver, guess, matches)

        attempts = await asyncio.gather(*map(attempt, settings.riddles.solvers))
        self.attempts = list(filter(None, attempts))
        if None in attempts:
            raise PromptRefused

    async def _review(self, riddle: str) -> None:
        guesses = distinct(attempt.guess for attempt in self.attempts if attempt.guess)
        verdicts = await review(self.client, riddle, guesses)
        for guess, verdict in zip(guesses, verdicts or [], strict=bool(verdicts)):
            self.attempts = [
                attempt._replace(accepted=verdict.accepted, analysis=verdict.analysis)
                if attempt.guess and same_name(attempt.guess, guess)
                else attempt
                for attempt in self.attempts
            ]


def _brief(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row as the writer sees it: each distinct guess once, and no solver's name."""
    by_guess = {a["guess"]: a | {"solver": None} for a in row.get("attempts", []) if a["guess"]}
    attempts = [by_guess[guess] for guess in distinct(by_guess)]
    return {"imagery": None, **row, "description": row["description"] or "", "attempts": attempts}
