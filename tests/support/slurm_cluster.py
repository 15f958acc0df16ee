"""A real SLURM cluster on one Debian machine, for root: a login host and nodes with pretend A100s.

Each host is a set of namespaces held by one process, so ending that process is a power cut. The
hosts share the file system and a bridge with no route out. As on Debian, each host's own name is
127.0.1.1 to itself.

A `strict` site has what trips a first job: a GPU type with a hyphen, a hidden partition, a
constraint that every job must give, and a user who is not root, with 1,024 open files.
"""

import os
import secrets
import signal
import subprocess
import sys
import time
from pathlib import Path

PACKAGES = ["slurmctld", "slurmd", "slurm-client", "munge", "iproute2"]
NAMESPACES = ["--net", "--pid", "--mount", "--uts", "--ipc"]
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
CONFIG = """
ClusterName=test
SlurmctldHost=login(10.77.0.1)
SlurmUser=root
AuthInfo=cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir=/run/slurmd
SlurmdParameters=config_overrides
SlurmdTimeout={timeout}
KillWait=10
ReturnToService=2
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=2,bf_interval=2
GresTypes=gpu
NodeName=n[1-{nodes}] CPUs=32 RealMemory=256000 Gres=gpu:{gpu}:8 Features=fast,quiet
PartitionName=gpu Nodes=ALL Default=YES MaxTime=3-0 State=UP
PartitionName=cpu Nodes=ALL MaxTime=3-0 State=UP
"""
STRICT = """
PartitionName=secret Nodes=ALL Hidden=YES MaxTime=3-0 State=UP
JobSubmitPlugins=lua
"""
NEEDS_A_CONSTRAINT = """
function slurm_job_submit(job)
    if job.features then return slurm.SUCCESS end
    slurm.log_user("every job here needs --constraint")
    return slurm.ERROR
end
function slurm_job_modify() return slurm.SUCCESS end
"""
USER = 54321
AS_USER = [
    "prlimit",
    "--nofile=1024:",
    "setpriv",
    f"--reuid={USER}",
    f"--regid={USER}",
    "--clear-groups",
]
PRIVATE_FILES = """
hostname "$1"
mount -t tmpfs none /run && mount -t tmpfs none /dev/shm
mkdir /run/munge /run/slurmd /run/gpu /run/scratch
mount --bind "$2/munge" /run/munge
mount --bind "$2/etc" /etc/slurm
mount --bind "$2/$1.hosts" /etc/hosts
mount --bind "$2/passwd" /etc/passwd
mount --bind "$2/group" /etc/group
chmod 1777 /run/scratch && chmod 755 /run
for number in 0 1 2 3 4 5 6 7; do mknod /run/gpu/$number c 1 3; done
ip link set lo up
"""
# In a host's own view, a closed folder such as /root gives way to one with just the path $2 in it.
OPEN_THE_WAY = """
mkdir /run/kept && mount --rbind "$2" /run/kept
mount -t tmpfs -o mode=755 none "$1" && mkdir -p "$2"
mount --rbind /run/kept "$2"
"""


