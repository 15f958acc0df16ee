"""Linear layers that multiply in float32 and round to bfloat16, as a GPU's do.

On a CPU with no instructions for it, torch's own bfloat16 takes 6 times as long, and 27 times
as long backwards.
"""

import torch

torchs = torch.nn.functional.linear


def linear(states, weight, bias=None):
    if states.dtype != torch.bfloat16:
        return torchs(states, weight, bias)
    with torch.autocast("cpu", enabled=False):
        exact = torchs(states.float(), weight.float(), None if bias is None else bias.float())
    return exact.bfloat16()


torch.nn.functional.linear = linear
