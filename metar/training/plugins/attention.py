"""Attention over packed sequences, with the FlashAttention that torch's own wheel has.

verl's default is the flash-attn package, which takes hours to compile. Importing this registers
the implementation "packed" with Transformers, which then builds no mask.
"""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.attention.varlen import varlen_attn
from transformers import AttentionInterface
from verl.utils import ulysses

SEQUENCE, HEAD = 1, 2


def packed_attention(
    module: object,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    position_ids: Tensor,
    scaling: float | None = None,
    sliding_window: int | None = None,
    dropout: float = 0,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    """Takes [batch, head, token, width]. A sequence starts wherever its position is 0.

    Under sequence parallelism each GPU trades its share of the tokens for a share of the heads.
    """
    if dropout or softcap or s_aux is not None:
        raise NotImplementedError("torch's kernel has no dropout, soft cap or attention sinks.")
    parts = ulysses.get_ulysses_sequence_parallel_world_size()
    query, key, value = (x.transpose(SEQUENCE, HEAD).to(value.dtype) for x in (query, key, value))
    if parts > 1:
        query, key, value = (
            ulysses.gather_seq_scatter_heads(_with_heads(x, parts), SEQUENCE, HEAD)
            for x in (query, key, value)
        )
    heads, (starts, longest) = query.size(HEAD), _boundaries(position_ids, len(query), parts)
    q, k, v = (_with_heads(x, heads).flatten(0, 1).contiguous() for x in (query, key, value))
    window = (sliding_window - 1 if sliding_window else -1, 0)
    output = varlen_attn(
        q, k, v, starts, starts, longest, longest, scale=scaling, window_size=window
    )
    assert isinstance(output, Tensor)
    output = output.reshape(query.shape)
    return ulysses.gather_heads_scatter_seq(output, HEAD, SEQUENCE) if parts > 1 else output, None


def _with_heads(states: Tensor, at_least: int) -> Tensor:
    repeats = at_least // states.size(HEAD)
    return states.repeat_interleave(repeats, HEAD) if repeats > 1 else states


@lru_cache(maxsize=1)  # every layer is given the same tensor, and each look waits for the GPU
def _boundaries(position_ids: Tensor, rows: int, parts: int) -> tuple[Tensor, int]:
    positions = position_ids.expand(rows, -1).contiguous()
    if parts > 1:
        shares = [torch.empty_like(positions) for _ in range(parts)]
        group = ulysses.get_ulysses_sequence_parallel_group()
        torch.distributed.all_gather(shares, positions, group)
        positions = torch.cat(shares, SEQUENCE)
    starts = (positions.flatten() == 0).nonzero().flatten()
    starts = torch.cat([starts, starts.new_tensor([positions.numel()])]).int()
    return starts, int(starts.diff().max())


AttentionInterface.register("packed", packed_attention)
