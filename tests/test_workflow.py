"""Real Snakemake runs, with the models on a scripted server."""

import re
import subprocess

import pytest
from support.server import play_along
from support.shapes import write_shape
from support.study import ROOT, SNAKEMAKE

from metar.cluster import resources
from metar.cluster.site import Site
from metar.workflow import preflight

TABLE = "results/table2.csv"


def test_from_the_dump_to_the_table_and_then_only_what_changed(study, server):
    study.run(TABLE)
    assert (study.folder / TABLE).read_text().splitlines() == [
        "model,commonsenseqa,riddles,overall",
        "strong,75.00,100.00,75.00",
        "weak,25.00,0.00,25.00",
    ]
    assert len(study.table("riddles/dataset.parquet")) == 10
    assert len(study.table("evaluation/weak/commonsenseqa/scores.parquet")) == 4 * 3
    paid = len(server.requests)

    study.config["models"]["weak"] |= {"concurrency": 2}
    study.set("budget_usd", 5)
    assert study.planned(TABLE) == set()

    study.set("riddles.max_pass_rate", 0.6)
    scanned = (study.results / "wikidata/classes.parquet").stat().st_mtime_ns
    assert study.planned("results/riddles/dataset.parquet") == {"riddle_round", "dataset"}
    study.run(TABLE)
    assert (study.results / "wikidata/classes.parquet").stat().st_mtime_ns == scanned
    assert len(server.requests) == paid

    study.set("answers.limit", 11)
    assert "classes" not in study.planned(TABLE)
    study.run("results/riddles/dataset.parquet")
    assert len(server.requests) == paid + 4

    study.set("models.writer.sampling", {"temperature": 0.3})
    assert study.planned("results/riddles/dataset.parquet") == {"riddle_round", "dataset"}


def test_own_answers_and_own_riddles_skip_their_stages(study):
    (study.folder / "mine.csv").write_text("Answer;Riddle\nNA;I am ~AN~\n1984;I am ~4891~\n")
    study.set("answers.file", "mine.csv")
    assert study.planned("results/riddles/dataset.parquet") == {
        "own_answers",
        "riddle_round",
        "dataset",
    }
    study.set("riddles.file", "mine.csv")
    assert study.planned("results/riddles/dataset.parquet") == {"own_riddles"}
    study.run("results/answers.parquet", "results/riddles/dataset.parquet")
    for name in ("answers.parquet", "riddles/dataset.parquet"):
        assert study.table(name)["answer"].to_list() == ["NA", "1984"]


def test_a_config_edited_during_a_run_does_not_reach_its_jobs(study, server):
    def script(model, prompt):
        (study.folder / "mine.yaml").write_text("riddles: {holdout: 0.9}")
        return play_along(model, prompt)

    server.script = script
    study.run("results/riddles/dataset.parquet")
    assert study.table("riddles/dataset.parquet")["split"].to_list().count("test") == 2


def test_a_benchmark_is_one_file(study):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/benchmarks.md").read_text(), re.S)[1]
    (study.use_a_copy_of_metar() / "evaluation/benchmarks/yes_no.py").write_text(example)
    (study.folder / "yes_no.csv").write_text("question,truth\nWet?,yes\nDry?,no\n")
    study.set("benchmarks.yes_no", {"source": "yes_no.csv"})
    study.set("evaluation", {"models": ["strong"], "benchmarks": ["yes_no"]})
    study.run(TABLE)
    assert (study.folder / TABLE).read_text().splitlines()[1] == "strong,50.00,50.00"


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("wikidata.dump", "nowhere.json.gz", "nowhere.json.gz"),
        ("benchmarks.commonsenseqa.source", "nowhere.jsonl", "nowhere.jsonl"),
        ("riddles.max_round", 3, "the nearest known one is 'max_rounds'"),
        ("riddles.solvers", ["strong", "week"], "the nearest known one is 'weak'"),
        ("riddles.solvers", ["writer", "weak"], "is also the generator"),
        ("models.weak.api_key_env", "NO_SUCH_API_KEY", "NO_SUCH_API_KEY is not set"),
        ("models.weak.price", {"input": 1, "output": 1}, "`budget_usd` is not set"),
        ("riddles.holdout", 0, "riddles.holdout is 0"),
    ],
)
def test_bad_input_stops_before_any_job(study, server, key, value, message):
    study.set(key, value)
    assert study.run(TABLE, succeeds=False).count(message) == 1
    assert server.requests == []
    assert not list(study.folder.rglob("*.parquet"))
    assert not list(study.folder.glob(".snakemake/locks/*"))


