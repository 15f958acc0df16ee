"""The riddles that passed, split for training, and the answers that never did."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from metar.errors import MetarError
from metar.files import Columns, digest, write_parquet
from metar.matching import normalise
from metar.prompts import whole_prompt
from metar.riddles.outcome import Outcome
from metar.riddles.rounds import tally
from metar.tables import read_table, with_unambiguous_aliases

log = logging.getLogger(__name__)

COLUMNS: Columns = {
    "riddle": pl.String,
    "answer": pl.String,
    "aliases": pl.List(pl.String),
    "qid": pl.String,
    "h1": pl.String,
    "h2": pl.String,
    "h3": pl.String,
    "pass_rate": pl.Float64,
    "rounds": pl.Int64,
    "instruction": pl.String,
    "split": pl.String,
}
SPLITS = ("train", "test")
ADVICE = {
    Outcome.EASY: "add a weaker solver or raise riddles.max_pass_rate",
    Outcome.MULTI: "choose a stricter reviewer or a stronger generator",
    Outcome.UNSOLV: "add a stronger solver or choose better-known answers",
    Outcome.LEAK: "choose a generator that keeps the answer out of its riddle",
    Outcome.ERROR: "check that the models write the reply tags within their sampling.max_tokens",
}


def collect_rounds(rounds: Sequence[Path], holdout: float, dataset: Path, rejected: Path) -> None:
    last_trials = (
        pl.concat(pl.read_parquet(path, glob=False) for path in rounds)
        .unique("answer", keep="last", maintain_order=True)
        .with_columns(rounds=pl.col("round") + 1)
    )
    passes = pl.col("outcome") == Outcome.PASS
    passed, failed = last_trials.filter(passes), last_trials.remove(passes)
    if passed.is_empty():
        outcomes = Counter(failed["outcome"])
        advice = ADVICE[max(outcomes, key=outcomes.__getitem__)]
        raise MetarError(
            f"No riddle passed. The last outcomes were {tally(outcomes)}, so {advice}. "
            f"Each trial is in {rounds[0].parent}/round_*.parquet."
        )
    write_dataset(passed, holdout, dataset)
    write_parquet(failed.drop("round"), rejected)


def import_riddles(file: Path, holdout: float, dataset: Path) -> None:
    write_dataset(with_unambiguous_aliases(read_riddles(file)), holdout, dataset)


def read_riddles(file: Path) -> pl.DataFrame:
    table = read_table(
        file,
        ["riddle", "answer"],
        ["aliases", "h1", "h2", "h3", "instruction", "split", "pass_rate"],
    )
    table = table.with_columns(pl.col("split").str.to_lowercase())
    if table["split"].count():
        for answer, split in table.remove(pl.col("split").is_in(SPLITS))["answer", "split"].rows():
            raise MetarError(
                f"{file}, the row of {answer!r}: split {split or ''!r} is not train or test."
            )
    prompts = [whole_prompt(*row) for row in table["instruction", "riddle"].iter_rows()]
    rates = table["pass_rate"].str.replace(",", ".").cast(pl.Float64, strict=False)
    unfit = table.filter(
        table["pass_rate"].is_not_null() & ~rates.is_between(0, 1).fill_null(False)
    )
    for answer, rate in unfit["answer", "pass_rate"].rows():
        raise MetarError(f"{file}, the row of {answer!r}: pass_rate {rate!r} is not from 0 to 1.")
    return table.with_columns(rates, instruction=pl.Series(prompts, dtype=pl.String))


def splits(answers: Sequence[str], holdout: float) -> list[str]:
    """Hold out by answer, in the order of a hash, so that more answers move few across the line."""
    names = sorted({normalise(answer) for answer in answers}, key=digest)
    held_out = set(names[: math.ceil(round(holdout * len(names), 9))])
    return ["test" if normalise(answer) in held_out else "train" for answer in answers]


def write_dataset(table: pl.DataFrame, holdout: float, dataset: Path) -> None:
    table = table.match_to_schema(COLUMNS, missing_columns="insert", extra_columns="ignore")
    ours = pl.Series(splits(table["answer"].to_list(), holdout))
    table = table.with_columns(pl.col("split").fill_null(ours))
    write_parquet(table, dataset)
    log.info(f"{len(table):,} riddles, {len(table.filter(split='test')):,} of them held out")
