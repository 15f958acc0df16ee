"""Append-only JSON Lines, for work that must survive a killed job.

Each job writes files of its own, so jobs on a network file system need no locks.
"""

import os
import uuid
from collections.abc import Iterator
from pathlib import Path

import msgspec

from metar.errors import MetarError


class Place(msgspec.Struct, gc=False):
    """Of a line. A large cache has millions, and none can be part of a cycle."""

    path: Path
    offset: int
    length: int


class Journal[T]:
    """The records in a folder's files whose names begin with `prefix`."""

    def __init__(
        self,
        folder: Path,
        kind: type[T],
        prefix: str = "",
        read_up_to: dict[Path, int] | None = None,
    ) -> None:
        """`read_up_to` is where an earlier reader stopped in each file. It is kept up to date."""
        self.folder, self.prefix, self.decoder = folder, prefix, msgspec.json.Decoder(kind)
        self._read_up_to = {} if read_up_to is None else read_up_to
        self._own: Path | None = None

    def append(self, record: object) -> Place:
        if self._own is None:
            self.folder.mkdir(parents=True, exist_ok=True)
        path = self._own or self.folder / f"{self.prefix}{uuid.uuid4().hex}.jsonl"
        self._own = None  # if a full disk tears this line, nothing may be written after it
        line = msgspec.json.encode(record) + b"\n"
        # Closed each time: that is what sends it to a network disk, should the node be lost.
        with path.open("ab") as file:
            place = Place(path, file.tell(), len(line))
            file.write(line)
        self._own, self._read_up_to[path] = path, place.offset + place.length
        return place

    def read_new(self) -> Iterator[tuple[Place, T]]:
        """What others have written since the last look."""
        for place, line in self.new_lines():
            yield place, decoded(line, place, self.decoder)

    def new_lines(self) -> Iterator[tuple[Place, bytes]]:
        for path in sorted(self.folder.glob(f"{self.prefix}*.jsonl")):
            offset = self._read_up_to.get(path, 0)
            with path.open("rb", buffering=1 << 20) as file:
                file.seek(offset)
                for line in file:
                    if not line.endswith(b"\n"):  # its writer was killed, or is still writing
                        break
                    yield Place(path, offset, len(line)), line
                    offset += len(line)
            self._read_up_to[path] = offset


def line_at(place: Place) -> bytes:
    file = os.open(place.path, os.O_RDONLY)  # a buffered file would read far beyond the line
    try:
        return os.pread(file, place.length, place.offset)
    finally:
        os.close(file)


def decoded[T](line: bytes, place: Place, decoder: msgspec.json.Decoder[T]) -> T:
    try:
        return decoder.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise MetarError(
            f"{place.path} has a damaged line at byte {place.offset:,} ({error}). "
            "Delete that line, and only its work is done again."
        ) from error
