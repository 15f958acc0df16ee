"""The few whole groups of rollouts that are kept from each step, for people to read."""

import gzip
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

import msgspec

from metar.files import atomic_write
from metar.training.accounting import Group

KEPT_OF_EACH_KIND = {"trained": 2, "all_right": 1, "all_wrong": 1}


class Rollout(msgspec.Struct):
    text: str
    reward: float
    tokens: int


class KeptGroup(msgspec.Struct):
    kind: str
    prompt: list[dict[str, str]]
    answer: str
    rollouts: list[Rollout]


class GroupKeeper:
    """Keeps one step's groups whose names come first. verl names them at random, so this is a
    fair sample, where the first to finish would be the shortest."""

    def __init__(self, fetch: Callable[[str, str], KeptGroup]) -> None:
        """`fetch` is given a group's name and its kind."""
        self.fetch = fetch
        self.kept: dict[str, dict[str, KeptGroup]] = {kind: {} for kind in KEPT_OF_EACH_KIND}

    def offer_dropped(self, groups: Mapping[str, Group]) -> None:
        """Call it before verl drops those that are not mixed."""
        for kind in ("all_right", "all_wrong"):
            self.offer(kind, [name for name, group in groups.items() if group.unused_as == kind])

    def offer(self, kind: str, names: Collection[str]) -> None:
        held = self.kept[kind]
        first = sorted({*held, *names})[: KEPT_OF_EACH_KIND[kind]]
        self.kept[kind] = {name: held.get(name) or self.fetch(name, kind) for name in first}

    def save(self, folder: Path, step: int) -> None:
        """A step that is run again, after a crash, replaces its file."""
        groups = [group for held in self.kept.values() for group in held.values()]
        with atomic_write(_file(folder, step)) as scratch:
            scratch.write_bytes(gzip.compress(msgspec.json.encode(groups), compresslevel=1))


def read_kept_groups(folder: Path, steps: int) -> Iterator[tuple[int, KeptGroup]]:
    """Each with its step. Steps that an older METAR trained have none."""
    for step in range(1, steps + 1):
        if (file := _file(folder, step)).exists():
            groups = msgspec.json.decode(gzip.decompress(file.read_bytes()), type=list[KeptGroup])
            yield from ((step, group) for group in groups)


def _file(folder: Path, step: int) -> Path:
    return folder / "rollouts" / f"{step}.json.gz"
