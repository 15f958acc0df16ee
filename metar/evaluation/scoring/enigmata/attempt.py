"""A puzzle, and the forms in which a response can answer it."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from metar import final_answer
from metar.evaluation.scoring.arithmetic import parsed
from metar.evaluation.scoring.faults import Fault, Faults
from metar.final_answer import Found, between
from metar.final_answer.markup import LANGUAGE

FENCE = "```"
NUMBER = r"\d{1,18}"

Grid = list[list[int]]
Cell = tuple[int, int]


class Unreadable(Exception):
    """The response has no answer in the task's form."""


class Puzzle(NamedTuple):
    answer: Any
    """Often no solution: it may be the starting board, or prose."""
    meta: Mapping[str, Any]

    @property
    def question(self) -> Any:
        return self.meta["question"]

    def says(self, *phrases: str) -> bool:
        return any(phrase.lower() in str(self.answer).lower() for phrase in phrases)


class Attempt:
    def __init__(self, text: str, faults: Faults) -> None:
        self.text, self.faults = text, faults
        self.is_strict = Fault.STRICT_FORMAT in faults
        self.extracted: str | None = None

    def block(self, *, may_be_inline: bool = True) -> str:
        if self.is_strict:
            inline = list(between(self.text, FENCE, FENCE)) if may_be_inline else []
            found = final_answer.latest(*(_upstream_blocks(self.text) or inline)[-1:])
        else:
            found = _stated(self.text)
        return self._keep(found)

    def says(self, *phrases: str, quoted: bool = False, any_case: bool = False) -> bool:
        """Whether it claims that there is no solution."""
        block = self.block()
        if self.is_strict and quoted and not (block.startswith('"') and block.endswith('"')):
            return False
        if any_case or not self.is_strict:
            return any(phrase.lower() in block.lower() for phrase in phrases)
        return any(phrase in block for phrase in phrases)

    def word(self) -> str:
        return self.block() if self.is_strict else self.block().strip("\"'.* \n")

    def grid(
        self, *, signed: bool = True, spaced_only: bool = False, may_be_inline: bool = True
    ) -> Grid:
        """Rows of integers, all of one length."""
        block = self.block(may_be_inline=may_be_inline)
        cell = re.compile(f"-?{NUMBER}" if signed else NUMBER)
        is_narrow = spaced_only and self.is_strict
        for separator in [None] if is_narrow else [None, ","]:
            rows = [line.split(separator) for line in block.splitlines() if line.strip()]
            if all(cell.fullmatch(text.strip()) for row in rows for text in row):
                return _rectangle([[int(text) for text in row] for row in rows])
        return _rectangle(None if is_narrow else _literal(block))

    def integers(self) -> list[int]:
        block, may_be_empty = self.block(), Fault.EMPTY_LIST not in self.faults
        lists = re.findall(r"\[([\d,\s]*)\]", block)
        found = next((inside for inside in lists if inside or may_be_empty), None)
        if found is None and not self.is_strict and re.fullmatch(r"\d[-\d,\s>→]*", block):
            found = block
        if found is None:
            raise Unreadable
        return [int(digits) for digits in re.findall(NUMBER, found)]

    def items(self, pattern: str) -> list[tuple[str, ...]]:
        """A list of strings that each match, as the pattern's groups."""
        listed = _literal(self.block())
        if listed is None and not self.is_strict:
            listed = re.findall(r"[^\s,\"'\[\]]+", self.block())
        if not isinstance(listed, list):
            raise Unreadable
        matches = [re.fullmatch(pattern, str(item).strip()) for item in listed]
        if not all(matches):
            raise Unreadable
        return [match.groups() for match in matches if match]

    def cells(self) -> list[Cell]:
        listed = _literal(self.block())
        if not (isinstance(listed, list) or self.is_strict):
            listed = _literal(f"[{self.block()}]")
        if listed == []:
            return []
        if len((rows := _rectangle(listed))[0]) != 2:
            raise Unreadable
        return [(row, column) for row, column in rows]

    def pairs(self) -> list[Cell]:
        """Each `(row, column)`, whatever lies between them."""
        found = re.findall(rf"\(({NUMBER}),({NUMBER})\)", "".join(self.block().split()))
        return [(int(row), int(column)) for row, column in found]

    def board(self) -> list[str]:
        tagged = final_answer.latest(
            final_answer.last_between(self.text, "<begin_board>", "<end_board>")
        )
        return board_rows(self._keep(tagged) if tagged or self.is_strict else self.block())

    def table(self) -> list[list[str]]:
        """The last run of lines between pipes, fenced or not."""
        run: list[str] = []
        for line in reversed(self.text[-final_answer.MAX_ANSWER_LENGTH :].splitlines()):
            if line.count("|") >= 2:
                run.insert(0, line)
            elif run:
                break
        return table_rows(self._keep("\n".join(run) or None))

    def _keep(self, found: str | None) -> str:
        if found is None:
            raise Unreadable
        self.extracted = found
        return found


Checker = Callable[[Puzzle, Attempt], bool]


def board_rows(text: str) -> list[str]:
    return [line.replace(" ", "") for line in text.strip().splitlines()]


def table_rows(text: str) -> list[list[str]]:
    lines = text.strip().lower().splitlines()
    return [[" ".join(cell.split()) for cell in line.split("|")[1:-1]] for line in lines]


def columns(grid: Grid) -> Grid:
    return [list(column) for column in zip(*grid, strict=True)]


def neighbours(cell: Cell) -> Iterator[Cell]:
    return ((cell[0] + down, cell[1] + right) for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)))


def _upstream_blocks(text: str) -> list[Found]:
    """The rest of an opening fence's line is ignored, whatever it holds."""
    blocks, position = [], 0
    while (start := text.find(FENCE, position)) >= 0 and (line_end := text.find("\n", start)) >= 0:
        if (end := text.find(FENCE, line_end)) < 0:
            break
        position = end + len(FENCE)
        blocks.append(Found(position, text[line_end:end].strip()))
    return blocks


def _stated(text: str) -> str | None:
    wrapped = final_answer.latest(
        _last_block(text), final_answer.last_tagged(text), final_answer.last_boxed(text)
    )
    if wrapped is None:
        wrapped = final_answer.latest(final_answer.after_the_last_cue(text))
    if wrapped is None:
        return None
    inner = _last_block(wrapped)
    return final_answer.unwrapped(inner.text if inner else wrapped)


def _last_block(text: str) -> Found | None:
    parts = text.split(FENCE)
    if len(parts) % 2 == 0:  # the last fence never closes
        parts.pop()
    if len(parts) < 3:
        return None
    content = LANGUAGE.sub("", parts[-2])
    return Found(len(FENCE.join(parts[:-1])) + len(FENCE), content.strip())


def _literal(source: str) -> Any:
    try:
        return ast.literal_eval(parsed(source))
    except SyntaxError, ValueError, TypeError, MemoryError, RecursionError:
        return None


def _rectangle(rows: Any) -> Grid:
    is_nested = isinstance(rows, list) and all(isinstance(row, list | tuple) for row in rows)
    if not (is_nested and len({len(row) for row in rows}) == 1 and rows[0]):
        raise Unreadable
    if not all(type(cell) is int for row in rows for cell in row):
        raise Unreadable
    return [list(row) for row in rows]
