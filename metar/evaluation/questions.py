"""From a benchmark's source to the prompts that every model is asked."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from metar import hub, paths
from metar.config import Settings
from metar.errors import MetarError
from metar.evaluation import benchmarks
from metar.evaluation.benchmark import Question
from metar.evaluation.benchmarks import is_held_out
from metar.evaluation.sources import fetch
from metar.files import Columns, digest, write_parquet
from metar.matching.names import Names
from metar.prompts import as_chat
from metar.tables import CHAT

COLUMNS: Columns = {
    "id": pl.String,
    "messages": CHAT,
    "key": pl.String,
    "task": pl.String,
    "repeat": pl.Int64,
}


def write_questions(
    settings: Settings, benchmark: str, output: Path, own_data: Sequence[Path] = ()
) -> None:
    """`own_data` is for the held-out riddles: an answer that some run trains on is not held out."""
    definition, entry = benchmarks.benchmark(settings, benchmark), settings.benchmark(benchmark)
    questions, source = read_questions(settings, benchmark)
    for data in own_data:
        questions = _not_trained_on(questions, data, settings)
    if not questions:
        raise MetarError(
            f"benchmarks.{benchmark}: every held-out answer is in some run's own data."
        )
    record = {
        "source": source,
        "content_hash": digest(questions),
        "questions_in_source": len(questions),
        "limit": entry.limit,
        "prompt": getattr(settings.prompts, definition.prompt)
        if definition.prompt
        else entry.prompt,
    }
    chosen = sample(questions, entry.limit) if entry.limit else questions
    asked: list[tuple[Question, int | None]] = [(question, None) for question in chosen]
    if vary := definition.for_repeat:
        asked = [(vary(q, n, settings), n) for q in chosen for n in range(entry.repeats)]
    rows = [
        (str(q.id), as_chat(q.messages), json.dumps(q.key, default=str), q.task, n)
        for q, n in asked
    ]
    write_parquet(pl.DataFrame(rows, schema=COLUMNS, orient="row"), output, record)


def read_questions(settings: Settings, name: str) -> tuple[list[Question], str]:
    """All of them, and where they are from. Without a local `source`, the public one is fetched."""
    definition, given = benchmarks.benchmark(settings, name), settings.benchmark(name).source
    path = hub.local_file(settings, given) if given else None
    if is_held_out(settings, name):
        path = paths.DATASET.as_input(settings)
    public, source = None if path else definition.public, given or str(path)
    if public:
        path, source = fetch(settings, name, public)
    if path is None:
        raise MetarError(f"benchmarks.{name} has no public source; give it a `source`")
    try:
        questions = list(definition.questions(path, settings))
    except OSError as error:
        raise MetarError(f"benchmarks.{name}: cannot read {path}: {error}") from error
    except (LookupError, AttributeError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        cause = f"it has no field {error}" if isinstance(error, KeyError) else error
        raise MetarError(
            f"benchmarks.{name}: {path} is not in the upstream format: {cause}"
        ) from error
    if public and len(questions) != public.rows:
        raise MetarError(f"benchmarks.{name}: {path} has {len(questions)} rows, not {public.rows}.")
    if is_held_out(settings, name) and not (
        questions := _not_trained_on(questions, path, settings)
    ):
        raise MetarError(
            f"benchmarks.{name}: {path} has no questions, since no answer is in the test split "
            "alone. To read both splits of an export, give its folder as riddles.file."
        )
    if not questions:
        raise MetarError(f"benchmarks.{name}: {path} has no questions.")
    if len({question.id for question in questions}) < len(questions):
        raise MetarError(f"benchmarks.{name}: {path} has two questions with the same id.")
    return questions, source


def _not_trained_on(
    questions: Sequence[Question], dataset: Path, settings: Settings
) -> list[Question]:
    answers = set(pl.read_parquet(dataset, glob=False).filter(split="train")["answer"])
    trained_on = Names(answers, settings.language)
    return [question for question in questions if question.key["answer"] not in trained_on]


def sample(questions: Sequence[Question], limit: int) -> list[Question]:
    """One of each task, then in proportion to their sizes. A larger limit only adds questions."""
    tasks = defaultdict(list)
    for question in sorted(questions, key=lambda question: digest(question.id)):
        tasks[question.task].append(question)
    ranked = [(rank / len(task), q) for task in tasks.values() for rank, q in enumerate(task)]
    return [question for _, question in sorted(ranked, key=lambda pair: pair[0])[:limit]]
