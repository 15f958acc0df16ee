"""The reward: 1 if the response's final answer is the riddle's, else 0."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from transformers import AutoTokenizer

from metar.matching import Matching, is_answer
from metar.tags import after_reasoning, last_tag


def reward(
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any],
    matching: Matching,
    backbone: str,
    format_only: bool,
    chat_template_kwargs: Mapping[str, Any] | None = None,
    **_: object,
) -> dict[str, float]:
    """The `format_only` control rewards any answer in its tags. `acc` is whether it is right."""
    text = _opening(backbone, **chat_template_kwargs or {}) + solution_str
    guess = last_tag(after_reasoning(text), "answer")
    right = float(is_answer(guess, ground_truth, extra_info["aliases"], matching))
    return {"score": float(guess is not None) if format_only else right, "acc": right}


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
