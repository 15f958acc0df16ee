"""The report's warnings, about each model that is tested against a baseline."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import polars as pl

from metar import paths
from metar.analysis.report.wording import listed
from metar.analysis.warning_signs import collapse, other_causes, plain_answer, right_answers
from metar.config import Settings
from metar.evaluation.rows import Row
from metar.evaluation.tables import title

MAX_QUOTED_LETTERS = 40
CAUSES = {
    "cut_off": ("fewer cut-offs", "responses cut off at the token limit"),
    "no_answer": ("better format", "responses with no answer that could be read"),
    "refused": ("fewer refusals", "refused responses"),
}


class Caution(NamedTuple):
    heading: str
    cases: list[str]
    """A sentence for each benchmark."""


def cautions(settings: Settings, rows: list[Row]) -> list[Caution]:
    checks = _Checks(settings)
    found = []
    for row in rows:
        baseline = row.reference.models if row.reference else ()
        for model in row.models if baseline or row.models[0] in settings.trained else ():
            if cases := list(checks.collapses(model, baseline)):
                found.append(
                    Caution(f"{model} gives the same few answers to many questions", cases)
                )
        if row.reference and (gains := list(checks.gains(row.models, baseline))):
            causes = listed(dict.fromkeys(cause for names, _ in gains for cause in names))
            heading = f"Much of the gain of {row.name} over {row.reference.name} is from {causes}"
            found.append(Caution(heading, [sentence for _, sentence in gains]))
    return found


class _Checks:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.scores, self.rights = cache(self._scores), cache(self._rights)

    def collapses(self, model: str, baseline: tuple[str, ...]) -> Iterator[str]:
        for name in self.settings.evaluation.benchmarks:
            if self.settings.benchmark(name).checker_file:  # what it reads as the answer is unknown
                continue
            if not (
                found := collapse(self.scores(model, name).filter(repeat=0), self.rights(name))
            ):
                continue
            quoted = listed((f"“{_short(answer)}”" for answer in found.answers), "or")
            sentence = (
                f"{title(self.settings, name)}: it answers {quoted} to {found.given:,} of "
                f"{found.questions:,} different questions, and is wrong on {found.wrong:,} of them."
            )
            for other in baseline[:1]:
                is_same = plain_answer(pl.col("extracted")).is_in(found.answers)
                before = len(self.scores(other, name).filter(is_same, repeat=0))
                sentence += f" Its baseline, {other}, gives such an answer to {before:,}."
            yield sentence

    def gains(
        self, models: tuple[str, ...], baseline: tuple[str, ...]
    ) -> Iterator[tuple[list[str], str]]:
        for name in self.settings.evaluation.benchmarks:
            sides = ([self.scores(model, name) for model in side] for side in (models, baseline))
            gain, causes = other_causes(*sides)
            if not causes:
                continue
            falls = listed(
                f"{CAUSES[cause.outcome][1]} fell from {cause.before:.1%} to {cause.after:.1%}"
                for cause in causes
            )
            part = sum(cause.gain for cause in causes)
            share = "all" if round(part - gain, 4) >= 0 else f"{100 * part:.1f}"
            yield (
                [CAUSES[cause.outcome][0] for cause in causes],
                f"{title(self.settings, name)}: {falls}. Those responses account for {share} of "
                f"the {100 * gain:.1f} points gained.",
            )

    def _scores(self, model: str, benchmark: str) -> pl.DataFrame:
        path = paths.SCORES.as_input(self.settings, model=model, benchmark=benchmark)
        first = pl.when(repeat=0).then("extracted")  # only that one is looked at
        columns = pl.scan_parquet(path, glob=False).select(
            "id", "repeat", "correct", "outcome", first
        )
        return columns.sort("id", "repeat").collect()

    def _rights(self, benchmark: str) -> pl.Series:
        path = paths.QUESTIONS.as_input(self.settings, benchmark=benchmark)
        asked = pl.scan_parquet(path, glob=False).filter(pl.col("repeat").fill_null(0) == 0)
        return right_answers(asked.select("key").collect()["key"])


def _short(answer: str) -> str:
    return answer if len(answer) <= MAX_QUOTED_LETTERS else answer[: MAX_QUOTED_LETTERS - 1] + "…"
