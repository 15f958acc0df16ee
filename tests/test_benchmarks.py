"""All seven benchmarks, from their sources to the tables."""

import hashlib
import json
import socket
from dataclasses import replace

import httpx2
import polars as pl
import pytest
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError
from support.benchmarks import SEVEN, answer_rightly, write_made_up
from support.server import Raw, completion
from support.study import sample

from metar.errors import MetarError
from metar.evaluation.benchmark import WebFiles
from metar.evaluation.benchmarks import enigmata, korbench
from metar.evaluation.questions import read_questions, write_questions
from metar.evaluation.questions import sample as sample_of
from metar.evaluation.sources import fetch

TABLE = "results/table2.csv"


@pytest.fixture
def study(study):
    study.set("benchmarks", write_made_up(study.folder))
    study.set("evaluation.benchmarks", SEVEN)
    return study


def test_seven_benchmarks_give_tables_whose_cells_can_be_traced(study, server):
    def script(model, prompt):
        right = answer_rightly(prompt)
        if model == "strong":
            return f"<think>Answer: E \\boxed{{9}}</think>{right}"
        outcomes = {"Say 0": right, "Say 1": "\\boxed{7}", "Say 2": completion(right, "length")}
        return outcomes.get(prompt[:5], "I wonder.")

    server.script = script
    study.run(TABLE, "results/paper_comparison.csv")
    assert (study.folder / TABLE).read_text().splitlines() == [
        f"model,{','.join(SEVEN)},overall",
        "strong" + ",100.00" * 8,
        "weak,25.00" + ",0.00" * 6 + ",3.57",
    ]
    assert len(server.requests) == 2 * (4 * (32 + 16 + 4 * 3) + 5 * 3) - 2 * 4 * 3  # one quiz twice
    statistics = pl.read_csv(study.results / "statistics.csv")
    weak = statistics.filter(model="weak", benchmark="aime2024").row(0, named=True)
    assert [weak[key] for key in ("score", "wrong", "no_answer", "cut_off", "questions")] == [
        25,
        25,
        25,
        25,
        4,
    ]
    assert weak["ci_low"] < 5 < 70 < weak["ci_high"]  # four questions, not 128
    # The published scorers would not have read the tags.
    assert statistics.filter(model="strong", official_score=0)["benchmark"].to_list() == [
        "enigmata",
        "korbench",
    ]
    assert "| weak | 25.0 | 0.0 |" in (study.results / "table2.md").read_text()
    assert "weak & 25.0 & 0.0 &" in (study.results / "table2.tex").read_text()
    record = json.loads((study.results / "evaluation/weak/aime2024/record.json").read_text())
    assert (record["model_source"], record["repeats"], record["questions_in_source"]) == (
        "weak",
        32,
        4,
    )
    assert "boxed" in record["prompt"][0]["user"]

    gpqa = study.table("benchmarks/gpqa.parquet")
    assert {json.loads(key)["right"] for key in gpqa["key"]} == set("ABCD")
    assert sorted(server.prompts("weak")) == sorted(server.prompts("strong"))
    assert study.table("benchmarks/hellaswag.parquet")["id"].to_list() == ["0", "0-2", "1", "1-2"]

    paid = len(server.requests)
    study.set("benchmarks.gpqa.limit", 2)
    study.run(TABLE)
    assert len(server.requests) == paid
    for kind in ("csv", "md", "tex"):
        assert (
            "a sample of the questions (2 of GPQA)"
            in (study.results / f"table2.{kind}").read_text()
        )


def test_a_failed_request_is_no_score(study, server):
    server.script = lambda model, prompt: Raw(503, {}) if "Say 3" in prompt else "Answer: A"
    assert "keeps failing" in study.run(TABLE, succeeds=False)
    assert not list(study.results.rglob("scores.parquet"))


def test_a_limit_is_spread_over_tasks_and_only_grows(study):
    questions = list(enigmata.questions(sample("benchmarks/enigmata/rows.parquet"), study.settings))
    assert len({question.task for question in sample_of(questions, 36)}) == 36
    assert sample_of(questions, 100)[:36] == sample_of(questions[::-1], 36)


def test_korbenchs_pins_are_those_of_the_real_files():
    folder = sample("benchmarks/korbench/data")
    assert {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in korbench.SHA256
    } == korbench.SHA256


def test_a_file_from_the_web_must_be_the_pinned_one(study, server):
    content = json.dumps({"data": []}).encode()
    pinned = WebFiles(server.address, {"a/b.jsonl": hashlib.sha256(content).hexdigest()}, 1)
    with pytest.raises(MetarError, match="but the published one is"):
        fetch(study.settings, "korbench", pinned._replace(sha256={"a/b.jsonl": "0"}))
    assert (fetch(study.settings, "korbench", pinned)[0] / "a/b.jsonl").read_bytes() == content


@pytest.mark.parametrize(
    ("kind", "message"),
    [(GatedRepoError, "Accept its terms .* HF_TOKEN"), (RepositoryNotFoundError, "withdrawn")],
)
def test_a_gated_or_withdrawn_source_says_what_to_do(study, monkeypatch, kind, message):
    def refuse(**options):
        raise kind(
            "401", response=httpx2.Response(401, request=httpx2.Request("GET", "http://127.0.0.1"))
        )

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    study.set("benchmarks.gpqa.source", None)
    with pytest.raises(MetarError, match=f"{message}.*benchmarks.gpqa.source"):
        read_questions(study.settings, "gpqa")


def test_with_no_connection_each_public_source_is_named(study):
    study.config["benchmarks"] = {}
    study.set("evaluation.benchmarks", ["gpqa", "enigmata"])  # a commit and a branch
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        study.environment["HF_ENDPOINT"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        said = study.run("results/table2.csv", succeeds=False)
    for dataset in ("Idavidrein/gpqa", "BytedTsinghua-SIA/Enigmata-Eval"):
        assert f"cannot fetch {dataset} from Hugging Face ([Errno 111] Connection refused)" in said


def test_a_public_source_is_counted_and_its_branch_is_pinned(study, monkeypatch):
    (commit := study.folder / "0123abcd").mkdir()
    (study.folder / "enigmata.parquet").rename(commit / "part.parquet")
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda **o: asked.append(o["revision"]) or commit
    )
    study.set("benchmarks.enigmata.source", None)
    with pytest.raises(MetarError, match="4 rows, not 4758"):
        write_questions(study.settings, "enigmata", study.folder / "out")
    public = enigmata.BENCHMARK.public._replace(rows=4)
    monkeypatch.setattr(enigmata, "BENCHMARK", replace(enigmata.BENCHMARK, public=public))
    assert (
        read_questions(study.settings, "enigmata")[1] == "BytedTsinghua-SIA/Enigmata-Eval@0123abcd"
    )
    assert asked == ["main", "0123abcd"]


def test_a_puzzle_that_its_checker_cannot_read_fails_before_any_model_is_asked(study):
    path = study.folder / "enigmata.parquet"
    pl.read_parquet(path).with_columns(task_name=pl.lit("maze")).write_parquet(path)
    with pytest.raises(MetarError, match="no field 'height'"):
        read_questions(study.settings, "enigmata")
