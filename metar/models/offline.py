"""The models that a start does without: only their stored replies are used.

It is kept in the environment, which the start's jobs inherit.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from metar.errors import MetarError

VARIABLE = "METAR_OFFLINE"
ALL = "*"
"""Under `metar replay`, which loads no weights either."""


class NotStored(MetarError):
    def __init__(self, model: str, cache: Path) -> None:
        why = "`metar replay` asks no model" if is_replay() else "it cannot be asked"
        super().__init__(
            f"{cache} lacks a reply of {model} that these settings need, and {why}. "
            "Check that its `replies` folder is whole, and that the config is the study's own."
        )


def is_replay() -> bool:
    return os.environ.get(VARIABLE) == ALL


def is_offline(model: str) -> bool:
    return is_replay() or model in os.environ.get(VARIABLE, "").split()


def set_offline(models: Iterable[str]) -> None:
    os.environ[VARIABLE] = " ".join(models)
