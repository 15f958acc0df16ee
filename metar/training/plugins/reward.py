"""The reward: 1 if the checker of the response's row finds it right, else 0."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

from metar.checkers import Checker, checker, own
from metar.errors import MetarError
from metar.matching import Matching
from metar.tags import after_reasoning


def reward(
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any],
    matching: Matching,
    backbone: str,
    format_only: bool,
    chat_template_kwargs: Mapping[str, Any] | None = None,
    checker_files: Mapping[str, str] | None = None,
    stop_file: str | None = None,
    language: str = "en",
    **_: object,
) -> dict[str, float]:
    """The `format_only` control rewards any answer. `acc` is whether it is right."""
    text = _opening(backbone, **chat_template_kwargs or {}) + solution_str
    name = extra_info.get("checker")
    riddle = {"answer": ground_truth, "aliases": extra_info["aliases"], "matching": matching}
    key = json.loads(extra_info["key"]) if name else riddle | {"language": language}
    try:
        check = _checker(name or "match", (checker_files or {}).get(name or ""))
        score = check(after_reasoning(text), key)
    except MetarError as error:
        if stop_file:  # verl would bury it in its log
            Path(stop_file).write_text(f"{error}.")
        raise
    right = float(score.correct)
    return {"score": float(score.extracted is not None) if format_only else right, "acc": right}


@cache
def _checker(name: str, file: str | None) -> Checker:
    """A user's own is named by its hash."""
    if file and own.name_of(Path(file)) != name:
        raise MetarError(f"{file} has changed since this run began. Run the same command again.")
    return checker(file or name)


@cache
def _opening(backbone: str, **chat_template_kwargs: object) -> str:
    """QwQ's template opens the reasoning. Without that tag, a cut-off thought would count."""
    prompt = AutoTokenizer.from_pretrained(backbone).apply_chat_template(
        [{"role": "user", "content": "?"}],
        add_generation_prompt=True,
        tokenize=False,
        **chat_template_kwargs,
    )
    return "<think>" if prompt.rstrip().endswith("<think>") else ""
