"""answers.parquet, from either source."""

import logging
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import polars as pl

from metar.answers import graph
from metar.answers.audit import audit_seeds
from metar.answers.blocklist import Blocklist, blocklist_files, blocklists_for_own_answers
from metar.answers.selection import KEPT, filter_candidates, spread
from metar.answers.sources.download import local_copy
from metar.answers.taxonomy import as_qid, read_taxonomy, taxonomy_file
from metar.config.settings import Answers, Settings
from metar.errors import MetarError
from metar.files import Columns, write_csv, write_parquet
from metar.matching import normalise
from metar.tables import (
    fault,
    read_numbered,
    read_table,
    with_plain_answers,
    with_unambiguous_aliases,
)
from metar.tables.lists import LIST_SUFFIXES, unmarked

log = logging.getLogger(__name__)

COLUMNS: Columns = {
    "answer": pl.String,
    "qid": pl.String,
    "aliases": pl.List(pl.String),
    "description": pl.String,
    "h1": pl.String,
    "h2": pl.String,
    "h3": pl.String,
    "sitelinks": pl.Int64,
    "qrank": pl.Int64,
    "path": pl.List(pl.String),
    "path_labels": pl.List(pl.String),
}


class Outputs(NamedTuple):
    answers: Path
    candidates: Path
    seeds: Path


def write_wikidata_answers(
    settings: Settings, classes: Path, answers: Path, candidates: Path, seeds: Path
) -> None:
    rules, qrank = settings.answers, local_copy(settings, settings.wikidata.qrank)
    outputs = Outputs(answers, candidates, seeds)
    answers_from_wikidata(classes, qrank, taxonomy_file(rules), rules, outputs, settings.language)


def write_own_answers(settings: Settings, output: Path) -> None:
    assert settings.answers.file
    answers_from_file(settings.answers.file, settings.answers, output, settings.language)


def answers_from_wikidata(
    classes: Path,
    qrank: Path,
    taxonomy: Path,
    rules: Answers,
    outputs: Outputs,
    language: str = "en",
) -> None:
    seeds = read_taxonomy(taxonomy, rules.max_depth).with_row_index("seed")
    blocklist = Blocklist(blocklist_files(rules.blocklist), language)
    class_table = pl.scan_parquet(classes, glob=False)
    reached = graph.descendants(class_table, seeds)
    filtered = filter_candidates(class_table, reached, seeds, qrank, blocklist, rules, language)
    audit = audit_seeds(class_table, seeds, filtered, language)
    if not audit["answers"].sum():
        removed = ", ".join(
            f"{n:,} by {name}" for name, n in Counter(filtered["removed_by"]).items()
        )
        cause = f"Removed: {removed}" if removed else f"No root class of {taxonomy} has a subclass"
        raise MetarError(f"No class under any root class passes the filters. {cause}.")

    # Aliases are judged before the pilot's cut, so that a pilot's verdicts are the full run's.
    chosen = filtered.filter(KEPT | (pl.col("removed_by") == "limit"))
    chosen = with_unambiguous_aliases(_described(class_table, reached, seeds, chosen), language)
    _write(chosen.filter(KEPT), outputs.answers)
    candidates = filtered.join(seeds["seed", "h3"], on="seed", maintain_order="left").select(
        "h3",
        "qid",
        "label",
        "steps",
        pl.format("Q{}", "via").alias("via"),
        "sitelinks",
        "qrank",
        "removed_by",
    )
    write_parquet(candidates, outputs.candidates)
    write_csv(audit, outputs.seeds)


def answers_from_file(file: Path, rules: Answers, output: Path, language: str = "en") -> None:
    table = own_answers(file, rules, language)
    configured = Blocklist(blocklist_files(rules.blocklist), language)
    if spared := [answer for answer in table["answer"] if configured.has(None, answer)]:
        log.warning(f"The default block list spares your own answers, such as {spared[:10]}")
    _write(table, output)


def own_answers(file: Path, rules: Answers, language: str = "en") -> pl.DataFrame:
    table = read_answers(file, language)
    if files := blocklists_for_own_answers(rules.blocklist):
        table = _without_blocked(file, table, Blocklist(files, language))
    table = with_unambiguous_aliases(table, language)
    return table.filter(spread(table) < (rules.limit or len(table)))


def read_answers(file: Path, language: str = "en") -> pl.DataFrame:
    columns = ["description", "aliases", "h1", "h2", "h3"]
    table = with_plain_answers(file, read_numbered(file, ["answer"], columns))
    may_be_pasted = len(table) > 1 and file.suffix.lower() not in LIST_SUFFIXES
    if may_be_pasted and (bare := unmarked(table["answer"].to_list())):
        table = table.with_columns(answer=pl.Series(bare))
    table = table.unique(["answer", *columns], keep="first", maintain_order=True)
    row_of: dict[str, int] = {}
    for row, answer in table["row", "answer"].iter_rows():
        if (first := row_of.setdefault(normalise(answer, language) or answer, row)) != row:
            cause = f"{answer!r} is listed twice, and row {first} differs from this one. Keep one."
            raise fault(file, row, cause)
    return table.drop("row")


def _without_blocked(file: Path, table: pl.DataFrame, blocklist: Blocklist) -> pl.DataFrame:
    qids = {}
    if blocklist.qids:
        given = read_table(file, ["answer"], ["qid"]).drop_nulls()
        qids = {answer: as_qid(qid) for answer, qid in given.iter_rows()}
    blocked = pl.Series([blocklist.has(qids.get(answer), answer) for answer in table["answer"]])
    if blocked.all():
        raise MetarError(f"Every answer of {file} is on a list in answers.blocklist.")
    log.info(f"{blocked.sum():,} answers of {file} are on a block list")
    return table.filter(~blocked)


def _described(
    classes: pl.LazyFrame, reached: pl.DataFrame, seeds: pl.DataFrame, chosen: pl.DataFrame
) -> pl.DataFrame:
    paths = graph.paths(reached, chosen)
    on_paths = pl.Series(list({qid for path in paths for qid in path}))
    details = classes.filter(pl.col("qid").is_in(on_paths.implode())).unique("qid").collect()
    labels = dict(seeds["qid", "h3"].rows()) | dict(details["qid", "label"].drop_nulls().rows())
    return (
        chosen.with_columns(
            answer="label",
            path=pl.Series(paths),
            path_labels=pl.Series([[labels.get(qid, qid) for qid in path] for path in paths]),
        )
        .join(details["qid", "description", "aliases"], on="qid", maintain_order="left")
        .join(seeds["seed", "h1", "h2", "h3"], on="seed", maintain_order="left")
    )


def _write(table: pl.DataFrame, output: Path) -> None:
    table = table.match_to_schema(COLUMNS, missing_columns="insert", extra_columns="ignore")
    write_parquet(table, output)
    log.info(f"{len(table):,} answers")