def test_a_target_asks_only_for_what_it_needs(study):
    study.config = {key: study.config[key] for key in ("wikidata", "answers")}
    study.run("results/answers.parquet")
    assert len(study.table("answers.parquet")) == 10


def test_no_riddle_passing_says_what_to_change(study, server):
    server.script = lambda model, prompt: play_along(model.replace("weak", "strong"), prompt)
    output = study.run(TABLE, succeeds=False)
    assert (
        "No riddle passed. The last outcomes were 10 EASY, so add a weaker solver" in output[-900:]
    )
    assert not (study.results / "riddles/dataset.parquet").exists()


@pytest.mark.parametrize(
    ("key", "value", "on_cluster", "message"),
    [
        ("models.weak", {"weights": "./a/b"}, True, "all endpoints"),
        ("models.weak.api_key_env", "PATH", False, "has a key but no price"),
        ("riddles.review_margin", 2, False, "needs a reviewer with `weights`"),
        ("prompts.draft", [{"user": "{{ answer }}"}, {"assistant": "I"}], False, "only weights"),
        ("compute", {"device": "cuda", "gpu_python": "nowhere"}, False, "nowhere lacks vllm, verl"),
        ("compute.device", "cuda", False, "has no NVIDIA driver"),
        ("training.nodes", 2, False, "use `--profile slurm`"),
        ("training.batch_size", 11, False, "10 answers give at most 8 .* a batch of 11"),
    ],
)
def test_a_run_that_cannot_finish_does_not_start(
    study, monkeypatch, key, value, on_cluster, message
):
    monkeypatch.setenv("PATH", str(study.folder))  # no SLURM and no NVIDIA driver
    study.set("training.runs", [{"name": "run", "backbone": "big", "steps": 1}])
    study.set("models.big", {"weights": str(write_shape("qwen3-8b", study.folder / "big"))})
    study.set("training.batch_size", 4)

    def problems():
        settings = study.settings
        needs = resources.of(settings, resources.for_training(settings, settings.runs["run"]))
        jobs = [study.job("riddle_round", kind="riddles", number="00", on_cluster=on_cluster)]
        jobs.append(study.job("train", run="run", resources=needs))
        return "\n".join(preflight.problems(settings, jobs, Site(on_cluster)))

    assert not re.search(message, problems())
    study.set(key, value)
    assert re.search(message, problems())


def plan_the_paper(folder, *options):
    """With no key, no SLURM and nothing else on the path."""
    command = [SNAKEMAKE, "--profile", "slurm", "-d", folder, TABLE, *options]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder)}
    return subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_the_paper_is_planned_with_its_resources(tmp_path):
    plan = plan_the_paper(tmp_path, "-n")
    assert re.search(r"^riddle_round +10$", plan, re.MULTILINE)
    jobs = re.findall(r"rule train:.*?run=(\S+).*?resources: ([^\n]*)", plan, re.DOTALL)
    nodes = {run: re.search(r"gres=gpu:8, nodes=(\d+)", resources)[1] for run, resources in jobs}
    assert nodes == {"qwen3-8b-metar": "8", "qwen3-14b-metar": "8", "qwq-32b-metar": "32"}


@pytest.mark.parametrize("option", ["--dag", "--rulegraph"])
def test_the_paper_is_drawn(tmp_path, option):
    graph = plan_the_paper(tmp_path, option)
    assert graph.startswith("digraph")
    assert all(f'"{rule}' in graph for rule in ("classes", "riddle_round", "train", "table2"))
