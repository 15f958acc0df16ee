"""A table's figures: each row's scores, and its differences from its reference."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from metar import paths
from metar.config import Settings
from metar.errors import MetarError
from metar.evaluation import significance
from metar.evaluation.benchmarks import is_held_out
from metar.evaluation.rows import Row, models_in
from metar.evaluation.significance import Estimate, Sample
from metar.files import Columns

OVERALL = "overall"
UNFINISHED = ("cut_off", "refused")
FAILURES = ("wrong", "no_answer", *UNFINISHED)
COLUMNS: Columns = {
    **dict.fromkeys(["model", "benchmark"], pl.String),
    **dict.fromkeys(["score", "official_score", "ci_low", "ci_high", *FAILURES], pl.Float64),
    **dict.fromkeys(["refusals", "questions", "limit", "seeds"], pl.Int64),
    "compared_with": pl.String,
    **dict.fromkeys(["delta", "delta_ci_low", "delta_ci_high", "p_value", "p_holm"], pl.Float64),
    "significant": pl.Boolean,
    **dict.fromkeys(["finished_delta", "finished_ci_low", "finished_ci_high"], pl.Float64),
    "finished_questions": pl.Int64,
}

Scores = dict[tuple[str, str], pl.DataFrame]
"""Of each model and benchmark, in one order."""


def statistics(settings: Settings, rows: Sequence[Row]) -> pl.DataFrame:
    names = settings.evaluation.benchmarks
    scores = {
        (m, name): read_scores(settings, m, name) for m in models_in(list(rows)) for name in names
    }
    # The held-out riddles are what was trained for, so they say nothing of transfer.
    counted = [name for name in names if not is_held_out(settings, name)]
    columns = {name: [name] for name in names} | ({OVERALL: counted} if counted else {})
    records = []
    tests: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for row in rows:
        for column, parts in columns.items():
            record = {
                "model": row.name,
                "benchmark": column,
                **_of_row(settings, row, parts, scores),
            }
            if row.reference:
                record |= _against(row, row.reference, parts, scores)
            if record.get("p_value") is not None and not row.is_one_seed_of_several:
                # The mean of one benchmark is that benchmark, and no further test.
                tests.setdefault((row.name, *parts), []).append(record)
            records.append(record)
    corrected = significance.holm([same[0]["p_value"] for same in tests.values()])
    for same, p_holm in zip(tests.values(), corrected, strict=True):
        for record in same:
            record |= {"p_holm": p_holm, "significant": p_holm < 1 - significance.CONFIDENCE}
    return pl.DataFrame(records, schema=COLUMNS)


def read_statistics(path: Path) -> pl.DataFrame:
    """A table from an earlier version lacks some columns."""
    table = pl.read_csv(path, infer_schema=False, glob=False)
    table = table.with_columns(pl.col("significant") == "true")
    return table.select(
        (pl.col(name) if name in table else pl.lit(None)).cast(kind).alias(name)
        for name, kind in COLUMNS.items()
    )


def read_scores(settings: Settings, model: str, benchmark: str) -> pl.DataFrame:
    path = paths.SCORES.as_input(settings, model=model, benchmark=benchmark)
    table = pl.scan_parquet(path, glob=False)
    # What counts as one question. In scores from an earlier version, each does.
    unit = "unit" if "unit" in table.collect_schema() else "id"
    table = table.select("id", "repeat", "correct", "official", "outcome", unit=unit)
    weight = 1 / pl.len().over("unit") / pl.n_unique("unit")
    return table.sort("id", "repeat").with_columns(weight=weight).collect()


def _of_row(settings: Settings, row: Row, parts: list[str], scores: Scores) -> dict[str, Any]:
    def per_cent(condition: pl.Expr) -> float:
        share = condition.dot("weight")
        shares = [scores[m, p].select(share).item() for m in row.models for p in parts]
        return 100 * float(sum(shares)) / len(shares)

    samples = [_sample([scores[model, part] for model in row.models]) for part in parts]
    limits = [limit for part in parts if (limit := settings.benchmark(part).limit)]
    return {
        **_in_points(significance.score(samples), "score", "ci_low", "ci_high"),
        "official_score": per_cent(pl.col("official")),
        **{outcome: per_cent(pl.col("outcome") == outcome) for outcome in FAILURES},
        "refusals": sum(
            len(scores[m, p].filter(outcome="refused")) for m in row.models for p in parts
        ),
        "questions": sum(sample.means.shape[1] for sample in samples),
        "limit": min(limits, default=None),
        "seeds": len(row.models) if row.models[0] in settings.trained else None,
    }


def _against(row: Row, reference: Row, parts: list[str], scores: Scores) -> dict[str, Any]:
    own, others = ([[scores[m, p] for m in r.models] for p in parts] for r in (row, reference))
    kept_own, kept_others = [], []
    for part, ours, theirs in zip(parts, own, others, strict=True):
        if not all(
            table["id", "repeat"].equals(ours[0]["id", "repeat"]) for table in ours + theirs
        ):
            raise MetarError(f"{row.name} and {reference.name} have other questions of {part}.")
        # A repeat counts only if no model in the comparison was cut off or refused in it.
        finished = pl.all_horizontal(~table["outcome"].is_in(UNFINISHED) for table in ours + theirs)
        kept_own.append([table.filter(finished) for table in ours])
        kept_others.append([table.filter(finished) for table in theirs])
    whole = significance.difference(
        *([_sample(tables) for tables in side] for side in (own, others))
    )
    record = {
        "compared_with": reference.name,
        **_in_points(whole, "delta", "delta_ci_low", "delta_ci_high"),
        "p_value": whole.p_value,
        "finished_questions": sum(tables[0]["unit"].n_unique() for tables in kept_own),
    }
    if any(tables[0].is_empty() for tables in kept_own):
        return record
    sides = ([_sample(tables) for tables in side] for side in (kept_own, kept_others))
    names = ("finished_delta", "finished_ci_low", "finished_ci_high")
    return record | _in_points(significance.difference(*sides), *names)


def _sample(seeds: list[pl.DataFrame]) -> Sample:
    by_question = (
        table.group_by("unit", maintain_order=True).agg(pl.mean("correct")) for table in seeds
    )
    means = pl.DataFrame({str(n): table["correct"] for n, table in enumerate(by_question)})
    return Sample(means.to_numpy().T, repeats=seeds[0]["repeat"].n_unique())


def _in_points(estimate: Estimate, *names: str) -> dict[str, float | None]:
    return {n: None if v is None else 100 * v for n, v in zip(names, estimate[:3], strict=True)}
