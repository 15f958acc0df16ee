"""A user's own checker: a Python file with `check(response, row)`, which says True or False."""

import runpy
import traceback
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from metar.errors import MetarError
from metar.files import file_digest


def check(file: Path, response: str, row: dict[str, Any]) -> bool:
    function = load(file)
    try:
        verdict = function(response, deepcopy(row))
    except Exception as error:  # a failure is never a wrong answer
        raise MetarError(f"{_where(file, error)}, on the response {response[-200:]!r}") from error
    if isinstance(verdict, str) or verdict not in (True, False):
        raise MetarError(f"{file}: `check` must return True or False, not {verdict!r}.")
    return bool(verdict)


@cache
def load(file: Path) -> Callable[[str, dict[str, Any]], object]:
    try:
        function = runpy.run_path(str(file)).get("check")
    except Exception as error:
        raise MetarError(_where(file, error)) from error
    if not callable(function):
        raise MetarError(f"{file} has no function `check(response, row)`.")
    return function  # type: ignore[no-any-return]


def _where(file: Path, error: Exception) -> str:
    frames = [
        each for each in traceback.extract_tb(error.__traceback__) if each.filename == str(file)
    ]
    return (
        f"{file}{f', line {frames[-1].lineno}' if frames else ''}: {type(error).__name__}: {error}"
    )


def name_of(file: Path) -> str:
    """By its content, since as a reward it shapes the weights."""
    return f"file_{file_digest(file)}"
