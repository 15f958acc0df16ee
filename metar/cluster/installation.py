"""Installing the pinned stacks of `envs/`, and recording what is installed."""

import json
import os
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from metar import paths
from metar.cluster.environment import gpu_stack, python
from metar.cluster.processes import run_logged
from metar.config import Settings
from metar.errors import MetarError
from metar.files import write_json
from metar.home import ENVS


def record_versions(settings: Settings) -> None:
    listing = subprocess.check_output(_uv("list", python(settings), "--format=json"))
    versions = {package["name"]: package["version"] for package in json.loads(listing)}
    write_json(versions, paths.ENVIRONMENT.at(settings))


def install_cpu_stack() -> None:
    """Into the running Python, since weights on a CPU run inside the job."""
    # METAR's own requirements must still hold afterwards.
    own = [each for each in requires("metar-riddles") or [] if "extra ==" not in each]
    if subprocess.run(_install(Path(sys.executable), "-r", "verl.txt", *own)).returncode:
        raise MetarError(f"{ENVS / 'verl.txt'} did not install; the cause is above.")


def build_gpu_stack(settings: Settings) -> None:
    folder = gpu_stack(settings).absolute()
    install = _install(folder / "bin/python")
    cuda12 = ["--torch-backend=cu129", "-r", "cuda12.txt"] if settings.compute.cuda == 12 else []
    steps = {
        "python": [find_uv_bin(), "venv", "--clear", f"--python={sys.executable}", str(folder)],
        "vllm": [*install, "--excludes=gpu-excluded.txt", "-r", "gpu.txt", *cuda12],
    }
    # Beside the environment, uv's cache is linked, not copied, and spares a small home folder.
    environment = {"UV_CACHE_DIR": str(folder.with_name("uv")), **os.environ}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        for name, command in steps.items():
            done, step_log = folder / f".has-{name}", Path(f"{folder}-{name}.log")
            if not done.exists():
                print(f"Installing {name} into {folder}; this logs to {step_log}", file=sys.stderr)
                run_logged(f"Installing {name}", command, environment, step_log)
                done.touch()


def _install(interpreter: Path, *packages: str) -> list[str]:
    options = ["--compile-bytecode", f"--directory={ENVS}", "--overrides=overrides.txt"]
    return _uv("install", interpreter, *options, *packages)


def _uv(verb: str, interpreter: Path, *options: str) -> list[str]:
    return [find_uv_bin(), "pip", verb, "--quiet", f"--python={interpreter}", *options]
