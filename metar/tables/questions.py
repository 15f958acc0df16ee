"""A user's table of questions, as prompts and as the keys that its checker reads."""

import json
import re
import string
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from metar import hub
from metar.checkers import own
from metar.checkers.symbolic import right_answer
from metar.config import Settings
from metar.config.question_tables import QuestionTable
from metar.errors import MetarError
from metar.files import digest
from metar.prompts import Messages, Template, as_param, render
from metar.step import language_params
from metar.tables import fault, read_rows
from metar.tables.cells import printed_list, read_cell
from metar.tables.rows import heading

AS_IT_IS: Template = [{"user": "{{ question }}"}]
LETTERS = string.ascii_uppercase
SPLITS = {"": "", "train": "train"} | dict.fromkeys(["test", "validation", "val", "dev"], "test")
TEXTS = {"question", "id", "task", "split", "aliases"}

Row = dict[str, Any]


class Item(NamedTuple):
    id: str
    messages: Messages
    key: dict[str, Any]
    task: str
    split: str


def template_of(settings: Settings, table: QuestionTable) -> Template:
    default = getattr(settings.prompts, table.default_prompt) if table.default_prompt else AS_IT_IS
    return table.prompt or default


def question_table_params(settings: Settings, table: QuestionTable, key: str) -> dict[str, Any]:
    """For a step: all that `read_items` reads."""
    name = table.default_prompt
    return {
        key: table.model_dump(exclude={"repeats"}),
        f"{key}.prompt": name and as_param(name, template_of(settings, table)),
        f"{key}.source": hub.as_param(table.source),
        f"{key}.checker": table.checker_file,
        f"{key}.matching": settings.matching if table.checker == "match" else None,
        **(language_params(settings) if table.checker == "match" else {}),
    }


def read_items(settings: Settings, table: QuestionTable) -> list[Item]:
    path = hub.local_file(settings, str(table.source))
    rows, template = _named_rows(path, table), template_of(settings, table)
    if table.checker_file:
        own.load(table.checker_file)
    if table.checker == "multiple_choice":
        _letter_the_options(path, rows)
    elif table.checker == "math":
        _refuse_decimal_commas(path, rows)
    items: dict[str, Item] = {}
    for number, row in rows.items():
        if (split := SPLITS.get((row["split"] or "").lower())) is None:
            raise fault(path, number, f"split {row['split']!r} is not train, validation or test.")
        key = _key(settings, table, row)
        id = row.get("id") or digest(json.dumps(row, default=str))[:12]
        item = Item(id, render(template, **row), key, row.get("task") or "", split)
        if items.setdefault(id, item) != item:  # a row that is only repeated counts once
            raise fault(path, number, f"an earlier row has the id {id!r} too, and differs.")
    return list(items.values())


def _key(settings: Settings, table: QuestionTable, row: Row) -> Row:
    match table.checker:
        case "multiple_choice":
            return {"stem": row["question"], "options": row["options"], "right": row["answer"]}
        case "math":
            return {"question": row["question"], "answer": right_answer(row["answer"])}
        case "match":
            known = {"aliases": row.get("aliases") or [], "matching": settings.matching}
            known |= language_params(settings)
            return {"question": row["question"], "answer": row["answer"], **known}
    return row


def _named_rows(path: Path, table: QuestionTable) -> dict[int, Row]:
    """By their place in the file, with METAR's names for the columns."""
    needed = ["question", *([] if table.checker_file else ["answer"])]
    needed += ["options"] * (table.checker == "multiple_choice")
    found = ["answer", "split", *["aliases"] * (table.checker == "match")]  # if the table has them
    given = {name: name for name in (*needed, *found)} | table.columns
    columns = {
        name: [heading(c) for c in ([own] if isinstance(own, str) else own)]
        for name, own in given.items()
    }
    required = [columns[name][0] for name in needed]
    everything = [each for owns in columns.values() for each in owns]
    rows, empty = {}, {each for name in table.columns for each in columns[name]}
    for number, raw in read_rows(path, required, [c for c in everything if c not in required]):
        empty = {each for each in empty if raw.get(each) in (None, "", [])}
        row = {
            name: [raw.get(c) for c in owns] if len(owns) > 1 else raw.get(owns[0])
            for name, owns in columns.items()
        }
        for name in (TEXTS | {*needed}) & row.keys() - {"options"}:
            try:
                row[name] = read_cell(name, row[name])
            except ValueError as error:
                raise fault(path, number, f"{given[name]} {error}") from error
        rows[number] = row
    if empty:
        raise MetarError(f"{path} has no column {min(empty)!r}, or it is empty.")
    return rows


