"""KOR-Bench's verdicts. The comparison depends on the category, the rule and the row."""

import re
from collections import Counter
from typing import Any

from metar.evaluation.scoring import arithmetic
from metar.evaluation.scoring.faults import Fault, Faults
from metar.evaluation.scoring.latex import same_expressions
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


def judge(text: str, key: Any, faults: Faults) -> tuple[str | None, bool]:
    category, rule = key["category"], key["rule"]
    answer = _read(text, category, faults)
    if answer is None:
        return None, False
    gold = key["answer"].partition("[[")[2].partition("]]")[0]
    if category == "puzzle":
        return answer, _puzzle(answer, gold, rule, faults)
    if category == "operation":
        return answer, _operation(answer, gold, rule, key["index"], faults)
    if category != "logic":
        return answer, _plain(answer) == gold
    given, wanted = (_without(f"[[{each.strip()}]]", '"\n .') for each in (answer, gold))
    if rule == 5:  # its parts may come in any order
        return answer, sorted(given.split(";")) == sorted(wanted.split(";"))
    return answer, given == wanted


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


def _operation(answer: str, gold: str, rule: int, index: int, faults: Faults) -> bool:
    plain = _plain(answer)
    if index in INEQUALITIES:
        given, wanted = (re.findall(r"[≤≥]-?\d+\.?\d*", _plain(each)) for each in (answer, gold))
        return sorted(given) == sorted(wanted)
    if rule == 18:
        return Counter(_word_characters(plain)) == Counter(_word_characters(gold))
    if rule in (23, 24, 25):
        number = r"\d+" if Fault.SIGN_IGNORED in faults else r"-?\d+"
        given, wanted = (
            re.findall(number, each.replace("\N{MINUS SIGN}", "-")) for each in (plain, gold)
        )
        return [n.lstrip("0") for n in given] == [n.lstrip("0") for n in wanted]
    if index in LATEX:
        ours, theirs = _math(answer), _math(gold)
        parts = (each.split("or") if "or" in theirs else [each] for each in (ours, theirs))
        same = same_expressions(*parts)
        return ours == theirs if same is None else same
    if "or" in gold:
        pieces = plain.replace("\\text{or}", "or").split("or")
        return sorted(pieces) == sorted(_plain(gold).split("or"))
    return plain == gold


def _puzzle(answer: str, gold: str, rule: int, faults: Faults) -> bool:
    letters = re.sub("[^A-Za-z]", "", answer).lower()
    match rule:
        case 1:
            return letters == re.sub("[^A-Za-z]", "", gold).lower()
        case 2:
            return letters in gold.split(",")
        case 3:
            return sorted(re.findall(r"\w+", answer.lower())) == sorted(gold.split(" "))
        case 4:
            return letters in (gold if Fault.SUBSTRING in faults else gold.split())
        case 5:
            return sorted("".join(answer.split()).split(",")) == sorted(gold.split(","))
        case 9:
            given, wanted = (re.findall("[-+*/]", _left_side(each)) for each in (answer, gold))
            return given == wanted and _comes_to(answer, int(gold.partition("=")[2]), faults)
        case 10:
            first = gold.partition("\n")[0]
            given, wanted = (sorted(_word_characters(_left_side(each))) for each in (answer, first))
            return given == wanted and _comes_to(answer, 24, faults)
        case 18:
            return re.sub(r"[,\s\[\]]", "", answer) == re.sub(r"[,\s\[\]]", "", gold)
    return _word_characters(answer) == _word_characters(gold)


def _comes_to(equation: str, target: int, faults: Faults) -> bool:
    if Fault.FLOAT_ARITHMETIC in faults:
        return arithmetic.as_python_would(_left_side(equation)) == target
    steps = arithmetic.exact_steps(_left_side(equation).replace("÷", "/"))
    return steps is not None and steps[-1] == target


def _left_side(equation: str) -> str:
    symbols = {"\N{MULTIPLICATION SIGN}": "*", "\N{MINUS SIGN}": "-"}
    return equation.partition("=")[0].translate(str.maketrans(symbols))


def _math(text: str) -> str:
    text = _without(text, '"\n[]$').rpartition("=")[2]
    return re.sub(r"\\[()]|\\text\{[^{}]*\}|\\left|\\right|\\displaystyle", "", text).replace(
        "\\\\", "\\"
    )


def _plain(text: str) -> str:
    return _without(text, '"\n []')


def _word_characters(text: str) -> str:
    return re.sub(r"\W", "", text)


def _without(text: str, characters: str) -> str:
    for character in characters:
        text = text.replace(character, "")
    return text
