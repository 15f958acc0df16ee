"""AIME 2024: the 30 problems of the MAA's two examinations. An answer is an integer up to 999.

A row is {ID, Problem, Solution, Answer}, in either letter case.
"""

from collections.abc import Iterator
from pathlib import Path

from metar import checkers
from metar.config import Settings
from metar.evaluation.benchmark import Benchmark, HubFile, Question, Score
from metar.prompts import render
from metar.tables import read_table


def questions(path: Path, settings: Settings) -> Iterator[Question]:
    for id, problem, answer in read_table(path, ["id", "problem", "answer"]).iter_rows():
        yield Question(id, render(settings.prompts.aime, problem=problem), int(answer))


def score(text: str, key: int) -> Score:
    return checkers.math(text, {"answer": str(key)})


BENCHMARK = Benchmark(
    title="AIME 2024",
    domain="Math",
    public=HubFile(
        dataset="Maxwell-Jia/AIME_2024",
        revision="8d88b2876a82a080e2f172cc9b25d0d9d2cb4792",
        filename="aime_2024_problems.parquet",
        rows=30,
    ),
    prompt="aime",
    questions=questions,
    score=score,
)
