from pathlib import Path
from typing import Any

from metar.training.rehearsal import rehearse
from metar.workflow.job import job

snakemake: Any

with job(snakemake) as settings:
    rehearse(
        settings,
        snakemake.wildcards.run,
        Path(snakemake.input.data),
        Path(snakemake.output[0]),
        snakemake.threads,
    )
