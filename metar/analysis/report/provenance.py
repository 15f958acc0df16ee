"""How a study came about: its cost, its settings and its software."""

import platform
from importlib.metadata import version
from typing import Any

import polars as pl
import yaml

from metar import paths
from metar.analysis.catalogue import SHOWN_SETTINGS
from metar.analysis.report.redaction import redact_paths, verl_settings
from metar.cluster.usage import gpu_hours
from metar.config import Settings
from metar.files import digest, read_json

STACK = ("torch", "verl", "vllm", "ray", "transformers", "sentence-transformers")


def spending(ledger: pl.DataFrame) -> pl.DataFrame:
    amounts = pl.sum("calls", "input_tokens", "output_tokens")
    billed = pl.sum("usd").alias("billed, $")
    unsettled = pl.sum("unsettled_usd").abs()  # rounding may leave it just below zero
    stages = ledger.group_by("stage")
    return stages.agg(amounts, billed, unsettled.alias("unsettled, $")).sort("stage")


def gpu_time(settings: Settings) -> pl.DataFrame:
    rows = [(*job, hours) for job, hours in sorted(gpu_hours(settings.cache).items())]
    return pl.DataFrame(
        rows, {"job": pl.String, "for": pl.String, "GPU hours": pl.Float64}, orient="row"
    )


def gpu(settings: Settings) -> str:
    """As far as the settings say which."""
    kind, memory = settings.compute.gpu_type, settings.compute.gpu_memory_gb
    return ", ".join(filter(None, [kind, f"{memory:.0f} GB" if memory else None]))


def settings_text(settings: Settings, models: set[str]) -> str:
    """The page may be mailed, so addresses, accounts and request bodies are left out."""
    shown: dict[str, Any] = settings.model_dump(mode="json", include=SHOWN_SETTINGS)
    runs = [run | {"verl": verl_settings(run["verl"])} for run in shown["training"]["runs"]]
    shown["training"] = {"runs": runs}
    shown["models"] = {
        name: {"source": entry.source, "sampling": entry.sampling.model_dump(exclude_none=True)}
        for name, entry in settings.models.items()
        if name in models
    }
    shown["prompt_hashes"] = {name: digest(template)[:12] for name, template in settings.prompts}
    return yaml.safe_dump(
        redact_paths(shown),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=100,
    )


def versions(settings: Settings) -> dict[str, str]:
    record = paths.ENVIRONMENT.at(settings)
    stack = read_json(record, dict[str, str]) if record.exists() else {}
    own = {
        "METAR": version("metar-riddles"),
        "Python": platform.python_version(),
        "Snakemake": version("snakemake"),
    }
    return own | {name: stack[name] for name in STACK if name in stack}
