"""A run's checkpoints: which are its own, how far they reach, and which are kept."""

import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from metar.config import Run, Settings
from metar.errors import MetarError
from metar.files import digest, write_text
from metar.models.weights import locate


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def at(self, step: int) -> Path:
        return self.folder / f"global_step_{step}"

    def has(self, step: int) -> bool:
        return step <= self.latest() and (self.at(step) / "actor").is_dir()

    def latest(self) -> int:
        """verl writes its marker after a whole save. Killed just then, it leaves it empty."""
        if not self._marker.exists():
            return 0
        whole = (step for step in self._steps() if (self.at(step) / "data.pt").exists())
        return int(self._marker.read_text() or max(whole))

    def mend_marker(self) -> None:
        if step := self.latest():
            write_text(str(step), self._marker)

    def prune(self, keep: Collection[int]) -> None:
        """verl's own pruning forgets earlier attempts. A kept step needs only its weights."""
        latest = self.latest()
        for step in self._steps():
            if step < latest and step not in keep:
                shutil.rmtree(self.at(step))
            elif step < latest:
                for shard in self.at(step).glob("actor/optim_*"):
                    shard.unlink()

    @property
    def _marker(self) -> Path:
        return self.folder / "latest_checkpointed_iteration.txt"

    def _steps(self) -> list[int]:
        return [int(path.name.rpartition("_")[2]) for path in self.folder.glob("global_step_*")]


def checkpoints_of(settings: Settings, run: Run, data: Path) -> Checkpoints:
    """Named by all that shapes the weights, so that only a run's own checkpoints are resumed."""
    older = _older_folder(settings, run, data)
    checkpoints = Checkpoints(older or _folder(settings, run, data))
    if not checkpoints.folder.exists():
        # Version 0.1 hashed the parallelism too, which was one of these unless the user set it.
        for sequence, tensor in ((run.sequence_parallel or 4, run.tensor_parallel or 2), (8, 4)):
            old = _folder(settings, run, data, sequence_parallel=sequence, tensor_parallel=tensor)
            if old.exists():
                old.rename(checkpoints.folder)
                break
    if checkpoints.latest() > run.steps and not checkpoints.has(run.steps):  # pruned: start anew
        return Checkpoints(Path(f"{checkpoints.folder}-{run.steps}"))
    return checkpoints


def recipe_of(settings: Settings, run: Run) -> dict[str, Any]:
    template = settings.backbone(run).chat_template_kwargs
    return run.fingerprint() | ({"chat_template_kwargs": template} if template else {})


def link_older_name(settings: Settings, run: Run, data: Path) -> None:
    """So that its checkpoints are still found once a key that only logs is changed."""
    older, folder = _older_folder(settings, run, data), _folder(settings, run, data)
    if older and not folder.exists():
        folder.symlink_to(older.name)


def check_kept_steps(run: Run, checkpoints: Checkpoints) -> None:
    passed = [step for step in run.keep_steps if step <= checkpoints.latest()]
    if gone := [step for step in passed if not checkpoints.has(step)]:
        raise MetarError(
            f"{run.name}: steps {gone} were pruned before `keep_steps` named them. Take them out, "
            "or add a run that ends there."
        )


def steps_saved(settings: Settings, run: Run) -> int:
    data = settings.results / "training" / run.name / "data.parquet"
    try:
        checkpoints = checkpoints_of(settings, run, data)
    except MetarError, FileNotFoundError:  # the backbone or the data is yet to come
        return 0
    step = min(run.steps, checkpoints.latest())
    return step if checkpoints.has(step) else 0


def is_finished(settings: Settings, run: Run) -> bool:
    return steps_saved(settings, run) == run.steps


def _older_folder(settings: Settings, run: Run, data: Path) -> Path | None:
    """Version 0.2.1 hashed every key of `verl`."""
    folder = run.verl and _folder(settings, run, data, verl=run.verl)
    return folder if folder and folder.exists() else None


def _folder(settings: Settings, run: Run, data: Path, **more: object) -> Path:
    others = [settings.compute.device, settings.matching, locate(settings, run.backbone).identity]
    recipe = recipe_of(settings, run) | more
    name = _name(json.dumps([recipe, *others]), data, data.stat().st_mtime_ns)
    return settings.cache.absolute() / "checkpoints" / run.name / name


@cache  # Snakemake asks once for each resource
def _name(identity: str, data: Path, _modified: int) -> str:
    return digest([json.loads(identity), pl.read_parquet(data, glob=False).to_dicts()])
