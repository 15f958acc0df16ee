"""verl's trainer, given its overrides. Hydra's own command line does not start on Python 3.14."""

import sys
from pathlib import Path
from typing import Any

import verl.trainer
from hydra import compose, initialize_config_dir


def configuration(overrides: list[str]) -> Any:
    with initialize_config_dir(str(Path(verl.trainer.__path__[0], "config")), version_base=None):
        return compose("ppo_trainer", overrides)


if __name__ == "__main__":
    from verl.trainer.main_ppo import main

    main(configuration(sys.argv[1:]))
