"""Texts that share much of their wording."""

import polars as pl

RUN_WORDS = 3
# A run of words in more texts than this is a formula ("what am I"), or the prompt's own.
MAX_TEXTS_PER_RUN = 50
MIN_SHARED = 3
MIN_SHARE = 0.5


def similar_pairs(ones: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Of two `word_runs`: the places `one` and `other` that share half the shorter text's runs."""
    return (
        ones.rename({"place": "one"})
        .join(others.rename({"place": "other"}), on="run", suffix="_other")
        .group_by("one", "other")
        .agg(shared=pl.len(), shorter=pl.min_horizontal("size", "size_other").first())
        .filter(pl.col("shared") >= MIN_SHARED)
        .select("one", "other", similarity=pl.col("shared") / pl.col("shorter"))
        .filter(pl.col("similarity") >= MIN_SHARE)
        .sort("one", "other")
    )


def word_runs(texts: pl.Series) -> pl.DataFrame:
    words = pl.DataFrame({"word": texts.str.to_lowercase().str.extract_all(r"\w+")})
    words = words.with_row_index("place").explode("word").with_columns(pl.col("word").hash())
    return (
        words.with_columns(
            run=pl.struct(pl.col("word").shift(-n).alias(str(n)) for n in range(RUN_WORDS)).hash()
        )
        .filter(pl.col("place") == pl.col("place").shift(1 - RUN_WORDS))
        .select("place", "run")
        .unique()
        .filter(pl.len().over("run") <= MAX_TEXTS_PER_RUN)
        .with_columns(size=pl.len().over("place"))
    )
