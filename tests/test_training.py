"""Real verl on Ray, through Snakemake, with a model that says "cat" or "dog" by chance."""

import re
import shutil
import subprocess
import sys

import polars as pl
import pytest
from support.benchmarks import write_made_up
from support.tiny_model import riddles_about, train_tiny

from metar.cluster.ray import ray_cluster
from metar.training.accounting import GROUP_KINDS
from metar.training.rollouts import read_kept_groups

pytestmark = pytest.mark.xdist_group("ray")  # one at a time, for their memory

TABLE = "results/table2.csv"
METRICS = "results/training/trained/metrics.parquet"


@pytest.fixture
def study(study, tiny_model):
    train_tiny(study, tiny_model)
    return study


def test_training_raises_accuracy_and_is_not_repeated(study):
    riddles_about(study, "cats")
    study.set("training.runs", [{"name": "trained", "backbone": "tiny", "steps": 4}])
    study.run(TABLE, "results/responses.html")
    metrics = study.table("training/trained/metrics.parquet")
    assert metrics["step"].to_list() == [1, 2, 3, 4]
    assert metrics["accuracy"][-1] > metrics["accuracy"][0]
    # Groups that were all right were dropped from the reward, but count in the accuracy.
    assert metrics["rollouts"][-1] > 16
    assert metrics["accuracy"][-1] > metrics["reward"][-1]
    _, backbone, trained = (line.split(",") for line in (study.folder / TABLE).read_text().split())
    assert (backbone[0], trained[0]) == ("tiny", "trained")
    assert 35 < float(backbone[1]) < 65 < float(trained[1])

    kinds = [f"{kind}_rollouts" for kind in GROUP_KINDS]
    assert metrics[kinds].sum_horizontal().to_list() == metrics["rollouts"].to_list()
    assert (metrics["trained_tokens"] == 16 * metrics["response_length"]).all()

    (folder,) = study.folder.glob("cache/checkpoints/trained/*")
    kept = list(read_kept_groups(folder, 4))
    assert [step for step, group in kept if group.kind == "trained"] == [1, 1, 2, 2, 3, 3, 4, 4]
    for kind in ("all_right", "all_wrong"):
        with_some = metrics.filter(pl.col(f"{kind}_rollouts") > 0)["step"].to_list()
        assert [step for step, group in kept if group.kind == kind] == with_some
    for _, group in kept:
        assert re.fullmatch("a b . c d", group.prompt[0]["content"]) and group.answer == "cats"
        rewards = [rollout.reward for rollout in group.rollouts]
        assert len(rewards) == 4
        assert all("cat" in each.text for each in group.rollouts if each.reward)
        assert set(rewards) == {"trained": {0, 1}, "all_right": {1}, "all_wrong": {0}}[group.kind]
    assert (study.results / "responses_files/run-0/0.js").exists()

    study.set("evaluation.benchmarks", ["riddles", "commonsenseqa"])
    assert study.planned(TABLE) == {"questions", "ask_weights", "scores", "table2"}
    study.set("compute", {"device": "cuda", "gpu_type": "a100"})  # as seen from a cluster
    assert study.planned(METRICS) == set()
    study.set("compute", {"device": "cpu"})

    shutil.rmtree(study.results / "training")
    assert "starting verl" not in study.run(METRICS)
    assert study.table("training/trained/metrics.parquet").equals(metrics)


