"""Stage 3: a reviewer that does not know the answer judges each distinct guess."""

import asyncio
import html
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from metar.config import Settings
from metar.final_answer import unwrapped
from metar.final_answer.markup import plain
from metar.matching import same_name
from metar.models import ModelClient, Request
from metar.prompts import render
from metar.tags import last_tag

BLOCK = re.compile(r"<solver\s+solver_id\s*=\s*[\"']?(\d{1,9})[\"']?\s*>", re.IGNORECASE)
ACCEPTS = {"true": True, "yes": True, "false": False, "no": False}


class Verdict(NamedTuple):
    accepted: bool
    analysis: str | None = None


def distinct(guesses: Iterable[str], language: str) -> list[str]:
    """One spelling of each guess, in an order that says nothing of who gave it."""
    kept: list[str] = []
    for guess in sorted(guesses, key=lambda guess: (guess.casefold(), guess)):
        if not any(same_name(guess, other, language) for other in kept):
            kept.append(guess)
    return kept


async def review(client: ModelClient, riddle: str, guesses: list[str]) -> list[Verdict] | None:
    """A verdict on each guess, or None if the reviewer gave no usable reply."""
    margin = client.settings.riddles.review_margin
    if margin is None:
        request = _request(client.settings, riddle, guesses)
        read = partial(read_verdicts, guesses=guesses, language=client.settings.language)
        return await client.ask_and_read(request, read)
    choices = (("false", margin), ("true", 0.0))
    requests = [_request(client.settings, riddle, [g])._replace(choices=choices) for g in guesses]
    replies = await asyncio.gather(*map(client.ask, requests))
    return [Verdict(reply.text.endswith("true")) for reply in replies]


def read_verdicts(text: str, guesses: Sequence[str], language: str = "en") -> list[Verdict] | None:
    """A verdict for each guess, or None where any is missing or in doubt."""
    verdicts: dict[int, Verdict] = {}
    _, *parts = BLOCK.split(text)
    for solver_id, block in zip(parts[::2], parts[1::2], strict=True):
        place = int(solver_id) - 1
        word = plain(unwrapped(last_tag(block, "correctness") or "")).strip(".!\"' ").lower()
        if word not in ACCEPTS:  # such as the prompt's own list, repeated
            continue
        if not 0 <= place < len(guesses):
            return None
        echo = html.unescape(last_tag(block, "answer") or guesses[place])
        is_echoed = [same_name(echo, guess, language) for guess in guesses]
        if any(is_echoed) and not is_echoed[place]:
            return None
        verdict = Verdict(ACCEPTS[word], last_tag(block, "analysis"))
        if verdicts.setdefault(place, verdict).accepted != verdict.accepted:
            return None
    return (
        [verdicts[place] for place in sorted(verdicts)] if len(verdicts) == len(guesses) else None
    )


def _request(settings: Settings, riddle: str, guesses: list[str]) -> Request:
    # Escaped, so that a guess cannot close its block and write its own verdict.
    answers = [html.escape(guess, quote=False) for guess in guesses]
    messages = render(settings.prompts.review, riddle=riddle, answers=answers)
    return Request("review", settings.riddles.reviewer, messages)
