"""The report, from whichever results it is given."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from metar import paths
from metar.analysis import catalogue
from metar.analysis.report import provenance
from metar.analysis.report.captions import CAPTIONS
from metar.analysis.report.rendering import BROWSER_SCRIPTS, render
from metar.analysis.report.results import Files, read_csv, scores_section
from metar.analysis.report.riddle_checks import riddle_checks
from metar.analysis.report.riddles import riddles_section
from metar.analysis.report.training import training_section
from metar.analysis.report.wording import counted, listed
from metar.config import Settings
from metar.files import write_text
from metar.models.ledger import read_ledger


def write_report(
    settings: Settings, rule: str, output: Path, optional: Sequence[Path], outdated: Sequence[Path]
) -> None:
    riddles_only = rule == "riddles_report"
    extras = catalogue.optional_files(settings, riddles_only=riddles_only)
    files = catalogue.report_files(settings, riddles_only=riddles_only)
    files += [path for path in extras if path.at(settings) in optional]
    left_out = [path for path in extras if path.at(settings) in outdated]
    write_page(contents(settings, files, left_out, riddles_only=riddles_only), output)


def write_page(values: dict[str, Any], output: Path) -> None:
    page = render("page.html.jinja", BROWSER_SCRIPTS, counted=counted, listed=listed, **values)
    write_text(page, output)


def contents(
    settings: Settings, files: Files, outdated: Files, *, riddles_only: bool = False
) -> dict[str, Any]:
    """`files` are the results that it may read, and `outdated` those that it only names."""
    results, ledger = scores_section(settings, files), read_ledger(settings.cache)
    has_findings = bool(results and results["findings"].get("table2"))
    return {
        "riddles_only": riddles_only,
        "heading": _heading(settings, has_findings=has_findings),
        "runs": [] if riddles_only else settings.training.runs,
        "benchmarks": len(settings.evaluation.benchmarks),
        "analysed": catalogue.analysed_run(settings),
        "figures": {name: shown for name in CAPTIONS if (shown := _figure(settings, files, name))},
        "results": results,
        "training": training_section(settings, files),
        "responses_page": paths.RESPONSES_PAGE in files and _name(paths.RESPONSES_PAGE),
        "riddles": riddles_section(settings, files),
        "checks": riddle_checks(settings, files, ledger),
        "outdated": list(map(_name, outdated)),
        "spending": provenance.spending(ledger),
        "gpu_time": provenance.gpu_time(settings),
        "gpu": provenance.gpu(settings),
        "settings": shown_settings(settings, riddles_only=riddles_only),
        "versions": provenance.versions(settings),
    }


def shown_settings(settings: Settings, *, riddles_only: bool = False) -> str:
    models = set() if riddles_only else set(catalogue.reported_models(settings))
    if (riddles_only or catalogue.has_own_riddles(settings)) and not settings.riddles.file:
        models |= {model for _, model in settings.riddles.roles(0) + settings.riddles.roles(1)}
    return provenance.settings_text(settings, models)


def _figure(settings: Settings, files: Files, name: str) -> dict[str, Any] | None:
    table, picture = (paths.FIGURE.fill(name=name, format=end) for end in ("csv", "svg"))
    if picture not in files or read_csv(settings, table).is_empty():
        return None
    svg = base64.b64encode(picture.as_input(settings).read_bytes()).decode()
    return {**CAPTIONS[name]._asdict(), "svg": svg}


def _heading(settings: Settings, *, has_findings: bool) -> str:
    if not has_findings:
        return "Benchmark scores"
    if not (runs := settings.training.runs):
        return "How the models compare"
    on_tables = any(run.tables for run in runs)
    return "What training changed" if on_tables else "What training on riddles changed"


def _name(path: paths.ResultPath) -> str:
    return path.removeprefix(paths.ROOT)
