"""What one start of Snakemake hands to its jobs, which may run days after the config was edited."""

import os
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from metar.config import Settings
from metar.errors import MetarError
from metar.files import digest, read_json, write_json, write_text
from metar.step import Job, stage_of, steps_of
from metar.workflow.board import STARTS
from metar.workflow.provenance import Record

VARIABLE = "METAR_INVOCATION"


class Doubt(msgspec.Struct):
    """Until these jobs have shown that they can do without what is lacking, nothing is spent."""

    jobs: list[str]
    lacking: list[str]


class Order(msgspec.Struct):
    stage: str
    rule: str
    wildcards: Mapping[str, str]
    inputs: list[str]
    outputs: list[str]
    named_files: Mapping[str, Any]
    record: Record
    is_guarded: bool
    """It may neither pay nor train, as that would be the doing of new code."""
    doubt: Doubt

    def job(self, settings: Settings) -> Job:
        inputs, outputs = (list(map(Path, files)) for files in (self.inputs, self.outputs))
        step = steps_of(self.stage)[self.rule]
        return Job(self.rule, step, settings, self.wildcards, inputs, outputs, self.named_files)


def freeze(
    settings: Settings, records: Mapping[Job, Record], guarded: set[Job], doubt: Doubt
) -> Path:
    os.environ[VARIABLE] = str((STARTS / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}").absolute())
    write_text(settings.model_dump_json(indent=2), folder() / "settings.json")
    for job, record in records.items():
        inputs, outputs = (list(map(str, files)) for files in (job.inputs, job.outputs))
        names = (stage_of(job.rule), job.rule, job.wildcards)
        order = Order(*names, inputs, outputs, job.named_files, record, job in guarded, doubt)
        write_json(order, _order_file(job.log))
    return folder()


def frozen_settings(start: Path | None = None) -> Settings:
    """Those of this process's own start, unless it is given the folder of another."""
    return Settings.model_validate_json(((start or folder()) / "settings.json").read_bytes())


def order_for(log: Path) -> Order:
    if not _order_file(log).exists():
        raise MetarError("This job has no step. METAR's rules cannot be used under other names.")
    return read_json(_order_file(log), Order)


def _order_file(log: Path) -> Path:
    return folder() / f"job-{digest(str(log))}.json"


def folder() -> Path:
    return Path(os.environ[VARIABLE])
