"""The settings of one invocation: validated once, then frozen for all of its jobs.

A SLURM job reads the Snakefile again when it starts, perhaps days after the config was edited.
"""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from metar.cluster.gpus import local_gpus
from metar.config import Settings, load_settings
from metar.config.section import unknown
from metar.errors import MetarError
from metar.evaluation.benchmarks import FORMATS, format_of
from metar.files import write_text
from metar.home import DEFAULTS
from metar.training.checks import refused_keys
from metar.workflow import ONLY_CHECK

INVOCATION = "METAR_INVOCATION"


def configure(*layers: Path | Mapping[str, Any], on_cluster: bool) -> Settings:
    """`layers` override the defaults. Snakemake's own merge would mix model entries."""
    settings = load_settings(DEFAULTS, *(layer for layer in layers if layer != DEFAULTS))
    named = [*settings.benchmarks, *settings.evaluation.benchmarks]
    if strangers := sorted({format_of(settings, name) for name in named} - set(FORMATS)):
        problems = [unknown("benchmark", name, FORMATS) for name in strangers]
        raise MetarError.listing("Invalid configuration", problems)
    device, memory = settings.compute.device, settings.compute.gpu_memory_gb
    gpus = [] if on_cluster or device == "cpu" else local_gpus()
    device = ("cuda" if on_cluster or gpus else "cpu") if device == "auto" else device
    found = {
        "device": device,
        "rehearse": settings.compute.rehearse and device == "cuda",
        "gpu_memory_gb": memory or (gpus and gpus[0].memory_gb) or None,
    }
    settings = settings.model_copy(update={"compute": settings.compute.model_copy(update=found)})
    if problems := list(refused_keys(settings)):
        raise MetarError.listing("Invalid configuration", problems)
    return settings


def is_only_a_check() -> bool:
    return ONLY_CHECK in os.environ


def freeze(settings: Settings) -> Path:
    folder = Path(".snakemake/metar", uuid.uuid4().hex).absolute()
    write_text(settings.model_dump_json(indent=2), folder / "settings.json")
    os.environ[INVOCATION] = str(folder)
    return folder


def frozen_settings() -> Settings:
    return Settings.model_validate_json((_folder() / "settings.json").read_bytes())


def record_failure(message: str) -> None:
    write_text(message, _folder() / f"failure-{uuid.uuid4().hex}.txt")


def failures() -> list[str]:
    """Why this invocation's jobs stopped, on whichever node they ran."""
    return sorted({path.read_text("utf-8") for path in _folder().glob("failure-*.txt")})


def _folder() -> Path:
    return Path(os.environ[INVOCATION])
