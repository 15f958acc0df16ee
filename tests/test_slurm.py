"""Decisions about SLURM that need no cluster. test_cluster.py has the real one."""

import math
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from snakemake_executor_plugin_slurm.utils import set_gres_string
from support.slurm_cluster import wait_until

from metar.cluster import node, requeue, resources, sbatch
from metar.cluster.environment import check_compiler, variables
from metar.cluster.gpus import local_gpus
from metar.cluster.slurm import has_features, has_gpus, minutes_in
from metar.cluster.usage import gpu_hours, metering
from metar.cluster.watchdog import Watchdog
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


@pytest.mark.parametrize(
    ("constraint", "is_met"),
    [
        ("", True),
        ("ib", True),
        ("ib&h100", False),
        ("h100|a100", True),
        ("a10", False),
        ("[x*2&y*1]", True),
    ],
)
def test_features_on_offer(constraint, is_met):
    assert has_features("ib,a100", constraint) == is_met


@pytest.mark.parametrize("gpu_type", [None, "a100", "a100-80gb", "a100_3g.20gb", "h100+nvl"])
def test_sbatch_gets_the_real_gpu_type_and_no_key(tmp_path, monkeypatch, gpu_type):
    (tmp_path / "sbatch").write_text('#!/bin/sh\nprintf "%s|" "$@" "$KEY"')
    (tmp_path / "sbatch").chmod(0o755)
    monkeypatch.setattr(os, "environ", {"PATH": f"{tmp_path}:{os.defpath}", "KEY": "secret"})
    sbatch.install_wrapper(tmp_path / "bin", ["KEY"], gpu_type)
    plain = set_gres_string(
        SimpleNamespace(resources=sbatch._Resources(gres=sbatch.gres(gpu_type, 8)))
    )
    said = subprocess.check_output(
        ["sbatch", "-D", "a  b", plain.strip()], env=os.environ, text=True
    )
    assert said == f"-D|a  b|--gres={':'.join(filter(None, ['gpu', gpu_type, '8']))}||"


def test_the_trial_submission_has_all_that_the_real_one_will():
    asked = {"_cores": 32, "mem_mb": 9000, "runtime": 60, "nodes": 2, "gres": "gpu:a-b:8"}
    asked |= {"constraint": "ib&new", "slurm_extra": "--exclusive", "slurm_partition": "big"}
    options = " ".join(sbatch.options(asked, None))
    for part in (
        "-C ib&new",
        "--mem 9000",
        "--cpus-per-task=32",
        "--exclusive",
        "--gres=gpu:a-b:8",
    ):
        assert part in options
    with pytest.raises(MetarError, match="not allowed in the 'slurm_extra'"):
        sbatch.options(asked | {"slurm_extra": "--mem=1"}, None)


def test_sockets_and_kernels_stay_on_the_node_and_no_proxy_is_used(study, monkeypatch):
    for name in ("TMPDIR", "RAY_TMPDIR", "TRITON_CACHE_DIR", "https_proxy"):
        monkeypatch.setenv(name, str(study.folder / "shared"))
    given, folder = variables(study.settings), f"/tmp/metar-{os.getuid()}"
    assert (given["RAY_TMPDIR"], given["TRITON_CACHE_DIR"]) == (folder, f"{folder}/triton")
    assert "https_proxy" not in given
    assert given["VLLM_USE_FLASHINFER_SAMPLER"] == "0"
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    with pytest.raises(MetarError, match="another user's"):
        node.make_private(study.folder)


def test_a_node_without_a_compiler_is_named(study, monkeypatch):
    study.set("compute.device", "cuda")
    monkeypatch.setenv("PATH", str(study.folder))
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(MetarError, match="no C compiler"):
        check_compiler(study.settings)
    monkeypatch.setenv("CC", "cc")
    monkeypatch.setattr("metar.cluster.environment.HEADERS", "print('/nowhere')")
    with pytest.raises(MetarError, match=r"no /nowhere/Python\.h"):
        check_compiler(study.settings)


def test_a_start_may_take_an_hour_and_then_silence_is_a_hang(study, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 60 * minutes)
    monkeypatch.setattr("metar.cluster.watchdog.time", clock)
    minutes, verdicts = 0, []
    watchdog = Watchdog(study.settings, 10_000, is_starting=True)
    for moment in [(59, None), (59, 1), (98, 1), (98, 2), (137, 2), (139, 2)]:
        minutes, progress = moment
        verdicts.append(watchdog.is_stalled(progress))
    assert verdicts == [False] * 5 + [True]


def test_a_killed_job_leaves_no_process_even_one_that_ignores_the_first_signal(tmp_path):
    child = ["sh", "-c", f"trap '' TERM; sleep 100 & echo $! > '{tmp_path}/pid'; wait"]
    program = f"""
import os, pathlib
from metar.cluster.processes import run_logged
run_logged("", {child!r}, os.environ, pathlib.Path({str(tmp_path / "log")!r}))
"""
    with subprocess.Popen([sys.executable, "-c", program]) as job:
        pid = wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        grandchild = psutil.Process(int(pid))
        job.kill()
    assert not psutil.wait_procs([grandchild], timeout=30)[1]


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
        & resources.of(study.settings, resources.Resources()).keys()
    )
    study.set(
        "compute", {"device": "cuda", "account": 1234, "partition": "big", "cpu_partition": "small"}
    )
    on_gpus, on_cpus = (
        resources.of(study.settings, resources.Resources(gres=gres)) for gres in ("gpu:1", "")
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
    monkeypatch.setattr("metar.cluster.slurm.ask", slurm)
    monkeypatch.setattr(requeue, "SECONDS_TO_BE_ENDED", 0)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("METAR_SUBMITTED", "1")
    with (
        pytest.raises(MetarError, match=message),
        requeue.requeue_before_time_limit(lambda: saved[0], ""),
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
