"""The taxonomy: H1 and H2 categories, and under them the H3 seeds, which are Wikidata classes."""

import re
from pathlib import Path

import polars as pl

from metar.config.settings import Answers
from metar.tables import fault, read_numbered

SHIPPED = Path(__file__).with_name("taxonomy.tsv")
# Alone, as a query has it, or in the address of its page.
QID = re.compile(
    r"(?:wd:|(?:https?://)?(?:\w+\.)?wikidata\.org/(?:wiki|entity)/)?(Q[1-9][0-9]{0,11})",
    re.IGNORECASE,
)


def taxonomy_file(rules: Answers) -> Path:
    return rules.taxonomy or SHIPPED


def as_qid(text: str) -> str | None:
    return found[1].upper() if (found := QID.fullmatch(text)) else None


def read_taxonomy(path: Path, default_depth: int) -> pl.DataFrame:
    seeds = read_numbered(path, ["h1", "h2", "h3", "qid"], ["max_depth"]).with_columns(
        pl.col("max_depth").fill_null(str(default_depth))
    )
    row_of: dict[str, int] = {}
    for row, name, written, depth in seeds.select("row", "h3", "qid", "max_depth").iter_rows():
        if not (qid := as_qid(written)):
            raise fault(path, row, f"the qid of {name!r} is {written!r}, not one like Q42.")
        if not re.fullmatch(r"[1-9][0-9]{0,2}([.,]0+)?", depth):
            raise fault(path, row, f"the max_depth of {name!r} is {depth!r}, not 1 to 999.")
        if row_of.setdefault(qid, row) != row:
            raise fault(path, row, f"it lists {qid} twice, here and in row {row_of[qid]}.")
    return seeds.drop("row").with_columns(
        pl.col("max_depth").str.extract(r"(\d+)").cast(pl.Int64), qid=pl.Series(list(row_of))
    )
