"""Benchmark questions that training may have given away, and each model's score without them."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from metar import paths
from metar.analysis.catalogue import riddles_trained_on
from metar.analysis.trials import read
from metar.config import Settings
from metar.evaluation.rows import models_in, table2
from metar.evaluation.statistics import read_scores
from metar.files import write_csv
from metar.matching.english import normalise, spellings
from metar.matching.names import Names
from metar.similarity import similar_pairs, word_runs
from metar.tables.questions import read_items


def write_overlap(settings: Settings, summary: Path, listing: Path) -> None:
    """The listing has ids and no question, since some benchmarks must not be passed on."""
    trained_on, rows, found = TrainedOn(_training_rows(settings), settings.language), [], []
    for name in settings.evaluation.benchmarks:
        asked = read(settings, paths.QUESTIONS, benchmark=name)
        shared = trained_on.overlapping(asked.unique("id", keep="first", maintain_order=True))
        found.append(shared.select(pl.lit(name).alias("benchmark"), pl.all()))
        is_shared = pl.col("id").is_in(shared["id"].implode())
        for model in models_in(table2(settings)):
            figures = read_scores(settings, model, name).select(
                benchmark=pl.lit(name),
                model=pl.lit(model),
                questions=pl.n_unique("id"),
                same_wording=len(shared.filter(shares="wording")),
                same_answer=len(shared.filter(shares="answer")),
                score=100 * pl.mean("correct"),
                score_without_them=100 * pl.col("correct").filter(~is_shared).mean(),
            )
            rows.append(figures)
    write_csv(pl.concat(rows), summary)
    write_csv(pl.concat(found), listing)


def _training_rows(settings: Settings) -> pl.DataFrame:
    """A sum or an option that two questions share as their answer gives nothing away."""
    columns = ["riddle", "answer", pl.lit(True).alias("is_a_name")]
    parts = [
        read(settings, path).filter(split="train").select(columns)
        for path in riddles_trained_on(settings)
    ]
    tables = {
        source.model_dump_json(exclude={"weight"}): source
        for run in settings.training.runs
        for source in run.tables
    }
    for source in tables.values():
        keys = [item.key for item in read_items(settings, source) if item.split != "test"]
        rows = [(_question(key), _right(key), source.checker == "match") for key in keys]
        parts.append(
            pl.DataFrame(
                rows,
                {"riddle": pl.String, "answer": pl.String, "is_a_name": pl.Boolean},
                orient="row",
            )
        )
    return pl.concat(parts)


class TrainedOn:
    def __init__(self, riddles: pl.DataFrame, language: str = "en") -> None:
        self.answers, self.runs = riddles["answer"], word_runs(riddles["riddle"])
        self.by_text = dict(zip(riddles["riddle"], self.answers, strict=True))
        names = riddles.filter("is_a_name")["answer"]
        self.by_spelling = {form: answer for answer in names for form in spellings(answer)}
        self.by_name = {normalise(answer): answer for answer in names}
        self.names = None if language == "en" else Names(names, language)

    def overlapping(self, questions: pl.DataFrame) -> pl.DataFrame:
        ids, keys = questions["id"], [json.loads(key) for key in questions["key"]]
        prompts = questions["messages"].list.last().struct["content"]
        texts = [_question(key) or prompt for key, prompt in zip(keys, prompts, strict=True)]
        pairs = similar_pairs(word_runs(pl.Series(texts)), self.runs)
        pairs = pairs.unique("one", keep="first", maintain_order=True)
        rows = [(ids[one], "wording", self.answers[other]) for one, other, _ in pairs.rows()]
        found = {id for id, *_ in rows}
        for id, key, text in zip(ids, keys, texts, strict=True):
            if text in self.by_text and id not in found:  # too short, or too like many others
                rows.append((id, "wording", self.by_text[text]))
            if answer := self._answer_like(_right(key)):
                rows.append((id, "answer", answer))
        schema = dict.fromkeys(["id", "shares", "training_answer"], pl.String)
        return pl.DataFrame(rows, schema, orient="row")

    def _answer_like(self, text: str) -> str | None:
        if self.names:
            return min(self.names.like(text), default=None)
        plurals = (self.by_name[form] for form in sorted(spellings(text)) if form in self.by_name)
        return self.by_spelling.get(normalise(text)) or next(plurals, None)


def _question(key: object) -> str:
    return _field(key, "stem") or _field(key, "riddle") or _field(key, "question")


def _right(key: Any) -> str:
    return str(key["options"][key["right"]]) if _field(key, "stem") else _field(key, "answer")


def _field(key: object, name: str) -> str:
    value = key.get(name) if isinstance(key, dict) else None
    return value if isinstance(value, str) else ""
