"""Each comparison of a table, in sentences."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from metar.analysis.report.wording import counted, listed
from metar.config import Settings
from metar.evaluation.statistics import OVERALL
from metar.evaluation.tables import shown_rows, title

CONTROLS = {
    "literal": "was trained on literal puzzles with the same answers, in place of riddles",
    "format_only": "was rewarded for the form of its answer alone, right or wrong",
}


class Finding(NamedTuple):
    heading: str
    delta: float
    is_significant: bool
    text: str


def findings(settings: Settings, name: str, table: pl.DataFrame) -> Iterator[Finding]:
    """`table` is the statistics of the table of that name."""
    for row in shown_rows(settings, name, table):
        tested = table.filter(model=row.name).drop_nulls("p_holm").to_dicts()
        if not tested:
            continue
        main = next((each for each in tested if each["benchmark"] == OVERALL), tested[0])
        where = "overall" if main["benchmark"] == OVERALL else title(settings, main["benchmark"])
        parts = [each for each in tested if each["benchmark"] != OVERALL]
        sentences = [
            "" if name == "table2" else f"This run {_change(settings, row.models[0])}.",
            _difference(main),
            _benchmarks(settings, parts) if len(tested) > 1 else "",
            "It rests on one training run, and another seed may differ." * (main["seeds"] == 1),
            "Only a sample of the questions was asked." * bool(main["limit"]),
        ]
        heading = f"{row.name}, {where}, against {main['compared_with']}"
        yield Finding(
            heading, main["delta"], main["significant"], " ".join(filter(None, sentences))
        )


def _change(settings: Settings, run: str) -> str:
    control = settings.runs[run].control
    return CONTROLS[control] if control else "was trained without dynamic sampling"


def _difference(record: dict[str, Any]) -> str:
    if record["significant"]:
        verdict = "is significant"
    elif record["p_value"] < 0.05:
        verdict = "is not significant once the number of comparisons is allowed for"
    else:
        verdict = "is not significant, so it may be chance"
    return (
        f"It scores {record['score']:.1f}%, against {record['score'] - record['delta']:z.1f}%. "
        f"The difference (95% interval {record['delta_ci_low']:+z.1f} to "
        f"{record['delta_ci_high']:+z.1f}) {verdict}."
    )


def _benchmarks(settings: Settings, records: list[dict[str, Any]]) -> str:
    def named(record: dict[str, Any]) -> str:
        return f"{title(settings, record['benchmark'])} ({record['delta']:+z.1f})"

    records = sorted(records, key=lambda record: -abs(record["delta"]))
    if not (moved := [record for record in records if record["significant"]]):
        largest = f"; the largest is on {named(records[0])}" if records[0]["delta"] else ""
        return f"No single benchmark shows a significant difference{largest}."
    sides = {
        "higher": [named(record) for record in moved if record["delta"] > 0],
        "lower": [named(record) for record in moved if record["delta"] < 0],
    }
    clauses = (f"{side} on {listed(names)}" for side, names in sides.items() if names)
    rest = len(records) - len(moved)
    others = f", with no significant difference on {counted(rest, 'other benchmark')}" * bool(rest)
    return f"It is significantly {', and '.join(clauses)}{others}."
