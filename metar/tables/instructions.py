"""Keeping `instruction`, a whole prompt, in step with the `riddle` that it holds.

An export has two more columns for that. `instruction_checksum` tells whether the instruction is
still as it was exported. If so, it is made anew from `instruction_template`, which is empty for a
riddle that came with no instruction of its own. In any other table, the riddle's place is found
from the words that the rows have around it.
"""

import logging
import re
import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from metar import prompts
from metar.files import digest
from metar.prompts import MARK, squeezed, whole_prompt
from metar.tables import read_numbered, with_plain_answers
from metar.tables.limits import refuse_if_huge
from metar.tables.rows import fault

log = logging.getLogger(__name__)

BOOKKEEPING = ["instruction_template", "instruction_checksum"]


class Frame(NamedTuple):
    """The words around a riddle."""

    before: str
    after: str

    def inside(self, instruction: str) -> str:
        if instruction.startswith(self.before) and instruction.endswith(self.after):
            return squeezed(instruction[len(self.before) : len(instruction) - len(self.after)])
        return ""


def with_instructions(dataset: pl.DataFrame, solve: prompts.Template) -> pl.DataFrame:
    """For an export: each row with its whole prompt, and with what it takes to read that back."""
    rows = dataset["instruction", "riddle"].to_dicts()
    wholes = [prompts.riddle_prompt(solve, row)[0].content for row in rows]
    templates = [
        row["instruction"] and _template(row["instruction"], row["riddle"]) for row in rows
    ]
    return dataset.with_columns(
        instruction=pl.Series(wholes, dtype=pl.String),
        instruction_template=pl.Series(templates, dtype=pl.String),
        instruction_checksum=pl.Series(map(_checksum, wholes), dtype=pl.String),
    )


def with_other_riddle(instruction: str, riddle: str, other: str) -> str | None:
    return whole_prompt(_template(instruction, riddle), other)


def read_riddle_table(path: Path, optional: Sequence[str]) -> pl.DataFrame:
    """`row`, `riddle`, `answer`, `split`, an `instruction` with that riddle, and `optional`."""
    more = ["instruction", "split", *BOOKKEEPING, *optional]
    table = with_plain_answers(path, read_numbered(path, ["riddle", "answer"], more))
    given = table.select("row", "riddle", "instruction", "split", *BOOKKEEPING)
    reader, instructions, size = _Instructions(path, given.drop_nulls("instruction")), [], 0
    for row in given.iter_rows(named=True):
        if instruction := row["instruction"]:
            marks = (row["instruction_template"] or "").count(MARK) + instruction.count(MARK)
            refuse_if_huge(path, size := size + marks * len(row["riddle"]))
            instruction = whole_prompt(reader.current(row), row["riddle"])
        instructions.append(instruction)
    for note, rows in reader.notes.items():
        log.warning(f"{path}, rows {reprlib.repr(rows)}: {note}")
    table = table.with_columns(instruction=pl.Series(instructions, dtype=pl.String))
    return table.drop(BOOKKEEPING)


class _Instructions:
    def __init__(self, path: Path, table: pl.DataFrame) -> None:
        self.path = path
        self.notes: dict[str, list[int]] = defaultdict(list)
        self.shared = set(table["instruction"].filter(table["instruction"].is_duplicated()))
        (shipped,) = prompts.render(prompts.shipped("solve"), riddle=MARK)
        self.shipped = Frame(*shipped.content.split(MARK))
        usual = Counter(_frames(table["instruction", "riddle"].iter_rows())).most_common(1)
        self.frames = [*(frame for frame, n in usual if 2 * n >= len(table)), self.shipped]

    def current(self, row: dict[str, Any]) -> str | None:
        """The row's instruction, with no earlier text of its riddle in it."""
        instruction: str = row["instruction"]
        checksum, riddle = row["instruction_checksum"], squeezed(row["riddle"])
        if checksum and checksum == _checksum(instruction):
            anew = whole_prompt(row["instruction_template"], row["riddle"])
            is_current = anew and squeezed(anew) == squeezed(instruction)
            return instruction if is_current else row["instruction_template"]
        held = {frame: text for frame in self.frames if (text := frame.inside(instruction))}
        if MARK in instruction or riddle in held.values():
            return instruction
        if riddle not in squeezed(instruction) and instruction in self.shared and not held:
            return instruction  # it is meant to go before the riddle
        frame = next(iter(held), None)
        # More text than the riddle may be a hint, but not in an export of 0.2, which had no split.
        is_cut = frame == self.shipped and not (checksum or row["split"])
        if riddle in squeezed(instruction) and not is_cut:
            if held:
                self.notes["`instruction` has more than `riddle`, and is kept"].append(row["row"])
            return instruction
        if checksum:
            cause = (
                "instruction was edited, and does not hold the text of `riddle`. "
                f"Make them agree, or write {MARK} where the riddle goes."
            )
            raise fault(self.path, row["row"], cause)
        if frame is None:
            return instruction
        self.notes["`riddle` replaces the other text in `instruction`"].append(row["row"])
        return MARK.join(frame)


def _frames(rows: Iterable[Sequence[str]]) -> Iterable[Frame]:
    for instruction, riddle in rows:
        before, found, after = instruction.partition(riddle)
        if found and (before or after):
            yield Frame(before, after)


def _template(instruction: str, riddle: str) -> str:
    if riddle in instruction:
        return instruction.replace(riddle, MARK)
    return re.sub(r"\s+".join(map(re.escape, riddle.split())), MARK, instruction)


def _checksum(instruction: str) -> str:
    """It starts with a letter, or a spreadsheet might take it for a number."""
    return f"x{digest(squeezed(instruction))[:11]}"
