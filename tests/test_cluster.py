"""The SLURM profile on a real SLURM, with real verl across two nodes."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.pretend_gpus import use_pretend_gpus, verls_metrics
from support.shapes import PAPERS, write_shape
from support.slurm_cluster import USER, SlurmCluster, wait_until
from support.study import ROOT, Study
from support.tiny_model import riddles_about, train_tiny

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="starting a cluster needs root")

TABLE = "results/table2.csv"
METRICS = "results/training/trained/metrics.parquet"
KEY = "sk-made-up-0123456789"
SLOW_REWARD = """
import os, time
from metar.training.plugins import reward as real

def reward(**given):
    while os.path.exists({flag!r}):
        time.sleep(1)
    return real.reward(**given)
"""


@contextmanager
def cluster(nodes, **options):
    with (
        tempfile.TemporaryDirectory() as folder,
        SlurmCluster(Path(folder), nodes, **options) as up,
    ):
        yield up


def for_two_nodes(study, tiny_model):
    train_tiny(study, tiny_model)
    riddles_about(study, "cats")
    study.config["compute"] |= {"cpu_job_cores": 1, "cpu_job_memory_gb": 8}
    study.config["training"] |= {"nodes": 2, "save_every": 2, "learning_rate": 1e-4}
    study.environment |= {"RAY_TMPDIR": "/run/scratch", "OPENAI_API_KEY": KEY}
    return study


@pytest.fixture
def study(study, tiny_model):
    return for_two_nodes(study, tiny_model)


@pytest.fixture
def users_study(server, tiny_model):
    """For the strict site. Only root may enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as home:
        study = Study(Path(home, "my étude"), server)
        for_two_nodes(study, shutil.copytree(tiny_model, study.folder / "tiny"))
        use_pretend_gpus(study)
        site = {"gpu_type": "a100-80gb", "partition": "secret", "constraint": "fast&quiet"}
        study.config["compute"] |= site | {"rehearse": False}
        study.config["training"] |= {"learning_rate": 0.003, "sequence_parallel": 2}
        study.set("training.runs", [{"name": "trained", "backbone": "tiny", "steps": 4}])
        study.environment["TMPDIR"] = str(study.folder / ("long" * 30))
        study.environment |= {"HOME": home, "USER": "researcher", "LOGNAME": "researcher"}
        subprocess.run(["chown", "-R", f"{USER}:{USER}", home], check=True)
        yield study


