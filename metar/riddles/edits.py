"""A user's table of edits: reading it, and finding the riddles that it means."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import polars as pl

from metar.errors import MetarError
from metar.prompts import squeezed
from metar.tables import fault, read_numbered

CHANGES = ("drop", "riddle", "aliases")
DROPS = dict.fromkeys(["yes", "y", "true", "1", "x", "drop"], True) | dict.fromkeys(
    ["no", "n", "false", "0", "keep", ""], False
)
# So that a spreadsheet does not run a cell, the browser puts this apostrophe before it.
GUARD = re.compile(r"^'(?=\s*[-=+@'])")


@dataclass
class Edit:
    row: int
    id: str | None
    answer: str | None
    drop: bool
    riddle: str | None
    aliases: list[str]
    result: Literal["applied", "failed", "unmatched"] = "applied"
    note: str | None = None
    trial: dict[str, Any] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.drop or self.riddle or self.aliases or self.note)


def read_edits(path: Path) -> list[Edit]:
    table, idle = read_numbered(path, [], ["id", "answer", *CHANGES]), []
    edits: list[Edit] = []
    for row in table.iter_rows(named=True):
        if not (row["id"] or row["answer"]):
            raise fault(path, row["row"], "no answer and no id.")
        if (drop := DROPS.get((row["drop"] or "").lower())) is None:
            raise fault(path, row["row"], f"drop is {row['drop']!r}. Write yes, or leave it empty.")
        answer, riddle = (row[name] and GUARD.sub("", row[name]) for name in ("answer", "riddle"))
        aliases = [GUARD.sub("", alias) for alias in row["aliases"]]
        if not (row["drop"] or riddle or aliases):
            idle.append(len(edits))
        edits.append(
            Edit(row["row"], row["id"] and row["id"].lower(), answer, drop, riddle, aliases)
        )
    read = f"Only the columns {', '.join(CHANGES)} are read"
    if idle and len(idle) == len(edits):
        raise MetarError(f"{path} changes nothing. {read}.")
    if idle:  # once, since a list of all the riddles with a few marks in it has thousands
        rows = f"this row and {len(idle) - 1:,} more change" if idle[1:] else "this row changes"
        edits[idle[0]].result, edits[idle[0]].note = "unmatched", f"{rows} nothing. {read}"
    return edits


def resolve(path: Path, riddles: pl.DataFrame) -> list[Edit]:
    """An edit for each riddle that a row changes, and one for each row that fits no riddle."""
    by_id, by_answer = {}, defaultdict(list)
    for riddle in riddles["id", "answer", "riddle", "aliases"].iter_rows(named=True):
        if riddle["id"] not in by_id:
            by_id[riddle["id"]] = riddle
            by_answer[_key(riddle["answer"])].append(riddle)

    def fitted(edit: Edit) -> Iterator[Edit]:
        named = by_id.get(edit.id) if edit.id else None
        answer = named["answer"] if named else "" if edit.id else edit.answer or ""
        family = by_answer.get(_key(answer), [])
        family = [riddle for riddle in family if riddle["answer"] == answer] or family
        if edit.note:
            yield edit
        elif not family:
            cause = "has this id, which changes with its text" if edit.id else "has this answer"
            yield replace(edit, result="unmatched", note=f"no riddle {cause}")
        elif edit.riddle and not edit.drop and not named and len(family) > 1:
            ids = ", ".join(riddle["id"] for riddle in family)
            note = f"this answer has {len(family)} riddles, so give the id of one: {ids}"
            yield replace(edit, result="unmatched", note=note)
        else:  # an alias belongs to the answer, and so to all its riddles
            yield from (_of(edit, each, is_meant=named in (None, each)) for each in family)

    edits = [edit for given in read_edits(path) if not given.is_empty for edit in fitted(given)]
    return _without_conflicts(path, [edit for edit in edits if not edit.is_empty])


def _of(edit: Edit, riddle: dict[str, Any], *, is_meant: bool) -> Edit:
    is_new = is_meant and squeezed(edit.riddle or "") != squeezed(riddle["riddle"] or "")
    return replace(
        edit,
        id=riddle["id"],
        answer=riddle["answer"],
        drop=edit.drop and is_meant,
        riddle=edit.riddle if is_new else None,
        aliases=[alias for alias in edit.aliases if alias not in riddle["aliases"]],
    )


def _without_conflicts(path: Path, edits: list[Edit]) -> list[Edit]:
    first: dict[str | None, Edit] = {}
    for edit in (edit for edit in edits if edit.riddle and edit.result != "unmatched"):
        if (other := first.setdefault(edit.id, edit)).riddle != edit.riddle:
            raise fault(path, edit.row, f"row {other.row} rewrites this riddle too. Keep one.")
        if other is not edit:
            edit.riddle = None
    return [edit for edit in edits if not edit.is_empty]


def _key(answer: str) -> str:
    return squeezed(answer).casefold()
