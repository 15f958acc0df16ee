"""`metar status`: the latest run in this folder, in words or as JSON."""

import re
import textwrap
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

import msgspec

from metar.gauges import Gauge
from metar.workflow import board
from metar.workflow.status import JobStatus, Status, status_of

IN_FULL = ("running", "queued", "failed", "stopped", "unknown")
BY_RULE = ("waiting", "blocked", "not_run", "done")
HEADLINES = {
    "running": "Running since {began}, on {host} (process {pid}).",
    "finished": "Finished {seen}.",
    "failed": "Failed {seen}. Fix the cause, and run the same command to resume.",
    "interrupted": "Interrupted {seen}. Run the same command to resume.",
    "killed": "Snakemake was killed, and last seen {seen}. No further job will begin. "
    "To go on, run your command once with `--unlock`, and then with `--rerun-incomplete`.",
    "silent": "Snakemake has given no sign of life since {seen}. Process {pid} on {host} was "
    "probably killed. Run this there to be sure.",
}
POINTS_OF_A_TREND = 4
# A cause may quote a server, whose text must not steer the terminal.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(*, as_json: bool, seconds_for_slurm: float) -> None:
    status = status_of(*board.last_start(), seconds_for_slurm)
    if as_json:
        print(msgspec.json.format(msgspec.json.encode(status)).decode())
    else:
        print(CONTROLS.sub("", "\n".join(lines_of(status))))


def lines_of(status: Status) -> Iterator[str]:
    began, seen = (
        time.strftime("%a %d %b %H:%M", time.localtime(each))
        for each in (status.began, status.last_seen)
    )
    yield HEADLINES[status.state].format(began=began, seen=seen, host=status.host, pid=status.pid)
    yield from status.notes
    by_state = defaultdict(list)
    for job in status.jobs:
        by_state[job.state.replace("_", " ")].append(job)
    states = [name.replace("_", " ") for name in (*IN_FULL, *BY_RULE)]
    counts = (f"{len(by_state[state]):,} {state}" for state in states if state in by_state)
    yield f"Target: {', '.join(status.targets)}"
    yield f"Jobs:   {', '.join(counts) or 'none'}"
    yield f"Spent:  {_spent(status)}"
    for state in states:
        if jobs := by_state.get(state):
            yield f"\n{state.capitalize()}"
            yield from _in_full(jobs) if state in IN_FULL else _by_rule(jobs)


def _spent(status: Status) -> str:
    budget = "" if status.budget_usd is None else f" of ${status.budget_usd:,.2f}"
    held = f", and ${status.unsettled_usd:,.2f} held for calls in flight or lost"
    return (
        f"${status.usd:,.2f}{budget}{held if status.unsettled_usd >= 0.005 else ''}; "
        f"{status.calls:,} calls; {status.gpu_hours:,.1f} GPU hours"
    )


def _in_full(jobs: list[JobStatus]) -> Iterator[str]:
    for job in jobs:
        facts = [
            job.slurm_id and f"SLURM job {job.slurm_id}",
            job.restarts and f"requeued {'once' if job.restarts == 1 else f'{job.restarts} times'}",
            job.host and f"on {job.host}",
            job.seconds and f"for {_duration(job.seconds)}",
        ]
        known = ", ".join(str(fact) for fact in facts if fact)
        yield f"  {job.name}" + (f" ({known})" if known else "")
        details = [*map(_gauge, job.progress), job.detail]
        if job.seconds is not None or not job.slurm_id:  # or it never began
            details.append(job.log and f"Log: {job.log}")
        if job.state == "failed":
            details.append(job.slurm_log and f"SLURM's log: {job.slurm_log}")
        yield from (textwrap.indent(each.rstrip(), "    ") for each in details if each)


def _by_rule(jobs: list[JobStatus]) -> Iterator[str]:
    """A finished training run keeps a line of its own."""
    rules = Counter(job.name.split()[0] for job in jobs)
    listed = ", ".join(f"{count:,} {rule}" for rule, count in rules.items())
    yield from (f"  {line}" for line in re.findall(r"(\S.{0,95}(?:,|$))", listed))
    for gauge in (gauge for job in jobs for gauge in job.progress):
        if gauge.accuracy is not None:
            yield f"  {_gauge(gauge)}"


def _gauge(gauge: Gauge) -> str:
    total = "" if gauge.total is None else f" of {gauge.total:,}"
    parts = [f"{gauge.title}: {gauge.done:,}{total} {gauge.unit}"]
    if gauge.seconds_left:
        parts.append(f"about {_duration(gauge.seconds_left)} left")
    if gauge.accuracy is not None:
        parts.append(f"{gauge.accuracy:.1%} of rollouts right")
    if points := [*gauge.held_out[:1], *gauge.held_out[1:][1 - POINTS_OF_A_TREND :]]:
        parts.append("held out " + ", ".join(f"{share:.1%} at step {n}" for n, share in points))
    return "; ".join(filter(None, [*parts, gauge.note]))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} hours" if seconds < 48 * 3600 else f"{seconds / 86400:.1f} days"
