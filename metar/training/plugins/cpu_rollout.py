"""verl's rollouts from the in-process generator, where a GPU would have vLLM."""

import asyncio
import os
import random
from collections.abc import Iterable
from typing import Any

import ray
import torch
import transformers
from verl.workers.rollout import base, replica

from metar.models import decoding
from metar.training.plugins.heartbeat import beat

NAME = "metar_cpu"
SECONDS_TO_GATHER = 0.1


class Server:
    """Generates the requests that arrive together as one batch."""

    def __init__(self, folder: str, max_tokens: int, seed: str) -> None:
        torch.set_num_threads(int(os.environ["METAR_THREADS"]))
        self.model = decoding.load_model(folder)
        self.stop = decoding.stop_tokens(
            self.model, transformers.AutoTokenizer.from_pretrained(folder)
        )
        self.max_tokens, self.seed = max_tokens, seed
        self.waiting: list[tuple[decoding.Task, asyncio.Future[list[int]]]] = []

    async def load(self, weights: dict[str, torch.Tensor], step: int) -> None:
        self.model.load_state_dict(weights)
        self.step, self.seeds = step, random.Random(f"{self.seed}/{step}")

    async def generate(self, prompt_ids: list[int], sampling_params: Any, **_: object) -> Any:
        task = decoding.Task(
            prompt_ids,
            self.max_tokens,
            temperature=sampling_params["temperature"],
            top_p=sampling_params["top_p"],
            top_k=max(sampling_params["top_k"], 0),
            seed=self.seeds.getrandbits(64),
        )
        loop = asyncio.get_running_loop()
        if not self.waiting:
            loop.call_later(SECONDS_TO_GATHER, self._run_batch)
        reply = loop.create_future()
        self.waiting.append((task, reply))
        return replica.TokenOutput(token_ids=await reply, extra_fields={"global_steps": self.step})

    def _run_batch(self) -> None:
        batch, self.waiting = self.waiting, []
        replies = {}
        try:
            for index, tokens in decoding.generate(self.model, [t for t, _ in batch], self.stop):
                replies[index] = tokens
                beat()
        except Exception as error:  # left unanswered, the requests would hang the trainer
            for _, reply in batch:
                reply.set_exception(error)
        else:
            for index, (_, reply) in enumerate(batch):
                reply.set_result(replies[index])


class Replica(replica.RolloutReplica):  # type: ignore[misc]
    async def launch_servers(self) -> None:
        self._server_address = f"{NAME}_{self.replica_rank}"
        server = ray.remote(Server).options(name=self._server_address)
        self._server_handle = server.remote(
            self.model_config.path,
            self.config.response_length,
            f"{self.config.seed}/{self.replica_rank}",
        )


class Adapter(base.BaseRollout):  # type: ignore[misc]
    """A training worker's link to its server. It has no device memory to give up and take back."""

    async def resume(self, tags: list[str]) -> None:
        pass

    async def release(self) -> None:
        pass

    async def update_weights(
        self, weights: Iterable[tuple[str, torch.Tensor]], global_steps: int, **_: object
    ) -> None:
        server = ray.get_actor(f"{NAME}_{torch.distributed.get_rank()}")
        await server.load.remote({name: weight.detach() for name, weight in weights}, global_steps)


replica.RolloutReplicaRegistry.register(NAME, lambda: Replica)
base._ROLLOUT_REGISTRY[NAME, "async"] = f"{__name__}.Adapter"  # verl has no public way in
