"""Which weights each model turned out to be. It is kept with their replies, for a replay."""

from pathlib import Path

import msgspec

from metar.config import Weights
from metar.files import digest
from metar.journal import Journal
from metar.models.folders import replies_folder


class Known(msgspec.Struct, frozen=True):
    model: str
    origin: str
    """What the settings say of where the weights come from."""
    files: str
    """The identity of the files there, which for an adapter leaves out its base."""
    identity: str


def named_origin(entry: Weights) -> str:
    return digest([entry.weights, entry.revision])


def trained_origin(checkpoints: Path, step: int) -> str:
    """The folder is named by a hash of the settings, the backbone and every training row."""
    return f"{checkpoints.name.partition('-')[0]} step {step}"


def known_weights(cache: Path) -> list[Known]:
    return [known for _, known in _journal(cache).read_new()]


def remember(cache: Path, known: Known) -> None:
    if known not in known_weights(cache):
        _journal(cache).append(known)


def _journal(cache: Path) -> Journal[Known]:
    return Journal(replies_folder(cache) / "known-weights", Known)
