"""Real verl on Ray, with METAR's overrides, on the small workloads. A stopped run resumes."""

import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
import torch
import workloads
from workloads import BATCH, GROUP, STEPS, WORKLOADS

from metar.cluster.processes import run_logged
from metar.cluster.ray import ray_cluster
from metar.config import load_settings
from metar.models.weights import fetch_weights
from metar.training.checkpoints import Checkpoints
from metar.training.data import write_training_data
from metar.training.launch import PLUGINS, Launch
from metar.training.metrics import next_log, read_metrics
from metar.training.overrides import overrides

HERE = Path(__file__).parent
SAVE_EVERY = 4
MOST_STEPS = {"plain": STEPS, "paper": STEPS, "async": STEPS, "fast": 2 * STEPS}
PLAIN = {
    "trainer.v1.trainer_mode": "plain",
    "trainer.v1.sampler.poll_interval": 0.1,
    "actor_rollout_ref.actor.policy_loss.loss_mode": "vanilla",  # which takes verl's two passes
}


def launch_of(folder, name, recipe, seed):
    workload, run = WORKLOADS[name], f"{recipe}-{seed}"
    training = {
        "recipe": "paper" if recipe == "plain" else recipe,
        "seed": seed,
        "gpus_per_node": 1,
        "learning_rate": workload.learning_rate,
        "batch_size": BATCH,
        "group_size": GROUP,
        "max_prompt_tokens": 4,
        "max_response_tokens": workload.max_tokens,
        "save_every": SAVE_EVERY,
        "verl": {"actor_rollout_ref.actor.ppo_max_token_len_per_gpu": 2048},
        "runs": [{"name": run, "backbone": "tiny", "steps": MOST_STEPS[recipe]}],
    }
    config = {
        "cache": str(folder / "cache"),
        "results": str(folder / "results"),
        "compute": {"device": "cpu"},
        "models": {"tiny": {"weights": str(folder / "backbone")}},
        "prompts": {"solve": [{"user": "{{ riddle }}"}]},
        "training": training,
    }
    settings = load_settings(HERE.parents[1] / "config.yaml", config)
    if not (data := folder / "data.parquet").exists():
        pl.read_csv(folder / "riddles.csv").with_columns(
            aliases=pl.lit([], pl.List(pl.String)), instruction=None
        ).write_parquet(riddles := folder / "riddles.parquet")
        fetch_weights(settings, "tiny")
        write_training_data(settings, run, [riddles], data, folder / "held_out.parquet")
    launch = Launch.of(settings, run, data, held_out=None)
    entry = launch.run.model_copy(update={"verl": launch.run.verl | PLAIN})
    own = Checkpoints(folder / run)
    return replace(launch, run=entry if recipe == "plain" else launch.run, checkpoints=own)


def prepare(folder, name):
    if not (folder / "backbone/model.safetensors").exists():
        workloads.prepare(WORKLOADS[name], folder)
    launch_of(folder, name, "paper", 0)


def train(launch, recipe):
    launch.folder.mkdir(exist_ok=True)
    launch.checkpoints.repair_marker()
    environment = launch.environment() | {"VERL_FILE_LOGGER_PATH": str(next_log(launch.folder))}
    with ray_cluster(1, 1, 1, environment, launch.folder) as ray:
        program = [HERE / "plain.py"] if recipe == "plain" else ["-m", f"{PLUGINS}.main"]
        command = [*ray.launcher, sys.executable, "-P", *program, *overrides(launch, ray.init)]
        run_logged("verl", list(map(str, command)), ray.environment, launch.folder / "verl.log")


def curve(folder, name, recipe, seed):
    """A row for each saved step from plain's last on, with the counts up to it."""
    launch = launch_of(folder, name, recipe, seed)
    if launch.checkpoints.latest() < launch.run.steps:
        train(launch, recipe)
    metrics, riddles, rows = read_metrics(launch.folder), pl.read_csv(folder / "riddles.csv"), []
    for step in range(STEPS, launch.run.steps + 1, SAVE_EVERY):
        model, so_far = workloads.untrained(), metrics.filter(pl.col("step") <= step)
        (shard,) = launch.checkpoints.at(step).glob("actor/model_*.pt")
        weights = torch.load(shard, weights_only=False)
        model.load_state_dict({key: weight.to_local() for key, weight in weights.items()})
        accuracy = workloads.accuracy(model, riddles, WORKLOADS[name].max_tokens)
        counts = so_far.select(
            pl.sum("generated_tokens", "trained_tokens"),
            aborted_share=pl.sum("aborted_rollouts") / pl.sum("rollouts"),
            resumed_share=pl.sum("resumed_rollouts") / pl.sum("rollouts"),
            age=pl.mean("age"),
        ).fill_nan(0)
        run = {"workload": name, "recipe": recipe, "seed": seed, "steps": step}
        rows.append(run | {"accuracy": 100 * accuracy} | counts.row(0, named=True))
    return rows
