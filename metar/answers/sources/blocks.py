"""A file's decompressed bytes, in blocks, from a thread that stays ahead of the reader."""

import bz2
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from metar.errors import MetarError
from metar.progress import Progress

BLOCK_BYTES = 1 << 21
BLOCKS_AHEAD = 3
OPENERS: dict[str, Callable[[Any], Any]] = {".gz": igzip.open, ".bz2": bz2.open}


def blocks(path: Path) -> Iterator[bytearray]:
    """Each block's memory is used again once the next one is asked for."""
    progress = Progress(path.name, path.stat().st_size / 1e6, "MB")
    opener = OPENERS.get(path.suffix.lower(), nullcontext)
    with path.open("rb") as raw, opener(raw) as file, ThreadPoolExecutor(1) as thread:

        def fill(block: bytearray) -> tuple[bytearray, int, int]:
            try:
                return block, file.readinto(block), raw.tell()
            except EOFError as error:
                raise MetarError(f"{path} is cut off at byte {raw.tell():,}: {error}") from error
            except (OSError, isal_zlib.error) as error:
                raise MetarError(
                    f"{path} is corrupt before byte {raw.tell():,}: {error}"
                ) from error

        ahead = deque(thread.submit(fill, bytearray(BLOCK_BYTES)) for _ in range(BLOCKS_AHEAD))
        while True:
            block, length, position = ahead.popleft().result()
            if not length:
                return
            yield block if length == len(block) else block[:length]
            ahead.append(thread.submit(fill, block))
            progress.update(position / 1e6 - progress.n)
