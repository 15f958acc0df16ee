"""A seeded sample of a model's responses, of the same questions for every model."""

import polars as pl

from metar.analysis.catalogue import responses_of
from metar.config import Settings
from metar.files import digest


def sampled_responses(settings: Settings, model: str) -> pl.DataFrame:
    """The first repeat, with its reasoning."""
    parts = []
    for name, file in zip(
        settings.evaluation.benchmarks, responses_of(settings, model), strict=True
    ):
        firsts = pl.scan_parquet(file.as_input(settings), glob=False).filter(repeat=0)
        ids = sorted(firsts.select("id").collect()["id"], key=digest)[: settings.analysis.sample]
        text = pl.concat_str("reasoning", "response", separator="\n", ignore_nulls=True)
        chosen = firsts.filter(pl.col("id").is_in(ids)).select(
            "id", benchmark=pl.lit(name), text=text
        )
        parts.append(chosen.collect(engine="streaming").sort("id"))
    return pl.concat(parts)


def words_of(responses: pl.DataFrame) -> pl.DataFrame:
    """A row for each word, in lower case. Tags and LaTeX commands are not words."""
    prose = pl.col("text").str.replace_all(r"</?\w+>|\\\w+", " ").str.to_lowercase()
    words = prose.str.replace_all("\u2019", "'").str.extract_all(r"\p{L}+(?:'\p{L}+)?")
    return responses.select("benchmark", word=words).explode("word").drop_nulls()
