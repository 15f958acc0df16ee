"""Asking a multiple-choice question, and scoring the response."""

from collections.abc import Mapping

from metar import checkers
from metar.checkers.choice import chosen_letter as chosen_letter
from metar.config import Settings
from metar.evaluation.benchmark import Question
from metar.prompts import render


def question(
    settings: Settings, id: str, stem: str, options: Mapping[str, str], right: str
) -> Question:
    if right not in options:
        raise ValueError(f"question {id} has no right answer; is this the unlabelled test split?")
    messages = render(settings.prompts.multiple_choice, question=stem, options=options)
    return Question(id, messages, {"stem": stem, "options": dict(options), "right": right})


score = checkers.multiple_choice
