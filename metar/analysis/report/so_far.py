"""The report of an unfinished study, made outside Snakemake and safely during a run.

The results that are current are linked into a scratch folder. What can be made of them without a
model is made there, by the code of the rules, and the page is then written from that folder.
"""

import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile
from pathlib import Path

import polars as pl

from metar import paths
from metar.analysis import catalogue
from metar.analysis.figures import write_figure
from metar.analysis.quality import write_quality
from metar.analysis.report import page
from metar.analysis.report.captions import CAPTIONS
from metar.analysis.report.wording import counted, listed
from metar.analysis.trials import all_trials
from metar.config import Settings
from metar.errors import MetarError
from metar.evaluation.rows import TABLES, rows_so_far
from metar.evaluation.tables import write_statistics
from metar.files import write_parquet
from metar.riddles.dataset import write_dataset
from metar.riddles.history import last_trials
from metar.riddles.outcome import Outcome
from metar.training.checkpoints import current_checkpoints
from metar.training.metrics import read_held_out, read_metrics
from metar.workflow.results import results_of


def write_report_so_far(settings: Settings) -> Path:
    shown, optional = _shown(settings), catalogue.optional_files(settings, riddles_only=False)
    wanted = dict.fromkeys([*shown, *optional, *_behind_the_checkpoints(settings)])
    stamps = {path: _stamp(settings, path) for path in wanted}
    with results_of(settings) as results:
        current = [path for path in wanted if stamps[path] and results.is_current(path)]
        outdated = [path for path in wanted if path not in current and results.is_outdated(path)]
    with tempfile.TemporaryDirectory() as folder:
        draft = _Draft(settings, Path(folder), current)
        missing = [*draft.riddles(), *draft.training(), *draft.scores(), *draft.figures()]
        left_out = [path for path in outdated if path not in draft.files]  # others were remade
        values = page.contents(draft.settings, draft.files, left_out)
    if changed := [path for path in current if _stamp(settings, path) != stamps[path]]:
        raise MetarError(f"{changed[0].at(settings)} was remade while it was read. Try again.")
    time = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
    values |= {"time": time, "missing": missing, "settings": page.shown_settings(settings)}
    page.write_page(values, output := paths.REPORT_SO_FAR.at(settings))
    return output


