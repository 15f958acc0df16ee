"""verl's rollouts from the in-process generator, where a GPU would have vLLM."""

import asyncio
import os
import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import ray
import torch
import transformers
from verl.workers.rollout import base, replica

from metar.models import decoding
from metar.training.plugins.heartbeat import beat

NAME = "metar_cpu"
SECONDS_TO_GATHER = 0.1


@dataclass
class Request:
    task: decoding.Task
    reply: asyncio.Future[Any]
    tokens: list[decoding.Token] = field(default_factory=list)


class Server:
    """Generates the requests that arrive together as one batch, and can be paused as vLLM can."""

    def __init__(self, folder: str, max_tokens: int, seed: str) -> None:
        torch.set_num_threads(int(os.environ["METAR_THREADS"]))
        self.model = decoding.load_model(folder)
        self.stop = decoding.stop_tokens(
            self.model, transformers.AutoTokenizer.from_pretrained(folder)
        )
        self.max_tokens, self.seed, self.tokens = max_tokens, seed, 0
        self.waiting: list[Request] = []
        self.batch: list[Request] = []
        self.is_paused = self.rejects = False
        self.decoding: asyncio.Task[None] | None = None

    async def load(self, weights: dict[str, torch.Tensor], step: int) -> None:
        self.model.load_state_dict(weights)
        self.step, self.seeds = step, random.Random(f"{self.seed}/{step}")

    async def generate(self, prompt_ids: list[int], sampling_params: Any, **_: object) -> Any:
        task = decoding.Task(
            prompt_ids,
            sampling_params.get("max_tokens", self.max_tokens),
            temperature=sampling_params["temperature"],
            top_p=sampling_params["top_p"],
            top_k=max(sampling_params["top_k"], 0),
            seed=self.seeds.getrandbits(64),
        )
        request = Request(task, asyncio.get_running_loop().create_future())
        if self.rejects:
            self._answer(request, "aborted")
        else:
            self.waiting.append(request)
            self._start_decoding()
        return await request.reply

    async def abort_all_requests(self, reject_request: bool) -> None:
        """Unless it rejects them, requests that have not begun wait for the next weights."""
        self.is_paused, self.rejects = True, reject_request
        if self.decoding:
            self.decoding.cancel()
        unfinished = [request for request in self.batch + self.waiting if not request.reply.done()]
        self.batch, self.waiting, self.decoding = [], [], None
        for request in unfinished:
            if request.tokens or reject_request:
                self._answer(request, "aborted")
            else:
                self.waiting.append(request)

    async def resume_generation(self) -> None:
        self.is_paused = self.rejects = False
        self._start_decoding()

    async def take_token_count(self) -> int:
        count, self.tokens = self.tokens, 0
        return count

    async def sleep(self) -> None:
        pass

    def _start_decoding(self) -> None:
        if not (self.is_paused or self.decoding):
            self.decoding = asyncio.create_task(self._decode())

    async def _decode(self) -> None:
        while self.waiting:
            await asyncio.sleep(SECONDS_TO_GATHER)
            self.batch, self.waiting = self.waiting, []
            tasks = [request.task for request in self.batch]
            try:
                for tokens in decoding.stream(self.model, tasks, self.stop):
                    for token in tokens:
                        (request := self.batch[token.task]).tokens.append(token)
                        if token.is_last:
                            self._answer(request, "completed")
                    beat()
                    await asyncio.sleep(0)
            except Exception as error:  # left unanswered, the requests would hang the trainer
                for request in self.batch:
                    if not request.reply.done():
                        request.reply.set_exception(error)
        self.decoding = None

    def _answer(self, request: Request, reason: str) -> None:
        self.tokens += len(request.tokens)
        output = replica.TokenOutput(
            token_ids=[token.id for token in request.tokens],
            log_probs=[token.log_probability for token in request.tokens],
            stop_reason=reason,
            extra_fields={"global_steps": self.step},
        )
        request.reply.set_result(output)


class Replica(replica.RolloutReplica):  # type: ignore[misc]
    async def launch_servers(self) -> None:
        self._server_address = f"{NAME}_{self.replica_rank}"
        server = ray.remote(Server).options(name=self._server_address)
        self._server_handle = server.remote(
            self.model_config.path,
            self.config.response_length,
            f"{self.config.seed}/{self.replica_rank}",
        )
        self.servers = [self._server_handle]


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
