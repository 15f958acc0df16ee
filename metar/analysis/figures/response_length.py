import polars as pl
from matplotlib.figure import Figure

from metar import paths
from metar.analysis.figures.curves import draw_curves, of_every_run
from metar.config import Settings


def data(settings: Settings) -> pl.DataFrame:
    table = of_every_run(settings, paths.HELD_OUT)
    return table.with_columns(per_cent_right=100 * pl.col("accuracy")).drop("accuracy")


def draw(table: pl.DataFrame, figure: Figure) -> None:
    draw_curves(
        table,
        figure,
        {"response_length": "Mean length (tokens)", "per_cent_right": "Held out, % right"},
    )