@pytest.mark.slow
def test_an_asynchronous_run_is_carried_on_and_reported_beside_its_control(study, tiny_model):
    riddles_about(study, "cats")
    with (study.folder / "riddles.csv").open("a") as file:
        file.write("\nm m m,owl,\nn n n,owl,\no o o,dog,")
    run = {"name": "trained", "backbone": "tiny", "steps": 2, "keep_steps": [2]}
    study.config["riddles"]["holdout"] = 0.3
    study.config["training"] |= {
        "learning_rate": 1e-4,
        "save_every": 1,
        "test_every": 2,
        "runs": [run],
    }
    study.config["training"] |= {"recipe": "async", "loggers": ["tensorboard", "wandb"]}
    study.config["benchmarks"] |= write_made_up(study.folder)
    study.set("evaluation.benchmarks", ["riddles", "gpqa"])
    study.set("benchmarks.riddles.repeats", 2)
    study.set("analysis.embedder", str(tiny_model))
    study.run(METRICS)
    first = study.table("training/trained/metrics.parquet")

    run["steps"] = 4
    study.config["training"]["runs"].append(
        run | {"name": "format", "keep_steps": [], "control": "format_only"}
    )
    assert "trained: starting verl at step 2" in study.run("results/report.html")
    metrics = study.table("training/trained/metrics.parquet")
    assert metrics.head(2).equals(first)
    assert study.table("training/trained/held_out.parquet")["step"].to_list() == [0, 2, 4]
    (folder,) = study.folder.glob("cache/checkpoints/trained/*")
    assert sorted(path.name for path in folder.glob("global_step_*")) == [
        "global_step_2",
        "global_step_4",
    ]
    trained = [step for step, group in read_kept_groups(folder, 4) if group.kind == "trained"]
    assert trained == [1, 1, 2, 2, 3, 3, 4, 4]
    assert 0 <= metrics["carried_tokens"].min() < metrics["carried_tokens"].max() <= 8 * 4 * 6
    assert list(folder.glob("tensorboard/events*")) and list(folder.glob("wandb/offline-run-*"))

    control = study.table("training/format/metrics.parquet")
    assert control["reward"].min() > 0.9 > control["accuracy"].max()
    assert pl.read_csv(study.folder / TABLE)["model"].to_list() == [
        "tiny",
        "trained-step2",
        "trained",
    ]
    compared = pl.read_csv(study.results / "controls_statistics.csv").drop_nulls("delta")
    assert set(compared["model", "compared_with"].rows()) == {("format", "trained")}
    report = (study.results / "report.html").read_text()
    assert "format, overall, against trained" in report
    assert report.count("<figure") >= 5
    assert "gated question" not in report


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (
            "verl",
            {"actor_rollout_ref.actor.optim.rl": 1},
            "nearest known one is 'actor_rollout_ref.actor.optim.lr'",
        ),
        ("max_prompt_tokens", 5, "Only 0 of 8 prompts fit"),
        ("max_response_tokens", 500, "reads 512 tokens"),
        ("batch_size", 9, "8 training riddles do not fill a batch of 9"),
    ],
)
def test_a_mistake_is_found_before_the_training_job(study, key, value, message):
    riddles_about(study, "cat")
    study.set(f"training.{key}", value)
    output = study.run(METRICS, succeeds=False)
    assert message in output
    assert "rule train:" not in output


@pytest.mark.parametrize(
    ("answer", "aliases", "message"),
    [
        ("owl", "", "and 0 all right. The model is nearly always wrong"),
        pytest.param("cat", "dog", "always right", marks=pytest.mark.faults),
    ],
)
def test_dynamic_sampling_is_bounded(study, answer, aliases, message):
    riddles_about(study, answer, aliases)
    study.set("training.max_batches_per_step", 2)
    output = study.run(METRICS, succeeds=False)
    assert "Training stopped at step 1" in output
    assert message in output
    assert not (study.results / "training/trained/model").exists()


def test_a_new_learning_rate_leaves_the_riddles_alone(study):
    study.run("results/training/trained/data.parquet", "results/weights/tiny.json")
    study.set("training.learning_rate", 0.5)
    assert study.planned(METRICS) == {"check_training", "rehearse", "train"}


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_on_one_machine_ray_does_not_even_try_an_outside_address(tmp_path, study):
    with ray_cluster(1, 1, 1, study.environment, tmp_path) as ray:
        if not ray.launcher:
            pytest.skip("needs a network namespace")
        program = f"import ray, time; ray.init(**{ray.init}); time.sleep(5)"
        trace = ["strace", "-f", "--seccomp-bpf", "-e", "connect,sendto", "-o", tmp_path / "trace"]
        command = [*ray.launcher, *trace, sys.executable, "-c", program]
        subprocess.run(command, env=ray.environment, check=True, timeout=300)
    calls = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', calls))
    assert {address.removeprefix("::ffff:") for address in addresses} - {"::1"} == {"127.0.0.1"}
