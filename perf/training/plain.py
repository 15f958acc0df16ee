"""Runs verl's own trainer, buffer and loss on METAR's overrides, and counts their tokens."""

import sys

from metar.training.plugins.main import configuration, main


def register():
    from verl.trainer.ppo.v1.trainer_base import register_trainer
    from verl.trainer.ppo.v1.trainer_sync import PPOTrainerSync

    from metar.training.plugins.trainer import generated_tokens

    @register_trainer("plain")
    class Plain(PPOTrainerSync):
        def __init__(self, config):
            config.trainer.v1.trainer_mode = "sync"
            super().__init__(config)

        def step(self, metrics, timing_raw):
            batch = super().step(metrics, timing_raw)
            metrics["metar/trained_tokens"] = sum(tag["response_len"] for tag in batch.tags)
            metrics["metar/generated_tokens"] = generated_tokens(self)
            return batch


if __name__ == "__main__":
    main(configuration(sys.argv[1:]), register)
