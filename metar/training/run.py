"""A training run, from verl's rows to its last checkpoint and its metrics."""

import logging
import subprocess
import tempfile
from pathlib import Path
from typing import NoReturn

import polars as pl

from metar import gauges
from metar.cluster.node import local_folder
from metar.cluster.processes import last_lines, running
from metar.cluster.ray import Cluster, ray_cluster
from metar.cluster.requeue import own_job, requeue, requeue_before_time_limit
from metar.cluster.watchdog import Watchdog
from metar.config import Settings
from metar.errors import MetarError
from metar.files import write_json, write_parquet
from metar.models.shape import read_shape
from metar.models.weights import folder_of
from metar.training.checkpoints import FinalCheckpoint, link_older_name
from metar.training.estimate import note_plan
from metar.training.launch import PLUGINS, Launch
from metar.training.metrics import (
    gauge_of,
    next_log,
    read_held_out,
    read_logs,
    read_metrics,
)
from metar.training.overrides import overrides
from metar.training.plugins.heartbeat import last_beat

log = logging.getLogger(__name__)

# verl can exit over a dead node before Ray has counted its missed heartbeats.
SECONDS_TO_NOTICE_A_LOSS = 90
LOSSES_WITHOUT_PROGRESS = 3


def train(
    settings: Settings,
    run: str,
    data: Path,
    held_out: Path,
    checkpoint: Path,
    metrics: Path,
    held_out_metrics: Path,
    cores: int,
) -> None:
    has_held_out = not pl.read_parquet(held_out, glob=False).is_empty()
    launch = Launch.of(settings, run, data, held_out if has_held_out else None)
    entry, checkpoints = launch.run, launch.checkpoints
    link_older_name(settings, entry, data)
    if not checkpoints.has(entry.steps):
        folder_of(settings, entry.backbone, to_load=True)
        if launch.on_gpus:
            note_plan(launch.folder, settings, entry, read_shape(launch.backbone))
        advice = "Lower training.save_every, or raise compute.training_hours."
        with requeue_before_time_limit(checkpoints.latest, advice):
            run_verl(launch, cores)
        checkpoints.prune(entry.keep_steps)
    checkpoints.mark_as_an_end(entry.steps)
    gauges.show(gauge_of(launch.folder, entry, entry.steps))
    sources = [source.label for source in entry.sources] if len(entry.sources) > 1 else []
    so_far = pl.col("step") <= entry.steps
    write_parquet(read_metrics(launch.folder, sources).filter(so_far), metrics)
    write_parquet(read_held_out(launch.folder, sources).filter(so_far), held_out_metrics)
    folder = launch.folder.relative_to(settings.cache.absolute())
    write_json(FinalCheckpoint(str(folder), entry.steps), checkpoint)


def run_verl(launch: Launch, cores: int) -> None:
    run, checkpoints, verl_log = launch.run, launch.checkpoints, launch.folder / "verl.log"
    log.info(f"{run.name}: starting verl at step {checkpoints.latest()}; it logs to {verl_log}")
    checkpoints.repair_marker()
    gauges.show(gauge_of(launch.folder, run, checkpoints.latest()))
    launch.stop_file.unlink(missing_ok=True)
    launch.heartbeat.unlink(missing_ok=True)
    metrics = next_log(launch.folder)
    # `datasets` spells its cache's whole path in a file name, so that path has to be short.
    with tempfile.TemporaryDirectory(dir=local_folder()) as scratch:
        environment = launch.environment(cores) | {
            "HF_DATASETS_CACHE": scratch,
            "VERL_FILE_LOGGER_PATH": str(metrics),
        }
        with ray_cluster(run.nodes, run.gpus_per_node, cores, environment, launch.folder) as ray:
            command = launch.command(f"{PLUGINS}.main", *overrides(launch, ray.init))
            with running([*ray.launcher, *command], ray.environment, verl_log) as verl:
                _follow(launch, verl, ray, metrics)
    if launch.stop_file.exists():
        saved = checkpoints.latest()
        kept = f" Step {saved} is saved: `steps: {saved}` makes it the result." if saved else ""
        raise MetarError(f"{run.name}: {launch.stop_file.read_text()}{kept} (Log: {verl_log})")
    if checkpoints.latest() < run.steps:
        raise MetarError(f"{run.name}: verl exited with {verl.returncode}. {last_lines(verl_log)}")


def _follow(launch: Launch, verl: subprocess.Popen[bytes], ray: Cluster, metrics: Path) -> None:
    run, checkpoints = launch.run, launch.checkpoints
    reported = at_the_start = checkpoints.latest()
    watchdog, has_hung = Watchdog(launch.settings, run.max_response_tokens, is_starting=True), False
    # verl waits for ever for a lost node, and for a rollout that never returns.
    while verl.poll() is None and not (has_hung or ray.loses_a_node_within(1)):
        has_hung = watchdog.is_stalled(last_beat(launch.heartbeat))
        for row in read_logs(metrics).filter(pl.col("step") > reported).to_dicts():
            reported = row["step"]
            right = "" if row["accuracy"] is None else f", {row['accuracy']:.0%} right"
            log.info(
                f"{run.name}: step {reported} of {run.steps}, {row['rollouts']:,} rollouts{right}"
            )
            gauges.show(gauge_of(launch.folder, run, reported))
            checkpoints.prune(run.keep_steps)
    if checkpoints.latest() >= run.steps or launch.stop_file.exists():
        return
    # A GPU or a link may have failed. If it is a fault that recurs, the next attempt saves nothing.
    if (job := own_job()) and checkpoints.latest() > at_the_start:
        what = f"verl hung: {watchdog}," if has_hung else "verl or a node failed"
        requeue(job, f"{what} after step {checkpoints.latest()} was saved.")
    if has_hung:
        raise MetarError(
            f"{run.name}: verl hung in step {reported + 1}, and was ended: {watchdog}. The same "
            f"command goes on from step {checkpoints.latest()}. (Log: {launch.folder / 'verl.log'})"
        )
    if ray.watchers and ray.loses_a_node_within(SECONDS_TO_NOTICE_A_LOSS):
        _after_losing_a_node(launch)


def _after_losing_a_node(launch: Launch) -> NoReturn:
    """Losses at one step, again and again, are no accident: a node is running out of memory."""
    job, step = own_job(), launch.checkpoints.latest()
    losses = launch.folder / "lost-nodes.txt"
    with losses.open("a") as file:
        print(job, step, file=file)
    count = losses.read_text().splitlines().count(f"{job} {step}")
    if job and count < LOSSES_WITHOUT_PROGRESS:
        requeue(job, "Ray lost a node.")
    raise MetarError(
        f"{launch.run.name}: Ray lost a node {count} times since step {step} was saved. "
        f"{last_lines(launch.folder / 'ray.log')}"
    )
