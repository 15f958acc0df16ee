import polars as pl
from matplotlib.figure import Figure

from metar import paths
from metar.analysis.figures import COLOURS, panels
from metar.config import Settings
from metar.evaluation.statistics import read_statistics
from metar.evaluation.tables import title


def data(settings: Settings) -> pl.DataFrame:
    table = read_statistics(paths.STATISTICS["table2"].as_input(settings)).drop_nulls("p_holm")
    titles = [title(settings, name) for name in table["benchmark"]]
    columns = (
        "model",
        "benchmark",
        "seeds",
        "delta",
        "delta_ci_low",
        "delta_ci_high",
        "significant",
        "compared_with",
    )
    return table.select(columns).with_columns(benchmark=pl.Series(titles, dtype=pl.String))


def draw(table: pl.DataFrame, figure: Figure) -> None:
    models, names = (
        table.partition_by("model"),
        table["benchmark"].unique(maintain_order=True).to_list(),
    )
    titles = [f"{rows['model'][0]}\nagainst {rows['compared_with'][0]}" for rows in models]
    grid = panels(figure, titles, 0.5 + 0.19 * len(names), sharex=True, sharey=True)
    for axes, rows in zip(grid, models, strict=True):
        axes.axvline(0, color="0.6", linewidth=0.8)
        for _, name, _, delta, low, high, is_significant, _ in rows.rows():
            colour, place = COLOURS[name == "Overall"], names.index(name)
            axes.plot([low, high], [place, place], color=colour)
            axes.plot(
                delta, place, "o", color=colour, mfc=colour if is_significant else "white", ms=4.5
            )
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_yticks(range(len(names)), names)
    figure.supxlabel("Difference from the baseline, in percentage points", fontsize=8)
