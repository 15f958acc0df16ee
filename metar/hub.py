"""Downloads from the Hugging Face hub. What is fetched once stays the same for good."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from metar.config import Settings
from metar.errors import MetarError
from metar.files import digest, write_text

DATASET_URL = "hf://datasets/"


def snapshot(
    settings: Settings,
    repository: str,
    revision: str | None,
    files: Sequence[str],
    *,
    ignore: Sequence[str] = (),
    kind: str = "model",
) -> Path:
    """A folder with the files, named by its commit. A failure is an OSError or a ValueError."""
    options = _options(settings, repository, revision, files)
    options |= {"repo_type": kind, "ignore_patterns": list(ignore)}
    folder = Path(_download(shows_progress=kind == "model", **options))
    write_text(folder.name, _pin(settings, repository, revision))
    return folder


def sizes(
    settings: Settings, repository: str, revision: str | None, files: Sequence[str]
) -> tuple[int, int]:
    """The bytes of a model's top-level files, and how many of those are still to be fetched."""
    if folder := fetched(settings, repository, revision, files):
        return sum(path.stat().st_size for path in folder.iterdir()), 0
    options = _options(settings, repository, revision, files)
    listed = _download(dry_run=True, ignore_patterns=["*/*"], **options)
    to_fetch = sum(file.file_size for file in listed if file.will_download)
    return sum(file.file_size for file in listed), to_fetch


@contextmanager
def preview(
    settings: Settings, repository: str, revision: str | None, files: Sequence[str]
) -> Iterator[tuple[Path, Any]]:
    """A folder with a model's small files, and the headers of its weights. Nothing is kept."""
    import httpx2
    from huggingface_hub import get_safetensors_metadata
    from huggingface_hub.errors import NotASafetensorsRepoError, SafetensorsParsingError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    with tempfile.TemporaryDirectory() as scratch:
        options = _options(settings, repository, revision, files)
        options["cache_dir"] = scratch
        folder = Path(_download(**options))
        try:
            with disable_progress_bars():
                headers = get_safetensors_metadata(repository, revision=folder.name)
        except (NotASafetensorsRepoError, SafetensorsParsingError, httpx2.RequestError) as error:
            raise ValueError(error) from error
        yield folder, headers


def fetched(
    settings: Settings, repository: str, revision: str | None, files: Sequence[str]
) -> Path | None:
    options = _options(settings, repository, revision, files)
    try:
        return Path(_download(local_files_only=True, ignore_patterns=["*/*"], **options))
    except OSError:
        return None


def explain(repository: str, error: BaseException) -> str:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    cause: BaseException | None = error
    while cause and not isinstance(cause, RepositoryNotFoundError):
        cause = cause.__cause__
    if isinstance(cause, GatedRepoError):
        return f"{repository} is gated. Accept its terms on Hugging Face, and set HF_TOKEN"
    if cause:
        return f"Hugging Face has no {repository} for you: it is misspelt, private or withdrawn"
    said = str(error.__cause__ or error).strip().partition("\n")[0]
    return f"cannot fetch {repository} from Hugging Face ({said})"


def as_param(source: str | None) -> str | Path | None:
    """For a step. A file on the hub is pinned, so its name stands for its content."""
    return Path(source) if source and not source.startswith(DATASET_URL) else source


def local_file(settings: Settings, source: str) -> Path:
    """A path as it is, or the download of hf://datasets/OWNER/NAME/FILE."""
    if not source.startswith(DATASET_URL):
        return Path(source)
    try:
        owner, name, file = source.removeprefix(DATASET_URL).split("/", 2)
        return snapshot(settings, f"{owner}/{name}", None, [file], kind="dataset") / file
    except (OSError, ValueError) as error:
        raise MetarError(f"{explain(source, error)}. A local copy will do too") from error


def _download(*, shows_progress: bool = False, **options: Any) -> Any:
    """Only weights take long, and other bars would bury what `metar check` has to say."""
    import httpx2
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with nullcontext() if shows_progress else disable_progress_bars():
            return snapshot_download(**options)
    except httpx2.RequestError as error:  # the hub lets these through when it is given a commit
        raise ConnectionError(error) from error


def _options(
    settings: Settings, repository: str, revision: str | None, files: Sequence[str]
) -> dict[str, Any]:
    pin = _pin(settings, repository, revision)
    pin = pin if pin.exists() else settings.cache / "revisions" / pin.name  # as first stored
    has_own_cache = os.environ.keys() & {"HF_HOME", "HF_HUB_CACHE"}
    return {
        "repo_id": repository,
        "revision": pin.read_text() if pin.exists() else revision,
        "cache_dir": None if has_own_cache else settings.cache / "hub",
        "allow_patterns": list(files),
    }


def _pin(settings: Settings, repository: str, revision: str | None) -> Path:
    """Or a new README upstream would make another model of it, and every run would train again.

    It is kept with the replies, so that whoever is handed those fetches the same files.
    """
    return settings.cache / "replies" / "revisions" / digest([repository, revision])
