"""Child processes that do not outlive the job that started them."""

import ctypes
import os
import signal
import subprocess
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from metar.errors import MetarError

SECONDS_TO_STOP = 30
# Linux can end a child when its parent dies, even of `kill -9`.
PRCTL, SET_PARENT_DEATH_SIGNAL = getattr(ctypes.CDLL(None), "prctl", None), 1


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
            preexec_fn=partial(PRCTL, SET_PARENT_DEATH_SIGNAL, signal.SIGTERM) if PRCTL else None,
        )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_STOP)
        with suppress(ProcessLookupError):  # a child that it left behind would hold its GPU
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run_to_the_end(
    what: str, command: Sequence[str], environment: Mapping[str, str], log: Path
) -> None:
    with running(command, environment, log) as process:
        if process.wait():
            raise MetarError(f"{what} failed. {last_lines(log)}")


def last_lines(log: Path, count: int = 25) -> str:
    with log.open(errors="replace") as file:
        return f"The end of {log}:\n{''.join(deque(file, count))}"
