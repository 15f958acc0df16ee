"""The riddles as the rows that verl reads."""

from pathlib import Path

import polars as pl

from metar.config import Settings
from metar.errors import MetarError
from metar.files import write_parquet
from metar.prompts import as_chat, riddle_prompt
from metar.tables import CHAT


def write_training_data(
    settings: Settings, run: str, dataset: Path, training: Path, held_out: Path
) -> None:
    riddles, entry = pl.read_parquet(dataset, glob=False), settings.runs[run]
    if (count := len(riddles.filter(split="train"))) < entry.batch_size:
        raise MetarError(
            f"{run}: {count} training riddles do not fill a batch of {entry.batch_size}. "
            "Lower training.batch_size, or make more riddles."
        )
    template = getattr(settings.prompts, entry.prompt)
    for split, output in (("train", training), ("test", held_out)):
        part = riddles.filter(split=split)
        prompts = [as_chat(riddle_prompt(template, row)) for row in part.to_dicts()]
        rows = part.select(
            *(["pass_rate"] if entry.skipping else []),  # only then does it shape the weights
            data_source=pl.repeat("riddles", pl.len()),
            prompt=pl.Series(prompts, dtype=CHAT),
            reward_model=pl.struct(style=pl.lit("rule"), ground_truth="answer"),
            extra_info=pl.struct("aliases", index=pl.int_range(pl.len())),
        )
        write_parquet(rows, output)
