"""How verl's processes show that they get somewhere. Its log grows even while it hangs."""

import os
from pathlib import Path

VARIABLE = "METAR_HEARTBEAT"


def beat() -> None:
    Path(os.environ[VARIABLE]).touch()


def last_beat(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.exists() else None
