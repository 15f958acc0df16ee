"""Signs that a score says less than it seems to: few answers, or a gain that is not reasoning."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import bdtrc

from metar.evaluation import significance
from metar.evaluation.significance import Sample

MIN_QUESTIONS = 5
MIN_EXCESS = (0.1, 0.15, 0.2)
"""The share of the questions that one, two or three answers must have, beyond what is due."""
MIN_GAIN = 0.01
MAX_P_VALUE = 0.001  # a report makes hundreds of these tests
NOT_ANSWERED = ("cut_off", "no_answer", "refused")


class Collapse(NamedTuple):
    answers: list[str]
    given: int
    """The number of questions that got one of them."""
    wrong: int
    questions: int


class Cause(NamedTuple):
    """All are shares of the responses."""

    outcome: str
    before: float
    after: float
    gain: float


def right_answers(keys: pl.Series) -> pl.Series:
    """From the questions' keys, as text."""
    fields = (keys.str.json_path_match(f"$.{name}") for name in ("right", "answer"))
    return pl.select(pl.coalesce(*fields, keys)).to_series()


def plain_answer(answer: pl.Expr) -> pl.Expr:
    """So that "A camera." and "camera" count as one. A lone letter keeps its case."""
    bare = answer.str.strip_chars(" \t\n.!\"'。")
    lowered = bare.str.to_lowercase().str.replace(r"^(an?|the) (\p{L}{2})", "$2")
    return pl.when(bare.str.len_chars() > 1).then(lowered).otherwise(bare).replace("", None)


def collapse(scores: pl.DataFrame, rights: pl.Series) -> Collapse | None:
    """The fewest answers that are given far more often than any so many answers are right.

    `scores` has one response a question. The right answers set the bar, so one letter for half
    of the questions is nothing on multiple choice, and one word for a fifth of riddles is a lot.
    """
    counts = (
        scores.group_by(answer=plain_answer(pl.col("extracted")))
        .agg(given=pl.len(), wrong=(~pl.col("correct")).sum())
        .filter(pl.col("answer").is_not_null(), pl.col("given") > 1)
        .sort("given", "answer", descending=[True, False])
    )
    commonest, total = Counter(rights).most_common(len(MIN_EXCESS)), len(scores)
    for few, excess in enumerate(MIN_EXCESS[: len(counts)], start=1):
        due = sum(count for _, count in commonest[:few]) / len(rights)
        if few > 1 and due > 1 / 3:  # there are few answers to choose from
            break
        top = counts.head(few)
        given, wrong = int(top["given"].sum()), int(top["wrong"].sum())
        bar = max(due + excess, min(3 * due, (1 + due) / 2))
        is_chance = bdtrc(given - 1, total, due) > MAX_P_VALUE
        if given >= bar * total and wrong >= few * MIN_QUESTIONS and not is_chance:
            return Collapse(top["answer"].to_list(), given, wrong, total)
    return None


def other_causes(
    own: Sequence[pl.DataFrame], baseline: Sequence[pl.DataFrame]
) -> tuple[float, list[Cause]]:
    """The gain, and its causes if half of it comes from giving an answer at all.

    Each side has a table of scores for each seed, with the same responses in the same order.
    """
    right, right_before = (_share(side, "right") for side in (own, baseline))
    gain, causes = float(np.mean(right - right_before)), []
    for outcome in NOT_ANSWERED if gain >= MIN_GAIN else ():
        now, before = (_share(side, outcome) for side in (own, baseline))
        # Won where the baseline ended so, less lost where the model did.
        part = float(np.mean(right * before - right_before * now))
        if part >= gain / 10 and _has_fallen(own[0]["id"], before, now):
            causes.append(Cause(outcome, float(before.mean()), float(now.mean()), part))
    return gain, causes if sum(cause.gain for cause in causes) >= gain / 2 else []


def _share(seeds: Sequence[pl.DataFrame], outcome: str) -> NDArray[np.float64]:
    return np.array([(table["outcome"] == outcome).to_numpy() for table in seeds]).mean(axis=0)


def _has_fallen(ids: pl.Series, before: NDArray[np.float64], now: NDArray[np.float64]) -> bool:
    means = pl.DataFrame({"id": ids, "before": before, "now": now}).group_by("id").mean()
    if (means["before"] > means["now"]).sum() < MIN_QUESTIONS:
        return False
    repeats = len(ids) // len(means)
    sides = ([Sample(means[side].to_numpy()[None], repeats)] for side in ("before", "now"))
    fall = significance.difference(*sides)
    return fall.value > 0 and (fall.p_value or 0) < MAX_P_VALUE
