"""The programs of a Ray cluster at `RAY_ADDRESS`: `start CPUS GPUS` and `watch NODES GPUS FILE`."""

import os
import socket
import sys
import time
from pathlib import Path

from metar.cluster.network import own_address
from metar.cluster.node import make_private, raise_limits

SECONDS_TO_FORM = 900


def start(cpus: str, gpus: str) -> None:
    """Run by srun on every node. The first task is on the driver's node, and is the head."""
    import submitit
    from ray.scripts import scripts

    os.environ["SUBMITIT_EXECUTOR"] = "slurm"  # or it would not look, since it did not submit
    job, address = submitit.JobEnvironment(), os.environ["RAY_ADDRESS"]
    print(f"Rank {job.global_rank} is {job.hostname}, of {', '.join(job.hostnames)}", flush=True)
    raise_limits()
    make_private(Path(os.environ["RAY_TMPDIR"]))
    os.environ["VLLM_HOST_IP"] = own = own_address(job.hostnames)
    if own != socket.gethostbyname(socket.gethostname()):  # which is where Gloo would listen
        os.environ.setdefault("GLOO_SOCKET_IFNAME", _interface_with(own))
    head = ["--head", f"--port={address.partition(':')[2]}", "--include-dashboard=false"]
    role = head if job.global_rank == 0 else [f"--address={address}"]
    role.append(f"--node-ip-address={own}")
    os.environ.pop("ROCR_VISIBLE_DEVICES", None)  # srun has set it again
    # Ray Client's server has no switch. It would take one port for every job on the node, and
    # under a path with a space it would fail, and end the cluster.
    scripts.get_ray_client_dependency_error = lambda: ImportError("METAR does not use it")
    scripts.cli(["start", "--block", *role, f"--num-cpus={cpus}", f"--num-gpus={gpus}"])


def watch(nodes: str, gpus: str, formed: str) -> None:
    """Create the file `formed` once every GPU has joined, and exit when one is lost."""
    import ray

    def is_whole() -> bool:
        joined = sum(node["Resources"].get("GPU", 0) for node in ray.nodes() if node["Alive"])
        return bool(joined >= int(nodes) * int(gpus))

    deadline = time.monotonic() + SECONDS_TO_FORM
    while not (ray.is_initialized() and is_whole()):
        if time.monotonic() > deadline:
            sys.exit(f"Fewer than {nodes} nodes of {gpus} GPUs joined in {SECONDS_TO_FORM} s.")
        time.sleep(1)
        try:
            ray.init(address="auto", ignore_reinit_error=True, log_to_driver=False)
        except ConnectionError:  # the head is not up yet
            continue
    Path(formed).touch()
    while is_whole():
        time.sleep(2)
    sys.exit(f"Lost: {[node['NodeManagerHostname'] for node in ray.nodes() if not node['Alive']]}")


def _interface_with(address: str) -> str:
    import psutil

    interfaces = psutil.net_if_addrs().items()
    return str(next(name for name, own in interfaces if address in (a.address for a in own)))


if __name__ == "__main__":
    program, *arguments = sys.argv[1:]
    start(*arguments) if program == "start" else watch(*arguments)
