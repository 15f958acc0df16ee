"""Who can reach a job's processes: nobody on one machine, and its other nodes on a cluster."""

import ipaddress
import logging
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterable, Mapping

from metar.errors import MetarError

log = logging.getLogger(__name__)

# A network namespace with loopback alone. It needs no privileges where user namespaces are allowed.
IN_NETWORK_NAMESPACE = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


def on_loopback(environment: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """What to put before a command that stays on this machine, and its variables."""
    variables = {
        **environment,
        "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0",
        "NCCL_SOCKET_IFNAME": "lo",
        "VLLM_HOST_IP": "127.0.0.1",
        "PATH": f"{environment.get('PATH', os.defpath)}:/usr/sbin:/sbin",
    }
    can_seal = shutil.which(IN_NETWORK_NAMESPACE[0]) and not (
        subprocess.run(
            [*IN_NETWORK_NAMESPACE, "true"], env=variables, capture_output=True
        ).returncode
    )
    if not can_seal:
        log.info("No network namespace is allowed here, so torch's rendezvous port stays open")
    return IN_NETWORK_NAMESPACE if can_seal else [], variables


def own_address(hosts: Iterable[str]) -> str:
    """This node's, as the others of `hosts` reach it. Debian gives its own name 127.0.1.1."""
    named = socket.gethostbyname(socket.gethostname())
    if not ipaddress.ip_address(named).is_loopback:
        return named
    for peer in map(socket.gethostbyname, hosts):
        if not ipaddress.ip_address(peer).is_loopback:
            with socket.socket(type=socket.SOCK_DGRAM) as probe:
                probe.connect((peer, 1))  # this only looks up the route
                return str(probe.getsockname()[0])
    raise MetarError(f"The names of all this job's nodes resolve to loopback, such as {named}.")
