"""The files beside the page. A page opened from a disk cannot fetch, so each is a script."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from metar.analysis.report.rendering import packed

PACK_BYTES = 1 << 20


@dataclass(frozen=True)
class Packs:
    folder: Path

    def write(self, name: str, value: object) -> None:
        """`name` is made of our own words and of numbers, so it is safe in an address."""
        content = packed(msgspec.json.encode(value))
        file = self.folder / f"{name}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f'receive({json.dumps(name)}, "{content}");\n', "ascii")

    def write_series(self, name: str, records: Iterable[object]) -> list[int]:
        """About a megabyte to a file. It returns the place of each file's first record."""
        starts: list[int] = []
        waiting: list[msgspec.Raw] = []
        size = 0
        for place, record in enumerate(records):
            if size >= PACK_BYTES:
                self.write(f"{name}/{starts[-1]}", waiting)
                waiting, size = [], 0
            if not waiting:
                starts.append(place)
            waiting.append(msgspec.Raw(msgspec.json.encode(record)))
            size += len(waiting[-1])
        if waiting:
            self.write(f"{name}/{starts[-1]}", waiting)
        return starts
