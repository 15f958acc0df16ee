"""A seeded sample of a model's responses, of the same questions for every model."""

from functools import partial

import polars as pl
from icu4py.breakers import WordBreaker

from metar.analysis.catalogue import responses_of
from metar.config import Settings
from metar.files import digest
from metar.matching.words import UNSPACED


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


def words_of(responses: pl.DataFrame, language: str) -> pl.DataFrame:
    """A row for each word, in lower case. Tags and LaTeX commands are not words."""
    prose = pl.col("text").str.replace_all(r"</?\w+>|\\\w+", " ").str.to_lowercase()
    if language.partition("-")[0] == "en":
        words = prose.str.replace_all("\u2019", "'").str.extract_all(r"\p{L}+(?:'\p{L}+)?")
    else:
        spaced = prose.map_elements(partial(_spaced, language=language), pl.String)
        words = spaced.str.extract_all(r"\p{L}[\p{L}\p{M}]*")
    return responses.select("benchmark", word=words).explode("word").drop_nulls()


def _spaced(text: str, language: str) -> str:
    """ICU has dictionaries for the scripts that are written without spaces."""
    return UNSPACED.sub(lambda run: f" {' '.join(WordBreaker(run[0], language))} ", text)
