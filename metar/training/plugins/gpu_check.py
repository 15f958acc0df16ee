"""Run on the rehearsal's GPU: `FROM TO GB ATTENTION`. It tries the GPU, and shrinks the model."""

import sys
from collections.abc import Callable
from typing import Any

import torch
import transformers
from torch import Tensor
from verl.utils.device import get_device_name, get_torch_device

from metar.training.plugins.attention import packed_attention

LENGTHS = (1, 700, 130, 257)  # across the kernel's blocks
WINDOW = 100
MAX_RELATIVE_ERROR = 0.02  # bfloat16's rounding alone gives up to 0.003


def check_memory(wanted_gb: float) -> None:
    gpu = get_torch_device()
    _, total = gpu.mem_get_info()  # raises if the driver is absent or too old
    if total < 0.95 * wanted_gb * 1e9:
        sys.exit(
            f"compute.gpu_memory_gb is {wanted_gb:g}, but this {gpu.get_device_name()} has "
            f"{total / 2**30:.0f}."
        )


def check_attention(config: Any) -> None:
    """Outputs and gradients, against plain attention on each sequence alone, in float32."""
    torch.manual_seed(0)
    device, heads = get_device_name(), config.num_attention_heads
    shared = getattr(config, "num_key_value_heads", None) or heads
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    query, key, value, weight = (
        torch.randn(1, count, sum(LENGTHS), width, device=device).bfloat16()
        for count in (heads, shared, shared, heads)
    )
    positions = torch.cat([torch.arange(length, device=device) for length in LENGTHS])[None]
    window = WINDOW if getattr(config, "sliding_window", None) else None

    def packed(*states: Tensor) -> Tensor:
        q, k, v = states
        output, _ = packed_attention(
            None, q, k, v, None, position_ids=positions, sliding_window=window
        )
        return output.transpose(1, 2)

    def plain(*states: Tensor) -> Tensor:
        sequences = zip(*(torch.split(x.float(), list(LENGTHS), 2) for x in states), strict=True)
        return torch.cat([_plain_attention(q, k, v, window) for q, k, v in sequences], 2)

    def with_gradients(attend: Callable[..., Tensor]) -> list[Tensor]:
        states = [x.clone().requires_grad_() for x in (query, key, value)]
        output = attend(*states)
        return [output.detach(), *torch.autograd.grad((output * weight).sum(), states)]

    names = ("output", "gradient of the queries", "gradient of the keys", "gradient of the values")
    for name, ours, right in zip(names, with_gradients(packed), with_gradients(plain), strict=True):
        error = float((ours.float() - right.float()).norm() / right.float().norm())
        print(f"The attention kernel's {name} differs from plain attention's by {error:.2%}.")
        if not error <= MAX_RELATIVE_ERROR:
            sys.exit("Training on this GPU, with this driver and torch, would learn wrongly.")


def _plain_attention(query: Tensor, key: Tensor, value: Tensor, window: int | None) -> Tensor:
    key, value = (x.repeat_interleave(query.size(1) // x.size(1), 1) for x in (key, value))
    places = torch.arange(query.size(2), device=query.device)
    behind = places[:, None] - places
    unseen = (behind < 0) | (behind >= (window or len(places)))
    scores: Tensor = query @ key.mT * query.size(-1) ** -0.5
    return scores.masked_fill(unseen, -torch.inf).softmax(-1) @ value


def shrink(source: str, target: str) -> None:
    """Random weights, and the fewest layers that have each kind. All else stays as it is."""
    config = transformers.AutoConfig.from_pretrained(source)
    text = config.get_text_config()
    kinds = {name: getattr(text, name, None) for name in ("layer_types", "mlp_layer_types")}
    firsts = [each.index(kind) for each in kinds.values() if each for kind in set(each)]
    # Where a mixture of experts starts with dense layers, these say for how long.
    firsts += [
        getattr(text, "first_k_dense_replace", 0),
        getattr(text, "decoder_sparse_step", 1) - 1,
    ]
    text.num_hidden_layers = min(text.num_hidden_layers, 1 + max(firsts))
    for name, each in kinds.items():
        if each:
            setattr(text, name, each[: text.num_hidden_layers])
    kind = getattr(transformers, config.architectures[0])
    kind(config).bfloat16().save_pretrained(target)
    transformers.AutoProcessor.from_pretrained(source).save_pretrained(target)


if __name__ == "__main__":
    source, target, memory_gb, attention = sys.argv[1:]
    transformers.logging.disable_progress_bar()
    check_memory(float(memory_gb))
    if attention == "packed":
        check_attention(transformers.AutoConfig.from_pretrained(source).get_text_config())
    shrink(source, target)
