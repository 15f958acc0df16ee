"""The calls to models that the planned jobs will make, less those that the cache has.

Work on a file that is still to be made is counted in full, since its requests are not yet known.
"""

import math
from contextlib import suppress

import polars as pl

from metar.answers.table import own_answers
from metar.config import Settings
from metar.errors import MetarError
from metar.evaluation.benchmarks import benchmark, is_held_out
from metar.evaluation.responses import requests_of, with_repeats
from metar.models.recall import Calls, Recall
from metar.riddles.forecast import forecast, share_revised
from metar.riddles.rounds import in_play
from metar.workflow.plan import Planned, is_planned, uses

PAPERS_ANSWERS = 5466
UNKNOWN_QUESTIONS = 1000


class Workload:
    def __init__(self, settings: Settings, jobs: list[Planned]) -> None:
        self.settings, self.jobs = settings, jobs
        self.new_weights = {job.wildcards["model"] for job in jobs if job.rule == "weights"}
        self.answers = self._known_answers()
        unknown = min(PAPERS_ANSWERS, settings.answers.limit or PAPERS_ANSWERS)
        self.answer_count = unknown if self.answers is None else len(self.answers)

    def calls(self) -> Calls:
        calls = self._of_rounds("riddles") + self._of_rounds("literal")
        for job in (job for job in self.jobs if job.rule != "riddle_round"):
            for stage, model, _ in uses(self.settings, job):
                calls[stage, model] += self._of_stage(stage, model)
        return calls

    def _known_answers(self) -> pl.DataFrame | None:
        made, rules = self.settings.results / "answers.parquet", self.settings.answers
        if made.exists() and not is_planned(self.jobs, "answers", "own_answers"):
            return pl.read_parquet(made, glob=False)
        with suppress(MetarError):  # an unreadable file is reported in its own place
            return own_answers(rules.file, rules) if rules.file else None
        return None

    def _of_rounds(self, kind: str) -> Calls:
        numbers = [
            int(job.wildcards["number"])
            for job in self.jobs
            if job.rule == "riddle_round" and job.wildcards["kind"] == kind
        ]
        if not numbers:
            return Calls()
        rounds, folder = range(min(numbers), max(numbers) + 1), self.settings.results / kind
        door = Recall(self.settings.for_rounds_of(kind), self.new_weights)
        if (table := self._in_play(kind, rounds.start)) is None:
            return forecast(door, rounds, [], self.answer_count, share_revised(folder))
        return forecast(door, rounds, table.iter_rows(named=True), 0, share_revised(folder))

    def _in_play(self, kind: str, number: int) -> pl.DataFrame | None:
        folder = self.settings.results / kind
        if number:
            return in_play(number, folder / f"round_{number - 1:02}.parquet")
        if kind == "riddles":
            return self.answers
        is_made = not is_planned(self.jobs, "literal_answers")
        return in_play(0, folder / "answers.parquet") if is_made else None

    def _of_stage(self, stage: str, model: str) -> int:
        if stage == "taxonomy":
            return len(self.settings.taxonomy.domains)
        if stage == "difficulty":
            return 2 * self.settings.analysis.sample
        door = Recall(self.settings, self.new_weights)
        names = self.settings.evaluation.benchmarks
        return sum(self._of_benchmark(door, model, name) for name in names)

    def _of_benchmark(self, door: Recall, model: str, name: str) -> int:
        settings = self.settings
        if is_planned(self.jobs, "questions", benchmark=name):
            return self._questions_expected(name) * settings.benchmark(name).repeats
        asked = with_repeats(settings, name, settings.results / f"benchmarks/{name}.parquet")
        if not door.knows(model):
            return len(asked)
        return sum(not door.has(request) for request in requests_of(model, asked))

    def _questions_expected(self, name: str) -> int:
        public = benchmark(self.settings, name).public
        count = public.rows if public else UNKNOWN_QUESTIONS
        if is_held_out(self.settings, name):
            count = math.ceil(self.settings.riddles.holdout * self.answer_count)
        return min(count, self.settings.benchmark(name).limit or count)
