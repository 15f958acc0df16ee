"""For each seed: what it reached, what each filter removed, and whether it looks wrong."""

import logging
from typing import Any

import polars as pl

from metar.answers.selection import FILTERS, KEPT
from metar.matching import same_name

log = logging.getLogger(__name__)


def audit_seeds(classes: pl.LazyFrame, seeds: pl.DataFrame, filtered: pl.DataFrame) -> pl.DataFrame:
    counts = filtered.group_by("seed").agg(
        pl.len().alias("reached"),
        *((pl.col("removed_by") == name).sum().alias(f"removed_by_{name}") for name in FILTERS),
        answers=KEPT.sum(),
    )
    labels = classes.filter(pl.col("qid").is_in(seeds["qid"].implode())).select(
        "qid", wikidata_label="label"
    )
    table = (
        seeds.join(labels.unique("qid").collect(), on="qid", how="left")
        .join(counts, on="seed", how="left")
        .fill_null(0)
        .sort("seed")
        .drop("seed")
    )
    problems = [_problem(row) for row in table.to_dicts()]
    for name, qid, problem in zip(table["h3"], table["qid"], problems, strict=True):
        if problem:
            log.warning(f"The seed {name!r} ({qid}) {problem}")
    return table.with_columns(problem=pl.Series(problems, dtype=pl.String))


def _problem(row: dict[str, Any]) -> str | None:
    label, problems = row["wikidata_label"], []
    if label is None:
        problems.append("has no label in the class table")
    elif not same_name(label, row["h3"]):
        problems.append(f"is labelled {label!r} in Wikidata")
    if not row["answers"] + row["removed_by_limit"]:
        problems.append(f"yields no answer from {row['reached']:,} subclasses")
    return " and ".join(problems) or None
