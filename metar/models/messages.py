"""Requests to models, and their replies."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import cache
from typing import Literal, NamedTuple, Protocol

import msgspec

from metar.progress import Progress
from metar.prompts import Messages
from metar.tags import after_reasoning

CHECK = "check"
"""The stage of a call that only shows whether a model works."""
# Finish reasons, in the providers' many spellings.
CUT_OFF = re.compile(r"length|max_?(\w+_)?tokens|limit|context|truncat|incomplete", re.IGNORECASE)
FILTERED = re.compile(
    r"refus|filter|safety|recitation|prohibited|block|spii|sensitive|guardrail|moderat",
    re.IGNORECASE,
)


class Request(NamedTuple):
    stage: str
    """What the call is for, in the ledger."""
    model: str
    """A name in the catalogue, or that of a training run."""
    messages: Messages
    sample: int = 0
    """Tells apart independent replies to the same messages."""
    choices: tuple[tuple[str, float], ...] = ()
    """If given, the reply is the word whose logit plus its bias is highest; the first on a tie."""


class Reply(msgspec.Struct, frozen=True):
    text: str
    finish_reason: str
    input_tokens: int
    output_tokens: int
    reasoning: str | None = None
    """Where an endpoint returns it apart from the text."""
    served_by: str | None = None
    cost_usd: float = 0.0

    @property
    def final_text(self) -> str:
        return final_text(self.text, self.finish_reason)


REFUSED = Reply("", "refused", input_tokens=0, output_tokens=0)
"""In place of a reply, where a model that takes other prompts would not take this one."""


@cache
def ending(finish_reason: str) -> Literal["finished", "cut_off", "refused"]:
    if FILTERED.search(finish_reason):
        return "refused"
    return "cut_off" if CUT_OFF.search(finish_reason) else "finished"


def final_text(text: str, finish_reason: str) -> str:
    """The text to read an answer from. A cut-off reply may be all reasoning, so has none."""
    return after_reasoning(text) if ending(finish_reason) == "finished" else ""


StoreReply = Callable[[Reply], None]


class PendingRequest(NamedTuple):
    key: str
    request: Request
    keep: StoreReply

    @property
    def seed(self) -> int:
        """The key leaves the weights out, so a backbone and its trained model get the same seed."""
        return int(self.key[:7], 16)


class Generate(Protocol):
    async def __call__(self, jobs: Sequence[PendingRequest], progress: Progress) -> list[Reply]:
        """Keep and settle each reply as soon as it is whole, and return them all in order."""


Backend = AbstractAsyncContextManager[Generate]
