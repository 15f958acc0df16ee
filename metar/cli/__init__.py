"""The `metar` command: what comes before and beside a run. Snakemake runs the study itself.

Each command imports what it needs, so that `--help` answers at once.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import NoReturn

from metar import paths
from metar.errors import MetarError

SNAKEMAKE = [sys.executable, "-m", "snakemake"]
QUIET = ["--quiet", "rules", "host", "reason"]
DEMO = Path("metar/demo/config.yaml")


def main() -> int:
    parser = argparse.ArgumentParser(
        "metar", description="Set up, watch and replay a METAR study. Snakemake runs it."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("init", help="make this folder a study; no file is overwritten")
    commands.add_parser(
        "check",
        help="say what would run, what is missing and what it should cost; spend nothing",
        usage="metar check [TARGET...] [--profile slurm] [--configfile FILE...]",
        description="Takes the arguments that you would give Snakemake.",
    )
    commands.add_parser(
        "keep",
        help="after an upgrade, keep the results that would be paid for or trained again",
        usage="metar keep [TARGET...] [--profile slurm] [--configfile FILE...]",
        description="Takes the arguments of the run that stopped.",
    )
    watching = commands.add_parser(
        "status", help="show the progress of the latest run in this folder"
    )
    watching.add_argument("--json", action="store_true", help="for programs")
    watching.add_argument(
        "--wait", type=float, default=0.6, metavar="SECONDS", help="for `squeue` (default 0.6)"
    )
    commands.add_parser("report", help="make a report of what the latest run has finished so far")
    commands.add_parser(
        "replay",
        help="make the targets from stored replies alone: no key, server, weights or training",
        usage="metar replay [TARGET...] [--configfile FILE...]",
        description="Takes the arguments that you would give Snakemake.",
    )
    stacks = commands.add_parser(
        "install", help="install the software that runs and trains weights"
    )
    stacks.add_argument("stack", choices=["cpu", "gpu"], help="a run builds `gpu` by itself too")
    stacks.add_argument(
        "--configfile", nargs="+", type=Path, default=[], help="for `cache` and `compute`"
    )
    commands.add_parser("demo", help="run the whole pipeline with small models on the CPU")
    given, others = parser.parse_known_args()
    if others and given.command not in ("check", "keep", "replay"):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        match given.command:
            case "init":
                return init()
            case "check" | "keep":
                return plan(given.command, others)
            case "status":
                return status(given.json, given.wait)
            case "report":
                return report()
            case "replay":
                return replay(others)
            case "install":
                return install(given.stack, given.configfile)
        return demo()
    except (MetarError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def init() -> int:
    from metar.cli.scaffold import create_study

    written, kept = create_study(Path())
    print(
        f"Wrote {', '.join(written) or 'nothing'}."
        + (f" Kept your {', '.join(kept)}." if kept else "")
    )
    print("Next: edit config.yaml, and run `metar check`. Or try `metar demo`.")
    return 0


def plan(command: str, arguments: list[str]) -> int:
    from metar.cli import planning

    act = planning.check if command == "check" else planning.keep
    planning.with_the_plan(act, for_snakemake(arguments))
    return 0


def for_snakemake(arguments: list[str]) -> list[str]:
    if not (
        Path("Snakefile").exists() or any(a.startswith(("-s", "--snakefile")) for a in arguments)
    ):
        raise MetarError("This folder is not a study. `metar init` makes it one.")
    is_sized = any(argument.startswith(("--profile", "--cores", "-c")) for argument in arguments)
    return arguments if is_sized else ["--cores=all", *arguments]


def status(as_json: bool, seconds_for_slurm: float) -> int:
    from metar.cli.watching import show

    show(as_json=as_json, seconds_for_slurm=seconds_for_slurm)
    return 0


def report() -> int:
    from metar.workflow import board, invocation

    settings = invocation.frozen_settings(board.last_start()[0])
    print(resolve_name("metar.analysis.report.so_far:write_report_so_far")(settings))
    return 0


def replay(arguments: list[str]) -> NoReturn:
    from metar.models import offline

    command = [*SNAKEMAKE, *for_snakemake(arguments)]
    os.execve(sys.executable, command, os.environ | {offline.VARIABLE: offline.ALL})


def install(stack: str, configs: list[Path]) -> int:
    from metar.cluster import installation
    from metar.workflow.study import configure

    if stack == "cpu":
        installation.install_cpu_stack()
    else:
        own = [path for path in [Path("config.yaml")] if path.exists()]
        installation.build_gpu_stack(configure(*own, *configs, on_cluster=True))
    return 0


def demo() -> int:
    from metar.cluster.environment import has_packages
    from metar.demo.summary import show
    from metar.workflow.study import configure

    if not (DEMO.exists() and Path("Snakefile").exists()):
        raise MetarError("The demo runs in a study. `metar init` makes this folder one.")
    if not has_packages(Path(sys.executable), "torch", "verl", "sentence_transformers"):
        raise MetarError("The demo needs torch and verl: run `metar install cpu`.")
    options = ["--cores=all", "--rerun-incomplete", "--configfile", str(DEMO), *QUIET]
    settings = configure(*Path().glob("config.yaml"), DEMO, on_cluster=False)
    if code := subprocess.call([*SNAKEMAKE, str(paths.REPORT.at(settings)), *options]):
        return code
    show(settings)
    return 0
