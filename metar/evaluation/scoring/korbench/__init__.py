"""KOR-Bench's verdicts. The comparison depends on the category, the rule and the row."""

import re
from typing import Any

from metar.evaluation.scoring.faults import Fault, Faults
from metar.evaluation.scoring.korbench import comparisons
from metar.final_answer import (
    MAX_ANSWER_LENGTH,
    Found,
    after_the_last_cue,
    between,
    last_boxed,
    last_tagged,
    latest,
    unwrapped,
)

INEQUALITIES = {178, 179}
LATEX = {18, 73, 74, 77, 94, 115, 116, 117, 121, 122, 123, 125, 131, 132, 134, 135, 136, 141, 143}
LATEX |= {145, 146, 147, 149, *range(151, 157), 160, 161, 162, 164, 165, 166, 170, 206, 209}
LATEX |= {*range(211, 216), 217, 218}
OPERATIONS = {18: comparisons.members} | dict.fromkeys((23, 24, 25), comparisons.matrix)
PUZZLES = {
    1: comparisons.letters,
    2: comparisons.any_affix,
    3: comparisons.all_words,
    4: comparisons.any_anagram,
    5: comparisons.assignments,
    9: comparisons.filled_equation,
    10: comparisons.twenty_four,
    18: comparisons.arrows,
}


def judge(text: str, key: Any, faults: Faults) -> tuple[str | None, bool]:
    answer = _read(text, key["category"], faults)
    if answer is None:
        return None, False
    gold = key["answer"].partition("[[")[2].partition("]]")[0]
    return answer, comparison_for(key)(answer, gold, faults)


def comparison_for(key: Any) -> comparisons.Comparison:
    match key["category"]:
        case "puzzle":
            return PUZZLES.get(key["rule"], comparisons.cells)
        case "logic":
            return comparisons.truth_table if key["rule"] == 5 else comparisons.statements
        case "operation" if key["index"] in INEQUALITIES:
            return comparisons.inequalities
        case "operation" if key["rule"] in OPERATIONS:
            return OPERATIONS[key["rule"]]
        case "operation" if key["index"] in LATEX:
            return comparisons.expressions
        case "operation" if "or" in key["answer"]:
            return comparisons.solutions
    return comparisons.text


def _read(text: str, category: str, faults: Faults) -> str | None:
    asked_for = (
        next(between(text, "[[", "]]"), None) if Fault.FIRST_ANSWER in faults else _last(text)
    )
    if Fault.STRICT_FORMAT in faults:
        if category != "puzzle":
            asked_for = asked_for or next(between(text, "$\\boxed{", "}$"), None)
            if Fault.ANY_BRACKET in faults:
                asked_for = asked_for or next(between(text, "[", "]"), None)
        return latest(asked_for)
    answer = latest(asked_for, last_tagged(text), last_boxed(text))
    if answer is None:
        return _stated(text)
    inner = _last(answer) if "[[" in answer else None
    return unwrapped(inner.text if inner else answer)


def _last(text: str) -> Found | None:
    """An empty pair only repeats the format, and a stray opening is passed over."""
    filled = [found for found in between(text, "[[", "]]") if found.text.strip("[];, ")]
    if not filled:
        return None
    return filled[-1]._replace(text=re.split(r"(?<=[^\[])\[\[", filled[-1].text)[-1])


def _stated(text: str) -> str | None:
    """One line that is stated as the answer, or a whole response in single brackets."""
    stated = latest(after_the_last_cue(text))
    line = unwrapped(re.sub(r"\\[\[\]()]", "", stated or text).strip().removesuffix("."))
    is_bracketed = line.startswith("[") and line.endswith("]")
    if "\n" in line or not (stated or is_bracketed) or len(line) > MAX_ANSWER_LENGTH:
        return None
    return line[1:-1].strip() if is_bracketed else line
