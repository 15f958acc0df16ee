"""How KOR-Bench compares an answer with the stored one. Each public function is one way."""

import re
from collections.abc import Callable

from metar.evaluation.scoring import arithmetic
from metar.evaluation.scoring.faults import Fault, Faults
from metar.evaluation.scoring.latex import same_expressions

Comparison = Callable[[str, str, Faults], bool]

SYMBOLS = str.maketrans({"\N{MULTIPLICATION SIGN}": "*", "\N{MINUS SIGN}": "-"})
SPELLINGS = {
    r"\\times|\\cdot": "*",
    r"\\div|÷": "/",
    r"\\leq?(?![a-z])|<=": "≤",
    r"\\geq?(?![a-z])|>=": "≥",
}


def text(answer: str, gold: str, faults: Faults) -> bool:
    return _plain(answer) == gold


def statements(answer: str, gold: str, faults: Faults) -> bool:
    return _logic(answer) == _logic(gold)


def truth_table(answer: str, gold: str, faults: Faults) -> bool:
    """The rows may come in any order. Upstream leaves the outer brackets on two of them."""
    wrapping = "[[{}]]" if Fault.ROW_ORDER in faults else "[{}]"
    given, wanted = (wrapping.format(_logic(each)).split(";") for each in (answer, gold))
    return sorted(given) == sorted(wanted)


def inequalities(answer: str, gold: str, faults: Faults) -> bool:
    bound = r"[≤≥]-?\d+\.?\d*" + ("" if Fault.RULE_UNCHECKED in faults else r"(?:/\d+)?|and")
    given, wanted = (re.findall(bound, _plain(_respelt(each, faults))) for each in (answer, gold))
    return sorted(given) == sorted(wanted)


def members(answer: str, gold: str, faults: Faults) -> bool:
    member = r"\w" if Fault.RUN_TOGETHER in faults else r"\w+"
    return sorted(_signed(member, answer, faults)) == sorted(_signed(member, gold, faults))


def matrix(answer: str, gold: str, faults: Faults) -> bool:
    given, wanted = (_signed(r"\d+", each, faults) for each in (_plain(answer), gold))
    return [n.lstrip("0") for n in given] == [n.lstrip("0") for n in wanted]


def expressions(answer: str, gold: str, faults: Faults) -> bool:
    ours, theirs = _math(answer), _math(gold)
    parts = (each.split("or") if "or" in theirs else [each] for each in (ours, theirs))
    same = same_expressions(*parts)
    return ours == theirs if same is None else same


def solutions(answer: str, gold: str, faults: Faults) -> bool:
    pieces = _plain(answer).replace("\\text{or}", "or").split("or")
    return sorted(pieces) == sorted(_plain(gold).split("or"))


def letters(answer: str, gold: str, faults: Faults) -> bool:
    return _letters(answer) == _letters(gold)


def any_affix(answer: str, gold: str, faults: Faults) -> bool:
    return _letters(answer) in gold.split(",")


def all_words(answer: str, gold: str, faults: Faults) -> bool:
    return sorted(re.findall(r"\w+", answer.lower())) == sorted(gold.split(" "))


def any_anagram(answer: str, gold: str, faults: Faults) -> bool:
    return _letters(answer) in (gold if Fault.SUBSTRING in faults else gold.split())


def assignments(answer: str, gold: str, faults: Faults) -> bool:
    return sorted("".join(answer.split()).split(",")) == sorted(gold.split(","))


def filled_equation(answer: str, gold: str, faults: Faults) -> bool:
    """Each blank takes one digit, and the operators keep their places and their precedence."""
    given, wanted = _left_side(answer, faults), _left_side(gold, faults)
    target, bare = int(gold.partition("=")[2]), _without(given, "()")
    return (
        re.findall("[-+*/]", given) == re.findall("[-+*/]", wanted)
        and _comes_to(given, target, faults)
        and (
            Fault.RULE_UNCHECKED in faults
            or (not re.search(r"\d\d", given) and _comes_to(bare, target, faults))
        )
    )


def twenty_four(answer: str, gold: str, faults: Faults) -> bool:
    number = r"\w" if Fault.RUN_TOGETHER in faults else r"\w+"
    given, wanted = _left_side(answer, faults), _left_side(gold.partition("\n")[0], faults)
    has_the_numbers = sorted(re.findall(number, given)) == sorted(re.findall(number, wanted))
    return has_the_numbers and _comes_to(given, 24, faults)


def arrows(answer: str, gold: str, faults: Faults) -> bool:
    return re.sub(r"[,\s\[\]]", "", answer) == re.sub(r"[,\s\[\]]", "", gold)


def cells(answer: str, gold: str, faults: Faults) -> bool:
    """Separators matter only where they tell numbers apart, as in (1,12) and (11,2)."""
    if re.sub(r"\W", "", answer) != re.sub(r"\W", "", gold):
        return False
    if Fault.RUN_TOGETHER in faults or not re.search(r"\d\d", gold):
        return True
    return re.findall(r"\d+", answer) == re.findall(r"\d+", gold)


def _comes_to(source: str, target: int, faults: Faults) -> bool:
    if Fault.FLOAT_ARITHMETIC in faults:
        return arithmetic.as_python_would(source) == target
    steps = arithmetic.exact_steps(source)
    return steps is not None and steps[-1] == target


def _left_side(equation: str, faults: Faults) -> str:
    return _respelt(equation.partition("=")[0].translate(SYMBOLS), faults)


def _respelt(source: str, faults: Faults) -> str:
    if Fault.STRICT_FORMAT not in faults:
        for spelling, symbol in SPELLINGS.items():
            source = re.sub(spelling, symbol, source)
    return source


def _signed(pattern: str, source: str, faults: Faults) -> list[str]:
    sign = "" if Fault.SIGN_IGNORED in faults else "-?"
    return re.findall(sign + pattern, source.translate(SYMBOLS))


def _math(source: str) -> str:
    source = _without(source, '"\n[]$').rpartition("=")[2]
    source = re.sub(r"\\[()]|\\text\{[^{}]*\}|\\left|\\right|\\displaystyle", "", source)
    return source.replace("\\\\", "\\")


def _logic(source: str) -> str:
    return _without(source.strip(), '"\n .')


def _plain(source: str) -> str:
    return _without(source, '"\n []')


def _letters(source: str) -> str:
    return re.sub("[^A-Za-z]", "", source).lower()


def _without(source: str, characters: str) -> str:
    for character in characters:
        source = source.replace(character, "")
    return source
