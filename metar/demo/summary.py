"""Print what the demo made."""

import polars as pl
from rich.console import Console
from rich.table import Table

from metar import paths
from metar.config import Settings

RIDDLES_SHOWN = 5


def show(settings: Settings) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    riddles = pl.read_parquet(paths.DATASET.at(settings))
    answers = pl.read_parquet(paths.ANSWERS.at(settings))
    console.print(f"\n{len(riddles)} of {len(answers)} answers got a riddle that passed. Some:\n")
    for row in riddles.sample(min(RIDDLES_SHOWN, len(riddles)), seed=0).to_dicts():
        console.print(f"  {row['riddle']}\n      {row['answer']}")

    for path in (paths.METRICS.at(settings, run=name) for name in settings.runs):
        by_step = " ".join(f"{share:.0%}" for share in pl.read_parquet(path)["accuracy"])
        console.print(f"\nRollouts right on the training riddles, step by step: {by_step}\n")

    table2 = paths.TABLE.at(settings, table="table2", format="csv")
    scores = pl.read_csv(table2, infer_schema=False)
    table = Table(*scores.columns, title=f"{table2} (per cent right)")
    for cells in scores.iter_rows():
        table.add_row(*cells)
    console.print(table)
    console.print(
        f"`riddles` is the {(riddles['split'] == 'test').sum()} held-out ones. Models and samples "
        "this small show the machinery, not the paper's effect."
    )
    console.print(f"\nThe report: {paths.REPORT.at(settings).absolute().as_uri()}", soft_wrap=True)
