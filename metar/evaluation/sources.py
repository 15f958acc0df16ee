"""Fetching a benchmark's public files, on the login host."""

from pathlib import Path

from metar import hub, web
from metar.config import Settings
from metar.download import RETRYABLE_STATUSES, Release, fetch_once
from metar.errors import MetarError
from metar.evaluation.benchmark import HubFile, WebFiles
from metar.files import digest


def fetch(settings: Settings, name: str, public: HubFile | WebFiles) -> tuple[Path, str]:
    """Where the files are, and which revision of which source they are."""
    try:
        if isinstance(public, WebFiles):
            return _from_the_web(settings, public), public.url
        files = [public.filename]
        folder = hub.snapshot(settings, public.dataset, public.revision, files, kind="dataset")
    except (OSError, ValueError, MetarError) as error:
        cause = hub.explain(public.dataset, error) if isinstance(public, HubFile) else error
        raise MetarError(
            f"benchmarks.{name}: {cause}. Or get it another way and give its path as "
            f"benchmarks.{name}.source, or take it out of evaluation.benchmarks"
        ) from error
    path = folder if "*" in public.filename else folder / public.filename
    return path, f"{public.dataset}@{folder.name}"


def _from_the_web(settings: Settings, public: WebFiles) -> Path:
    folder = settings.cache / "downloads" / f"benchmark-{digest(public.url)[:12]}"
    with web.session(None, RETRYABLE_STATUSES) as http:
        for file, sha256 in public.sha256.items():
            fetch_once(http, Release(f"{public.url}/{file}", f"sha256:{sha256}"), folder / file)
    return folder
