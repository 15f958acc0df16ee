"""Getting local weights onto the shared disk, and telling one set of weights from another."""

from pathlib import Path

import msgspec

from metar import fingerprints, hub, paths
from metar.config import Settings, Weights
from metar.errors import MetarError
from metar.files import digest, file_digest, read_json, write_json

MODEL_FILES = ["*.safetensors", "*.json", "*.jinja", "*.txt", "*.model"]


class Manifest(msgspec.Struct):
    folder: str
    identity: str
    """The hub commit, or a hash of the files. Never a name: a retrained model is another model."""
    fingerprint: str | None = None
    """Of a user's own folder when it was hashed, to notice a change quickly."""


def model_files(folder: Path) -> list[Path]:
    return sorted(path for pattern in MODEL_FILES for path in folder.glob(pattern))


def real_folder(folder: Path) -> Path:
    """Without links, which may be pointed elsewhere, and relative if it moves with the study."""
    real = folder.resolve()
    return real.relative_to(Path.cwd()) if real.is_relative_to(Path.cwd()) else real


def fetch_weights(settings: Settings, model: str) -> None:
    entry = settings.model(model)
    assert isinstance(entry, Weights)
    folder = real_folder(entry.folder or _download(settings, model, entry))
    if not ((folder / "config.json").is_file() and any(folder.glob("*.safetensors"))):
        raise MetarError(
            f"models.{model}: {folder} is not a folder with a config.json and safetensors weights."
        )
    manifest = Manifest(str(folder), identity=folder.name)
    if entry.folder:
        manifest.fingerprint = _fingerprint(folder) if model in settings.models else None
        manifest.identity = digest({path.name: file_digest(path) for path in model_files(folder)})
    write_json(manifest, paths.WEIGHTS.at(settings, model=model))


def read_manifest(settings: Settings, name: str) -> Manifest:
    return read_json(paths.WEIGHTS.as_input(settings, model=name), Manifest)


def folder_of(settings: Settings, name: str, *, to_load: bool = False) -> Path:
    manifest = read_manifest(settings, name)
    if not (folder := Path(manifest.folder).absolute()).joinpath("config.json").is_file():
        file = paths.WEIGHTS.at(settings, model=name)
        raise MetarError(f"{folder} is gone. Delete {file} to fetch the weights again.")
    if to_load and manifest.fingerprint and manifest.fingerprint != _fingerprint(folder):
        raise MetarError(f"{folder} has changed since this run began. Run the same command again.")
    return folder


def _fingerprint(folder: Path) -> str:
    return digest({path.name: fingerprints.of_file(path) for path in model_files(folder)})


def _download(settings: Settings, name: str, entry: Weights) -> Path:
    try:  # subfolders hold copies in other formats
        return hub.snapshot(settings, entry.weights, entry.revision, MODEL_FILES, ignore=["*/*"])
    except (OSError, ValueError) as error:
        raise MetarError(f"models.{name}: {hub.explain(entry.weights, error)}") from error
