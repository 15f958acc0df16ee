"""Wikidata's large files, each pinned at the release that was first fetched."""

import logging
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import msgspec
import requests

from metar import web
from metar.answers.sources.releases import resolve
from metar.config import Settings
from metar.download import RETRYABLE_STATUSES, Release, fetch_once
from metar.errors import MetarError
from metar.files import digest, read_json, write_json

log = logging.getLogger(__name__)

GONE = (404, 410)


def download(settings: Settings, name: str, receipt: Path) -> None:
    release, _ = _fetch(settings, getattr(settings.wikidata, name))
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
        with web.session(settings.wikidata.contact, RETRYABLE_STATUSES) as http:
            for release in [read_json(pin, Release)] if was_pinned else resolve(http, url):
                if not was_pinned:
                    write_json(release, pin)
                folder = downloads / (digest(release.checksum) if release.checksum else request)
                try:
                    name = PurePosixPath(urlsplit(release.url).path).name or "download"
                    return release, fetch_once(http, release, folder / name)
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
