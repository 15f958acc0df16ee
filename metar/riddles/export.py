"""The dataset in the columns of the authors' release and our own, to upload or to read back."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import yaml

from metar import paths, prompts
from metar.config import Settings
from metar.files import write_parquet, write_text
from metar.prompts.languages import localised
from metar.riddles.dataset import SPLITS
from metar.riddles.history import read_dataset
from metar.tables.instructions import BOOKKEEPING, with_instructions

RELEASED = ["instruction", "riddle", "answer", "h1", "h2", "h3"]
COLUMNS = [*RELEASED, "aliases", "split", "pass_rate", "qid", "rounds", "id", *BOOKKEEPING]
CARD = Path(__file__).with_name("card.md.jinja")


def export_problems(settings: Settings) -> Iterator[str]:
    """Snakemake empties the folder before the job starts."""
    folder = paths.EXPORT.at(settings)
    runs = settings.training.runs
    tables = [source.source for run in runs for source in run.tables]
    for source in (
        settings.riddles.file,
        settings.riddles.edits,
        *(run.riddle_file for run in runs),
        *tables,
    ):
        if source and Path(source).resolve().is_relative_to(folder.resolve()):
            yield (
                f"A new export would replace {source}, which this study reads. "
                f"Move it out of {folder}, and give its new path in the config."
            )


def export_dataset(
    settings: Settings, dataset: Path, folder: Path, edits: Sequence[Path] = ()
) -> None:
    table = read_dataset(dataset)
    # An instruction is one message, which a prompt with worked examples is not.
    template = (
        settings.prompts.solve
        if len(settings.prompts.solve) == 1
        else localised("solve", prompts.shipped("solve"), settings.language)
    )
    table = with_instructions(table, template)
    splits = {name: table.filter(split=name) for name in SPLITS if name in table["split"]}
    for name, rows in splits.items():
        write_parquet(rows.select(COLUMNS), folder / f"{name}.parquet")
        write_text(rows.select(COLUMNS).write_ndjson(), folder / f"{name}.jsonl")

    files = [{"split": name, "path": f"{name}.parquet"} for name in splits]
    language, *subtags = settings.language.split("-")
    header = {
        **({"license": settings.riddles.license} if settings.riddles.license else {}),
        "language": [language],  # the hub takes a whole tag only under the next key
        **({"language_bcp47": [settings.language]} if subtags else {}),
        "task_categories": ["question-answering"],
        "tags": ["riddles", "metaphor"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    card = prompts.JINJA.from_string(CARD.read_text("utf-8")).render(
        header=yaml.safe_dump(header, sort_keys=False),
        sizes={name: len(rows) for name, rows in splits.items()},
        riddles=settings.riddles,
        language=settings.language,
        edits=_count_edits(edits[0], table) if edits else {},
        imported=settings.riddles.file and Path(settings.riddles.file).name,
        from_wikidata=table["qid"].is_not_null().any(),
        source=lambda name: Path(settings.models[name].source).name,
    )
    write_text(card, folder / "README.md")


def _count_edits(file: Path, dataset: pl.DataFrame) -> dict[str, int]:
    edits = pl.read_parquet(file, glob=False).remove(result="unmatched")
    kept = edits.join(dataset, "id", "semi")
    left_out = edits.filter(pl.col("drop") | (pl.col("result") == "failed"))
    return {
        "Riddles rewritten": kept.drop_nulls("riddle")["id"].n_unique(),
        "Riddles dropped": left_out["id"].n_unique(),
        "Aliases added": kept["answer", "aliases"].explode("aliases").drop_nulls().n_unique(),
    }
