import polars as pl
from matplotlib.figure import Figure
from scipy.linalg import eigh

from metar import paths
from metar.analysis.trials import read
from metar.config import Settings
from metar.evaluation.tables import title

MARKS = "osD^vPX*"


def data(settings: Settings) -> pl.DataFrame:
    table = read(settings, paths.EMBEDDINGS)
    if len(table) < 3:
        return table.select("benchmark", "id").clear()
    vectors = table["embedding"].explode().to_numpy().astype(float).reshape(len(table), -1)
    vectors -= vectors.mean(axis=0)
    scatter, size = vectors.T @ vectors, vectors.shape[1]
    variances, components = eigh(scatter, subset_by_index=(size - 2, size - 1))  # the largest two
    points = vectors @ components[:, ::-1]
    shares = 100 * variances[::-1] / max(scatter.trace(), 1e-12)
    return table.select(
        "model",
        pl.Series("benchmark", [title(settings, name) for name in table["benchmark"]]),
        "id",
        x=points[:, 0],
        y=points[:, 1],
        x_per_cent=shares[0],
        y_per_cent=shares[1],
    )


def draw(table: pl.DataFrame, figure: Figure) -> None:
    figure.set_figheight(3.6)
    axes = figure.subplots()
    for number, points in enumerate(table.partition_by("benchmark")):
        style = {"color": f"C{number}", "marker": MARKS[number % len(MARKS)], "linestyle": ""}
        axes.plot(points["x"], points["y"], ms=3, alpha=0.45, mew=0, **style)  # type: ignore[arg-type]
        label, mean = f"{points['benchmark'][0]} ({len(points)})", points["x", "y"].mean().row(0)
        axes.plot(*mean, ms=8, mec="black", mew=0.6, zorder=3, label=label, **style)  # type: ignore[arg-type]
    axes.set_title(table["model"][0])
    axes.set_xlabel(f"Component 1 ({table['x_per_cent'][0]:.0f}% of the variance)")
    axes.set_ylabel(f"Component 2 ({table['y_per_cent'][0]:.0f}%)")
    figure.legend(loc="outside right center", title="Benchmark (responses)")
