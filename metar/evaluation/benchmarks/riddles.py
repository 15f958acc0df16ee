"""Open-answer riddles, asked and matched as in training: the held-out ones, or any table of them.

A row is {riddle, answer} and optionally `aliases` and `instruction`. Rows whose `split` is
"train" are left out.
"""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from metar import checkers
from metar.config import Settings
from metar.evaluation.benchmark import Benchmark, Question
from metar.files import digest
from metar.prompts import riddle_prompt
from metar.step import language_params
from metar.tables import with_unambiguous_aliases
from metar.tables.instructions import read_riddle_table


def questions(path: Path, settings: Settings) -> Iterator[Question]:
    table = read_riddle_table(path, ["aliases"])
    table = with_unambiguous_aliases(table, settings.language)
    table = table.remove(pl.col("split").str.to_lowercase() == "train")
    for row in table.unique(["riddle", "answer"], maintain_order=True).to_dicts():
        yield Question(
            id=digest([row["riddle"], row["answer"]])[:12],
            messages=riddle_prompt(settings.prompts.solve, row),
            key={name: row[name] for name in ("riddle", "answer", "aliases")}
            | {"matching": settings.matching, **language_params(settings)},
        )


BENCHMARK = Benchmark(
    public=None,
    prompt="solve",
    questions=questions,
    score=checkers.match,
    unit=lambda key: key["answer"],
)
