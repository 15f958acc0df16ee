"""How a model is spread over GPUs. The sizes are estimates from its shape, not measurements."""

import math
from typing import NamedTuple

from metar.config import Run, verl_keys
from metar.errors import MetarError
from metar.models.shape import Shape

VLLM_MEMORY_SHARE = 0.8
STATE_BYTES_PER_WEIGHT = 16  # the weight, its gradient and Adam's two moments, each in float32
CONTEXT_BYTES = 3e9  # CUDA, NCCL and a sleeping vLLM
GATHERED_BYTES_PER_WEIGHT = 10  # of one layer: it and the next in bfloat16, and its gradients
MIN_GATHERED_BYTES = 5e9  # the embeddings are gathered too
ACTIVATION_SHARE = 1 / 3  # of what is then free, since fragmentation is not in the estimate
MIN_TOKENS_PER_GPU = 4096


class Parallelism(NamedTuple):
    sequence_parallel: int
    tensor_parallel: int
    tokens_a_gpu: int


def trained_weights(shape: Shape, run: Run) -> int:
    """An adapter has two thin matrices for each of a layer's, of which one side is `hidden`."""
    if not run.lora:
        return shape.weights
    matrices = [
        size for size in shape.tensors if shape.hidden < size != shape.vocabulary * shape.hidden
    ]
    return run.lora.rank * sum(shape.hidden + size // shape.hidden for size in matrices)


def state_bytes(shape: Shape, run: Run) -> int:
    """Under LoRA the backbone is only held, in float32."""
    return STATE_BYTES_PER_WEIGHT * trained_weights(shape, run) + 4 * shape.weights * bool(run.lora)


def choose_parallelism(shape: Shape, run: Run, gpu_memory_gb: float) -> Parallelism:
    """The least parallelism that leaves room. It crosses nodes only where nothing else fits."""
    gpus, memory = run.nodes * run.gpus_per_node, gpu_memory_gb * 2**30
    tokens = run.max_prompt_tokens + run.max_response_tokens
    splits = [n for n in range(1, gpus + 1) if not gpus % n and shape.splits_into(n)]

    def choose(key: str, sizes: list[int], comfortable: float, bare: float, room: float) -> int:
        if given := getattr(run, key):
            if (size := math.gcd(given, gpus)) not in sizes:
                raise MetarError(
                    f"{run.name}: with {shape.heads} heads, {shape.key_value_heads} key-value "
                    f"heads and these GPUs, `{key}` can be {', '.join(map(str, sizes))}"
                )
            return size
        possible = [n for n in sizes if bare / n <= room]
        if not possible:
            raise MetarError(
                f"{run.name}: {shape.weights / 1e9:.1f} billion weights and {tokens:,} tokens will "
                f"not fit on {gpus} GPUs of {gpu_memory_gb:g} GB (compute.gpu_memory_gb). Use more "
                f"GPUs, `lora` or a lower max_response_tokens, or set `{key}` to try all the same"
            )
        whole_node = max(n for n in sizes if n <= run.gpus_per_node)
        return next(n for n in possible if comfortable / n <= room or n >= whole_node)

    # Logits in three precisions, each layer's checkpointed input, and one layer recomputed.
    activations = tokens * (10 * shape.vocabulary + shape.hidden * (2 * shape.layers + 40))
    gathered = max(MIN_GATHERED_BYTES, GATHERED_BYTES_PER_WEIGHT * shape.weights / shape.layers)
    free = memory - CONTEXT_BYTES - gathered - state_bytes(shape, run) / gpus
    sequence_parallel = choose(
        "sequence_parallel", splits, activations / ACTIVATION_SHARE, activations, free
    )
    # A server should hold a whole group at full length, and must hold one response.
    cached, own = tokens * shape.cached_bytes_per_token, verl_keys.values(run.verl)
    share = own.get("actor_rollout_ref.rollout.gpu_memory_utilization")
    tensor_parallel = choose(
        "tensor_parallel",
        [n for n in splits if not (run.gpus_per_node % n and n % run.gpus_per_node)],
        shape.served_bytes + run.group_size * cached,
        shape.served_bytes + cached,
        memory * (share if isinstance(share, float) else VLLM_MEMORY_SHARE),
    )
    tokens_a_gpu = max(math.ceil(tokens / sequence_parallel), MIN_TOKENS_PER_GPU)
    return Parallelism(sequence_parallel, tensor_parallel, tokens_a_gpu)