def _refuse_decimal_commas(path: Path, rows: dict[int, Row]) -> None:
    """Among LaTeX, 3,5 is two numbers."""
    if not any("\\" in row["answer"] for row in rows.values()):
        for number, row in rows.items():
            if re.fullmatch(r"-?[\d.]+,(?:\d\d?|\d{4,})", row["answer"]):
                raise fault(
                    path,
                    number,
                    f"{row['answer']} could be one number or two. Write a decimal point, or a "
                    "space after the comma.",
                )


def _letter_the_options(path: Path, rows: dict[int, Row]) -> None:
    """The answers may be letters, the options' texts, or places. The whole column decides."""
    labels = {}
    for number, row in rows.items():
        is_divided = isinstance(row["options"], str) and not printed_list(row["options"])
        labels[number], row["options"] = _options(row["options"])
        if not 2 <= len(row["options"]) <= len(LETTERS):
            raise fault(path, number, "it needs 2 to 26 options, as a list or divided by |.")
        if is_divided and not all(map(_is_whole, row["options"])):
            raise fault(path, number, 'a | may be part of an option. Give a list: ["a|b", "c"].')
    readings: dict[str, Callable[[int], list[str]]] = {
        "letters": lambda n: labels[n] or list(LETTERS),
        "the options' texts": lambda n: rows[n]["options"],
        "places from 0": lambda n: list(map(str, range(len(LETTERS)))),
        "places from 1": lambda n: list(map(str, range(1, len(LETTERS) + 1))),
    }
    places = {
        how: {n: _place(row["answer"], names(n)[: len(row["options"])]) for n, row in rows.items()}
        for how, names in readings.items()
    }
    fitting = {how: found for how, found in places.items() if None not in found.values()}
    if not fitting:
        best = max(places.values(), key=lambda found: sum(p is not None for p in found.values()))
        number = next(n for n, place in best.items() if place is None)
        raise fault(path, number, f"the answer {rows[number]['answer']!r} is none of its options.")
    chosen = next(iter(fitting.values()))
    if "letters" not in fitting and any(found != chosen for found in fitting.values()):
        raise MetarError(
            f"{path}: its answers could be {' or '.join(fitting)}. Give them as letters."
        )
    for number, row in rows.items():
        row["answer"] = LETTERS[chosen[number] or 0]
        row["options"] = dict(zip(LETTERS, row["options"], strict=False))


def _is_whole(option: str) -> bool:
    opened, closed = (sum(map(option.count, brackets)) for brackets in ("([{", ")]}"))
    return bool(option) and opened <= closed


def _options(given: Any) -> tuple[list[str], list[str]]:
    """Their own labels, if they have any, and their texts."""
    labels: Any = []
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if value is not None}
        labels, given = (
            (given.get("label", []), given["text"]) if "text" in given else (given, given.values())
        )
    elif isinstance(given, str):
        given = printed_list(given) or re.split(r"\s*\|\s*", given)
    texts = ["" if text is None else str(text).strip() for text in given]
    while texts and not texts[-1]:  # a row with fewer options than the table has columns
        texts.pop()
    return list(map(str, labels)), texts


def _place(answer: str, names: list[str]) -> int | None:
    """As it is written, or else as "(b)" is B."""
    if answer not in names:
        answer, names = answer.strip("().").upper(), [name.upper() for name in names]
    return names.index(answer) if names.count(answer) == 1 else None
