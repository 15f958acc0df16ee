"""The puzzles in tests/puzzles, with each attempt at them and the verdicts that it should get."""

from pathlib import Path
from typing import NamedTuple

import yaml

from metar.evaluation.scoring.faults import Fault


class Case(NamedTuple):
    name: str
    key: dict
    response: str
    is_right: bool
    why: str
    fault: Fault | None = None
    """What makes the published scorer say the opposite."""


def _cases(benchmark, key_of, wrapping):
    path = Path(__file__).parents[1] / f"puzzles/{benchmark}.yaml"
    for name, puzzles in yaml.safe_load(path.read_text(encoding="utf-8")).items():
        for puzzle in puzzles:
            for text, *verdict in _attempts(**puzzle):
                yield Case(name, key_of(name, puzzle), wrapping.format(text), *verdict)


def _attempts(*, right=(), wrong=(), rejected=(), accepted=(), **row):
    assert set(row) <= {"meta", "answer", "key", "question"}
    yield from ((text, True, "right") for text in right)
    yield from ((text, False, why) for why, text in dict(wrong).items())
    for is_right, misjudged in ((True, rejected), (False, accepted)):
        for fault, texts in dict(misjudged).items():
            yield from ((text, is_right, fault, Fault[fault]) for text in texts)


def _enigmata_key(task, puzzle):
    return {"task": task, "answer": puzzle["answer"], "meta": puzzle.get("meta", {})}


ENIGMATA = list(_cases("enigmata", _enigmata_key, "```\n{}\n```"))
KORBENCH = list(_cases("korbench", lambda _, puzzle: puzzle["key"], "{}"))
