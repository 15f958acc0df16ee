"""verl's trainer, given its overrides. Hydra's own command line does not start on Python 3.14."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import verl.trainer
from hydra import compose, initialize_config_dir


def configuration(overrides: list[str]) -> Any:
    with initialize_config_dir(str(Path(verl.trainer.__path__[0], "config")), version_base=None):
        return compose("ppo_trainer", overrides)


def main(config: Any, register_trainers: Callable[[], object]) -> None:
    import ray
    from verl.trainer.main_ppo import TaskRunnerV1, run_ppo

    class Runner(TaskRunnerV1.__ray_actor_class__):  # type: ignore[misc]
        """Only this process needs the trainers, which are slow to import."""

        def run(self, config: Any) -> None:
            register_trainers()
            super().run(config)

    run_ppo(config, ray.remote(Runner))


if __name__ == "__main__":
    main(configuration(sys.argv[1:]), lambda: import_module("metar.training.plugins.trainer"))
