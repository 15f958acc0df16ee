"""What is found out on the login host, before a training job waits hours in a queue."""

import logging
import re
from pathlib import Path

from metar import paths
from metar.config import Settings
from metar.errors import MetarError
from metar.files import write_json
from metar.models.shape import read_shape
from metar.training.checkpoints import check_kept_steps
from metar.training.feasibility import infeasible_settings
from metar.training.launch import Launch
from metar.training.overrides import overrides


def check_run(settings: Settings, run: str, data: Path, output: Path) -> None:
    """The output has the overrides that verl accepted."""
    launch = Launch.of(settings, run, data, held_out=None)
    check_kept_steps(launch.run, launch.checkpoints)
    has_to_train = not launch.checkpoints.has(launch.run.steps)
    if has_to_train and (
        problems := list(infeasible_settings(settings, launch.run, read_shape(launch.backbone)))
    ):
        raise MetarError.listing(f"{run} cannot train", problems)
    arguments = overrides(launch, {"address": "auto"})
    if has_to_train:
        check_log = paths.LOG.at(settings, name=f"training/{run}/verl-check")
        launch.inspect(f"The check of {run}", "validate_config", arguments, check_log)
        for line in re.findall(
            "^Left out: .*", check_log.read_text(errors="replace"), re.MULTILINE
        ):
            logging.getLogger(__name__).warning(f"{run}: {line}")
    write_json(arguments, output)
