"""The paper's five criteria, each as something measured, and the riddles that repeat each other."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from metar import paths
from metar.analysis.trials import all_trials, read
from metar.config import Settings
from metar.files import write_csv
from metar.matching import leaks
from metar.similarity import similar_pairs, word_runs


def write_quality(settings: Settings, criteria: Path, near_duplicates: Path) -> None:
    riddles = read(settings, paths.DATASET)
    runs = word_runs(riddles["riddle"])
    pairs = similar_pairs(runs, runs).filter(pl.col("one") < pl.col("other"))
    ones, others = (riddles[pairs[side]]["answer", "riddle", "split"] for side in ("one", "other"))
    twins = ones.hstack(others.rename(lambda name: f"other_{name}")).with_columns(
        pairs["similarity"]
    )
    write_csv(twins.sort("similarity", descending=True, maintain_order=True), near_duplicates)

    repeated = len({*pairs["one"], *pairs["other"]})
    rows = [
        ("diverse", "Riddles with no near-duplicate, %", 100 * (1 - repeated / len(riddles))),
        *_of_the_dataset(riddles),
        *(
            _of_imported(riddles, settings.language)
            if settings.riddles.file
            else _of_the_trials(all_trials(settings))
        ),
    ]
    order = ["diverse", "balanced", "reasoning-oriented", "challenging", "verifiable"]
    rows = sorted((row for row in rows if row[2] is not None), key=lambda row: order.index(row[0]))
    schema = pl.Schema({"criterion": pl.String, "measure": pl.String, "value": pl.Float64})
    write_csv(pl.DataFrame(rows, schema, orient="row"), criteria)


def evenness(categories: pl.Series) -> float | None:
    """Entropy over its maximum: 1 if all categories are equally large."""
    counts = categories.drop_nulls().unique_counts()
    return float(counts.entropy() or 0) / math.log(len(counts)) if len(counts) > 1 else None


def _of_the_dataset(riddles: pl.DataFrame) -> Iterator[tuple[str, str, Any]]:
    for level in ("h2", "h3"):
        yield (
            "diverse",
            f"{level.upper()} categories",
            riddles[level].drop_nulls().n_unique() or None,
        )
        yield "balanced", f"Evenness over {level.upper()} (1 is even)", evenness(riddles[level])
    yield "challenging", "Solvers right, mean %", (100 * riddles["pass_rate"]).mean()


def _of_the_trials(trials: pl.DataFrame) -> Iterator[tuple[str, str, Any]]:
    passed = trials.filter(outcome="PASS")
    well_known = "Median sitelinks of an answer (it is well known, so recall is not the obstacle)"
    yield "reasoning-oriented", well_known, passed["sitelinks"].median()
    leaking = 100 * len(trials.filter(outcome="LEAK")) / len(trials)
    yield "reasoning-oriented", "Drafts and revisions sent back for saying the answer, %", leaking
    # Every kept riddle has one accepted answer by construction, so the test is of the judge.
    judged = trials.select(pl.col("attempts").explode()).unnest("attempts").drop_nulls("accepted")
    for label, matches in (("Right", True), ("Other", False)):
        accepted = 100 * judged.filter(matches=matches)["accepted"].cast(pl.Float64)
        yield (
            "verifiable",
            f"{label} guesses that the blind reviewer accepted, all trials, %",
            accepted.mean(),
        )


def _of_imported(riddles: pl.DataFrame, language: str) -> Iterator[tuple[str, str, Any]]:
    rows = riddles["riddle", "answer", "aliases"].rows()
    leaking = sum(leaks(riddle, answer, aliases, language) for riddle, answer, aliases in rows)
    yield "reasoning-oriented", "Riddles that say their answer, %", 100 * leaking / len(riddles)
