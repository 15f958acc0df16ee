"""Where Ray runs: sealed off on one machine, or across the nodes of a SLURM job."""

import secrets
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from metar.cluster.network import on_loopback, own_address
from metar.cluster.processes import last_lines, running
from metar.cluster.slurm import hosts_of
from metar.errors import MetarError


@dataclass(frozen=True)
class Cluster:
    launcher: list[str]
    """What to put before the driver's command."""
    environment: dict[str, str]
    init: dict[str, object]
    """The driver's arguments to `ray.init`."""
    watchers: tuple[subprocess.Popen[bytes], ...] = ()
    """Processes that end when a node is lost."""

    def loses_a_node_within(self, seconds: int) -> bool:
        for _ in range(seconds):
            time.sleep(1)
            if any(watcher.poll() is not None for watcher in self.watchers):
                return True
        return False


@contextmanager
def ray_cluster(
    nodes: int,
    gpus_per_node: int,
    cores_per_node: int,
    environment: Mapping[str, str],
    folder: Path,
) -> Iterator[Cluster]:
    """`folder` is on the shared disk. Without real GPUs, Ray's GPUs are only a count of workers."""
    environment = {**environment, **_quiet_environment(folder)}
    environment.pop("ROCR_VISIBLE_DEVICES", None)  # srun sets it, and verl refuses it beside CUDA's
    # Ray's CPUs are a count too. verl reserves three for each GPU, and a few for its controllers.
    cpus = 3 * gpus_per_node + 12
    if nodes == 1:
        yield _one_machine(cpus, gpus_per_node, environment)
    else:
        environment["SRUN_CPUS_PER_TASK"] = str(cores_per_node)  # a step does not inherit it
        with _slurm_nodes(nodes, cpus, gpus_per_node, environment, folder / "ray.log") as cluster:
            yield cluster


def _quiet_environment(folder: Path) -> dict[str, str]:
    # Even with statistics off, Ray asks cloud metadata addresses what it runs on, unless its home
    # folder has this file; and `ray start` reports that statistics are off, if it has an address.
    home = folder.absolute() / "home"
    home.mkdir(parents=True, exist_ok=True)
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "nowhere",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_worker_niceness": "0",
        "METAR_CLUSTER_ID": secrets.token_hex(8),
    }


def _one_machine(cpus: int, gpus: int, environment: dict[str, str]) -> Cluster:
    # Despite its name, this is what keeps Ray on 127.0.0.1 on any system.
    launcher, environment = on_loopback(environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"})
    init = {"address": "local", "num_cpus": cpus, "num_gpus": gpus, "include_dashboard": False}
    return Cluster(launcher, environment, init)


@contextmanager
def _slurm_nodes(
    nodes: int, cpus: int, gpus: int, environment: dict[str, str], ray_log: Path
) -> Iterator[Cluster]:
    job = environment["SLURM_JOB_ID"]
    port = 20000 + int(job) % 10000  # Ray's own ports end at 19999
    environment = environment | {"RAY_ADDRESS": f"{own_address(hosts_of(job))}:{port}"}
    node = ["python", "-m", "metar.cluster.ray_node"]  # the first on the environment's PATH
    srun = ["srun", f"--nodes={nodes}", f"--ntasks={nodes}", "--kill-on-bad-exit=1"]
    formed = ray_log.with_suffix(".formed")
    formed.unlink(missing_ok=True)
    with (
        running([*srun, *node, "start", str(cpus), str(gpus)], environment, ray_log) as step,
        running(
            [*node, "watch", str(nodes), str(gpus), str(formed)], environment, ray_log
        ) as watch,
    ):
        cluster = Cluster([], environment, {"address": "auto"}, (step, watch))
        while not formed.exists():
            if cluster.loses_a_node_within(1):
                raise MetarError(f"Ray did not form on all {nodes} nodes. {last_lines(ray_log)}")
        yield cluster
