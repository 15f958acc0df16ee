"""Decisions about SLURM that need no cluster. test_cluster.py has the real one."""

import math
import time
from types import SimpleNamespace

import pytest

from metar.cluster import requeue, resources
from metar.cluster.gpus import local_gpus
from metar.cluster.slurm import has_gpus, minutes_in
from metar.cluster.usage import gpu_hours, metering
from metar.errors import MetarError


@pytest.mark.parametrize(
    ("offered", "wanted", "is_enough"),
    [
        ("gpu:a100:8(S:0-1),shard:16", "gpu:a100:8", True),
        ("gpu:a100:4,gpu:v100:4", "gpu:8", True),
        ("gpu:a100:4,gpu:v100:4", "gpu:a100:8", False),
        ("gpu:4(S:0)", "gpu:4", True),
        ("gpu:3090:2", "gpu:8", False),
        ("(null)", "gpu:1", False),
        ("(null)", "", True),
    ],
)
def test_gpus_on_offer(offered, wanted, is_enough):
    assert has_gpus(offered, wanted) == is_enough


@pytest.mark.parametrize(("visible", "count"), [(None, 3), ("2, 0", 2), ("", 0), ("1,-1,2", 1)])
def test_only_the_visible_gpus_count(tmp_path, monkeypatch, visible, count):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\n" + "echo 580.65.06, 81920\n" * 3)
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert local_gpus() == [(580, 80)] * count


def test_time_limits():
    assert [*map(minutes_in, ("2-01:00:00", "4:00:00", "30:00", "infinite"))] == [
        2940,
        240,
        30,
        math.inf,
    ]


def test_a_site_is_described_once(study):
    assert (
        not {"slurm_account", "slurm_partition", "qos"}
        & resources.of(study.settings, resources.Needs()).keys()
    )
    study.set(
        "compute", {"device": "cuda", "account": 1234, "partition": "big", "cpu_partition": "small"}
    )
    on_gpus, on_cpus = (
        resources.of(study.settings, resources.Needs(gres=gres)) for gres in ("gpu:1", "")
    )
    assert (on_gpus["slurm_account"], on_gpus["slurm_partition"], on_cpus["slurm_partition"]) == (
        "1234",
        "big",
        "small",
    )


@pytest.mark.parametrize(
    ("state", "progress", "message", "requeues"),
    [
        ("RUNNING", 1, "did not restart", 1),
        ("RUNNING", 0, "nothing saved", 0),
        ("COMPLETING", 1, "did not restart", 0),
    ],
)
def test_only_a_running_job_that_gets_somewhere_requeues(
    monkeypatch, state, progress, message, requeues
):
    commands, saved = [], [0]

    def slurm(*command):
        commands.append(command)
        return state if command[-1].endswith("%T") else str(int(time.time()))

    monkeypatch.setattr(requeue, "ask", slurm)
    monkeypatch.setattr(requeue, "SECONDS_TO_BE_ENDED", 0)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("METAR_SUBMITTED", "1")
    with (
        pytest.raises(MetarError, match=message),
        requeue.outlasting_the_time_limit(lambda: saved[0], ""),
    ):
        saved[0] = progress
        time.sleep(30)
    assert commands.count(("scontrol", "requeue", "7")) == requeues


def test_a_users_own_allocation_is_never_requeued(monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    assert requeue.own_job() is None


def test_gpu_time_of_failed_attempts_counts(tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=iter([0, 900, 0, 1800]).__next__)
    monkeypatch.setattr("metar.cluster.usage.time", clock)
    with pytest.raises(KeyboardInterrupt), metering(tmp_path, "train", "run", 64):
        raise KeyboardInterrupt
    with metering(tmp_path, "train", "run", 64):
        pass
    assert gpu_hours(tmp_path) == {("train", "run"): 48}
