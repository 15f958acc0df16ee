"""The models that a start does without: only their stored replies are used.

It is kept in the environment, which the start's jobs inherit.
"""

import os
from collections.abc import Iterable

from metar.errors import MetarError

VARIABLE = "METAR_OFFLINE"
ALL = "*"
"""Under `metar replay`, which loads no weights either."""


class NotStored(MetarError):
    def __init__(self, model: str) -> None:
        why = "`metar replay` asks no model" if is_replay() else "it cannot be asked"
        super().__init__(f"The cache lacks a reply of {model} that these settings need, and {why}.")


def is_replay() -> bool:
    return os.environ.get(VARIABLE) == ALL


def is_offline(model: str) -> bool:
    return is_replay() or model in os.environ.get(VARIABLE, "").split()


def set_offline(models: Iterable[str]) -> None:
    os.environ[VARIABLE] = " ".join(models)
