"""Each file under `results`, as a pattern that the rules and the code share."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from metar.config import Settings

ROOT = "<results>/"  # Snakemake's name for the folder

_inputs: ContextVar[Collection[Path] | None] = ContextVar("inputs", default=None)


class ResultPath(str):
    def fill(self, **wildcards: object) -> Self:
        """Those that are not given stay."""
        text = str(self)
        for name, value in wildcards.items():
            text = text.replace(f"{{{name}}}", str(value))
        return type(self)(text)

    def at(self, settings: Settings, **wildcards: object) -> Path:
        return settings.results / self.fill(**wildcards).removeprefix(ROOT)

    def as_input(self, settings: Settings, **wildcards: object) -> Path:
        """For reading. A job gets only what its rule lists, or nothing would rerun it."""
        path, inputs = self.at(settings, **wildcards), _inputs.get()
        assert inputs is None or path in inputs, f"{path} is not an input of this job's rule"
        return path


@contextmanager
def only_reading(inputs: Collection[Path]) -> Iterator[None]:
    with _inputs.set(inputs):
        yield


def result(pattern: str) -> ResultPath:
    return ResultPath(ROOT + pattern)


RELEASE = result("wikidata/{name}.json")
CLASSES = result("wikidata/classes.parquet")
CANDIDATES = result("wikidata/candidates.parquet")
SEEDS = result("wikidata/seeds.csv")
PROPOSAL = result("taxonomy/proposal.csv")
UNRESOLVED = result("taxonomy/unresolved.csv")
ANSWERS = result("answers.parquet")

ROUND = result("{kind}/round_{number}.parquet")
DATASET = result("riddles/dataset.parquet")
REJECTED = result("riddles/rejected.parquet")
EDITS = result("riddles/edits.parquet")
EXPORT = result("riddles/export")
LITERAL_ANSWERS = result("literal/answers.parquet")
LITERAL_DATASET = result("literal/dataset.parquet")
DIFFICULTY = result("literal/difficulty/{model}.csv")
PROBE = result("difficulty/{model}.parquet")

WEIGHTS = result("weights/{model}.json")

RUN_RIDDLES = result("training/{run}/riddles.parquet")
TRAINING_DATA = result("training/{run}/data.parquet")
HELD_OUT_DATA = result("training/{run}/held_out_data.parquet")
CHECKED = result("training/{run}/checked.json")
REHEARSED = result("training/{run}/rehearsed.json")
CHECKPOINT = result("training/{run}/checkpoint.json")
METRICS = result("training/{run}/metrics.parquet")
HELD_OUT = result("training/{run}/held_out.parquet")
MODEL = result("training/{model}/model")

QUESTIONS = result("benchmarks/{benchmark}.parquet")
RESPONSES = result("evaluation/{model}/{benchmark}/responses.parquet")
SCORES = result("evaluation/{model}/{benchmark}/scores.parquet")
RECORD = result("evaluation/{model}/{benchmark}/record.json")
TABLE = result("{table}.{format}")
STATISTICS = {
    "table2": result("statistics.csv"),
    "table3": result("table3_statistics.csv"),
    "controls": result("controls_statistics.csv"),
}
PAPER_COMPARISON = result("paper_comparison.csv")

FIGURE = result("figures/{name}.{format}")
EMBEDDER = result("analysis/embedder.json")
EMBEDDINGS = result("analysis/embeddings.parquet")
CRITERIA = result("quality/criteria.csv")
NEAR_DUPLICATES = result("quality/near_duplicates.csv")
METAPHORS = result("quality/metaphors.parquet")
FIGURATIVE = result("quality/figurative.csv")
OVERLAP = result("quality/overlap.csv")
OVERLAPPING_QUESTIONS = result("quality/overlapping_questions.csv")
REPORT = result("report.html")
REPORT_SO_FAR = result("report_so_far.html")
RESPONSES_PAGE = result("responses.html")
RESPONSES_PAGE_FILES = result("responses_files")
RIDDLES_REPORT = result("riddles/report.html")

COSTS = result("costs.csv")
ENVIRONMENT = result("environment.json")
LOG = result("logs/{name}.log")
PROVENANCE = result("provenance/{file}.json")


def log(name: str) -> ResultPath:
    return LOG.fill(name=name)


def rounds(settings: Settings, kind: str = "riddles") -> list[ResultPath]:
    count = 0 if settings.riddles.file and kind == "riddles" else settings.riddles.max_rounds
    return [ROUND.fill(kind=kind, number=f"{number:02}") for number in range(count)]


def before_round(kind: str, number: int) -> ResultPath:
    if number:
        return ROUND.fill(kind=kind, number=f"{number - 1:02}")
    return LITERAL_ANSWERS if kind == "literal" else ANSWERS


def for_each_benchmark(settings: Settings, path: ResultPath, **others: str) -> list[ResultPath]:
    return [path.fill(benchmark=name, **others) for name in settings.evaluation.benchmarks]


def riddles_of_own_data(settings: Settings) -> list[ResultPath]:
    return [RUN_RIDDLES.fill(run=run.name) for run in settings.training.runs if run.riddle_file]