def wait_until(condition, seconds=60, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(pause)
    return result


def install():
    if not subprocess.run(["dpkg", "--status", *PACKAGES], capture_output=True).returncode:
        return
    # In a network namespace with a /run of its own, no service that a package starts outlives apt.
    apt = ["apt-get", "install", "-qq", "--yes", "--no-install-recommends", *PACKAGES]
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run([*apt, "--download-only"], check=True)
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    sealed = ["unshare", "--net", "--pid", "--fork", "--mount-proc"]
    subprocess.run([*sealed, *apt], env=environment, check=True)


class SlurmCluster:
    def __init__(self, folder, nodes, slurmd_timeout=20, strict=False):
        self.folder, self.hosts, self.strict = folder, {}, strict
        self.addresses = {"login": "10.77.0.1"}
        self.addresses |= {f"n{n}": f"10.77.0.{10 + n}" for n in range(1, nodes + 1)}
        for part in ("etc", "munge", "state"):
            (folder / part).mkdir(parents=True)
        for host in self.addresses:
            known = {"localhost": "127.0.0.1", **self.addresses, host: "127.0.1.1"}
            lines = "".join(f"{ip} {name}\n" for name, ip in known.items())
            (folder / f"{host}.hosts").write_text(lines)
        for name, rest in (("passwd", f"{USER}::/run/scratch:/bin/sh"), ("group", "")):
            users = Path("/etc", name).read_text()
            (folder / name).write_text(f"{users}researcher:x:{USER}:{rest}\n")
        gpu = "a100-80gb" if strict else "a100"
        config = CONFIG.format(folder=folder, nodes=nodes, timeout=slurmd_timeout, gpu=gpu)
        (folder / "etc/slurm.conf").write_text(config + STRICT * strict)
        (folder / "etc/job_submit.lua").write_text(NEEDS_A_CONSTRAINT)
        (folder / "etc/gres.conf").write_text(f"Name=gpu Type={gpu} File=/run/gpu/[0-7]\n")
        (folder / "key").write_bytes(secrets.token_bytes(128))
        (folder / "key").chmod(0o600)

    def __enter__(self):
        install()
        try:
            self._start_login()
            for node in list(self.addresses)[1:]:
                self._start_node(node)
            wait_until(lambda: set(self.ask("sinfo", "-h", "-o", "%t").split()) == {"idle"}, 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        for host in list(self.hosts):
            self.crash(host)

    def crash(self, host):
        holder, init = self.hosts.pop(host)
        os.kill(init, signal.SIGKILL)
        holder.wait()

    def on(self, host):
        """What to put before a command."""
        return ["nsenter", f"--target={self.hosts[host][1]}", *NAMESPACES]

    def login(self):
        """What to put before a user's command."""
        return [*self.on("login"), *(AS_USER if self.strict else [])]

    def ask(self, *command, host="login", check=True):
        done = subprocess.run(
            [*self.on(host), *map(str, command)], env={"PATH": PATH}, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def leftovers(self):
        """The nodes' processes, but for those that they booted with."""
        return [
            name
            for host in self.hosts.keys() - {"login"}
            for name in self.ask(
                "sh", "-c", "cat /proc/[0-9]*/comm", host=host, check=False
            ).split()
            if name not in ("bash", "sleep", "slurmd", "sh")
        ]

    def _start_host(self, host):
        reaper = ["bash", "-c", "while :; do sleep infinity & wait; done"]
        holder = subprocess.Popen(
            ["unshare", *NAMESPACES, "--kill-child", "--mount-proc", *reaper],
            env={"PATH": PATH},
            stderr=subprocess.DEVNULL,
        )
        children = Path(f"/proc/{holder.pid}/task/{holder.pid}/children")
        init = int(wait_until(children.read_text, pause=0.01))
        self.hosts[host] = holder, init
        wait_until(lambda: Path(f"/proc/{init}/comm").read_text() == "bash\n", pause=0.01)
        self.ask("sh", "-ec", PRIVATE_FILES, "-", host, self.folder, host=host)
        for path in (Path(sys.base_prefix), Path(__file__).resolve().parents[2]):
            closed = [above for above in reversed(path.parents) if not above.stat().st_mode & 1]
            if self.strict and closed:
                self.ask("sh", "-ec", OPEN_THE_WAY, "-", closed[0], path, host=host)

    def _serve(self, host, *command):
        with (self.folder / f"{host}-{command[0]}.log").open("w") as log:
            detached = [*self.on(host), "setsid", "--fork", *command]
            subprocess.run(detached, env={"PATH": PATH}, stdout=log, stderr=log, check=True)

    def _connect(self, host, device):
        self.ask("ip", "address", "add", f"{self.addresses[host]}/24", "dev", device, host=host)
        self.ask("ip", "link", "set", device, "up", host=host)

    def _start_login(self):
        self._start_host("login")
        # A bridge would otherwise take the address of a port, and change it when that node dies.
        self.ask("ip", "link", "add", "br0", "address", "02:00:00:00:00:01", "type", "bridge")
        self._connect("login", "br0")
        files = [f"--key-file={self.folder}/key", "--seed-file=/run/seed"]
        self._serve("login", "munged", "--foreground", "--force", *files)
        wait_until(lambda: self.ask("munge", "-n", check=False))
        self._serve("login", "slurmctld", "-D")
        wait_until(lambda: self.ask("sinfo", check=False))

    def _start_node(self, node):
        self._start_host(node)
        cable = (
            f"ip link add {node} master br0 up type veth peer name eth0 netns {self.hosts[node][1]}"
        )
        login = ["nsenter", f"--target={self.hosts['login'][1]}", "--net"]
        subprocess.run([*login, *cable.split()], env={"PATH": PATH}, check=True)
        self._connect(node, "eth0")
        self._serve(node, "slurmd", "-D")
