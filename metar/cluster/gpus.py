"""This machine's GPUs, as its driver lists them, and no more than CUDA is allowed to see."""

import os
import shutil
import subprocess
from itertools import takewhile
from typing import NamedTuple

MIN_DRIVER = {12: 525, 13: 580}  # for each major version of CUDA


class Gpu(NamedTuple):
    driver: int
    memory_gb: float | None
    """None where the GPU shares the host's memory."""


def local_gpus() -> list[Gpu]:
    if not shutil.which("nvidia-smi"):
        return []
    query = [
        "nvidia-smi",
        "--query-gpu=driver_version,memory.total",
        "--format=csv,noheader,nounits",
    ]
    done = subprocess.run(query, capture_output=True, text=True)
    rows = [] if done.returncode else [line.split(", ") for line in done.stdout.splitlines()]
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:  # nvidia-smi ignores it
        names = [name.strip() for name in visible.split(",")]
        usable = takewhile(lambda name: name and not name.startswith("-"), names)
        rows = rows[: len(list(usable))]
    return [
        Gpu(int(driver.partition(".")[0]), int(mib) / 1024 if mib.isdigit() else None)
        for driver, mib in rows
    ]
