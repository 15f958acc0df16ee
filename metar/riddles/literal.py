"""The literal control: a puzzle of plain facts for each answer that has a riddle."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from metar.config import Settings
from metar.errors import MetarError
from metar.files import digest, write_csv, write_parquet
from metar.matching import is_answer
from metar.models import ModelClient, Request
from metar.models.messages import ending
from metar.prompts import riddle_prompt
from metar.riddles.dataset import write_dataset
from metar.riddles.outcome import Outcome
from metar.tags import last_tag

log = logging.getLogger(__name__)

# So that the control has as many puzzles, one that never passed stands in, the soundest first.
PREFERENCE = [Outcome.PASS, Outcome.EASY, Outcome.UNSOLV, Outcome.MULTI]


def write_answers(dataset: Path, described: Sequence[Path], output: Path) -> None:
    """`described` is the answers table, if the riddles were made from one."""
    kept = pl.read_parquet(dataset, glob=False).unique("answer", keep="first", maintain_order=True)
    table = kept.select(
        "answer", "aliases", "qid", "h1", "h2", "h3", "split", description=pl.lit(None, pl.String)
    )
    for answers in described:
        table = table.update(
            pl.read_parquet(answers, columns=["answer", "description"], glob=False), on="answer"
        )
    write_parquet(table, output)


def collect_puzzles(rounds: Sequence[Path], output: Path) -> None:
    trials = pl.concat(pl.read_parquet(path, glob=False) for path in rounds)
    best = (
        trials.filter(pl.col("outcome").is_in(PREFERENCE))
        .sort(
            pl.col("outcome").cast(pl.Enum(map(str, PREFERENCE))),
            -pl.col("round"),
            maintain_order=True,
        )
        .unique("answer", keep="first", maintain_order=True)
        .with_columns(rounds=pl.col("round") + 1)
    )
    if best.is_empty():
        raise MetarError(f"No literal puzzle is usable. Each trial is in {rounds[0].parent}.")
    log.info(f"{len(best.filter(outcome=Outcome.PASS)):,} of {len(best):,} puzzles passed")
    write_dataset(best, holdout=0, dataset=output)


def compare_difficulty(
    settings: Settings, model: str, riddles: Path, puzzles: Path, output: Path
) -> None:
    """The backbone's accuracy on both training sets, on the same answers."""
    templates = {"riddles": settings.prompts.solve, "literal": settings.prompts.literal_solve}
    tables = [
        pl.read_parquet(path, glob=False).filter(split="train") for path in (riddles, puzzles)
    ]
    answers = sorted(tables[1]["answer"], key=digest)[: settings.analysis.sample]
    samples = [
        t.filter(pl.col("answer").is_in(answers)).unique("answer", keep="first").to_dicts()
        for t in tables
    ]
    requests = [
        Request("difficulty", model, riddle_prompt(template, row))
        for template, rows in zip(templates.values(), samples, strict=True)
        for row in rows
    ]
    replies = ModelClient(settings, model).ask_all(requests)
    refusals = (ending(reply.finish_reason) == "refused" for reply in replies)
    guesses = (last_tag(reply.final_text, "answer") for reply in replies)
    rules = settings.matching, settings.language
    rights = [
        [is_answer(next(guesses), r["answer"], r["aliases"], *rules) for r in rows]
        for rows in samples
    ]
    table = {
        "set": list(templates),
        "training_puzzles": list(map(len, tables)),
        "asked": list(map(len, rights)),
        "per_cent_right": [100 * sum(each) / len(each) for each in rights],
        "refused": [sum(islice(refusals, len(rows))) for rows in samples],
    }
    write_csv(pl.DataFrame(table), output)
