"""A run with a `sweep`, as a run for each combination of its values."""

import re
from contextlib import suppress
from itertools import product
from typing import Any

from metar.config.section import merge
from metar.files import digest

MAX_RUNS = 1000


def expanded(runs: list[Any]) -> list[Any]:
    """A sweep over seeds alone is pooled, so its name may be a `baseline`."""
    groups = [_runs_of(run) if isinstance(run, dict) and "sweep" in run else [run] for run in runs]
    pools = {
        run.get("name"): group[0]["name"]
        for run, group in zip(runs, groups, strict=True)
        if isinstance(run, dict) and list(run.get("sweep") or ()) == ["seed"]
    }
    return [
        run | {"baseline": pools[run["baseline"]]}
        if isinstance(run, dict) and str(run.get("baseline")) in pools
        else run
        for group in groups
        for run in group
    ]


def _runs_of(given: dict[str, Any]) -> list[dict[str, Any]]:
    run, sweep = (
        {key: value for key, value in given.items() if key != "sweep"},
        given["sweep"] or {},
    )
    if not isinstance(sweep, dict) or not all(isinstance(v, list) and v for v in sweep.values()):
        raise ValueError(
            "a `sweep` gives a list of values for each setting, such as {seed: [0, 1]}"
        )
    if "name" in sweep or "name" not in run:
        raise ValueError("a run with a `sweep` needs one `name`")
    keys = sorted(sweep, key=lambda key: (key == "seed", str(key)))  # whatever the file's order
    runs: list[dict[str, Any]] = []
    for values in product(*(sweep[key] for key in keys)):
        if len(runs) == MAX_RUNS:
            raise ValueError(f"the sweep of {run['name']} has over {MAX_RUNS:,} runs")
        one = run
        for key, value in zip(map(str, keys), values, strict=True):
            section, dot, rest = key.partition(".")
            one = (
                merge(one, {section: {rest: value} if dot else value})
                if value is not None
                else one | {key: None}
            )
            one["name"] = f"{one['name']}-{key.rpartition('.')[2]}-{_in_a_name(value)}"
        runs.append(one)
    return runs


def _in_a_name(value: object) -> str:
    with suppress(ValueError):  # so that 1e-6 and 1.0e-6 are one name
        value = float(value) if isinstance(value, str) else value
    text = str(value).lower().removesuffix(".0") if not isinstance(value, str) else value
    return text if re.fullmatch(r"[A-Za-z0-9._-]{1,40}", text) else digest(value)[:8]
