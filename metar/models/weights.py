"""Getting local weights onto the shared disk, and telling one set of weights from another."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from metar import fingerprints, hub, paths
from metar.cluster.environment import python, variables
from metar.cluster.processes import run_logged
from metar.config import Settings, Weights
from metar.errors import MetarError
from metar.files import atomic_write, digest, file_digest, read_json, write_json
from metar.models.known_weights import Known, named_origin, remember, trained_origin

MODEL_FILES = ["*.safetensors", "*.json", "*.jinja", "*.txt", "*.model"]


class Manifest(msgspec.Struct):
    folder: str
    identity: str
    """The hub commit, or a hash of the files. Never a name: a retrained model is another model."""
    fingerprint: str | None = None
    """Of a user's own folder when it was hashed, to notice a change quickly."""


class _Adapter(msgspec.Struct):
    base_model_name_or_path: str
    revision: str | None = None


def model_files(folder: Path) -> list[Path]:
    return sorted(path for pattern in MODEL_FILES for path in folder.glob(pattern))


def real_folder(folder: Path) -> Path:
    """Without links, which may be pointed elsewhere, and relative if it moves with the study."""
    real = folder.resolve()
    return real.relative_to(Path.cwd()) if real.is_relative_to(Path.cwd()) else real


def base_of_adapter(entry: Weights, folder: Path | None) -> Weights | None:
    """If the folder holds a PEFT adapter, an entry for the model that it names."""
    if not (folder and (config := folder / "adapter_config.json").is_file()):
        return None
    try:
        named = read_json(config, _Adapter)
    except msgspec.DecodeError as error:
        raise MetarError(f"{config} does not name its base model: {error}") from None
    return entry.model_copy(
        update={"weights": named.base_model_name_or_path, "revision": named.revision}
    )


def merge_adapter(settings: Settings, base: Path, adapter: Path, target: Path, log: Path) -> None:
    command = [python(settings), "-P", "-m", "metar.merge_adapter", base, adapter, target]
    run_logged(f"Merging {adapter}", list(map(str, command)), variables(settings), log)


def fetch_weights(settings: Settings, model: str, checkpoint: Sequence[Path] = ()) -> None:
    """`checkpoint` has the one that a trained model was exported from."""
    entry = settings.model(model)
    assert isinstance(entry, Weights)
    folder = real_folder(entry.folder or _download(settings, model, entry))
    base = base_of_adapter(entry, folder)
    manifest = _manifest(model, entry, folder, "adapter_config.json" if base else "config.json")
    files, origin = manifest.identity, named_origin(entry)
    if base:
        below = _manifest(model, base, real_folder(base.folder or _download(settings, model, base)))
        identity = digest([below.identity, manifest.identity])
        if not (merged := settings.cache / "merged" / identity).exists():
            with atomic_write(merged) as scratch:
                log = paths.LOG.at(settings, name=f"weights/{model}-merge")
                merge_adapter(settings, Path(below.folder), folder, scratch, log)
        manifest = Manifest(str(real_folder(merged)), identity)
    elif model in settings.trained:
        manifest.fingerprint = None  # only its own rule changes it
    for file in checkpoint:
        origin = trained_origin(Path(read_json(file, dict)["folder"]), settings.trained[model].step)
    remember(settings.cache, Known(model, origin, files, manifest.identity))
    write_json(manifest, paths.WEIGHTS.at(settings, model=model))


def _manifest(model: str, entry: Weights, folder: Path, config: str = "config.json") -> Manifest:
    if not ((folder / config).is_file() and any(folder.glob("*.safetensors"))):
        raise MetarError(
            f"models.{model}: {folder} is not a folder with a {config} and safetensors weights."
        )
    if not entry.folder:
        return Manifest(str(folder), identity=folder.name)
    fingerprint = _fingerprint(folder)
    return Manifest(str(folder), identity_of_files(folder), fingerprint)


def identity_of_files(folder: Path) -> str:
    return digest({path.name: file_digest(path) for path in model_files(folder)})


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
