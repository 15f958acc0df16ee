"""What the report shows of the models' scores and their training."""

from collections.abc import Collection
from typing import Any

import polars as pl

from metar import paths
from metar.analysis import catalogue
from metar.analysis.report.cautions import cautions
from metar.analysis.report.findings import findings
from metar.analysis.report.redaction import redact_paths
from metar.config import Settings
from metar.evaluation.statistics import OVERALL, read_statistics
from metar.evaluation.tables import format_table, shown_rows, title
from metar.files import read_json

type Files = Collection[paths.ResultPath]


def scores_section(settings: Settings, files: Files) -> dict[str, Any] | None:
    statistics = {
        name: read_statistics(path.as_input(settings))
        for name, path in paths.STATISTICS.items()
        if path in files
    }
    if not statistics:
        return None
    titles = {name: title(settings, name) for name in (*settings.evaluation.benchmarks, OVERALL)}
    titled, whole = pl.col("benchmark").replace(titles), pl.concat(statistics.values())
    tables = statistics.items()
    # An ablation's gain over its twin is no claim of the study's.
    rows = [
        row
        for name, table in tables
        if name == "table2"
        for row in shown_rows(settings, name, table)
    ]
    return {
        "tables": {name: format_table(settings, name, table) for name, table in tables},
        "findings": {name: list(findings(settings, name, table)) for name, table in tables},
        "cautions": cautions(settings, rows),
        "differences": whole.drop_nulls("p_holm").select(
            "model",
            pl.col("compared_with").alias("against"),
            titled,
            _with_interval("delta", "delta_ci").alias("difference"),
            _rounded("p_value").alias("p-value"),
            _rounded("p_holm").alias("corrected p-value"),
            _with_interval("finished_delta", "finished_ci").alias("where both finished"),
        ),
        "scores": whole.unique(["model", "benchmark"], keep="first", maintain_order=True).select(
            "model",
            titled,
            _with_interval("score", "ci").alias("right"),
            *("wrong", "no_answer", "cut_off", "refused", "official_score"),
        ),
        "overlap": _overlap(settings).with_columns(titled) if paths.OVERLAP in files else None,
        "records": _records(settings, files),
    }


def read_csv(settings: Settings, path: paths.ResultPath) -> pl.DataFrame:
    return pl.read_csv(path.as_input(settings), glob=False, infer_schema_length=None)


def _with_interval(value: str, interval: str) -> pl.Expr:
    middle, low, high = (
        pl.col(name).round(1).cast(pl.String).replace("-0.0", "0.0")
        for name in (value, f"{interval}_low", f"{interval}_high")
    )
    return pl.coalesce(pl.format("{} ({} to {})", middle, low, high), middle)


def _rounded(p_value: str) -> pl.Expr:
    return pl.col(p_value).map_elements(
        lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}", return_dtype=pl.String
    )


def _overlap(settings: Settings) -> pl.DataFrame:
    overlap = read_csv(settings, paths.OVERLAP)
    return overlap.filter(pl.col("same_wording") + pl.col("same_answer") > 0)


def _records(settings: Settings, files: Files) -> pl.DataFrame:
    """Which weights and which data stand behind the scores."""
    rows: dict[tuple[str, str], tuple[str | None, str | None]] = {}
    for model in catalogue.reported_models(settings):
        for name in settings.evaluation.benchmarks:
            if (path := paths.RECORD.fill(model=model, benchmark=name)) not in files:
                continue
            record = read_json(path.as_input(settings), dict[str, Any])
            # A server may give the folder of its weights as their name.
            served_by = redact_paths(record.get("model_revision", "").split(", "))
            rows["model", model] = redact_paths(record.get("model_source")), ", ".join(served_by)
            source = record.get("source", "")
            is_public = "://" in source  # one's own is a path
            shown = source if is_public else redact_paths(source)
            rows["benchmark", name] = shown, record.get("content_hash")
    ordered = [(*key, *value) for key, value in sorted(rows.items())]
    return pl.DataFrame(ordered, ["kind", "name", "source", "revision or hash"], orient="row")