class _Draft:
    """Each method adds what it can to the scratch folder, and says what is missing."""

    def __init__(self, study: Settings, folder: Path, current: list[paths.ResultPath]) -> None:
        self.study, self.files = study, set(current)
        self.settings = study.model_copy(update={"results": folder})
        for path in (*current, paths.ENVIRONMENT):
            path.at(self.settings).parent.mkdir(parents=True, exist_ok=True)
            path.at(self.settings).symlink_to(path.at(study).absolute())

    def riddles(self) -> Iterator[str]:
        if not catalogue.has_own_riddles(self.study):
            return
        rounds = paths.rounds(self.study)
        played = len(list(takewhile(self.files.__contains__, rounds)))
        if played < len(rounds) or paths.DATASET not in self.files:
            figures = catalogue.riddle_figures(self.study)
            self.files -= {paths.DATASET, paths.CRITERIA, *rounds[played:], *_pictures(*figures)}
            if not played:
                yield "There are no riddles yet."
                return
            so_far = self.study.riddles.model_copy(update={"max_rounds": played})
            self.settings = self.settings.model_copy(update={"riddles": so_far})
            passed = last_trials(all_trials(self.settings)).filter(outcome=Outcome.PASS)
            yield (
                f"The dataset of riddles is not made yet. Shown are those that passed in {played} "
                f"of {counted(len(rounds), 'round')}{', without your edits' * bool(so_far.edits)}. "
                "Which of them are held out may still change."
            )
            if passed.is_empty():
                return
            write_dataset(passed, so_far.holdout, self._new(paths.DATASET))
        if paths.CRITERIA not in self.files:
            write_quality(self.settings, *map(self._new, (paths.CRITERIA, paths.NEAR_DUPLICATES)))

    def training(self) -> Iterator[str]:
        for run in self.study.training.runs:
            if paths.METRICS.fill(run=run.name) in self.files:
                continue
            # The logs are found by a hash of the data and the base model, so both must be today's.
            is_known = self.files.issuperset(_behind_the_checkpoints(self.study, run.name))
            saved = current_checkpoints(self.study, run) if is_known else None
            logs = saved.folder if saved else self.settings.results / "no logs"
            sources = [source.label for source in run.sources] if len(run.sources) > 1 else []
            tables = {paths.METRICS: read_metrics, paths.HELD_OUT: read_held_out}
            step = 0
            for path, read in tables.items():
                table = read(logs, sources).filter(pl.col("step") <= run.steps)
                write_parquet(table, self._new(path.fill(run=run.name)))
                step = max([step, *table["step"]])
            yield (
                f"{run.name} has trained for {step:,} of {counted(run.steps, 'step')}."
                if step
                else f"{run.name} has not finished a step of training."
            )

    def scores(self) -> Iterator[str]:
        models = catalogue.reported_models(self.study)
        questions = paths.for_each_benchmark(self.study, paths.QUESTIONS)
        scored = {
            model
            for model in models
            if self.files.issuperset([*questions, *catalogue.scores_of(self.study, model)])
        }
        for name in catalogue.tables(self.study):
            whole, path = TABLES[name](self.study), paths.STATISTICS[name]
            rows = rows_so_far(whole, scored)
            if rows == whole and path in self.files:
                continue
            self.files -= {path, *(_pictures("differences") if name == "table2" else ())}
            if rows and (name == "table2" or any(row.reference for row in rows)):
                write_statistics(self.settings, rows, self._new(path))
        if waiting := [model for model in models if model not in scored]:
            yield f"There are no scores yet for {listed(waiting)}."
            if any(row.reference for row in rows_so_far(TABLES["table2"](self.study), scored)):
                yield (
                    "A difference that is significant now may not be in the end, since the test "
                    "gets stricter with each comparison."
                )
        if paths.OVERLAP in _shown(self.study) and paths.OVERLAP not in self.files:
            yield "The benchmarks have not been checked for overlap with the training data."

    def figures(self) -> Iterator[str]:
        lacking = []
        for name, inputs in catalogue.shown_figures(self.settings).items():
            if self.files.issuperset(_pictures(name)):
                continue
            if self.files.issuperset(inputs):
                pdf = paths.FIGURE.at(self.settings, name=name, format="pdf")
                table, svg = map(self._new, _pictures(name))
                write_figure(self.settings, name, table, svg, pdf)
            else:
                lacking.append(f"“{CAPTIONS[name].title}”")
        if lacking:
            yield f"These figures need results that are still to come: {listed(lacking)}."

    def _new(self, path: paths.ResultPath) -> Path:
        self.files.add(path)
        return path.at(self.settings)


def _shown(settings: Settings) -> list[paths.ResultPath]:
    """What the whole report is made from, and its figures."""
    behind_figures = [path for each in catalogue.shown_figures(settings).values() for path in each]
    return catalogue.report_files(settings, riddles_only=False) + behind_figures


def _behind_the_checkpoints(settings: Settings, only: str | None = None) -> list[paths.ResultPath]:
    return [
        path
        for run in settings.training.runs
        if only in (None, run.name)
        for path in (paths.TRAINING_DATA.fill(run=run.name), paths.WEIGHTS.fill(model=run.backbone))
    ]


def _pictures(*names: str) -> list[paths.ResultPath]:
    return [paths.FIGURE.fill(name=name, format=end) for name in names for end in ("csv", "svg")]


def _stamp(settings: Settings, path: paths.ResultPath) -> tuple[int, int] | None:
    """A file is always replaced whole. Its time says nothing, since Snakemake touches it."""
    try:
        status = path.at(settings).stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size
