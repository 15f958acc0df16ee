"""The Python and the variables that verl and vLLM are started with.

The GPU stack lives apart, since vLLM and Snakemake's SLURM plugin need different NumPy versions.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from metar.cluster.node import local_variables
from metar.config import Endpoint, Settings
from metar.errors import MetarError
from metar.files import digest
from metar.home import ENVS, PACKAGE

HAS_ALL = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
HEADERS = "import sysconfig; print(sysconfig.get_path('include'))"
OFFLINE = {"VLLM_NO_USAGE_STATS": "1", "HF_HUB_OFFLINE": "1"}
# These kernels are on by default, and are compiled with nvcc when they are first used.
WITHOUT_NVCC = dict.fromkeys(
    [
        "VLLM_USE_FLASHINFER_SAMPLER",
        "VLLM_ALLREDUCE_USE_FLASHINFER",
        "VLLM_BLOCKSCALE_FP8_GEMM_FLASHINFER",
        "VLLM_USE_DEEP_GEMM",
    ],
    "0",
)
VLLM_COMPILATION = {"pass_config": {"fuse_allreduce_rms": False}}


def python(settings: Settings) -> Path:
    if settings.compute.device == "cpu":
        return Path(sys.executable)
    return (settings.compute.gpu_python or gpu_stack(settings) / "bin/python").absolute()


def is_built_by_metar(settings: Settings) -> bool:
    return settings.compute.device == "cuda" and not settings.compute.gpu_python


def gpu_stack(settings: Settings) -> Path:
    """Named by its pins, so that new pins never change an environment under a running job."""
    pins = [
        pin
        for name in ("verl", "gpu", "gpu-excluded", "overrides", "cuda12")
        for line in (ENVS / f"{name}.txt").read_text().splitlines()
        if (pin := line.partition("#")[0].strip())
    ]
    return settings.cache / "environments" / f"cuda{settings.compute.cuda}-{digest(pins)[:12]}"


def secret_names(settings: Settings) -> set[str]:
    keys = {entry.api_key_env for entry in settings.models.values() if isinstance(entry, Endpoint)}
    keys |= {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS"}
    return {name for name in os.environ if name in keys or name.endswith("_API_KEY")}


def variables(settings: Settings) -> dict[str, str]:
    """This job's own, without keys or proxies, and with every library's calls home turned off."""
    dropped = secret_names(settings) | {n for n in os.environ if n.lower().endswith("_proxy")}
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    firsts = {"PATH": python(settings).parent, "PYTHONPATH": _folder_with_only_metar(settings)}
    for name, first in firsts.items():
        environment[name] = os.pathsep.join(filter(None, [str(first), environment.get(name)]))
    return environment | OFFLINE | WITHOUT_NVCC | local_variables()


def check_compiler(settings: Settings) -> None:
    """Triton builds a small C extension on each node, and fails deep inside a start without one."""
    interpreter = python(settings)
    if is_built_by_metar(settings):
        interpreter = Path(sys.executable)  # the stack is made from it, and may be yet to build
    elif not has_packages(interpreter, "triton"):
        return
    if not (os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")):
        raise MetarError(
            f"{os.uname().nodename} has no C compiler, which Triton needs. Put gcc on the path "
            "(`module load gcc`) before you start Snakemake, or add `--sdm conda`"
        )
    headers = subprocess.check_output([interpreter, "-P", "-c", HEADERS], text=True).strip()
    if not Path(headers, "Python.h").exists():
        raise MetarError(
            f"{os.uname().nodename} has no {headers}/Python.h, which Triton needs. Install METAR "
            "with a Python that has its headers, such as conda's or one from `uv python install`"
        )


@cache
def has_packages(python: Path, *packages: str) -> bool:
    return python.is_file() and not subprocess.call([python, "-P", "-c", HAS_ALL, *packages])


def _folder_with_only_metar(settings: Settings) -> Path:
    """verl imports METAR's plugins from it, without meeting the packages installed beside them."""
    folder = settings.cache.absolute() / "environments" / f"metar-{digest(str(PACKAGE))[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "metar").symlink_to(PACKAGE)
    return folder
