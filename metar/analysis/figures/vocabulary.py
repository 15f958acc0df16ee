import numpy as np
import polars as pl
from matplotlib.figure import Figure

from metar.analysis.catalogue import analysed_run
from metar.analysis.texts import sampled_responses, words_of
from metar.config import Settings
from metar.evaluation.tables import title


def data(settings: Settings) -> pl.DataFrame:
    words = words_of(sampled_responses(settings, str(analysed_run(settings))), settings.language)
    texts = {
        title(settings, part["benchmark"][0]): part["word"]
        for part in words.partition_by("benchmark")
    }
    size = min(map(len, texts.values()), default=0)
    used = {name: set(text.sample(size, seed=0)) for name, text in texts.items()}
    rows = [
        (one, other, size, len(a & b) / len(a | b), 2 * len(a & b) / (len(a) + len(b)))
        for one, a in used.items()
        for other, b in used.items()
        if len(used) > 1
    ]
    return pl.DataFrame(rows, ["benchmark", "other", "words_each", "jaccard", "dice"], orient="row")


def draw(table: pl.DataFrame, figure: Figure) -> None:
    names = table["benchmark"].unique(maintain_order=True).to_list()
    figure.set_figheight(1.5 + 0.24 * len(names))
    measures = ("jaccard", "dice")
    for axes, measure in zip(figure.subplots(1, 2, sharey=True), measures, strict=True):
        square = table[measure].to_numpy().reshape(len(names), -1)
        lower = np.where(np.tri(len(names), k=-1), square, np.nan)[1:, :-1]  # the rest repeats it
        axes.imshow(lower, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for row, column in np.argwhere(~np.isnan(lower)):
            value = lower[row, column]
            colour = "white" if value > 0.6 else "black"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=7)
        axes.set_xticks(
            range(len(names) - 1), names[:-1], rotation=35, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(range(len(names) - 1), names[1:])
        axes.set_title(f"{measure.title()}, of {table['words_each'][0]:,} words each")
