"""Putting a question to SLURM. This module is quick to import, for `metar status`."""

import os
import shlex
import subprocess
from typing import NamedTuple

from metar.cluster.sbatch import SHOW_HIDDEN
from metar.errors import MetarError

WAITING = {"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SUSPENDED"}
# NODE_FAIL and PREEMPTED are not here: SLURM may yet requeue such a job.
FAILED = {"FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE", "BOOT_FAIL"}


class Queued(NamedTuple):
    state: str
    restarts: str
    nodes: str
    reason: str


def ask(*command: str, seconds: float | None = None) -> str:
    # Times as seconds since 1970, whatever format the user has chosen.
    environment = os.environ | SHOW_HIDDEN | {"SLURM_TIME_FORMAT": "%s"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=seconds)
    if done.returncode:
        raise MetarError(f"`{shlex.join(command)}` says: {done.stderr.strip()}")
    return done.stdout.strip()


def jobs_named(name: str, seconds: float) -> dict[str, Queued]:
    """By id. SLURM forgets a job some minutes after its end."""
    fields = "--Format=JobID:|,State:|,RestartCnt:|,NodeList:|,Reason:"
    try:
        said = ask(
            "squeue", "--noheader", "--states=all", f"--name={name}", fields, seconds=seconds
        )
    except subprocess.TimeoutExpired:
        raise MetarError(f"`squeue` gave no answer in {seconds:g} s (see --wait)") from None
    except OSError as error:
        raise MetarError(f"`squeue` cannot be run here ({error.strerror})") from None
    rows = [line.split("|", 4) for line in said.splitlines() if line.count("|") >= 4]
    return {job: Queued(*rest) for job, *rest in rows}
