"""Short names that change whenever a user's files do, or the code that a module runs."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from metar.files import digest, file_digest
from metar.home import PACKAGE

MAX_HASHED_BYTES = 64 << 20
END_BYTES = 1 << 16
LARGE = "large:"
IMPORT = re.compile(
    r"^\s*(?:from (\.|metar\b)([\w.]*) import (\([^)]*\)|.*)|import metar\b([\w.]*))", re.MULTILINE
)
FILE_NAME = re.compile(r"""["']([\w-]+(?:\.\w+)+)["']""")


def of_file(path: Path) -> str:
    """Of a file or a folder. A large file counts by its real path, its size and its time."""
    if path.is_dir():
        walk = path.walk(follow_symlinks=True)
        files = [(at / name).relative_to(path) for at, _, names in walk for name in names]
        shown = [file for file in files if not any(part[0] == "." for part in file.parts)]
        return digest({str(file): of_file(path / file) for file in shown if (path / file).exists()})
    if (status := path.stat()).st_size > MAX_HASHED_BYTES:
        return LARGE + digest([str(path.resolve()), status.st_size, status.st_mtime_ns])
    return file_digest(path)


def of_end(path: Path) -> str:
    """Its size and its last bytes, where Parquet has each column's size and statistics."""
    with path.open("rb") as file:
        start = file.seek(max(0, path.stat().st_size - END_BYTES))
        return digest([start, zlib.crc32(file.read())])


def of_code(modules: Iterable[str]) -> str:
    """With all of METAR that they import, and the files beside them that they name."""
    seen: set[Path] = set()
    waiting = {file for name in modules for file in _files_of(name.split(".")[1:])}
    while waiting:
        seen |= waiting
        waiting = {used for file in waiting for used in _used_by(file)} - seen
    return of_shipped(seen)


def of_shipped(files: Iterable[Path]) -> str:
    return digest(sorted((file.name, _shipped_digest(file)) for file in files))


_shipped_digest = cache(file_digest)


@cache
def _used_by(file: Path) -> list[Path]:
    text = file.read_text("utf-8")
    used = [path for name in FILE_NAME.findall(text) if (path := file.with_name(name)).is_file()]
    for start, module, names, whole in IMPORT.findall(text):
        parts = [part for part in (module or whole).split(".") if part]
        if start == ".":
            levels_up = len(module) - len(module.lstrip("."))
            parts = [*file.parents[levels_up].relative_to(PACKAGE).parts, *parts]
        for name in re.findall(r"\w+", names) or [""]:  # each may be a module
            used += _files_of([*parts, name])
    return used


def _files_of(parts: list[str]) -> Iterator[Path]:
    """A module's own file, and the `__init__.py` of each package around it."""
    for length in range(len(parts) + 1):
        base = PACKAGE.joinpath(*parts[:length])
        yield from filter(Path.is_file, [base / "__init__.py", Path(f"{base}.py")])
