"""Merging a step's shards into a Hugging Face model."""

import re
import shutil
import subprocess
from pathlib import Path

from metar.cluster.environment import python, variables
from metar.cluster.processes import run_logged
from metar.config import Settings
from metar.errors import MetarError
from metar.files import atomic_write, read_json, write_json
from metar.models.weights import folder_of, merge_adapter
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
        if (adapter := scratch / "lora_adapter").exists():
            merge_adapter(
                settings, scratch, adapter, scratch / "merged", checkpoints.export_log(step)
            )
            for weights in [*scratch.glob("model*.safetensors*")]:
                weights.unlink()
            for weights in [*scratch.glob("merged/model*.safetensors*")]:
                weights.move_into(scratch)
            shutil.rmtree(scratch / "merged")
            backbone = settings.backbone(settings.trained[model].run)
            named = {"base_model_name_or_path": backbone.weights, "revision": backbone.revision}
            config = adapter / "adapter_config.json"
            write_json(read_json(config, dict) | named, config)
        _check_changed(settings, model, scratch)
        # Replies are found by a hash of these files, which a newer Transformers must not change.
        for version in VERSION.findall((actor / "huggingface/config.json").read_bytes())[-1:]:
            for config in scratch.glob("*config.json"):
                config.write_bytes(VERSION.sub(version, config.read_bytes()))


def _check_changed(settings: Settings, model: str, folder: Path) -> None:
    backbone, module = settings.base_of(model), "metar.training.plugins.compare_weights"
    command = [python(settings), "-P", "-m", module, folder_of(settings, backbone), folder]
    if subprocess.check_output(list(map(str, command)), env=variables(settings)) == b"equal\n":
        raise MetarError(
            f"{model} has exactly the weights of {backbone}, and would get its scores. Either no "
            "group of rollouts had both a right and a wrong one, or the changes are too small for "
            "bfloat16. See its metrics.parquet, and raise `learning_rate` or `steps`."
        )
