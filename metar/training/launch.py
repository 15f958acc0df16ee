"""All that one start of verl is made from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from metar.cluster.environment import python, variables
from metar.cluster.processes import run_logged
from metar.config import Run, Settings
from metar.models.shape import gpu_memory_gb, read_shape
from metar.models.weights import folder_of
from metar.training.checkpoints import Checkpoints, checkpoints_of
from metar.training.parallelism import Parallelism, choose_parallelism
from metar.training.plugins import heartbeat
from metar.training.recipes import takes_one_pass

PLUGINS = "metar.training.plugins"
EXTERNAL_MODULES = "VERL_USE_EXTERNAL_MODULES"


@dataclass(frozen=True)
class Launch:
    settings: Settings
    run: Run
    backbone: Path
    data: Path
    held_out: Path | None
    checkpoints: Checkpoints

    @classmethod
    def of(cls, settings: Settings, run_name: str, data: Path, held_out: Path | None) -> Self:
        run = settings.runs[run_name]
        backbone = folder_of(settings, run.backbone)
        checkpoints = checkpoints_of(settings, run, data)
        held_out = held_out.absolute() if held_out and run.test_every else None
        return cls(settings, run, backbone, data.absolute(), held_out, checkpoints)

    @property
    def on_gpus(self) -> bool:
        return self.settings.compute.device == "cuda"

    @property
    def parallelism(self) -> Parallelism:
        return choose_parallelism(read_shape(self.backbone), self.run, gpu_memory_gb(self.settings))

    @property
    def folder(self) -> Path:
        return self.checkpoints.folder

    @property
    def stop_file(self) -> Path:
        """Where the sampler leaves its reason for stopping."""
        return self.folder / "stopped.txt"

    @property
    def heartbeat(self) -> Path:
        return self.folder / "heartbeat"

    def command(self, module: str, *arguments: object) -> list[str]:
        return [str(python(self.settings)), "-P", "-m", module, *map(str, arguments)]

    def inspect(self, what: str, plugin: str, arguments: Iterable[object], log: Path) -> None:
        """Run a check in verl's environment, without the warnings that would bury its words."""
        log.unlink(missing_ok=True)
        command = self.command(f"{PLUGINS}.{plugin}", *arguments)
        run_logged(what, command, self.environment() | {"PYTHONWARNINGS": "ignore"}, log)

    def environment(self, threads: int = 1) -> dict[str, str]:
        loggers = {
            "TENSORBOARD_DIR": str(self.folder / "tensorboard"),
            "WANDB_DIR": str(self.folder),
            "WANDB_MODE": "offline",
            "WANDB_ERROR_REPORTING": "false",
        }
        cpu = {
            # Only the worker and the generator compute, and they take turns.
            "METAR_THREADS": str(threads),
            "OMP_NUM_THREADS": "1",
            "TQ_NUM_THREADS": "1",
        }
        environment = variables(self.settings) | loggers | ({} if self.on_gpus else cpu)
        ours = ["gpu", "log_probs"] if self.on_gpus else ["cpu", "cpu_rollout", "log_probs"]
        ours += ["one_pass"] if takes_one_pass(self.run) else []
        modules = [environment.get(EXTERNAL_MODULES), *(f"{PLUGINS}.{name}" for name in ours)]
        return environment | {
            EXTERNAL_MODULES: ",".join(filter(None, modules)),
            "VERL_DISABLE_FLASH_ATTN_CE": "1",  # or a user's own flash-attn would bypass log_probs
            heartbeat.VARIABLE: str(self.heartbeat),
        }
