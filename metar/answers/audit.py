"""For each seed: what it reached, what each filter removed, and whether it looks wrong."""

import logging
from typing import Any

import polars as pl

from metar.answers.selection import FILTERS, KEPT
from metar.answers.sources.class_table import english_labels
from metar.matching import same_name

log = logging.getLogger(__name__)


def audit_seeds(
    classes: pl.LazyFrame, seeds: pl.DataFrame, filtered: pl.DataFrame, language: str
) -> pl.DataFrame:
    counts = filtered.group_by("seed").agg(
        pl.len().alias("reached"),
        *((pl.col("removed_by") == name).sum().alias(f"removed_by_{name}") for name in FILTERS),
        answers=KEPT.sum(),
    )
    labels = classes.filter(pl.col("qid").is_in(seeds["qid"].implode())).select(
        "qid", wikidata_label="label", english=english_labels(language)
    )
    table = (
        seeds.join(labels.unique("qid").collect(), on="qid", how="left")
        .join(counts, on="seed", how="left")
        .fill_null(0)
        .sort("seed")
        .drop("seed")
    )
    problems = [_problem(row, language) for row in table.to_dicts()]
    for name, qid, problem in zip(table["h3"], table["qid"], problems, strict=True):
        if problem:
            log.warning(f"The seed {name!r} ({qid}) {problem}")
    return table.drop("english").with_columns(problem=pl.Series(problems, dtype=pl.String))


def _problem(row: dict[str, Any], language: str) -> str | None:
    """A taxonomy may name its seeds in English, or in the study's language."""
    label, problems = row["english"] or row["wikidata_label"], []
    is_translated = same_name(row["wikidata_label"] or "", row["h3"], language)
    if label is None:
        problems.append("has no label in the class table")
    elif not (is_translated or same_name(label, row["h3"])):
        problems.append(f"is labelled {label!r} in Wikidata")
    if not row["answers"] + row["removed_by_limit"]:
        problems.append(f"yields no answer from {row['reached']:,} subclasses")
    return " and ".join(problems) or None
