"""Asking a multiple-choice question, and scoring the response."""

from collections.abc import Mapping
from typing import Any

from metar.config import Settings
from metar.evaluation.benchmark import Question, Score
from metar.evaluation.scoring.choice import chosen_letter as chosen_letter
from metar.prompts import render


def question(
    settings: Settings, id: str, stem: str, options: Mapping[str, str], right: str
) -> Question:
    if right not in options:
        raise ValueError(f"question {id} has no right answer; is this the unlabelled test split?")
    messages = render(settings.prompts.multiple_choice, question=stem, options=options)
    return Question(id, messages, {"stem": stem, "options": dict(options), "right": right})


def score(text: str, key: Any) -> Score:
    letter = chosen_letter(text, key["options"])
    return Score(letter, correct=letter == key["right"], official=letter == key["right"])
