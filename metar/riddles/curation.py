"""Carrying out a user's edits. A rewritten riddle gets one trial, and no model revises it."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from metar import hub
from metar.config import Settings
from metar.files import Columns, write_parquet
from metar.matching import leaks
from metar.models.cache_only import CacheOnlyClient
from metar.progress import Progress
from metar.riddles.dataset import read_riddles
from metar.riddles.edits import Edit, resolve
from metar.riddles.forecast import comes_after
from metar.riddles.history import last_trials, read_trials, with_ids
from metar.riddles.outcome import MEANINGS, Outcome
from metar.riddles.rounds import TRIAL_COLUMNS, client_for
from metar.riddles.trial import Panel, Trial
from metar.step import Calls

log = logging.getLogger(__name__)

TITLE = "Edits"
COLUMNS: Columns = {
    "row": pl.Int64,
    **dict.fromkeys(["id", "answer"], pl.String),
    "drop": pl.Boolean,
    "riddle": pl.String,
    "aliases": pl.List(pl.String),
    **dict.fromkeys(["result", "note"], pl.String),
    **{name: TRIAL_COLUMNS[name] for name in ("outcome", "pass_rate", "attempts")},
}
NOTES_SHOWN = 20


def trial_roles(settings: Settings) -> list[tuple[str, str]]:
    """Riddles from a file had no trial, and get none."""
    return [] if settings.riddles.file else settings.riddles.roles(0)[1:]


def edit_riddles(settings: Settings, rounds: Sequence[Path], output: Path) -> None:
    edits, answers = _prepared(settings, rounds)
    if answers:
        client = client_for(settings, TITLE)
        progress = Progress(TITLE, len(answers), "answers", note=client.spending)
        panel = Panel(client, progress.update)
        played = client.run(lambda trials: panel.play(0, trials), answers, progress)
        for trials, results in zip(answers, played, strict=True):
            for trial, result in zip(trials, results, strict=True):
                trial.row["edit"].trial = result or {"outcome": Outcome.ERROR.value}
                if trial.outcome != Outcome.PASS:
                    _fail(trial.row["edit"], _why_it_failed(trial))
    write_parquet(pl.DataFrame([edit.trial | vars(edit) for edit in edits], COLUMNS), output)
    _tell(settings, edits, output)


def calls_to_come(client: CacheOnlyClient, rounds: Sequence[Path]) -> Calls:
    answers, panel = _prepared(client.settings, rounds)[1], Panel(client)

    async def replay() -> None:
        for trials in answers:
            await panel.play(0, trials)

    asyncio.run(replay())
    gaps = [trial.uncached_stage for trials in answers for trial in trials if trial.uncached_stage]
    roles = trial_roles(client.settings)
    return client.missing + Calls(r for gap in gaps for r in roles if comes_after(r[0], gap))


def _prepared(settings: Settings, rounds: Sequence[Path]) -> tuple[list[Edit], list[list[Trial]]]:
    """The edits, and for each answer the trials that its rewritten riddles need."""
    assert settings.riddles.edits
    if file := settings.riddles.file:
        riddles = with_ids(read_riddles(hub.local_file(settings, file)))
    else:
        riddles = last_trials(read_trials(rounds))
    edits = resolve(settings.riddles.edits, riddles)
    fitting = [edit for edit in edits if edit.result != "unmatched"]
    touched = riddles.filter(pl.col("answer").is_in([edit.answer for edit in fitting]))
    rows = {row["id"]: row for row in touched.iter_rows(named=True)}
    dropped = {edit.id for edit in fitting if edit.drop}
    rewritten = {edit.id: edit for edit in fitting if edit.riddle and edit.id not in dropped}
    kept = defaultdict(list)
    for id, row in rows.items():
        if row.get("outcome") == Outcome.PASS and id not in dropped and id not in rewritten:
            kept[row["answer"]].append(row["riddle"])
    for edit in (edit for edit in fitting if edit.id not in dropped):
        row = rows[edit.id]
        if edit.id in rewritten and not file:
            row["aliases"] = row["aliases"] + edit.aliases
        elif row.get("outcome", Outcome.PASS) != Outcome.PASS:
            edit.note = "the riddle had not passed, and only a rewritten one is tried again"
        else:
            text = rewritten[edit.id].riddle if edit.id in rewritten else row["riddle"]
            names = [row["answer"], *row["aliases"]] if edit.riddle else []
            _refuse_said_names(settings, edit, text or "", names + edit.aliases)
    answers = defaultdict(list)
    for edit in () if file else rewritten.values():
        row = rows[edit.id] | {"kept": kept[edit.answer], "edit": edit}
        answers[edit.answer].append(Trial(row, edit.riddle))
    return edits, list(answers.values())


def _refuse_said_names(settings: Settings, edit: Edit, riddle: str, names: list[str]) -> None:
    """Or copying a word of the riddle would earn the reward."""
    if said := [name for name in names if leaks(riddle, "", [name], settings.language)]:
        _fail(edit, f"the riddle says {said[0]!r}, so it is left out until it is rewritten")


def _fail(edit: Edit, note: str) -> None:
    edit.result, edit.note = "failed", note


def _why_it_failed(trial: Trial) -> str:
    if not trial.outcome:
        return "the new riddle is left out untried, since riddles.only_cached is set"
    verdicts = {None: "", True: ", accepted", False: ", rejected"}
    guesses = Counter(f"{a.guess!r}{verdicts[a.accepted]}" for a in trial.attempts if a.guess)
    said = "; ".join(f"{guess} ({count})" for guess, count in guesses.most_common())
    return f"the new riddle is left out, as {MEANINGS[trial.outcome]}" + (
        f". The solvers said {said}" if said else ""
    )


def _tell(settings: Settings, edits: list[Edit], output: Path) -> None:
    notes = (f"row {e.row} ({e.answer or e.id}): {e.note}" for e in edits if e.note)
    for note, count in list(Counter(notes).items())[:NOTES_SHOWN]:
        log.warning(f"{settings.riddles.edits}, {note}{f' ({count} riddles)' * (count > 1)}.")
    rows, noted = {edit.row for edit in edits}, {edit.row for edit in edits if edit.note}
    log.info(
        f"{TITLE}: {len(rows - noted):,} of {len(rows):,} rows took effect in full; see {output}"
    )
