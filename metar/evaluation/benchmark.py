"""What a benchmark module provides."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from metar.checkers import Score as Score
from metar.config import Settings
from metar.prompts import Messages


class Question(NamedTuple):
    id: str
    messages: Messages
    key: Any
    """What the scorer needs to know, as JSON data."""
    task: str = ""
    """`limit` spreads its sample over these."""


class HubFile(NamedTuple):
    dataset: str
    revision: str
    """A commit, or else a branch, which is then pinned at its first use."""
    filename: str
    """With a `*`, `questions` is given the folder."""
    rows: int


class WebFiles(NamedTuple):
    url: str
    sha256: Mapping[str, str]
    """Of each file below `url`. `questions` is given their folder."""
    rows: int


@dataclass(frozen=True)
class Benchmark:
    public: HubFile | WebFiles | None
    prompt: str | None
    """The entry of `prompts` that its questions use, unless they are whole prompts."""
    questions: Callable[[Path, Settings], Iterable[Question]]
    score: Callable[[str, Any], Score]
    """Given the text after the reasoning, and the question's key."""
    for_repeat: Callable[[Question, int, Settings], Question] | None = None
    """For a question that is asked differently each time."""
    unit: Callable[[Any], str] | None = None
    """From the key. Questions that share it count as one in the statistics."""
    title: str = ""
    domain: str = ""
