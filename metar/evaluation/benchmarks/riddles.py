"""Open-answer riddles, asked and matched as in training: the held-out ones, or any table of them.

A row is {riddle, answer} and optionally `aliases` and `instruction`. Rows whose `split` is
"train" are left out.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from metar.config import Settings
from metar.evaluation.benchmark import Benchmark, Question, Score
from metar.files import digest
from metar.final_answer import unwrapped
from metar.matching import is_answer
from metar.prompts import riddle_prompt
from metar.tables import with_unambiguous_aliases
from metar.tables.instructions import read_riddle_table
from metar.tags import last_tag


def questions(path: Path, settings: Settings) -> Iterator[Question]:
    table = read_riddle_table(path, ["aliases"])
    table = with_unambiguous_aliases(table).remove(pl.col("split").str.to_lowercase() == "train")
    for row in table.unique(["riddle", "answer"], maintain_order=True).to_dicts():
        yield Question(
            id=digest([row["riddle"], row["answer"]])[:12],
            messages=riddle_prompt(settings.prompts.solve, row),
            key={name: row[name] for name in ("riddle", "answer", "aliases")}
            | {"matching": settings.matching},
        )


def score(text: str, key: Any) -> Score:
    guess = last_tag(text, "answer")
    correct = is_answer(guess, key["answer"], key["aliases"], key["matching"])
    return Score(guess and unwrapped(guess), correct, official=correct)


BENCHMARK = Benchmark(public=None, prompt="solve", questions=questions, score=score)
