"""The riddles that passed, split for training, and the answers that never did."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import polars as pl

from metar import hub
from metar.config import Settings
from metar.errors import MetarError
from metar.files import Columns, digest, write_parquet
from metar.matching.stored_names import rough_name
from metar.riddles.history import last_trials, read_trials, with_ids
from metar.riddles.outcome import Outcome
from metar.riddles.rounds import tally
from metar.tables import fault, with_unambiguous_aliases
from metar.tables.instructions import read_riddle_table, with_other_riddle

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
    "id": pl.String,
}
SPLITS = ("train", "test")
FORMATS = (".jsonl", ".parquet")
ADVICE = {
    Outcome.EASY: "add a weaker solver or raise riddles.max_pass_rate",
    Outcome.MULTI: "choose a stricter reviewer or a stronger generator",
    Outcome.UNSOLV: "add a stronger solver or choose better-known answers",
    Outcome.LEAK: "choose a generator that keeps the answer out of its riddle",
    Outcome.DUPLICATE: "raise the generator's temperature, or lower riddles.per_answer",
    Outcome.LITERAL: "choose a stronger generator or lower riddles.min_figurative",
    Outcome.ERROR: "check that the models write the reply tags within their sampling.max_tokens",
}


def write_round_dataset(
    settings: Settings, rounds: Sequence[Path], edits: Sequence[Path], dataset: Path, rejected: Path
) -> None:
    collect_rounds(rounds, settings.riddles.holdout, dataset, rejected, *edits)


def write_own_riddles(
    settings: Settings, output: Path, run: str | None = None, edits: Sequence[Path] = ()
) -> None:
    source = settings.runs[run].riddle_file if run else settings.riddles.file
    import_riddles(
        hub.local_file(settings, str(source)),
        settings.riddles.holdout,
        output,
        *edits,
        language=settings.language,
    )


def collect_rounds(
    rounds: Sequence[Path], holdout: float, dataset: Path, rejected: Path, edits: Path | None = None
) -> None:
    trials, passes = last_trials(read_trials(rounds)), pl.col("outcome") == Outcome.PASS
    trials = with_splits(trials, holdout, among=trials.filter(passes)["answer"].to_list())
    trials = _edited(trials, edits) if edits else trials
    passed, failed = trials.filter(passes), trials.remove(passes)
    if passed.is_empty() and not failed.is_empty():
        outcomes = Counter(failed["outcome"])
        advice = ADVICE[max(outcomes, key=outcomes.__getitem__)]
        raise MetarError(
            f"No riddle passed. The last outcomes were {tally(outcomes)}, so {advice}. "
            f"Each trial is in {rounds[0].parent}/round_*.parquet."
        )
    write_dataset(passed, holdout, dataset)
    write_parquet(failed.drop("round", "split", "kept", strict=False), rejected)


def import_riddles(
    file: Path, holdout: float, dataset: Path, edits: Path | None = None, language: str = "en"
) -> None:
    table = with_splits(with_ids(with_unambiguous_aliases(read_riddles(file), language)), holdout)
    if edits:
        table = _edited(table.with_columns(outcome=pl.lit(Outcome.PASS.value)), edits)
    write_dataset(table.filter(outcome=Outcome.PASS) if edits else table, holdout, dataset)


def _edited(riddles: pl.DataFrame, file: Path) -> pl.DataFrame:
    edits = pl.read_parquet(file, glob=False).remove(result="unmatched")
    # An edit fails without a trial only for an alias that its riddle says.
    leaking = pl.when(result="failed").then(pl.lit(Outcome.LEAK.value))
    changes = edits.group_by("id").agg(
        pl.col("drop").any(),
        new=pl.col("riddle").drop_nulls().first(),
        added=pl.col("aliases").explode().drop_nulls(),
        verdict=pl.coalesce("outcome", leaking).drop_nulls().first(),
    )
    table = riddles.join(changes, "id", "left", maintain_order="left").remove("drop")
    if "instruction" in table:
        texts = table["instruction", "riddle", "new"].iter_rows()
        asked = [with_other_riddle(*row) if all(row) else row[0] for row in texts]
        table = table.with_columns(instruction=pl.Series(asked, dtype=pl.String))
    table = table.with_columns(
        riddle=pl.coalesce("new", "riddle"),
        aliases=pl.concat_list("aliases", pl.col("added").fill_null([])).list.unique(
            maintain_order=True
        ),
        outcome=pl.coalesce("verdict", "outcome"),
    )
    measured = [name for name in ("pass_rate", "attempts") if name in table]
    trials = edits.drop_nulls("riddle").select("id", *measured)
    return table.update(trials, "id", include_nulls=True).select(riddles.columns)


def read_riddles(file: Path) -> pl.DataFrame:
    """A table, or the folder of an export."""
    if not file.is_dir():
        return _read_file(file).drop("row")
    parts = [_read_split(file, split) for split in SPLITS]
    if not (found := [part for part in parts if part is not None]):
        raise MetarError(f"{file} is a folder, but no export: it has no train or test table.")
    return pl.concat(found)


def _read_split(folder: Path, split: str) -> pl.DataFrame | None:
    """An export has each split in two formats, and nothing says which of them the user meant."""
    files = [path for suffix in FORMATS if (path := folder / f"{split}{suffix}").exists()]
    for stray in sorted(set(folder.glob(f"{split}.*")) - set(files)):
        if stray.suffix.lower() in (".csv", ".tsv", ".xlsx", ".json"):  # it may hold the edits
            raise MetarError(f"{stray} is not read with its folder. Name that file, or move it.")
    tables = [_read_file(path).with_columns(pl.col("split").fill_null(split)) for path in files]
    if len(tables) > 1:
        rows = zip_longest(*(table.drop("row").iter_rows() for table in tables))
        for place, (one, other) in enumerate(rows):
            if one != other:
                longer = 0 if one else 1
                cause = (
                    f"{files[1 - longer].name} differs here. Delete the one that you did not edit."
                )
                raise fault(files[longer], tables[longer]["row"][place], cause)
    return tables[0].drop("row") if tables else None


def _read_file(file: Path) -> pl.DataFrame:
    table = read_riddle_table(file, ["aliases", "qid", "h1", "h2", "h3", "pass_rate", "rounds"])
    table = table.with_columns(pl.col("split").str.to_lowercase())

    def refuse(unfit: pl.Series, column: str, cause: str) -> None:
        for row, answer, value in table.filter(unfit)["row", "answer", column].iter_rows():
            raise MetarError(
                f"{file}, row {row}, the row of {answer!r}: {column} {value or ''!r} {cause}."
            )

    if table["split"].count():
        refuse(~table["split"].is_in(SPLITS).fill_null(False), "split", "is not train or test")
    # R writes NA for no rate.
    written = table["pass_rate"].replace(["NA", "NaN", "nan"], None).str.replace(",", ".")
    rates = written.str.replace(r"\s*%$", "e-2").cast(pl.Float64, strict=False)
    is_rate = rates.is_between(0, 1).fill_null(False)
    refuse(written.is_not_null() & ~is_rate, "pass_rate", "is not from 0 to 1")
    # These two only describe a riddle, and a table from elsewhere may mean other things by them.
    return table.with_columns(
        rates,
        pl.col("qid").str.extract(r"^(Q\d+)$"),
        pl.col("rounds").str.extract(r"^(\d{1,9})(?:\.0+)?$").cast(pl.Int64),
    )


def splits(answers: Sequence[str], holdout: float, among: Sequence[str] = ()) -> list[str]:
    """Hold out by answer, in the order of a hash, so that more answers move few across the line.

    The line is drawn `among` those, if any are given, and then no other answer moves it.
    """
    ranks = sorted({digest(rough_name(answer)) for answer in among or answers})
    line = max(ranks[: math.ceil(round(holdout * len(ranks), 9))], default="")
    return ["test" if digest(rough_name(answer)) <= line else "train" for answer in answers]


def with_splits(table: pl.DataFrame, holdout: float, among: Sequence[str] = ()) -> pl.DataFrame:
    """A split that the table already gives stays."""
    if "split" in table and not table["split"].null_count():
        return table
    ours = pl.Series(splits(table["answer"].to_list(), holdout, among), dtype=pl.String)
    return table.with_columns(split=table["split"].fill_null(ours) if "split" in table else ours)


def write_dataset(table: pl.DataFrame, holdout: float, dataset: Path) -> None:
    if table.is_empty():
        raise MetarError("riddles.edits leaves no riddle.")
    table = with_splits(table if "id" in table else with_ids(table), holdout)
    table = table.match_to_schema(COLUMNS, missing_columns="insert", extra_columns="ignore")
    write_parquet(table, dataset)
    log.info(f"{len(table):,} riddles, {len(table.filter(split='test')):,} of them held out")
