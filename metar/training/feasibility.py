"""Whether a run's backbone suits its settings and its nodes. Its shape is all that this needs."""

import math
from collections.abc import Iterator

from metar.config import Run, Settings, verl_keys
from metar.errors import MetarError
from metar.models.shape import Shape, gpu_memory_gb
from metar.training.checkpoints import is_finished
from metar.training.parallelism import choose_parallelism, state_bytes, trained_weights

PACKED_ATTENTION = "packed"
MINI_BATCH = "actor_rollout_ref.actor.ppo_mini_batch_size"
EXPERT_COUNTS = ("num_experts", "num_local_experts", "n_routed_experts")
MAX_HELPERS = 8
HELPER_BYTES = 3 * 0.4e9  # one each for the agent loop, the reward and the queue
WORKER_BYTES = 5e9  # for each GPU: the trainer's process, and vLLM's
EXPORT_BYTES_PER_WEIGHT = 6.75  # every shard in float32, and the merged model in bfloat16


def helpers(run: Run) -> int:
    """Of each kind. verl's default is eight, even for one GPU."""
    return min(MAX_HELPERS, run.nodes * run.gpus_per_node)


def attention_of(run: Run) -> str:
    return str(verl_keys.values(run.verl).get(verl_keys.ATTENTION, PACKED_ATTENTION))


def riddles_to_share(run: Run, sequence_parallel: int) -> int:
    """The fewest whose rollouts the GPUs can share evenly, as verl demands of each update."""
    shares = run.nodes * run.gpus_per_node // sequence_parallel
    return shares // math.gcd(shares, run.rollouts_a_group)


def infeasible_settings(settings: Settings, run: Run, shape: Shape) -> Iterator[str]:
    if (tokens := run.max_prompt_tokens + run.max_response_tokens) > shape.context:
        yield (
            f"{run.name}: {run.backbone} reads {shape.context:,} tokens, but max_prompt_tokens and "
            f"max_response_tokens add up to {tokens:,}"
        )
    if run.lora and any(shape.config.get(key) for key in EXPERT_COUNTS):
        yield f"{run.name}: {run.backbone} has experts, which `lora` would leave untrained"
    if shape.is_quantized:
        yield f"{run.name}: {run.backbone} is quantized, so it can be evaluated but not trained"
    elif settings.compute.device == "cuda":
        try:
            parallelism = choose_parallelism(shape, run, gpu_memory_gb(settings))
        except MetarError as error:
            yield str(error)
        else:
            yield from _of_attention(run, shape, parallelism.sequence_parallel)
            yield from _of_mini_batch(run, parallelism.sequence_parallel)
    else:
        yield from _of_mini_batch(run, sequence_parallel=1)


def refused_keys(settings: Settings) -> Iterator[str]:
    """A finished run keeps its weights, unless they are the backbone's beside an adapter."""
    for run in settings.training.runs:
        for key, reason in verl_keys.refusals(run.verl):
            if verl_keys.matches(key, verl_keys.LORA) or not is_finished(settings, run):
                yield f"training.verl: {key} is refused: {reason}"


def host_bytes(settings: Settings, run: Run, shape: Shape) -> float:
    """The peak on a run's first node, whose rank 0 loads the whole model in float32."""
    whole, gpus = 4 * shape.weights, run.nodes * run.gpus_per_node
    if settings.compute.device == "cpu":
        return whole * run.gpus_per_node + state_bytes(shape, run) / run.nodes
    # Offloading pins each GPU's share of each tensor, in a block of the next power of two.
    blocks = (1 << (4 * size // gpus - 1).bit_length() for size in shape.tensors)
    copy, own = run.gpus_per_node * sum(blocks), verl_keys.values(run.verl)
    weights, moments = (
        count * copy * bool(own.get(f"actor_rollout_ref.actor.fsdp_config.{name}_offload", True))
        for name, count in (("param", 1), ("optimizer", 2))
    )
    processes = run.gpus_per_node * WORKER_BYTES + helpers(run) * HELPER_BYTES
    moments = moments * trained_weights(shape, run) // shape.weights
    training = processes + weights + max(whole, moments)
    return max(training, EXPORT_BYTES_PER_WEIGHT * shape.weights)


def _of_mini_batch(run: Run, sequence_parallel: int) -> Iterator[str]:
    size, step = (
        verl_keys.values(run.verl).get(MINI_BATCH),
        riddles_to_share(run, sequence_parallel),
    )
    sizes = [n for n in range(step, run.batch_size + 1, step) if not run.batch_size % n]
    if size is not None and size not in sizes:
        evenly = f", and be a multiple of {step} for these GPUs to share its rollouts evenly"
        yield (
            f"{run.name}: {MINI_BATCH} must divide the batch of {run.batch_size}"
            f"{evenly if step > 1 else ''}"
        )


def _of_attention(run: Run, shape: Shape, sequence_parallel: int) -> Iterator[str]:
    attention, own = attention_of(run), verl_keys.values(run.verl)
    shares_tokens = attention == PACKED_ATTENTION or attention.startswith("flash_attention")
    is_packed = own.get("actor_rollout_ref.model.use_remove_padding", True)
    if sequence_parallel > 1 and not (shares_tokens and is_packed):
        yield (
            f"{run.name}: {sequence_parallel} GPUs share each sequence, and with "
            f"{'use_remove_padding off' if shares_tokens else f'the attention {attention!r}'} each "
            "would see only its own tokens. Remove that key, or set `sequence_parallel: 1`"
        )
    features = ("attn_logit_softcapping", "attention_dropout", "attention_chunk_size")
    if attention == PACKED_ATTENTION and (needed := [f for f in features if shape.config.get(f)]):
        yield (
            f"{run.name}: {run.backbone} has {needed[0]}, which torch's attention kernel lacks. "
            f"Set `sequence_parallel: 1`, and `+{verl_keys.ATTENTION}: eager` under `verl`"
        )
