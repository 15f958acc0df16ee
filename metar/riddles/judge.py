"""Is it a metaphor? A model splits a riddle into clues, and says what stands for what."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from metar.config import Settings
from metar.errors import MetarError
from metar.models import ModelClient, PromptRefused, Request
from metar.prompts import render
from metar.similarity import words
from metar.tags import all_tags

STAGE = "metaphors"
KINDS = {"figurative": True, "metaphor": True, "metaphorical": True, "literal": False}
BULLET = re.compile(r"^\s*(?:[-*]|\d+[.)])\s+")
BAR = re.compile(r"[|\N{FULLWIDTH VERTICAL LINE}]")
MIN_SHARE_QUOTED = 0.5

# Model-written, as an answer, a figurative clue and a literal one. The two are alike in length
# and in voice, so that neither tells them apart.
KNOWN_CLUES = [
    ("umbrella", "I am a black flower that blooms in storms.", "I am a thing you open in rain."),
    ("clock", "Two runners lap my track all day.", "Two pointers turn on my dial all day."),
    ("river", "I am a silver snake that crawls to the sea.", "I am water that flows to the sea."),
    ("book", "I am a voyage folded between two doors.", "I am paper bound between two covers."),
    ("volcano", "I am a giant who coughs up the sun.", "I am a mountain that lets out lava."),
    ("egg", "A golden king lies in my marble tomb.", "A yellow yolk lies in my thin shell."),
]
EXAM_RIDDLES = [(clue, answer) for answer, *pair in KNOWN_CLUES for clue in pair]
MISTAKES_ALLOWED = 1
"""In each kind. A judge that tosses a coin then passes one time in 84."""


class Clue(NamedTuple):
    clue: str
    figurative: bool
    source: str | None = None
    """The image."""
    target: str | None = None
    """What it stands for."""


class Exam(NamedTuple):
    """How many of the known clues of each kind the judge got right."""

    figurative: int
    literal: int

    @property
    def is_passed(self) -> bool:
        return min(self) >= len(KNOWN_CLUES) - MISTAKES_ALLOWED

    def __str__(self) -> str:
        return (
            f"it recognised {self.figurative} of {len(KNOWN_CLUES)} known metaphors and "
            f"{self.literal} of {len(KNOWN_CLUES)} known literal clues"
        )


class MetaphorJudge:
    def __init__(self, client: ModelClient) -> None:
        self.client = client
        self._exam: asyncio.Future[Exam] | None = None

    async def clues(self, riddle: str, answer: str) -> list[Clue] | None:
        """None if it gave no usable reply."""
        request = request_for(self.client.settings, riddle, answer)
        with suppress(PromptRefused):
            return await self.client.ask_and_read(request, partial(read_clues, riddle=riddle))
        return None

    async def exam(self) -> Exam:
        """It is sat once, however many ask."""
        self._exam = self._exam or asyncio.ensure_future(self._sit())
        return await self._exam

    async def require_trust(self) -> None:
        if not (exam := await self.exam()).is_passed:
            raise MetarError(
                f"{self.client.settings.riddles.metaphor_judge} cannot judge metaphors: {exam}. "
                "Name a stronger model as riddles.judge, or remove riddles.min_figurative."
            )

    async def _sit(self) -> Exam:
        asked = [self.clues(*riddle) for riddle in EXAM_RIDDLES]
        said = [clues and share_figurative(clues) >= 0.5 for clues in await asyncio.gather(*asked)]
        return Exam(figurative=said[::2].count(True), literal=said[1::2].count(False))


def request_for(settings: Settings, riddle: str, answer: str) -> Request:
    messages = render(settings.prompts.metaphors, riddle=riddle, answer=answer)
    return Request(STAGE, settings.riddles.metaphor_judge, messages)


def share_figurative(clues: Sequence[Clue]) -> float:
    return sum(clue.figurative for clue in clues) / len(clues)


def read_clues(text: str, riddle: str) -> list[Clue] | None:
    """None where a line is in doubt, or is about some other riddle, such as the prompt's own."""
    clues, own_words = {}, set(words(riddle))
    for line in "".join(all_tags(text, "clues")[-1:]).splitlines():
        cells = [cell.strip(" \t*`") for cell in BAR.split(BULLET.sub("", line).strip("| \t"))]
        clue, kind, source, target = [*cells, "", "", ""][:4]
        if (not (quoted := words(clue)) and not words(kind)) or quoted == [
            "clue"
        ]:  # a table's head
            continue
        figurative = KINDS.get(kind.lower().rstrip("."))
        in_riddle = sum(word in own_words for word in quoted)
        if figurative is None or not in_riddle or in_riddle < MIN_SHARE_QUOTED * len(quoted):
            return None
        mapping = (source or None, target or None) if figurative else ()
        clues[clue] = Clue(clue, figurative, *mapping)
    return list(clues.values()) or None
