import polars as pl
from matplotlib.figure import Figure

from metar import paths
from metar.analysis.figures.curves import draw_curves, of_every_run
from metar.config import Settings


def data(settings: Settings) -> pl.DataFrame:
    table = of_every_run(settings, paths.METRICS)
    return table.select(
        "run", "backbone", "variant", "step", "entropy", per_cent_right=100 * pl.col("accuracy")
    )


def draw(table: pl.DataFrame, figure: Figure) -> None:
    draw_curves(table, figure, {"per_cent_right": "Rollouts, % right", "entropy": "Entropy (nats)"})
