"""Writing the page. It holds no question: its lists and texts are in the folder beside it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from metar import paths
from metar.analysis.report.rendering import LISTING_SCRIPT, LISTING_STYLES, render
from metar.config import Settings
from metar.errors import MetarError
from metar.evaluation.responses import with_repeats
from metar.evaluation.tables import title
from metar.files import atomic_write, opened_parquet, read_json, write_text
from metar.inspection.packs import Packs
from metar.inspection.pairs import baselines
from metar.inspection.texts import gists, parts
from metar.inspection.verdicts import Judging, explain, judging, kind_of, shortened
from metar.training.checkpoints import FinalCheckpoint
from metar.training.rollouts import read_kept_groups

HERE = Path(__file__).parent
SCRIPTS = (LISTING_SCRIPT, HERE / "packs.js", HERE / "questions.js", HERE / "rollouts.js")
LETTERS = {"right": "r", "wrong": "w", "no_answer": "n", "cut_off": "c", "refused": "f"}
LISTED_ANSWER_LENGTH = 40
ROWS_AT_ONCE = 100


def write_page(settings: Settings, checkpoints: Sequence[Path], page: Path, folder: Path) -> None:
    """It shows the rollouts of the runs whose `checkpoints` it is given."""
    runs = [run for run in settings.runs if paths.CHECKPOINT.at(settings, run=run) in checkpoints]
    models, names = baselines(settings), settings.evaluation.benchmarks
    with atomic_write(folder) as scratch:
        packs = Packs(scratch)
        for place, name in enumerate(names):
            _write_benchmark(settings, name, list(models), packs, f"benchmark-{place}")
        for place, run in enumerate(runs):
            _write_rollouts(settings, run, packs, f"run-{place}")
    data = {
        "folder": folder.name,
        "benchmarks": [{"name": name, "title": title(settings, name)} for name in names],
        "models": [{"name": name, "baseline": baseline} for name, baseline in models.items()],
        "runs": [{"name": run, "steps": settings.runs[run].steps} for run in runs],
    }
    html = render(HERE / "responses.html.jinja", SCRIPTS, data=data, styles=LISTING_STYLES)
    write_text(html, page)


def _write_benchmark(
    settings: Settings, name: str, models: list[str], packs: Packs, prefix: str
) -> None:
    """A response is found by its row, which is the same for every model."""
    file, kind = paths.QUESTIONS.as_input(settings, benchmark=name), kind_of(settings, name)
    questions = pl.read_parquet(file, glob=False)
    repeats = settings.benchmark(name).repeats
    listed = questions.unique("id", keep="first", maintain_order=True)
    packs.write(
        f"{prefix}/questions",
        {
            "ids": listed["id"].to_list(),
            "gists": gists(listed["messages"].to_list()),
            "repeats": repeats,
            "isVaried": len(listed) < len(questions),  # each repeat then has its own prompt
            "starts": packs.write_series(f"{prefix}/prompts", questions["messages"].to_list()),
        },
    )
    judged = [judging(kind, json.loads(key)) for key in questions["key"]]
    judged = [each for each in judged for _ in range(repeats * len(listed) // len(questions))]
    asked = with_repeats(settings, name, file).select("id", "repeat")
    for place, model in enumerate(models):
        own = {"model": model, "benchmark": name}
        scores = pl.read_parquet(paths.SCORES.as_input(settings, **own), glob=False)
        responses = paths.RESPONSES.as_input(settings, **own)
        if not scores.select(asked.columns).equals(asked):
            raise MetarError(f"{responses} does not answer the questions of {file}, in order.")
        series = f"{prefix}/model-{place}"
        index = {
            "outcomes": "".join(LETTERS[outcome] for outcome in scores["outcome"]),
            "answers": [a and shortened(a, LISTED_ANSWER_LENGTH) for a in scores["extracted"]],
            "starts": packs.write_series(series, _responses(responses, scores, judged)),
        }
        packs.write(series, index)


def _responses(file: Path, scores: pl.DataFrame, judged: list[Judging]) -> Iterator[object]:
    verdicts = scores.select("outcome", "extracted", "official").iter_rows()
    with opened_parquet(file) as table:
        # One group at a time, or Arrow reads ahead through the whole file.
        groups = (table.iter_batches(ROWS_AT_ONCE, [n]) for n in range(table.num_row_groups))
        rows = (row for batches in groups for batch in batches for row in batch.to_pylist())
        for row, question, verdict in zip(rows, judged, verdicts, strict=True):
            yield {
                **parts(row["response"], row["reasoning"]),
                "tokens": row.get("output_tokens"),
                "read": verdict[1],
                "why": explain(question, *verdict),
            }


def _write_rollouts(settings: Settings, run: str, packs: Packs, prefix: str) -> None:
    end = read_json(paths.CHECKPOINT.as_input(settings, run=run), FinalCheckpoint)
    limit, listed, prompts = settings.runs[run].max_response_tokens, [], []

    def groups() -> Iterator[object]:
        for step, group in read_kept_groups(settings.cache / end.folder, end.steps):
            rewards = [rollout.reward for rollout in group.rollouts]
            answer = shortened(group.answer, LISTED_ANSWER_LENGTH)
            listed.append({"step": step, "kind": group.kind, "answer": answer, "rewards": rewards})
            prompts.append(group.prompt)
            rollouts = [
                {**parts(each.text), "tokens": each.tokens, "isCutOff": each.tokens >= limit}
                for each in group.rollouts
            ]
            yield {"prompt": group.prompt, "answer": group.answer, "rollouts": rollouts}

    starts = packs.write_series(prefix, groups())
    packs.write(prefix, {"groups": listed, "gists": gists(prompts), "starts": starts})
