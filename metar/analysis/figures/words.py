import logging

import polars as pl
from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metar.analysis.catalogue import analysed_run
from metar.analysis.figures import shortened
from metar.analysis.texts import sampled_responses, words_of
from metar.config import Settings

log = logging.getLogger(__name__)

SHOWN = 10
MEASURES = {"count": "Rise in the count", "rate": "Rise in the rate, for each 1,000 words"}


def data(settings: Settings) -> pl.DataFrame:
    run = settings.runs[str(analysed_run(settings))]
    before, after = (
        words_of(sampled_responses(settings, model), settings.language)
        .group_by("word")
        .len("count")
        .with_columns(rate=1000 * pl.col("count") / pl.sum("count"))
        .unpivot(index="word", variable_name="measure", value_name=side)
        for model, side in ((run.backbone, "backbone"), (run.name, "trained"))
    )
    return (
        after.join(before, on=["word", "measure"], how="left")
        .with_columns(pl.col("backbone").fill_null(0))
        .with_columns(rise=pl.col("trained") - pl.col("backbone"), run=pl.lit(run.name))
        .filter(pl.col("rise") > 0)
        .sort("measure", "rise", "word", descending=[False, True, False])
        .group_by("measure", maintain_order=True)
        .head(SHOWN)
    )


def draw(table: pl.DataFrame, figure: Figure) -> None:
    figure.set_figheight(2.7)
    figure.suptitle(f"From the backbone to {table['run'][0]}", fontsize=8.5)
    for axes, (measure, label) in zip(figure.subplots(1, 2), MEASURES.items(), strict=True):
        rows, digits = table.filter(measure=measure), int(measure == "rate")
        bars = axes.barh(range(len(rows)), rows["rise"])
        changes = [
            f"{a:,.{digits}f} to {b:,.{digits}f}" for a, b in rows["backbone", "trained"].rows()
        ]
        axes.bar_label(bars, changes, padding=3, fontsize=6.5)
        words = [shortened(word, 18) for word in rows["word"]]
        axes.set_yticks(range(len(rows)), words, fontfamily=fonts_for("".join(words)))
        axes.set(xlabel=label, ylim=(SHOWN - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=not digits))
        axes.margins(x=0.5)


def fonts_for(text: str) -> list[str]:
    """Matplotlib's own font has no Chinese or Japanese, so installed ones are added for those."""
    families = list(rcParams["font.family"])
    missing = _missing(set(text), font_manager.findfont(font_manager.FontProperties()))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        is_usable = missing and "Last Resort" not in font.name  # that one draws boxes
        if is_usable and (left := _missing(missing, font.fname)) < missing:
            families, missing = [*families, font.name], left
    if missing:
        log.warning(f"No installed font has {''.join(sorted(missing))}. The CSV has the words.")
    return families


def _missing(characters: set[str], file: str) -> set[str]:
    font = font_manager.get_font(file)
    return {each for each in characters if not font.get_char_index(ord(each))}
