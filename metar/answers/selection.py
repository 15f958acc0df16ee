"""The paper's section 4.2: well-known subclasses of each seed, up to its share of the quota.

No filter drops a row. Each writes its name in `removed_by`, so that every choice can be audited.
"""

from pathlib import Path

import polars as pl

from metar.answers.blocklist import Blocklist
from metar.answers.graph import number
from metar.answers.sources.class_table import english_labels
from metar.answers.sources.qrank import read_qrank
from metar.config.settings import Answers
from metar.matching import normalise

# In the order that they apply.
FILTERS = (
    "nearer_seed",
    "no_label",
    "min_sitelinks",
    "max_words",
    "blocklist",
    "same_label",
    "candidates",
    "quota",
    "limit",
)
FILTER = pl.Enum(FILTERS)
KEPT = pl.col("removed_by").is_null()
ROMANCE = ("ca", "es", "fr", "it", "pt")
LINKING_WORD = r" (?:d[aeiou][ls]?|[aà]|aux?|en)(?: la)? "  # "pomme de terre" is two words
UNSPACED_LETTER = r"[\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
HAN_A_WORD, LETTERS_A_WORD = 3, 6


def filter_candidates(
    classes: pl.LazyFrame,
    reached: pl.DataFrame,
    seeds: pl.DataFrame,
    qrank: Path,
    blocklist: Blocklist,
    rules: Answers,
    language: str,
) -> pl.DataFrame:
    """Each reached class with `removed_by`. Those that are kept are in the order of their rank."""
    facts = classes.select(
        "label", "sitelinks", english=english_labels(language), item=number(pl.col("qid"))
    ).unique("item")
    words = _word_count(pl.col("label"), language).fill_null(0)
    nearest = reached.lazy().sort("steps", "seed").with_columns(removed_by=pl.lit(None, FILTER))
    # Filters come after the walk: paths to famous answers run through obscure classes.
    table = (
        nearest.with_columns(_remove("nearer_seed", ~pl.col("item").is_first_distinct()))
        .join(facts, on="item")
        .with_columns(_remove("no_label", words == 0))
        .with_columns(_remove("min_sitelinks", pl.col("sitelinks") <= rules.min_sitelinks))
        .with_columns(_remove("max_words", words > rules.max_words))
        .with_columns(qid=pl.format("Q{}", "item"))
        .collect(engine="streaming")
    )
    ranked = _rank(table.filter(KEPT), seeds, qrank, blocklist, rules, language)
    return pl.concat([ranked, table.remove(KEPT).sort("seed", "item")], how="diagonal")


def spread(table: pl.DataFrame) -> pl.Series:
    """Each row's turn, if the first rows of each seed are taken from every H2 in turn."""
    return (
        table.with_row_index()
        .sort(pl.int_range(pl.len()).over("h1", "h2", "h3"), maintain_order=True)
        .sort(pl.int_range(pl.len()).over("h1", "h2"), maintain_order=True)["index"]
        .arg_sort()
    )


def _word_count(label: pl.Expr, language: str) -> pl.Expr:
    """About as many as the English name would have."""
    code = language.partition("-")[0]
    if code in ROMANCE:
        label = label.str.replace_all(LINKING_WORD, " ")
    spaced = label.str.count_matches(r"\S+")
    if code == "en":
        return spaced
    han = label.str.count_matches(r"\p{Han}")
    others = label.str.count_matches(UNSPACED_LETTER)
    return pl.max_horizontal(spaced, (han / HAN_A_WORD + others / LETTERS_A_WORD).ceil())


def _rank(
    valid: pl.DataFrame,
    seeds: pl.DataFrame,
    qrank: Path,
    blocklist: Blocklist,
    rules: Answers,
    language: str,
) -> pl.DataFrame:
    labelled = valid["qid", "label", "english"].rows()
    shares = seeds.select("seed", "h1", "h2", "h3", share=rules.quota // pl.len().over("h1", "h2"))
    place = KEPT.cum_sum().over("seed")
    table = (
        valid.with_columns(
            blocked=pl.Series([blocklist.has(*row) for row in labelled], dtype=pl.Boolean),
            name=pl.Series(
                [normalise(label, language) for _, label, _ in labelled], dtype=pl.String
            ),
        )
        .join(read_qrank(qrank, valid["qid"]), on="qid", how="left")
        .join(shares, on="seed")
        .with_columns(pl.col("qrank").fill_null(0))  # QRank has no row for an item with no views
        .with_columns(_remove("blocklist", pl.col("blocked")))
        .sort("sitelinks", "qrank", "item", descending=[True, True, False])
        .with_columns(_remove("same_label", ~pl.struct("name", "blocked").is_first_distinct()))
        .with_columns(_remove("candidates", place > (rules.candidates or pl.len())))
        .sort("seed", "qrank", "sitelinks", "item", descending=[False, True, True, False])
        .with_columns(_remove("quota", place > pl.col("share")))
    )
    kept = table.filter(KEPT)
    kept = kept.with_columns(_remove("limit", pl.lit(spread(kept) >= (rules.limit or len(kept)))))
    return pl.concat([kept, table.remove(KEPT)]).select(*valid.columns, "qrank")


def _remove(name: str, condition: pl.Expr) -> pl.Expr:
    return pl.col("removed_by").fill_null(pl.when(condition).then(pl.lit(name, FILTER)))
