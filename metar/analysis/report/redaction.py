"""The page may be mailed, so it names no key, server or folder of the user's."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from metar.hub import DATASET_URL

REDACTED = "…"
# Any of verl's keys may hold a secret, so only values that plainly shape the training are shown.
RECIPE_KEY = re.compile(r"(algorithm|actor_rollout_ref|data|critic)\..*")
PRIVATE_KEY = re.compile(r".*([._](key|token|secret|password|port|host|id)|\.env\w*\..*)", re.I)
CHOICE_KEY = re.compile(r".*[._](mode|estimator|type|dtype|penalty|strategy|optimizer|style)")


def redact_paths(value: Any) -> Any:
    """Of an address, or a path outside the study, only the file's name is left."""
    if isinstance(value, Mapping):
        return {key: redact_paths(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [redact_paths(each) for each in value]
    if not isinstance(value, str) or value.startswith(DATASET_URL):
        return value
    if "://" in value:
        return f"{REDACTED}/{PurePosixPath(urlsplit(value).path).name}"
    return (
        f"{REDACTED}/{PurePosixPath(value).name}" if value.startswith(("/", "~", "..")) else value
    )


def verl_settings(section: Mapping[str, Any], above: str = "") -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for name, value in section.items():
        key = above + name.lstrip("+")
        if isinstance(value, Mapping):
            shown |= verl_settings(value, f"{key}.")
        else:
            shown[key] = value if _is_public(key, value) else REDACTED
    return shown


def _is_public(key: str, value: object) -> bool:
    if not RECIPE_KEY.fullmatch(key) or PRIVATE_KEY.fullmatch(key):
        return False
    if isinstance(value, list):
        return all(_is_public(key, each) for each in value)
    if isinstance(value, str):  # YAML reads 1e-6 as text
        choice = r"[\w-]+" if CHOICE_KEY.fullmatch(key) else r"\d+e-?\d"
        return bool(re.fullmatch(choice, value))
    return not isinstance(value, Mapping)
