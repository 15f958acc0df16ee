"""verl's vLLM rollouts, kept to their own job on a node that others use too.

verl would serve the model over HTTP, with no key, though it asks through Ray. And it would name
the socket for new weights by Ray's job id, which is the same in every job.
"""

import os
from typing import Any

import ray
from verl.workers.rollout.vllm_rollout import ServerAdapter, vllm_async_server

CLUSTER = os.environ["METAR_CLUSTER_ID"]


async def _without_http(*_: object) -> tuple[int, None]:
    """verl wants a port, which only has to tell the replicas apart."""
    return int(os.environ["VERL_REPLICA_RANK"]), None


class Server(vllm_async_server.vLLMHttpServer):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        os.environ["VERL_RAY_JOB_ID"] = CLUSTER  # vLLM's workers name their end of the socket by it
        self.tokens = 0

    async def generate(self, *arguments: Any, **options: Any) -> Any:
        output = await super().generate(*arguments, **options)
        self.tokens += len(output.token_ids)
        return output

    async def take_token_count(self) -> int:
        """Only the server sees what an aborted response had cost."""
        count, self.tokens = self.tokens, 0
        return count


class Replica(vllm_async_server.vLLMReplica):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.server_class = ray.remote(Server)


class Adapter(ServerAdapter):  # type: ignore[misc]
    zmq_handle: str

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.zmq_handle = self.zmq_handle.replace(ray.get_runtime_context().get_job_id(), CLUSTER)


vllm_async_server.run_uvicorn = _without_http
