"""Where a cache keeps its replies."""

from pathlib import Path

FORMAT = "v1"


def replies_folder(cache: Path) -> Path:
    return cache / "replies" / FORMAT


def ledger_folder(cache: Path) -> Path:
    return replies_folder(cache) / "ledger"


def endpoint_folder(cache: Path, identity: str) -> Path:
    return replies_folder(cache) / "endpoints" / identity


def weights_folder(cache: Path, identity: str) -> Path:
    return replies_folder(cache) / "weights" / identity
