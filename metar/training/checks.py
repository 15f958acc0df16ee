"""What is found out on the login host, before a training job waits hours in a queue."""

from collections.abc import Iterator
from pathlib import Path

from metar.config import Settings, verl_keys
from metar.errors import MetarError
from metar.files import write_json
from metar.models.shape import read_shape
from metar.training.checkpoints import check_kept_steps, is_finished
from metar.training.fit import misfits
from metar.training.launch import Launch
from metar.training.overrides import overrides


def refused_keys(settings: Settings) -> Iterator[str]:
    """A finished run keeps its weights, unless they are the backbone's beside an adapter."""
    for run in settings.training.runs:
        for key, reason in verl_keys.refusals(run.verl):
            if verl_keys.matches(key, verl_keys.LORA) or not is_finished(settings, run):
                yield f"training.verl: {key} is refused: {reason}"


def check_run(settings: Settings, name: str, data: Path, output: Path) -> None:
    """The output has the overrides that verl accepted."""
    launch = Launch.of(settings, name, data, held_out=None)
    run = launch.run
    check_kept_steps(run, launch.checkpoints)
    has_to_train = not launch.checkpoints.has(run.steps)
    if has_to_train and (problems := list(misfits(settings, run, read_shape(launch.backbone)))):
        raise MetarError.listing(f"{name} cannot train", problems)
    arguments = overrides(launch, {"address": "auto"})
    if has_to_train:
        check_log = settings.results / f"logs/training/{name}/verl-check.log"
        launch.inspect(f"The check of {name}", "inspection", arguments, check_log)
    write_json(arguments, output)
