"""A job's tables, read for analysis."""

import polars as pl

from metar import paths
from metar.config import Settings
from metar.riddles.history import read_trials


def read(settings: Settings, path: paths.ResultPath, **wildcards: str) -> pl.DataFrame:
    return pl.read_parquet(path.as_input(settings, **wildcards), glob=False)


def all_trials(settings: Settings) -> pl.DataFrame:
    return read_trials(path.as_input(settings) for path in paths.rounds(settings))
