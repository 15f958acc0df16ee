"""The report's part on the riddles' probes, metaphors, edits and price."""

from typing import Any

import polars as pl

from metar import paths
from metar.analysis.report.results import Files, read_csv
from metar.analysis.trials import all_trials, read
from metar.config import Settings
from metar.riddles.difficulty import shares_of
from metar.riddles.worth import worth_of_rounds

GUESSES_SHOWN = 15
NOTES_SHOWN = 50


def riddle_checks(settings: Settings, files: Files, ledger: pl.DataFrame) -> dict[str, Any]:
    """`files` are the results that it may read."""
    models = [*settings.models, *settings.trained]
    rounds = paths.rounds(settings)
    has_rounds = rounds and all(path in files for path in rounds)
    return {
        "probes": [_probe(settings, m) for m in models if paths.PROBE.fill(model=m) in files],
        "metaphors": _metaphors(settings) if paths.FIGURATIVE in files else None,
        "edits": _edits(read(settings, paths.EDITS)) if paths.EDITS in files else None,
        "worth": _worth(settings, ledger) if has_rounds else None,
    }


def _probe(settings: Settings, model: str) -> dict[str, Any]:
    probe = read(settings, paths.PROBE, model=model)
    guesses = (
        probe.select("answer", "wrong_guesses", replies=pl.sum("samples").over("answer"))
        .explode("wrong_guesses")
        .unnest("wrong_guesses")
        .drop_nulls("guess")
        .group_by("answer", pl.col("guess").str.to_lowercase().alias("folded"), maintain_order=True)
        .agg(pl.first("guess"), pl.sum("count"), pl.first("replies"))
        .sort(-pl.col("count"), "answer", "guess")
        .head(GUESSES_SHOWN)
    )
    return {
        "model": model,
        "riddles": len(probe),
        "samples": probe["samples"].max(),
        "shares": shares_of(probe),
        "guesses": guesses.select(
            Answer="answer", Guess="guess", Replies=pl.format("{} of {}", "count", "replies")
        ),
    }


def _metaphors(settings: Settings) -> dict[str, dict[str, Any]]:
    table = read_csv(settings, paths.FIGURATIVE)
    return {row["set"]: row for row in table.to_dicts()}


def _edits(edits: pl.DataFrame) -> dict[str, Any]:
    noted = edits.drop_nulls("note")
    return {
        "applied": len(edits.filter(result="applied")),
        "noted": len(noted),
        "notes": noted.head(NOTES_SHOWN).select(
            Row="row", Riddle=pl.coalesce("answer", "id"), Why="note"
        ),
    }


def _worth(settings: Settings, ledger: pl.DataFrame) -> pl.DataFrame:
    table = worth_of_rounds(settings, all_trials(settings), ledger)
    titles = {"max_rounds": "Rounds allowed", "tried": "Tried in the last", "kept": "Kept so far"}
    if table["usd"].sum():
        titles |= {"usd": "Dollars so far", "usd_per_kept": "Dollars a kept riddle"}
        titles |= {"usd_per_added": "Dollars a riddle that the last adds"}
    else:
        titles |= {"calls_per_kept": "Calls a kept riddle"}
    return table.select(*titles).rename(titles)
