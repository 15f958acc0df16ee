"""A SLURM job that puts itself back in the queue, under its own id, while Snakemake waits on.

SLURM does that by itself only after a preemption, or once it has noticed that a node is dead.
"""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from metar.cluster.queue import ask
from metar.cluster.sbatch import SUBMITTED
from metar.cluster.slurm import job_field
from metar.errors import MetarError

log = logging.getLogger(__name__)

SECONDS_BEFORE_THE_LIMIT = 30
POLL_SECONDS = 300
SECONDS_TO_BE_ENDED = 600


def own_job() -> str | None:
    """The id of this job, if Snakemake submitted it. A user's own allocation is left alone."""
    job = os.environ.get("SLURM_JOB_ID")
    return job if job and SUBMITTED in os.environ else None


def requeue(job: str, reason: str) -> NoReturn:
    # `scontrol requeue` would bring even a cancelled job back.
    if job_field(job, "%T") == "RUNNING":
        log.info(f"{reason} Job {job} goes back in the queue.")
        ask("scontrol", "requeue", job)
    signal.alarm(0)
    time.sleep(SECONDS_TO_BE_ENDED)
    raise MetarError(f"{reason} SLURM did not restart job {job}.")


@contextmanager
def requeue_before_time_limit(progress: Callable[[], int], advice: str) -> Iterator[None]:
    """Requeue just before the limit, unless a whole allocation brought no progress that is kept."""
    job = own_job()
    if not job:
        yield
        return
    at_the_start = progress()

    def look_at_the_clock(*_: object) -> None:
        left = _seconds_left(job)  # asked again and again, since a limit can be changed
        if left > SECONDS_BEFORE_THE_LIMIT:
            signal.alarm(min(left - SECONDS_BEFORE_THE_LIMIT, POLL_SECONDS))
            return
        if progress() == at_the_start:
            raise MetarError(f"The job reached its time limit with nothing saved. {advice}")
        requeue(job, "The time limit is near.")

    signal.signal(signal.SIGALRM, look_at_the_clock)
    signal.alarm(1)
    try:
        yield
    finally:
        signal.alarm(0)


def _seconds_left(job: str) -> int:
    try:
        return int(job_field(job, "%e")) - int(time.time())
    except MetarError, ValueError:  # the controller is busy, or there is no limit
        return SECONDS_BEFORE_THE_LIMIT + POLL_SECONDS
