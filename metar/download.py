"""Downloading a file once: resumed where it broke off, and held against its checksum."""

import logging
import re
import shutil
import time
from pathlib import Path

import msgspec
import requests
from filelock import FileLock

from metar import web
from metar.errors import MetarError
from metar.files import file_digest, write_json
from metar.progress import Progress

log = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 16
RETRYABLE_STATUSES = (408, 429, 500, 502, 503, 504)
BROKEN = (
    requests.ConnectionError,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.SSLError,
)


class Release(msgspec.Struct):
    url: str
    checksum: str | None = None
    """Such as "sha1:0beec7b5..."."""


class _PartialFile(msgspec.Struct):
    """The file that a partial download is a part of."""

    size: int | None
    validator: str | None


def fetch_once(http: requests.Session, release: Release, path: Path) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(".lock")):  # another study may share the cache
            if not path.exists():
                _download(http, release, path)
    return path


def _download(http: requests.Session, release: Release, path: Path) -> None:
    log.info(f"Downloading {release.url} to {path}")
    partial = path.with_name(".partial")
    partial.touch()
    furthest = fruitless = 0
    while True:
        try:
            _continue(http, release, partial)
            break
        except _Interrupted as error:
            have = partial.stat().st_size
            furthest, fruitless = max(have, furthest), 0 if have > furthest else fruitless + 1
            if fruitless > web.RETRIES:
                raise requests.ConnectionError(f"stuck at byte {furthest:,}: {error}") from error
            log.info(f"{path.name}: broke off at byte {have:,}; going on")
            time.sleep(min(120, web.BACKOFF_SECONDS * 2**fruitless))
    _verify(release, partial)
    partial.replace(path)


class _Interrupted(Exception):
    """The transfer began, and did not end."""


def _continue(http: requests.Session, release: Release, partial: Path) -> None:
    note, have = partial.with_name(".begun"), partial.stat().st_size
    begun = msgspec.json.decode(note.read_bytes(), type=_PartialFile) if have else None
    headers = {"Accept-Encoding": "identity"}
    if begun and (release.checksum or begun.validator):
        # From the last byte that we have, since a range that starts at the end is an error.
        headers["Range"] = f"bytes={have - 1}-"
        if not release.checksum and begun.validator:
            headers["If-Range"] = begun.validator
    with http.get(
        release.url, headers=headers, stream=True, timeout=web.TIMEOUT_SECONDS
    ) as response:
        response.raise_for_status()
        position, size = _extent(response)
        if begun and release.checksum and (size != begun.size or position > have):
            raise _Interrupted(
                f"the server now sends {size} bytes, where the file had {begun.size}. "
                f"If that is right, delete {partial}"
            )
        if not begun or (position == 0 and not release.checksum):
            have = 0
            etag = response.headers.get("ETag", "W/")  # a weak one may not be used with ranges
            validator = response.headers.get("Last-Modified") if etag.startswith("W/") else etag
            partial.write_bytes(b"")
            write_json(_PartialFile(size, validator), note)
        _check_room(partial.parent, (size or 0) - have)
        progress = Progress(
            release.url.rpartition("/")[2], size and size / 1e6, "MB", position / 1e6
        )
        with progress, partial.open("ab") as file:
            try:
                for chunk in response.iter_content(CHUNK_BYTES):
                    file.write(chunk[max(0, have - position) :])  # the server may ignore the range
                    position += len(chunk)
                    progress.update(len(chunk) / 1e6)
            except BROKEN as error:
                raise _Interrupted(str(error)) from error
    if size and position < size:
        raise _Interrupted("the server sent only a part")


def _extent(response: requests.Response) -> tuple[int, int | None]:
    """Where in the file the body starts, and the size of the whole file."""
    if part := re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", "")):
        return int(part[1]), int(part[2])
    return 0, int(response.headers.get("Content-Length", 0)) or None


def _check_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise MetarError(
            f"The download needs {needed / 1e9:,.1f} GB more, and {folder} has {free / 1e9:,.1f}. "
            "Point `cache` at a larger disk. In place of the dump, `wikidata.sparql` will do."
        )


def _verify(release: Release, partial: Path) -> None:
    if not release.checksum:
        log.warning(f"{release.url} has no published checksum, so it is not verified")
        return
    log.info("Verifying the checksum")
    algorithm, _, expected = release.checksum.partition(":")
    if (found := file_digest(partial, algorithm)) != expected:
        partial.unlink()
        raise MetarError(
            f"{release.url} arrived with the {algorithm} {found}, but the published one is "
            f"{expected}. It is deleted; run again to fetch it anew."
        )
