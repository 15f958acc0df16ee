"""The results that a report shows if they are there, as inputs of its rule."""

from typing import Any

from metar import paths
from metar.analysis import catalogue
from metar.config import Settings
from metar.workflow.results import Results


def optional_inputs(
    workflow: Any, settings: Settings, *, riddles_only: bool
) -> dict[str, list[str]]:
    """The report waits for those that the same command asks for, and takes others as they are."""
    results = Results(workflow, settings)
    wanted = catalogue.optional_files(settings, riddles_only=riddles_only)
    asked = results.asked_for(wanted, apart_from=catalogue.REPORT_RULES)
    inputs: dict[str, list[str]] = {"optional": list(asked), "outdated": []}
    for path in wanted:
        if path not in asked and path.at(settings).exists():
            inputs["optional" if results.is_current(path) else "outdated"].append(_as_it_is(path))
    return inputs


def _as_it_is(path: paths.ResultPath) -> str:
    """The same file, spelt so that no rule matches it: not even `--forceall` then pays for it."""
    return path.replace(paths.ROOT, f"{paths.ROOT}./")
