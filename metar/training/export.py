"""Merging a step's shards into a Hugging Face model."""

import re
from pathlib import Path

from metar.cluster.environment import python, variables
from metar.cluster.processes import run_logged
from metar.config import Settings
from metar.errors import MetarError
from metar.files import atomic_write, read_json
from metar.training.checkpoints import Checkpoints, FinalCheckpoint

VERSION = re.compile(rb'"transformers_version": "[^"]*"')


def export_model(settings: Settings, model: str, checkpoint: Path, folder: Path) -> None:
    stored = settings.cache.absolute() / read_json(checkpoint, FinalCheckpoint).folder
    checkpoints, step = Checkpoints(stored), settings.trained[model].step
    if not checkpoints.has(step):
        raise MetarError(f"{checkpoints.at(step)} is gone. Delete {checkpoint} to train again.")
    actor = checkpoints.at(step) / "actor"
    with atomic_write(folder) as scratch:
        command = [
            *(str(python(settings)), "-m", "verl.model_merger", "merge", "--backend=fsdp"),
            f"--local_dir={actor}",
            f"--target_dir={scratch}",
        ]
        run_logged(
            f"The export of {model}", command, variables(settings), checkpoints.export_log(step)
        )
        # Replies are found by a hash of these files, which a newer Transformers must not change.
        for version in VERSION.findall((actor / "huggingface/config.json").read_bytes())[-1:]:
            for config in scratch.glob("*config.json"):
                config.write_bytes(VERSION.sub(version, config.read_bytes()))
