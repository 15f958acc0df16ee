"""The metaphor check: each clue of each riddle, as the judge labels it."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from metar.config import Settings
from metar.files import Columns, write_csv, write_parquet
from metar.models import ModelClient
from metar.progress import Progress
from metar.riddles.history import read_dataset
from metar.riddles.judge import KNOWN_CLUES, Clue, Exam, MetaphorJudge
from metar.riddles.unusable import UnusableReplies

log = logging.getLogger(__name__)

TITLE = "Metaphor check"
SETS = ("riddles", "literal")
COLUMNS: Columns = {
    **dict.fromkeys(["set", "id", "answer", "clue"], pl.String),
    "figurative": pl.Boolean,
    **dict.fromkeys(["source", "target"], pl.String),
}


def check_metaphors(
    settings: Settings, datasets: Sequence[Path], clues: Path, summary: Path
) -> None:
    """`datasets` are the riddles, and the literal control's puzzles if the study has those."""
    sets = {name: read_dataset(path) for name, path in zip(SETS, datasets, strict=False)}
    rows = [
        {"set": name, **row}
        for name, table in sets.items()
        for row in table["id", "answer", "riddle"].iter_rows(named=True)
    ]
    exam, labelled = _label(settings, rows)
    table = pl.DataFrame(
        [
            (row["set"], row["id"], row["answer"], *clue)
            for row, found in zip(rows, labelled, strict=True)
            for clue in found or ()
        ],
        COLUMNS,
        orient="row",
    )
    write_parquet(table, clues)
    shares = [_summary(name, len(sets[name]), table.filter(set=name)) for name in sets]
    about_the_judge = {
        "labelled_by": Path(settings.models[settings.riddles.metaphor_judge].source).name,
        "known_of_each_kind": len(KNOWN_CLUES),
        "known_figurative_right": exam.figurative,
        "known_literal_right": exam.literal,
    }
    write_csv(pl.DataFrame([share | about_the_judge for share in shares]), summary)
    if not exam.is_passed:
        log.warning(
            f"{TITLE}: no share is given, since {settings.riddles.metaphor_judge} cannot tell a "
            f"metaphor from a literal clue: {exam}. Name a stronger model as riddles.judge."
        )
    for share in (share for share in shares if share["clues"]):
        log.info(
            f"{TITLE}, {share['set']}: {share['per_cent_figurative']:.0f}% of "
            f"{share['clues']:,} clues are figurative (model-labelled)"
        )


def _label(
    settings: Settings, rows: list[dict[str, Any]]
) -> tuple[Exam, Sequence[list[Clue] | None]]:
    """A judge that fails its exam is not paid to label anything."""
    client = ModelClient(settings, TITLE)
    examined = MetaphorJudge(client)
    (exam,) = client.run(lambda _: examined.exam(), [None], Progress(TITLE, None, "exams"))
    if not exam.is_passed:
        return exam, [None] * len(rows)
    client = ModelClient(
        settings, TITLE, UnusableReplies(settings.riddles.max_unusable_share).count
    )
    judge, progress = (
        MetaphorJudge(client),
        Progress(TITLE, len(rows), "riddles", 0, client.spending),
    )

    async def label(row: dict[str, Any]) -> list[Clue] | None:
        found = await judge.clues(row["riddle"], row["answer"])
        progress.update()
        return found

    return exam, client.run(label, rows, progress)


def _summary(name: str, size: int, clues: pl.DataFrame) -> dict[str, Any]:
    by_riddle = clues.group_by("id").agg(pl.mean("figurative"))["figurative"]
    return {
        "set": name,
        "riddles": size,
        "labelled": len(by_riddle),
        "clues": len(clues),
        "per_cent_figurative": (100 * clues["figurative"].cast(pl.Float64)).mean(),
        "per_cent_mostly_literal": (100 * (by_riddle < 0.5).cast(pl.Float64)).mean(),
    }
