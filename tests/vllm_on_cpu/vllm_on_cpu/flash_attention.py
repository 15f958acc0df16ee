"""The two kernels under torch's `varlen_attn`, for a CPU. Its wrapper and autograd stay real."""

from itertools import pairwise

import torch
import torch.nn.attention.varlen

FORWARD, BACKWARD = "torch_attn::_varlen_attn", "torch_attn::_varlen_attn_backward"


def probabilities(query, key, starts, longest, scale, window):
    """For each sequence: its rows, its scale, and its [head, query, key] weights."""
    assert starts.dtype == torch.int32 and starts[0] == 0 and starts[-1] == len(query)
    assert longest >= starts.diff().max() and query.shape == key.shape
    left, right = (size if size >= 0 else len(query) for size in window)
    scale = scale or query.size(-1) ** -0.5
    for rows in (slice(*pair) for pair in pairwise(starts.tolist())):
        scores = torch.einsum("qhd,khd->hqk", query[rows], key[rows]) * scale
        seen = torch.ones_like(scores, dtype=torch.bool).tril(right).triu(-left)
        yield rows, scale, scores.masked_fill(~seen, -torch.inf).softmax(-1)


@torch.autocast("cpu", enabled=False)
def forward(
    query, key, value, starts, _, longest, __, causal=False, scale=None, window=None, *rest
):
    output = torch.empty_like(query)
    for rows, _, p in probabilities(query.float(), key.float(), starts, longest, scale, window):
        output[rows] = torch.einsum("hqk,khd->qhd", p, value[rows].float())
    return output, torch.zeros(query.shape[1], len(query)), torch.zeros(2, dtype=torch.uint64)


@torch.autocast("cpu", enabled=False)
def backward(grad, query, key, value, out, lse, starts, _, longest, __, causal, rng, scale, window):
    dq, dk, dv = map(torch.empty_like, (query, key, value))
    grad, query, key, value = (x.float() for x in (grad, query, key, value))
    for rows, factor, p in probabilities(query, key, starts, longest, scale, window):
        dp = torch.einsum("qhd,khd->hqk", grad[rows], value[rows])
        scores = factor * p * (dp - (p * dp).sum(-1, keepdim=True))
        dq[rows] = torch.einsum("hqk,khd->qhd", scores, key[rows])
        dk[rows] = torch.einsum("hqk,qhd->khd", scores, query[rows])
        dv[rows] = torch.einsum("hqk,qhd->khd", p, grad[rows])
    return dq, dk, dv


torch.library.register_kernel(FORWARD, "cpu", forward)
torch.library.register_kernel(BACKWARD, "cpu", backward)