def start(study, slurm, *arguments):
    """Snakemake on the login host. Its output is in `study.output`."""
    profile = ["--profile", ROOT / "slurm", "--slurm-init-seconds-before-status-checks=5"]
    command = study.command(*arguments, *profile, "--seconds-between-status-checks=5", cores=None)
    study.output = study.folder / "output.txt"
    with study.output.open("w") as output:
        return subprocess.Popen(
            [*slurm.login(), *command],
            env=study.environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def finish(study, snakemake, succeeds=True):
    assert (snakemake.wait(1500) == 0) == succeeds, study.output.read_text()
    return study.output.read_text()


def saved_step(study):
    markers = study.folder.glob("cache/checkpoints/trained/*/latest_checkpointed_iteration.txt")
    return max((int(marker.read_text() or 0) for marker in markers), default=0)


def in_mid_training(study, slurm, snakemake):
    """The id of the training job, and its nodes, once it has saved a step."""
    wait_until(lambda: saved_step(study) or snakemake.poll() is not None, 900)
    assert snakemake.poll() is None, study.output.read_text()
    queue = slurm.ask("squeue", "-h", "-o", "%k %i %N")
    job, nodes = re.search(r"rule_train\S* (\d+) (\S+)", queue).groups()
    return job, slurm.ask("scontrol", "show", "hostnames", nodes).split()


def assert_resumed(study, slurm, job, steps):
    said = (study.results / "logs/training/trained/train.log").read_text()
    assert int(re.search(r"starting verl at step (\d+)", said)[1]) >= 2
    assert slurm.ask("squeue", "-h", "-t", "all", "-j", job, "-O", "RestartCnt") == "1"
    logged = study.table("training/trained/metrics.parquet")["step"].to_list()
    assert logged == sorted(set(logged))
    assert logged[-1] == steps
    assert len(logged) >= steps - 1  # a step that is saved but not yet logged has no row
    kept = [path.name for path in study.folder.glob("cache/checkpoints/trained/*/global_step_*")]
    assert kept == [f"global_step_{steps}"]
    wait_until(lambda: not slurm.leftovers())


@pytest.mark.slow
def test_a_user_of_a_strict_site_trains_on_two_nodes_and_gets_a_table(users_study):
    study = users_study
    with cluster(2, strict=True) as slurm:
        constraint = study.config["compute"].pop("constraint")
        assert "needs --constraint" in finish(study, start(study, slurm, TABLE), succeeds=False)
        study.set("compute.constraint", constraint)
        snakemake = start(study, slurm, TABLE)
        job, _ = in_mid_training(study, slurm, snakemake)
        asked = slurm.ask("squeue", "-h", "-j", job, "-o", "%u %P %b %f")
        assert asked == "researcher secret gres:gpu:a100-80gb:1 fast&quiet"
        limits = slurm.ask("sh", "-c", "cat /proc/$(pgrep -o raylet)/limits", host="n2")
        soft, hard = re.search(r"open files +(\d+) +(\d+)", limits).groups()
        assert 1024 < int(soft) == int(hard)
        variables = slurm.ask("sh", "-c", "cat /proc/[0-9]*/environ", host="n2", check=False)
        assert "TRITON_CACHE_DIR=/run/scratch/" in variables
        assert KEY not in variables
        finish(study, snakemake)
        wait_until(lambda: not slurm.leftovers())
    (verl_log,) = study.folder.glob("cache/checkpoints/trained/*/verl.log")
    # Each node's own address, and no port: the number is the replica's.
    servers = re.search(r"LLMServerManager: (.*)", verl_log.read_text())[1]
    assert sorted(re.findall(r"10\.77\.0\.1[12]:(\d+)", servers)) == ["0", "1"]
    assert max(verls_metrics(study, "training/rollout_probs_diff_mean")) < 0.005
    assert "packed" not in (study.results / "training/trained/model/config.json").read_text()
    _, backbone, trained = (line.split(",") for line in (study.folder / TABLE).read_text().split())
    assert 35 < float(backbone[1]) < 65 < float(trained[1])


@pytest.mark.faults
def test_training_at_a_strict_site_outlives_a_rollout_that_never_returns(users_study):
    study = users_study
    study.set("compute.stall_minutes", 0.5)
    with cluster(2, strict=True) as slurm:
        snakemake = start(study, slurm, METRICS)
        job, _ = in_mid_training(study, slurm, snakemake)
        study.hang.touch()
        restarts = ["squeue", "-h", "-t", "all", "-j", job, "-O", "RestartCnt"]
        wait_until(lambda: slurm.ask(*restarts) != "0", 120)
        study.hang.unlink()
        finish(study, snakemake)
        assert_resumed(study, slurm, job, 4)


@pytest.mark.faults
def test_two_nodes_without_gpus_train_and_the_model_is_evaluated(study):
    # The two cannot share 15 rollouts evenly, so verl has to fill the batch up.
    study.config["training"] |= {"learning_rate": 0.003, "batch_size": 5, "group_size": 3}
    study.set("training.runs", [{"name": "trained", "backbone": "tiny", "steps": 4}])
    with cluster(2) as slurm:
        snakemake = start(study, slurm, TABLE)
        wait_until(lambda: saved_step(study) or snakemake.poll() is not None, 900)
        variables = slurm.ask("sh", "-c", "cat /proc/[0-9]*/environ", host="n1", check=False)
        finish(study, snakemake)
        assert "SLURM_JOB_ID" in variables
        assert KEY not in variables
        wait_until(lambda: not slurm.leftovers())
    (folder,) = study.folder.glob("cache/checkpoints/trained/*")
    assert study.table("training/trained/metrics.parquet")["trained_rollouts"].to_list() == [15] * 4
    assert "Rank 1 is n2, of n1, n2" in (folder / "ray.log").read_text()
    assert len(list(folder.glob("global_step_*/actor/model_world_size_2_*"))) == 2
    _, backbone, trained = (line.split(",") for line in (study.folder / TABLE).read_text().split())
    assert 35 < float(backbone[1]) < 65 < float(trained[1])


@pytest.mark.faults
@pytest.mark.parametrize("slurmd_timeout", [20, 300])
def test_training_outlives_a_node(study, slurmd_timeout):
    study.set("training.runs", [{"name": "trained", "backbone": "tiny", "steps": 8}])
    with cluster(3, slurmd_timeout=slurmd_timeout) as slurm:
        snakemake = start(study, slurm, METRICS)
        job, nodes = in_mid_training(study, slurm, snakemake)
        slurm.crash(nodes[1])
        finish(study, snakemake)
        assert_resumed(study, slurm, job, 8)


@pytest.mark.faults
def test_training_outlives_its_time_limit(study):
    """The reward stalls after a save, so that the limit falls in mid-training on any machine."""
    stall, module = study.folder / "stall", study.folder / "slow.py"
    module.write_text(SLOW_REWARD.format(flag=str(stall)))
    study.set("training.verl", {"reward.custom_reward_function.path": str(module)})
    study.set("training.runs", [{"name": "trained", "backbone": "tiny", "steps": 8}])
    study.set("compute.training_hours", 4 / 60)
    with cluster(2) as slurm:
        snakemake = start(study, slurm, METRICS)
        job, _ = in_mid_training(study, slurm, snakemake)
        stall.touch()
        wait_until(lambda: slurm.ask("squeue", "-h", "-j", job, "-O", "RestartCnt") != "0", 300)
        stall.unlink()
        finish(study, snakemake)
        assert_resumed(study, slurm, job, 8)


def one_to_fail_and_one_to_wait(study):
    """Snakemake's arguments for the scan of a broken dump, and for an evaluation that is held."""
    (study.folder / "broken.json").write_text('[\n{"id": "Q1", "claims": {"P279": \n')
    study.set("wikidata.dump", "broken.json")
    targets = ["wikidata/classes.parquet", "evaluation/tiny/riddles/responses.parquet"]
    held = ["--set-resources", "ask_weights:slurm_extra='--hold'"]
    return [*(f"results/{target}" for target in targets), *held]


@pytest.mark.faults
def test_status_shows_a_job_queued_one_training_and_one_failed_and_a_cancel_means_stop(study):
    study.set("training.runs", [{"name": "trained", "backbone": "tiny", "steps": 500}])
    with cluster(2) as slurm:
        snakemake = start(study, slurm, METRICS, *one_to_fail_and_one_to_wait(study))
        job, _ = in_mid_training(study, slurm, snakemake)

        def jobs():
            return study.jobs("--wait=30", prefix=slurm.login())

        wait_until(lambda: jobs()["classes"]["state"] == "failed", 300, pause=2)
        wait_until(lambda: jobs()["train trained"]["progress"][0]["done"], 120, pause=2)
        training, held, failed = map(jobs().get, ["train trained", "ask_weights tiny", "classes"])
        assert (training["state"], training["slurm_id"], training["restarts"]) == (
            "running",
            job,
            0,
        )
        (gauge,) = training["progress"]
        assert gauge["total"] == 500 and gauge["seconds_left"] > 0 and 0 <= gauge["accuracy"] <= 1
        assert (held["state"], "JobHeld" in held["detail"]) == ("queued", True)
        assert "broken.json" in failed["detail"]
        assert "broken.json" in (study.folder / failed["log"]).read_text()

        slurm.ask("scancel", job, held["slurm_id"])
        finish(study, snakemake, succeeds=False)
        wait_until(lambda: not slurm.leftovers())
        ended = slurm.ask("squeue", "-h", "-t", "all", "-j", job, "-O", "State:|,RestartCnt:")
        assert ended == "CANCELLED|0"
        assert "CANCELLED" in jobs()["train trained"]["detail"]
    assert saved_step(study) >= 2


@pytest.mark.cluster
def test_the_papers_five_jobs_are_accepted_once_and_an_impossible_one_is_not(study, tiny_model):
    """The jobs only wait in the queue, so their backbones are only shapes, and vLLM is absent."""
    models = {}
    for name in PAPERS:
        folder = write_shape(name, shutil.copytree(tiny_model, study.folder / name))
        models[name] = {"weights": str(folder)}
    has_everything = study.folder / "python"
    has_everything.write_text(f'#!/bin/sh\n[ "$2" = -c ] || exec "{sys.executable}" "$@"\n')
    has_everything.chmod(0o755)
    rows = [f"riddle {number},answer {number}" for number in range(300)]
    (study.folder / "many.csv").write_text("\n".join(["riddle,answer", *rows]))
    site = {
        "gpu_python": str(has_everything),
        "gpu_type": "a100",
        "partition": "gpu",
        "rehearse": False,
    }
    study.config = {"models": models, "riddles": {"file": "many.csv"}, "compute": site}
    wanted = {"qwen3-8b-metar": 8, "qwen3-14b-metar": 8, "qwq-32b-metar": 32}
    wanted |= {"qwen3-8b-metar-no-ds": 8, "qwen3-14b-metar-no-ds": 8}
    targets = [f"results/training/{run}/metrics.parquet" for run in wanted]

    with cluster(32) as slurm:
        site |= {"gpu_type": "h100", "training_hours": 100}
        said = finish(study, start(study, slurm, *targets), succeeds=False)
        assert re.search(r"needs 32 nodes .* gpu:h100:8, but the partition gpu has 0", said)
        site["gpu_type"] = "a100"
        assert "time limit" in finish(study, start(study, slurm, *targets), succeeds=False)
        del site["training_hours"]

        slurm.ask(
            "scontrol",
            "create",
            "reservation",
            "StartTime=now",
            "Duration=60",
            "Users=nobody",
            "Nodes=ALL",
        )
        snakemake = start(study, slurm, *targets)
        queue = ["squeue", "-h", "-o", "%k %D %b"]
        wait_until(lambda: slurm.ask(*queue).count("\n") == 4 or snakemake.poll() is not None, 600)
        assert sorted(slurm.ask(*queue).splitlines()) == sorted(
            f"rule_train_wildcards_{run} {nodes} gres:gpu:a100:8" for run, nodes in wanted.items()
        ), study.output.read_text()

        def status():
            jobs = study.jobs("--wait=30", prefix=slurm.login()).values()
            return {job["slurm_id"]: job for job in jobs if job["slurm_id"]}

        wait_until(lambda: len(status()) == 5)
        comments = dict(map(str.split, slurm.ask("squeue", "-h", "-o", "%i %k").splitlines()))
        assert {id: (job["name"], job["state"]) for id, job in status().items()} == {
            id: (comment.replace("rule_train_wildcards_", "train "), "queued")
            for id, comment in comments.items()
        }

        os.killpg(snakemake.pid, signal.SIGHUP)  # the ssh connection is lost
        snakemake.wait()
        wait_until(lambda: "Snakemake was killed" in study.status(prefix=slurm.login()))
        assert {job["state"] for job in status().values()} == {"queued"}
        finish(study, start(study, slurm, *targets, "--unlock"))
        assert "would be doubled" in finish(study, start(study, slurm, *targets), succeeds=False)
        assert len(slurm.ask(*queue).splitlines()) == 5
