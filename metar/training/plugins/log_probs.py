"""The trainer's log-probabilities. Without flash-attn, verl would take them one token at a time."""

import os

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint
from verl.utils import torch_functional

from metar.training.plugins.heartbeat import beat

CHUNK_TOKENS = 512


def log_probabilities(logits: Tensor, labels: Tensor) -> Tensor:
    """In float32, of which only one chunk exists at a time, in the backward pass too."""
    if os.environ.get("RANK") == "0":  # once for each micro-batch, and FSDP keeps the ranks in step
        beat()
    chunks = (torch.split(x, CHUNK_TOKENS) for x in (logits.flatten(0, -2), labels.flatten()))
    parts = [
        checkpoint(_of_chunk, *chunk, use_reentrant=False, preserve_rng_state=False)
        for chunk in zip(*chunks, strict=True)
    ]
    return torch.cat(parts).view(labels.shape)


def _of_chunk(logits: Tensor, labels: Tensor) -> Tensor:
    return -torch.nn.functional.cross_entropy(logits.float(), labels, reduction="none")


torch_functional.logprobs_from_logits_v2 = log_probabilities
