"""A run's checkpoints: which are its own, how far they reach, and which are kept."""

import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from metar import paths
from metar.config import Run, Settings
from metar.errors import MetarError
from metar.files import digest, write_text
from metar.models.weights import read_manifest
from metar.step import language_params


class FinalCheckpoint(msgspec.Struct):
    folder: str
    """Under `cache`."""
    steps: int


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def at(self, step: int) -> Path:
        return self.folder / f"global_step_{step}"

    def export_log(self, step: int) -> Path:
        return self.folder / f"export-{step}.log"

    def mark_as_an_end(self, step: int) -> None:
        (self.at(step) / "end").touch()

    def has(self, step: int) -> bool:
        return step <= self.latest() and (self.at(step) / "actor").is_dir()

    def latest(self) -> int:
        """verl writes its marker after a whole save. Killed just then, it leaves it empty."""
        if not self._marker.exists():
            return 0
        whole = (step for step in self._steps() if (self.at(step) / "data.pt").exists())
        return int(self._marker.read_text() or max(whole))

    def repair_marker(self) -> None:
        if step := self.latest():
            write_text(str(step), self._marker)

    def prune(self, keep: Collection[int]) -> None:
        """verl's own pruning forgets earlier attempts. A kept step needs only its weights.

        A step that was ever a run's end or a model is kept, since the user may go back to it.
        """
        latest = self.latest()
        for step in self._steps():
            is_kept = (
                step in keep or (self.at(step) / "end").exists() or self.export_log(step).exists()
            )
            if step < latest and not is_kept:
                shutil.rmtree(self.at(step))
            elif step < latest:
                for shard in self.at(step).glob("actor/optim_*"):
                    shard.unlink()
                if (queue := self.at(step) / "transfer_queue").exists():
                    shutil.rmtree(queue)

    @property
    def _marker(self) -> Path:
        return self.folder / "latest_checkpointed_iteration.txt"

    def _steps(self) -> list[int]:
        return [int(path.name.rpartition("_")[2]) for path in self.folder.glob("global_step_*")]


def checkpoints_of(settings: Settings, run: Run, data: Path) -> Checkpoints:
    """Found by a hash of all that shapes the weights, whatever the run was called then."""
    own = _older_folder(settings, run, data) or folder_for(settings, run, data)
    endings = ("", f"-{run.steps}")  # the second starts anew, where that step was pruned
    folders = [own.with_name(own.name + ending) for ending in endings]
    folders += [
        path for end in endings for path in sorted(own.parents[1].glob(f"*/{own.name}{end}"))
    ]
    found = list(map(Checkpoints, folders))
    wanted = (run.steps, *run.keep_steps)
    if finished := [each for each in found if each.has(run.steps)]:
        return max(finished, key=lambda each: sum(map(each.has, wanted)))
    # Runs with one hash may train at the same time, so no two may go on in one folder.
    twins = [other.name for other in settings.training.runs if _is_twin(run, other)]
    names = (
        {each.folder.parent.name for each in found} - set(twins) if twins[0] == run.name else set()
    )
    open_to_it = (each for each in found if each.folder.parent.name in {run.name, *names})
    unpassed = [each for each in open_to_it if each.latest() <= run.steps]
    return max(unpassed, key=Checkpoints.latest)


def current_checkpoints(settings: Settings, run: Run) -> Checkpoints | None:
    try:
        return checkpoints_of(settings, run, paths.TRAINING_DATA.as_input(settings, run=run.name))
    except FileNotFoundError:  # the backbone or the data is yet to come
        return None


def shaping_settings(settings: Settings, run: Run) -> dict[str, Any]:
    template = settings.backbone(run).chat_template_kwargs
    return run.fingerprint() | ({"chat_template_kwargs": template} if template else {})


def link_older_name(settings: Settings, run: Run, data: Path) -> None:
    """So that its checkpoints are still found once a key that only logs is changed."""
    older, folder = _older_folder(settings, run, data), folder_for(settings, run, data)
    if older and older.exists() and not folder.exists():
        folder.symlink_to(older.name)


def check_kept_steps(run: Run, checkpoints: Checkpoints) -> None:
    passed = [step for step in run.keep_steps if step <= checkpoints.latest()]
    if gone := [step for step in passed if not checkpoints.has(step)]:
        raise MetarError(
            f"{run.name}: steps {gone} were pruned before `keep_steps` named them. Take them out, "
            "or add a run that ends there."
        )


def steps_saved(settings: Settings, run: Run) -> int:
    if not (checkpoints := current_checkpoints(settings, run)):
        return 0
    step = min(run.steps, checkpoints.latest())
    return step if checkpoints.has(step) else 0


def is_finished(settings: Settings, run: Run) -> bool:
    return steps_saved(settings, run) == run.steps


def _is_twin(run: Run, other: Run) -> bool:
    """Two names may stand for one backbone, and two files for one table."""
    return run.fingerprint() == other.fingerprint()


def _older_folder(settings: Settings, run: Run, data: Path) -> Path | None:
    """Version 0.2.1 hashed every key of `verl`."""
    folder = run.verl and folder_for(settings, run, data, verl=run.verl)
    return folder if folder and any(folder.parents[1].glob(f"*/{folder.name}")) else None


def folder_for(settings: Settings, run: Run, data: Path, **more: object) -> Path:
    others = [
        settings.compute.device,
        settings.matching,
        read_manifest(settings, run.backbone).identity,
        *language_params(settings).values(),
    ]
    shaping = shaping_settings(settings, run) | more
    name = _name(json.dumps([shaping, *others]), data, data.stat().st_mtime_ns)
    return settings.cache.absolute() / "checkpoints" / run.name / name


@cache  # Snakemake asks once for each resource
def _name(identity: str, data: Path, _modified: int) -> str:
    return digest([json.loads(identity), pl.read_parquet(data, glob=False).to_dicts()])
