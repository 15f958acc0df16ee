"""What Snakemake's SLURM plugin submits, and the `sbatch` that it is given to submit with."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from metar.errors import MetarError
from metar.files import write_text

SUBMITTED = "METAR_SUBMITTED"
"""Set in the jobs that Snakemake submits, and in no other."""
# Or a user who is not root sees no node and no job of a hidden partition.
SHOW_HIDDEN = {"SINFO_ALL": "1", "SQUEUE_ALL": "1"}
WRAPPER = """\
#!/bin/sh
for argument do
    shift
    case $argument in
        {plain}:*) argument={real}:${{argument##*:}} ;;
    esac
    set -- "$@" "$argument"
done
exec {command} "$@"
"""


class _Resources(dict[str, Any]):
    __getattr__ = dict.get


def gres(gpu_type: str | None, count: int) -> str:
    """As the plugin takes it. It refuses a type such as a100-80gb, which `real_gres` restores."""
    return f"gpu:{_plain(gpu_type)}:{count}" if gpu_type else f"gpu:{count}"


def real_gres(given: str, gpu_type: str | None) -> str:
    return given.replace(f":{_plain(gpu_type)}:", f":{gpu_type}:") if gpu_type else given


def options(resources: Mapping[str, Any], executor_settings: object) -> list[str]:
    """The plugin's own options for a job, with those that the profile adds."""
    from snakemake_executor_plugin_slurm.submit_string import get_submit_command
    from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
    from snakemake_interface_common.exceptions import WorkflowError

    job = SimpleNamespace(resources=_Resources(resources), threads=resources["_cores"])
    own = {"run_uuid": "metar", "slurm_logfile": os.devnull, "comment_str": "check", "workdir": ""}
    try:
        validate_slurm_extra(job)
        command = get_submit_command(job, own | {"account": "", "partition": ""}, executor_settings)
    except WorkflowError as error:
        raise MetarError(str(error)) from None
    keys = {"account": "slurm_account", "partition": "slurm_partition", "gres": "gres"}
    added = [f"--{option}={resources[key]}" for option, key in keys.items() if resources.get(key)]
    return [*shlex.split(command)[1:], *added]


def install_wrapper(folder: Path, secrets: Iterable[str], gpu_type: str | None) -> None:
    """The plugin submits with `--export=ALL`, so this one goes first on the path, without keys."""
    unset = [option for name in sorted(secrets) for option in ("-u", name)]
    script = WRAPPER.format(
        command=shlex.join(["env", *unset, f"{SUBMITTED}=1", str(shutil.which("sbatch"))]),
        plain=shlex.quote(f"--gres=gpu:{_plain(gpu_type or '')}"),
        real=shlex.quote(f"--gres=gpu:{gpu_type or ''}"),
    )
    write_text(script, folder / "sbatch")
    (folder / "sbatch").chmod(0o755)
    os.environ.update(SHOW_HIDDEN, PATH=f"{folder}{os.pathsep}{os.environ['PATH']}")
    if shutil.which("sbatch") != str(folder / "sbatch"):
        raise MetarError(f"Programs cannot run from {folder}, so API keys would reach SLURM jobs.")


def _plain(gpu_type: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]", "_", gpu_type)
