"""Why a response was judged as it was, in plain words."""

import json
from typing import Any, NamedTuple

from metar import checkers
from metar.config import Settings
from metar.evaluation.benchmarks import benchmark

MAX_QUOTED = 300
MAX_ALIASES = 8
UNREAD = {
    "cut_off": "It reached the token limit before it finished, so no answer was read from it",
    "refused": "The provider refused the prompt, or filtered the response",
}


class Judging(NamedTuple):
    """What can be said of a question's checker."""

    answer: str
    """A sentence with the right answer."""
    right: str
    wrong: str
    """With {} for the answer that was read, as in `right`."""
    no_answer: str


def kind_of(settings: Settings, name: str) -> str:
    """A built-in checker's name, "own" for a user's file, or else "rules"."""
    if settings.benchmark(name).checker_file:
        return "own"
    score = benchmark(settings, name).score
    return next((kind for kind, each in checkers.BUILT_IN.items() if each is score), "rules")


def judging(kind: str, key: Any) -> Judging:
    if isinstance(key, int):  # AIME's
        kind, key = "math", {"answer": key}
    match kind:
        case "multiple_choice":
            return Judging(
                f"The right option is {key['right']}, {_quoted(key['options'][key['right']])}.",
                "It chose {}.",
                "It chose {}, which is wrong.",
                "It does not settle on one of the options",
            )
        case "match":
            aliases = ", ".join(map(_quoted, key["aliases"][:MAX_ALIASES]))
            more = " and others" * (len(key["aliases"]) > MAX_ALIASES)
            return Judging(
                f"The right answer is {_quoted(key['answer'])}"
                + (f", also accepted as {aliases}{more}." if aliases else "."),
                "Its answer {} matches.",
                "Its answer {} matches neither the right answer nor an alias.",
                "It has no answer between <answer> and </answer>",
            )
        case "math":
            return Judging(
                f"The right answer is {_quoted(key['answer'])}.",
                "Its answer {} has the right value.",
                "Its answer {} does not have the right value.",
                "It states no final answer",
            )
        case "own":
            given = key.get("answer") is not None
            return Judging(
                f"The table's answer is {_quoted(key['answer'])}." if given else "",
                "Your checker accepted the response.",
                "Your checker rejected the response.",
                "It has no text",
            )
    return Judging(
        f"The benchmark's own solution is {_quoted(key['answer'])}.",
        "The benchmark's checker accepted its answer {}.",
        "The benchmark's checker rejected its answer {}.",
        "It has no final answer in a form that the benchmark's checker reads",
    )


def explain(question: Judging, outcome: str, extracted: str | None, official: bool) -> str:
    if outcome in ("right", "wrong"):
        verdict = getattr(question, outcome).format(_quoted(extracted or ""))
    else:
        cause = UNREAD.get(outcome, f"{question.no_answer} outside its reasoning")
        verdict = f"{cause}. That counts as wrong."
    sentences = [verdict, question.answer]
    if official != (outcome == "right"):
        other = "right" if official else "wrong"
        sentences.append(f"The benchmark's published scorer would call it {other}.")
    return " ".join(filter(None, sentences))


def shortened(text: str, length: int) -> str:
    """On one line."""
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _quoted(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"“{shortened(text, MAX_QUOTED)}”"
