"""The value of an arithmetic expression, by walking its syntax tree. Nothing is executed."""

import ast
import operator
import warnings
from collections.abc import Callable
from fractions import Fraction
from typing import Any

MAX_SOURCE_LENGTH = 300
FOUR_OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
# Upstream scorers hand the text to Python. With floats, a huge power overflows at once.
PYTHONS_OTHERS = {ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow}


def parsed(source: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source.strip(), mode="eval").body


def exact_steps(source: str) -> list[Fraction] | None:
    """The result of each step, the whole last. None unless it is whole numbers under + - * /."""
    return _steps(source, Fraction, FOUR_OPERATIONS, (int,))


def as_python_would(source: str) -> float | None:
    steps = _steps(source, float, FOUR_OPERATIONS | PYTHONS_OTHERS, (int, float))
    return steps[-1] if steps and isinstance(steps[-1], float) else None


def _steps(
    source: str,
    number: Callable[[Any], Any],
    operations: dict[Any, Any],
    literals: tuple[type, ...],
) -> list[Any] | None:
    steps = []

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(literal) if type(literal) in literals:
                result = number(literal)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                result = -value(operand) if isinstance(sign, ast.USub) else value(operand)
            case ast.BinOp(left, operation, right) if type(operation) in operations:
                result = operations[type(operation)](value(left), value(right))
            case _:
                raise ValueError
        steps.append(result)
        return result

    try:
        if len(source) > MAX_SOURCE_LENGTH:
            return None
        value(parsed(source))
    except SyntaxError, ValueError, TypeError, ArithmeticError:
        return None
    return steps
