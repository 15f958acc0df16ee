"""verl's trainer for rollouts and updates on the same GPUs, under each of METAR's recipes."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import ray
from omegaconf import OmegaConf
from verl.trainer.ppo.v1 import agent_loop_tq
from verl.trainer.ppo.v1.trainer_base import register_trainer
from verl.trainer.ppo.v1.trainer_colocate_async import PPOTrainerColocateAsync
from verl.trainer.ppo.v1.trainer_sync import PPOTrainerSync
from verl.utils.dataset.rl_dataset import collate_fn
from verl.workers.rollout.llm_server import LLMServerClient

from metar.files import read_json, write_json
from metar.training.accounting import total
from metar.training.plugins.buffer import Buffer
from metar.training.sampling import SAVED_AS, InOrder, Streaming

# What the one-pass loss reports, by the names that verl's separate pass gives it.
USUAL_NAMES = {
    "actor/entropy_loss": "actor/entropy",
    "actor/mismatch": "training/rollout_probs_diff_mean",
}


class Trainer(PPOTrainerColocateAsync):  # type: ignore[misc]
    """The sampler draws every group, where verl would add a batch at each step."""

    replay_buffer: Any

    def on_init_end(self) -> None:
        super().on_init_end()
        options = self.config.trainer.v1.sampler.sampler_kwargs
        self.sampler = msgspec.convert(OmegaConf.to_container(options.sampler), InOrder | Streaming)
        if (saved := self._sampler_file()).exists():
            limits = self.sampler.options  # which may have been raised since
            self.sampler = read_json(saved, type(self.sampler))
            self.sampler.options = limits
        self.sampler.step = self.global_steps + 1
        submit = self.replay_buffer.refill_fn
        self.replay_buffer = Buffer(self.sampler, submit, self.tokenizer, options)
        self.train_dataloader_it = self._batches()

    def on_train_begin(self) -> None:
        pass

    def prepare_step(self) -> dict[str, float]:
        return {}

    def on_update_end(self) -> None:
        pass

    def step(self, metrics: dict[str, Any], timing_raw: dict[str, float]) -> Any:
        """verl saves after this, and lets the servers go on after that."""
        batch, buffer = super().step(metrics, timing_raw), self.replay_buffer
        self.on_update_end()
        generated = generated_tokens(self) - buffer.held_out_tokens
        buffer.held_out_tokens = 0
        counts = self.sampler.end_step(buffer.batch, generated)
        counts["rollouts"] = total(counts, "rollouts")
        metrics |= {f"metar/{name}": value for name, value in counts.items()}
        metrics |= {usual: metrics[name] for name, usual in USUAL_NAMES.items() if name in metrics}
        write_json(self.sampler, self._sampler_file())
        return batch

    def _sampler_file(self) -> Path:
        folder = self.config.trainer.default_local_dir
        return Path(folder, f"global_step_{self.global_steps}", SAVED_AS)

    def _batches(self) -> Iterator[Any]:
        dataset, riddles = self.train_dataset, self._riddles()
        # verl has left out the overlong prompts.
        places = {info["index"]: at for at, info in enumerate(dataset.dataframe["extra_info"])}
        while True:
            rows = []
            for _ in range(self.train_dataloader.batch_size):
                number, riddle = self.sampler.draw(riddles)
                rows.append(row := dataset[places[riddle]])
                row["extra_info"]["draw"] = number
            yield collate_fn(rows)

    def _riddles(self) -> Iterator[int]:
        """From verl's own loader, whose place it saves."""
        while True:
            for batch in self.train_dataloader:
                yield from (info["index"] for info in batch["extra_info"])


@register_trainer("metar_asynchronous")
class AsynchronousTrainer(Trainer):
    def on_init_end(self) -> None:
        super().on_init_end()
        assert isinstance(self.sampler, Streaming)
        queue = self.replay_buffer.queue
        queue.refresh()
        queue.clear(queue.keys.keys() - queue.statuses.keys())  # the saved step's own batch
        queue.reopen(queue.named("failure"))  # or every restart would stop at it
        finished = self.replay_buffer.newly_finished().items()
        self.sampler.restart(
            {n: group for n, (_, group) in finished if n in self.sampler.in_flight}
        )


@register_trainer("metar_synchronous")
class SynchronousTrainer(Trainer):
    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.trainer_mode = "sync"  # so verl saves no queue, and reads the loader as it always did

    def get_llm_client(self) -> Any:
        return self.llm_server_manager.get_client(client_cls=AbortingClient)

    def on_sample_end(self) -> None:
        self.checkpoint_manager.abort_replicas(reject_request=True)
        PPOTrainerSync.on_sample_end(self)

    def on_update_end(self) -> None:
        self.replay_buffer.discard_the_rest()


class AbortedError(Exception):
    pass


class AbortingClient(LLMServerClient):  # type: ignore[misc]
    """verl would score an aborted response as if it had ended, and crash on an empty one."""

    async def generate(self, *arguments: Any, **options: Any) -> Any:
        output = await super().generate(*arguments, **options)
        if output.stop_reason == "aborted":
            raise AbortedError
        return output


def generated_tokens(trainer: Any) -> int:
    """Since it was last asked."""
    servers = (replica.server_handle for replica in trainer.llm_server_manager.get_replicas())
    return sum(ray.get([server.take_token_count.remote() for server in servers]))


def _is_a_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and record.exc_info[0] is AbortedError)


agent_loop_tq.logger.addFilter(_is_a_fault)
