"""Whether two LaTeX expressions are the same function, by their values at a few points.

Upstream simplifies both with SymPy, which a response can keep busy for ever. As there, `e` and `i`
are ordinary symbols.
"""

import cmath
import operator
from functools import cache, lru_cache
from typing import Any

import lark

MAX_SOURCE_LENGTH = 300
POINTS = (0.37, 0.81, 1.29)
FUNCTIONS = {
    "sin": cmath.sin,
    "cos": cmath.cos,
    "tan": cmath.tan,
    "exp": cmath.exp,
    "ln": cmath.log,
    "log": cmath.log,
}
GRAMMAR = r"""
?sum: product | sum "+" product -> add | sum "-" product -> sub
?product: signed | product ("*" | "\\cdot" | "\\times") signed -> mul
        | product ("/" | "\\div") signed -> truediv
?signed: calls | "-" signed -> neg | "+" signed
?calls: factors | call | calls call -> mul
?call: raised | raised factors -> mul
?raised: applied | applied "^" atom -> pow
?applied: FUNCTION argument -> function
        | FUNCTION "^" atom argument -> function_power
        | "\\log_" atom argument -> logarithm
?argument: group | plain
?plain: simple | plain simple -> mul
?simple: (number | symbol) | (number | symbol) "^" atom -> pow
?factors: power | factors power -> mul
?power: atom | atom "^" atom -> pow
?atom: number | symbol | group | "\\sqrt" atom -> sqrt | /\\[dt]?frac/ atom atom -> fraction
?group: "(" sum ")" | "{" sum "}"
number: /\d+(\.\d+)?/
symbol: /[A-Za-z]|\\pi/
FUNCTION: /\\(sin|cos|tan|exp|ln|log)(?!_)/
%ignore /\s+|\\[,;! ]/
"""


def same_expressions(ones: list[str], others: list[str]) -> bool | None:
    """As sets. None if one of them is not an expression that this can read."""
    left, right = ([_values(source) for source in sources] for sources in (ones, others))
    if None in left + right:
        return None
    return all(
        any(_agree(one, other) for other in theirs)
        for ours, theirs in ((left, right), (right, left))
        for one in ours
    )


def _agree(one: Any, other: Any) -> bool:
    return all(
        cmath.isclose(a, b, rel_tol=1e-11, abs_tol=1e-13) for a, b in zip(one, other, strict=True)
    )


@lru_cache(maxsize=1024)
def _values(source: str) -> tuple[complex, ...] | None:
    try:
        tree = _parser().parse(source) if len(source) <= MAX_SOURCE_LENGTH else None
        return tuple(_value(tree, point) for point in POINTS) if tree else None
    except lark.LarkError, ArithmeticError, ValueError, RecursionError:
        return None


def _value(node: Any, point: float) -> Any:
    if isinstance(node, lark.Token):
        return node.value.lstrip("\\")
    parts = [_value(child, point) for child in node.children]
    match str(node.data), parts:
        case "number", [digits]:
            return complex(digits)
        case "symbol", [name]:
            return complex(cmath.pi if name == "pi" else point + ord(name) ** 0.5 % 1)
        case "sqrt", [radicand]:
            return cmath.sqrt(radicand)
        case "fraction", [_, above, below]:
            return above / below
        case "function", [name, argument]:
            return FUNCTIONS[name](argument)
        case "function_power", [name, exponent, argument]:
            return FUNCTIONS[name](argument) ** exponent
        case "logarithm", [base, argument]:
            return cmath.log(argument, base)
    return getattr(operator, node.data)(*parts)


@cache
def _parser() -> lark.Lark:
    return lark.Lark(GRAMMAR, start="sum", parser="lalr")
