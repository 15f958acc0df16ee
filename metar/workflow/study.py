"""A study's settings: its config over METAR's defaults, with what only this machine can say."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from metar.cluster.gpus import local_gpus
from metar.config import Settings, load_settings
from metar.errors import MetarError
from metar.home import DEFAULTS
from metar.step import declared_steps


def configure(*layers: Path | Mapping[str, Any], on_cluster: bool) -> Settings:
    """`layers` override the defaults. Snakemake's own merge would mix model entries."""
    settings = load_settings(DEFAULTS, *(layer for layer in layers if layer != DEFAULTS))
    device, memory = settings.compute.device, settings.compute.gpu_memory_gb
    gpus = [] if on_cluster or device == "cpu" else local_gpus()
    device = ("cuda" if on_cluster or gpus else "cpu") if device == "auto" else device
    found = {
        "device": device,
        "rehearse": settings.compute.rehearse and device == "cuda",
        "gpu_memory_gb": memory or (gpus and gpus[0].memory_gb) or None,
    }
    settings = settings.model_copy(update={"compute": settings.compute.model_copy(update=found)})
    if problems := [each for step in declared_steps().values() for each in step.refusals(settings)]:
        raise MetarError.listing("Invalid configuration", problems)
    return settings
