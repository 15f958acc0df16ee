"""Texts that share much of their wording."""

import re

import polars as pl

# Thai, kana and Han have no spaces, so each of their characters counts as a word.
UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = rf"[{UNSPACED}]|[^\W{UNSPACED}]+"
RUN_WORDS = 3
# A run of words in more texts than this is a formula ("what am I"), or the prompt's own.
MAX_TEXTS_PER_RUN = 50
MIN_SHARED = 3
MIN_SHARE = 0.5


def words(text: str) -> list[str]:
    return re.findall(WORD, text.lower())


def are_similar(one: str, other: str) -> bool:
    """For a single pair, where a table would cost more than it saves."""
    ours, theirs = _runs(words(one)), _runs(words(other))
    needed = max(MIN_SHARED, MIN_SHARE * min(len(ours), len(theirs)))
    return len(ours & theirs) >= needed or words(one) == words(other)


def _runs(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(RUN_WORDS)), strict=False))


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
    words = pl.DataFrame({"word": texts.str.to_lowercase().str.extract_all(WORD)})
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
