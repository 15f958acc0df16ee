"""Large files from the web, fetched once into the cache."""

import logging
import re
import shutil
import time
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import msgspec
import requests
from filelock import FileLock

from metar.answers.sources import web
from metar.answers.sources.releases import Release, resolve
from metar.config import Settings
from metar.errors import MetarError
from metar.files import digest, file_digest, read_json, write_json
from metar.progress import Progress

log = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 16
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
GONE = (404, 410)
BROKEN = (
    requests.ConnectionError,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.SSLError,
)


class _Begun(msgspec.Struct):
    """The file that a partial download is a part of."""

    size: int | None
    validator: str | None


def download(settings: Settings, url: str, receipt: Path) -> None:
    release, _ = _fetch(settings, url)
    write_json(release, receipt)


def local_copy(settings: Settings, source: str) -> Path:
    """A local path as it is; a URL once it is downloaded whole."""
    return _fetch(settings, source)[1] if web.is_url(source) else Path(source)


def _fetch(settings: Settings, url: str) -> tuple[Release, Path]:
    downloads = settings.cache / "downloads"
    request = digest([url, settings.wikidata.snapshot])
    # What "latest" meant is recorded, so a restart next week goes on with the same file.
    pin = downloads / f"{request}.json"
    was_pinned = pin.exists()
    try:
        with web.session(settings.wikidata.contact, PASSING_STATUSES) as http:
            for release in [read_json(pin, Release)] if was_pinned else resolve(http, url):
                if not was_pinned:
                    write_json(release, pin)
                folder = downloads / (digest(release.checksum) if release.checksum else request)
                try:
                    return release, _fetch_once(http, release, folder)
                except requests.HTTPError as error:
                    if (status := getattr(error.response, "status_code", None)) not in GONE:
                        raise
                    log.warning(f"There is no file at {release.url}")
                    pin.unlink(missing_ok=True)
    except (requests.RequestException, msgspec.DecodeError) as error:
        raise MetarError(f"Cannot download {url}: {error}\nRun again to resume.") from error
    # Old releases are deleted upstream.
    may_move_on = was_pinned and release.url != url
    advice = "Run again to take the newest" if may_move_on else "Give another URL or a file"
    raise MetarError(f"Cannot download {release.url}: there is no such file ({status}). {advice}.")


def _fetch_once(http: requests.Session, release: Release, folder: Path) -> Path:
    path = folder / (PurePosixPath(urlsplit(release.url).path).name or "download")
    if not path.exists():
        folder.mkdir(exist_ok=True)
        with FileLock(folder / ".lock"):  # another study may share the cache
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
        except _Broke as error:
            have = partial.stat().st_size
            furthest, fruitless = max(have, furthest), 0 if have > furthest else fruitless + 1
            if fruitless > web.RETRIES:
                raise requests.ConnectionError(f"stuck at byte {furthest:,}: {error}") from error
            log.info(f"{path.name}: broke off at byte {have:,}; going on")
            time.sleep(min(120, web.BACKOFF_SECONDS * 2**fruitless))
    _verify(release, partial)
    partial.replace(path)


class _Broke(Exception):
    """The transfer began, and did not end."""


def _continue(http: requests.Session, release: Release, partial: Path) -> None:
    note, have = partial.with_name(".begun"), partial.stat().st_size
    begun = msgspec.json.decode(note.read_bytes(), type=_Begun) if have else None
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
            raise _Broke(
                f"the server now sends {size} bytes, where the file had {begun.size}. "
                f"If that is right, delete {partial}"
            )
        if not begun or (position == 0 and not release.checksum):
            have = 0
            etag = response.headers.get("ETag", "W/")  # a weak one may not be used with ranges
            validator = response.headers.get("Last-Modified") if etag.startswith("W/") else etag
            partial.write_bytes(b"")
            write_json(_Begun(size, validator), note)
        _check_room(partial.parent, (size or 0) - have)
        progress = Progress(
            release.url.rpartition("/")[2], size and size / 1e6, "MB", position / 1e6
        )
        with partial.open("ab") as file:
            try:
                for chunk in response.iter_content(CHUNK_BYTES):
                    file.write(chunk[max(0, have - position) :])  # the server may ignore the range
                    position += len(chunk)
                    progress.advance(len(chunk) / 1e6)
            except BROKEN as error:
                raise _Broke(str(error)) from error
    if size and position < size:
        raise _Broke("the server sent only a part")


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
            "Point `cache` at a larger disk, or use `wikidata.sparql` in place of the dump."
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
