"""Append-only JSON Lines, for work that must survive a killed job.

Each job writes files of its own, so jobs on a network file system need no locks.
"""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from metar.errors import MetarError


class Offset(NamedTuple):
    path: Path
    offset: int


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

    def append(self, record: object) -> Offset:
        if self._own is None:
            self.folder.mkdir(parents=True, exist_ok=True)
        path = self._own or self.folder / f"{self.prefix}{uuid.uuid4().hex}.jsonl"
        self._own = None  # if a full disk tears this line, nothing may be written after it
        # Closed each time: that is what sends it to a network disk, should the node be lost.
        with path.open("ab") as file:
            place = Offset(path, file.tell())
            file.write(msgspec.json.encode(record) + b"\n")
            end = file.tell()
        self._own, self._read_up_to[path] = path, end
        return place

    def read_new(self) -> Iterator[tuple[Offset, T]]:
        """What others have written since the last look."""
        for path in sorted(self.folder.glob(f"{self.prefix}*.jsonl")):
            offset = self._read_up_to.get(path, 0)
            with path.open("rb", buffering=1 << 20) as file:
                file.seek(offset)
                for line in file:
                    if not line.endswith(b"\n"):  # its writer was killed, or is still writing
                        break
                    yield Offset(path, offset), self._decode(line, path, offset)
                    offset += len(line)
            self._read_up_to[path] = offset

    def _decode(self, line: bytes, path: Path, offset: int) -> T:
        try:
            return self.decoder.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise MetarError(
                f"{path} has a damaged line at byte {offset:,} ({error}). "
                "Delete that line, and only its work is done again."
            ) from error


def record_at[T](place: Offset, kind: type[T]) -> T:
    with place.path.open("rb") as file:
        file.seek(place.offset)
        return msgspec.json.decode(file.readline(), type=kind)
