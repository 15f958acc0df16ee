"""Gathering what the report shows."""

import base64
from pathlib import Path
from typing import Any

import polars as pl

from metar import paths
from metar.analysis import catalogue
from metar.analysis.report import provenance
from metar.analysis.report.browser import browser_data
from metar.analysis.report.redaction import redact_paths
from metar.analysis.report.rendering import BROWSER_SCRIPTS, render
from metar.analysis.trials import all_trials, read
from metar.config import Settings
from metar.evaluation.rows import TABLES, models_in
from metar.evaluation.statistics import OVERALL, read_statistics
from metar.evaluation.tables import format_table, title
from metar.files import read_json, write_text
from metar.training.accounting import COUNTS, GROUP_KINDS

TABLE_TITLES = {
    "table2": "Table 2: the benchmarks",
    "table3": "Table 3: without dynamic sampling",
    "controls": "Controls: is the gain due to metaphor?",
}
DUPLICATES_SHOWN = 10


def write_report(settings: Settings, rule: str, output: Path) -> None:
    riddles_only = rule == "riddles_report"
    files = catalogue.report_files(settings, riddles_only=riddles_only)
    models = {model for _, model in settings.riddles.roles(0) + settings.riddles.roles(1)}
    models = models if paths.DATASET in files and not settings.riddles.file else set()
    models |= set() if riddles_only else set(models_in(TABLES["table2"](settings)))
    page = render(
        "page.html.jinja",
        BROWSER_SCRIPTS,
        figures={
            name: _figure(settings, name)
            for name in catalogue.FIGURES
            if paths.FIGURE.fill(name=name, format="svg") in files
        },
        riddles=_riddles(settings, files) if paths.DATASET in files else None,
        results=None if riddles_only else _results(settings, files),
        spending=provenance.spending(settings),
        gpu_time=provenance.gpu_time(settings),
        settings=provenance.settings_text(settings, models),
        versions=provenance.versions(settings),
    )
    write_text(page, output)


def _figure(settings: Settings, name: str) -> dict[str, str] | None:
    if _csv(settings, paths.FIGURE.fill(name=name, format="csv")).is_empty():
        return None
    picture = paths.FIGURE.as_input(settings, name=name, format="svg").read_bytes()
    return {**catalogue.FIGURES[name]._asdict(), "svg": base64.b64encode(picture).decode()}


def _riddles(settings: Settings, files: list[paths.ResultPath]) -> dict[str, Any]:
    dataset = read(settings, paths.DATASET)
    trials = None if settings.riddles.file else all_trials(settings)
    duplicates = _csv(settings, paths.NEAR_DUPLICATES)
    return {
        "funnel": provenance.funnel(settings, dataset, trials),
        "example": dataset.sample(1, seed=0).row(0, named=True),
        "criteria": _csv(settings, paths.CRITERIA),
        "duplicate_count": len(duplicates),
        "duplicates": duplicates.drop("split", "other_split").head(DUPLICATES_SHOWN),
        "browser": browser_data(settings, files),
    }


def _results(settings: Settings, files: list[paths.ResultPath]) -> dict[str, Any]:
    statistics = {
        name: read_statistics(paths.STATISTICS[name].as_input(settings))
        for name in catalogue.tables(settings)
    }
    titles = {name: title(settings, name) for name in (*settings.evaluation.benchmarks, OVERALL)}
    titled = pl.col("benchmark").replace(titles)
    compared = pl.concat(statistics.values()).drop_nulls("p_holm")
    overlap = _csv(settings, paths.OVERLAP) if paths.OVERLAP in files else None
    return {
        "heading": _heading(settings, has_findings=bool(len(compared))),
        "findings": compared.filter(benchmark=OVERALL).to_dicts(),
        "tables": {
            name: (TABLE_TITLES[name], format_table(settings, name, table))
            for name, table in statistics.items()
        },
        "differences": compared.select(
            "model",
            "compared_with",
            titled,
            _with_interval("delta", "delta_ci").alias("difference"),
            pl.col("p_value", "p_holm").map_elements("{:.2g}".format, return_dtype=pl.String),
            _with_interval("finished_delta", "finished_ci").alias("where both finished"),
        ),
        "scores": pl.concat(statistics.values())
        .unique(["model", "benchmark"], keep="first", maintain_order=True)
        .select(
            "model",
            titled,
            _with_interval("score", "ci").alias("right"),
            "wrong",
            "no_answer",
            "cut_off",
            "refused",
            "official_score",
        ),
        "overlap": overlap if overlap is None else _shared_only(overlap).with_columns(titled),
        "rollouts": _rollouts(settings),
        "records": _records(settings),
    }


def _heading(settings: Settings, *, has_findings: bool) -> str:
    if not has_findings:
        return "Benchmark scores"
    if not (runs := settings.training.runs):
        return "How the models compare"
    on_tables = any(source.checker for run in runs for source in run.sources)
    return "What training changed" if on_tables else "What training on riddles changed"


def _with_interval(value: str, interval: str) -> pl.Expr:
    middle, low, high = (
        pl.col(name).round(1) + 0.0 for name in (value, f"{interval}_low", f"{interval}_high")
    )
    return pl.coalesce(pl.format("{} ({} to {})", middle, low, high), middle.cast(pl.String))


def _shared_only(overlap: pl.DataFrame) -> pl.DataFrame:
    return overlap.filter(pl.col("same_wording") + pl.col("same_answer") > 0)


def _rollouts(settings: Settings) -> pl.DataFrame:
    rows = []
    for name in settings.runs:
        totals = read(settings, paths.METRICS, run=name)[COUNTS].sum().row(0, named=True)
        rows += [
            (name, unit, *(totals[f"{kind}_{unit}"] for kind in GROUP_KINDS))
            for unit in ("rollouts", "tokens")
        ]
    return pl.DataFrame(rows, ["run", "counted in", *GROUP_KINDS], orient="row")


def _records(settings: Settings) -> pl.DataFrame:
    """Which weights and which data stand behind the scores."""
    rows: dict[tuple[str, str], tuple[str | None, str | None]] = {}
    for model in catalogue.reported_models(settings):
        for name in settings.evaluation.benchmarks:
            record = read_json(
                paths.RECORD.as_input(settings, model=model, benchmark=name), dict[str, Any]
            )
            # A server may give the folder of its weights as their name.
            served_by = redact_paths(record.get("model_revision", "").split(", "))
            rows["model", model] = redact_paths(record.get("model_source")), ", ".join(served_by)
            source = record.get("source", "")
            is_public = "://" in source  # one's own is a path
            shown = source if is_public else redact_paths(source)
            rows["benchmark", name] = shown, record.get("content_hash")
    ordered = [(*key, *value) for key, value in sorted(rows.items())]
    return pl.DataFrame(ordered, ["kind", "name", "source", "revision or hash"], orient="row")


def _csv(settings: Settings, path: paths.ResultPath) -> pl.DataFrame:
    return pl.read_csv(path.as_input(settings), glob=False, infer_schema_length=None)
