"""Where a start stands, from what Snakemake, its jobs and SLURM each say. Any may be stale."""

import time
from pathlib import Path
from typing import Literal

import msgspec

from metar.cluster import queue
from metar.cluster.queue import Queued
from metar.errors import MetarError
from metar.gauges import Gauge
from metar.workflow import board
from metar.workflow.board import Entry, Post, Start

type State = Literal[
    "running", "queued", "failed", "stopped", "unknown", "waiting", "blocked", "not_run", "done"
]
type Verdict = tuple[State, str | None]

KILLED = "It ended without a word, as after `kill -9` or a lack of memory."


class JobStatus(msgspec.Struct):
    name: str
    state: State
    detail: str | None
    """The cause of a failure, or what a job waits for."""
    log: str | None
    progress: list[Gauge]
    host: str | None = None
    seconds: float | None = None
    slurm_id: str | None = None
    slurm_log: str | None = None
    restarts: int | None = None


class Status(msgspec.Struct):
    state: Literal["running", "finished", "failed", "interrupted", "killed", "silent"]
    targets: list[str]
    host: str
    pid: int
    began: float
    last_seen: float
    calls: int
    usd: float
    unsettled_usd: float
    budget_usd: float | None
    gpu_hours: float
    notes: list[str]
    jobs: list[JobStatus]


def status_of(folder: Path, start: Start, seconds_for_slurm: float) -> Status:
    notes, rows, spending = [start.note] if start.note else [], None, start.spending
    is_open = any(each.slurm_id and each.state == "started" for each in start.jobs.values())
    try:
        if start.slurm_name and is_open:
            rows = queue.jobs_named(start.slurm_name, seconds_for_slurm)
    except MetarError as error:
        notes.append(f"{error}, so SLURM's jobs are shown as they last reported.")
    try:
        spending = spending.up_to_date()
    except (MetarError, OSError) as error:
        notes.append(f"The spending may be more than is shown: {error}")

    life, jobs = start.pulse.life(), dict[str, JobStatus]()
    goes_on = not start.outcome and life == "alive"
    for name, entry in start.jobs.items():
        if entry.state == "waiting":
            verdict = _of_waiting([jobs[each] for each in entry.after], goes_on=goes_on)
            jobs[name] = JobStatus(name, *verdict, log=None, progress=[])
        else:
            jobs[name] = _of_begun(name, entry, board.read_post(folder, name), rows, start)
    total = spending.total
    return Status(
        start.outcome or ("running" if goes_on else "killed" if life == "dead" else "silent"),
        start.targets,
        start.pulse.host,
        start.pulse.pid,
        start.began,
        start.pulse.time,
        total.calls,
        round(total.usd, 6),
        round(abs(total.unsettled_usd), 6),
        start.budget_usd,
        total.gpu_seconds / 3600,
        notes,
        list(jobs.values()),
    )


def _of_waiting(before: list[JobStatus], *, goes_on: bool) -> Verdict:
    if lost := [job.name for job in before if job.state in ("failed", "blocked")]:
        return "blocked", f"needs {lost[0]}"
    unfinished = next((f"needs {job.name}" for job in before if job.state != "done"), None)
    return "waiting" if goes_on else "not_run", unfinished


def _of_begun(
    name: str, entry: Entry, post: Post | None, rows: dict[str, Queued] | None, start: Start
) -> JobStatus:
    row = (rows or {}).get(entry.slurm_id or "")
    if entry.state == "done":
        verdict: Verdict = "done", None
    elif entry.state == "failed":
        verdict = "failed", _cause(post, entry.error)
    elif row:
        verdict = _by_slurm(row, post)
    else:
        may_be_queued = bool(entry.slurm_id) and rows is None
        verdict = _by_itself(entry, post, may_be_queued=may_be_queued, goes_on=start.is_under_way)
    is_cancelled = start.outcome == "interrupted" and entry.state == "started"
    if is_cancelled and verdict[0] == "failed" and not (post and post.cause):
        verdict = "stopped", None
    job = JobStatus(name, *verdict, entry.log, post.gauges if post else entry.gauges)
    job.slurm_id, job.slurm_log = entry.slurm_id, entry.slurm_log
    job.restarts = int(row.restarts) if row and row.restarts.isdigit() else None
    if job.state != "running":
        job.progress = [msgspec.structs.replace(each, seconds_left=None) for each in job.progress]
    if job.state != "queued":
        job.host = (row and row.nodes) or (post.pulse.host if post else None)
    if post and job.state != "queued":
        job.seconds = (time.time() if job.state == "running" else post.pulse.time) - post.began
    return job


def _by_slurm(row: Queued, post: Post | None) -> Verdict:
    """The post may be that of an attempt before a requeue."""
    said = f"SLURM says {row.state}" + (f" ({row.reason})" if row.reason != "None" else "")
    if row.state in queue.WAITING:
        return "queued", said
    if row.state == "COMPLETED":
        return "done", None
    if row.state in queue.FAILED:
        return "failed", _cause(post, f"{said}.")
    if post and post.state == "failed" and row.state == "COMPLETING":
        return "failed", post.cause
    if row.state not in ("RUNNING", "CONFIGURING"):
        return "running" if post and post.state == "done" else "unknown", said
    if not post or post.state == "interrupted":
        return "running", "starting or ending" if post else "starting"
    return "running", None if post.pulse.life() == "alive" else _silence(post)


def _by_itself(entry: Entry, post: Post | None, *, may_be_queued: bool, goes_on: bool) -> Verdict:
    if post and post.state in ("done", "failed"):
        return post.state, post.cause
    if post and post.state == "running" and post.pulse.life() == "alive":
        return "running", None
    if may_be_queued:
        if post:
            return "unknown", f"{_silence(post)}; SLURM may have requeued it"
        return "queued" if goes_on else "unknown", "submitted, and not heard from yet"
    if post and post.state == "interrupted":
        return "stopped", None
    if entry.slurm_id:
        return "failed", "It has left SLURM's queue without a word."
    if post:
        return ("failed", KILLED) if post.pulse.life() == "dead" else ("unknown", _silence(post))
    return ("running", "starting") if goes_on else ("stopped", None)


def _cause(post: Post | None, from_slurm: str | None) -> str:
    if post and post.cause:  # which may be only the echo of a cancel or a lack of memory
        has_more = from_slurm and "SLURM" in from_slurm and "FAILED" not in from_slurm
        return f"{from_slurm}\n{post.cause}" if has_more else post.cause
    if post and not from_slurm and post.state != "done":
        return KILLED if post.state == "running" else "It was interrupted."
    return from_slurm or "Snakemake's own output has the cause."


def _silence(post: Post) -> str:
    return f"no sign of life since {time.strftime('%a %H:%M', time.localtime(post.pulse.time))}"
