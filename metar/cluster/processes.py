"""Child processes that do not outlive the job that started them."""

import os
import signal
import subprocess
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from metar.errors import MetarError

SECONDS_TO_STOP = 30
# It joins the child's process group, and ends it when its input closes, as at the job's `kill -9`.
GUARD = ["/bin/sh", "-c", "trap '' TERM; read _; kill -TERM 0; sleep 10; kill -KILL 0"]


@contextmanager
def running(
    command: Sequence[str], environment: Mapping[str, str], log: Path
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a command for the length of the block, appending its output to `log`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
    with (
        process,
        subprocess.Popen(
            GUARD,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=process.pid,
        ),
    ):
        try:
            yield process
        finally:
            try:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SECONDS_TO_STOP)
            finally:
                with suppress(ProcessLookupError):  # a child that it left would hold its GPU
                    os.killpg(process.pid, signal.SIGKILL)


def run_logged(
    what: str, command: Sequence[str], environment: Mapping[str, str], log: Path
) -> None:
    with running(command, environment, log) as process:
        if process.wait():
            raise MetarError(f"{what} failed. {last_lines(log)}")


def last_lines(log: Path, count: int = 25) -> str:
    with log.open(errors="replace") as file:
        return f"The end of {log}:\n{''.join(deque(file, count))}"
