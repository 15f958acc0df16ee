"""verl's loss for one update a step, without its separate pass for the old log-probabilities.

Those are of the weights before the update, which the update's own forward pass has too. In its
bypass mode verl skips the separate pass, and hands over the rollouts' log-probabilities instead.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from verl.trainer.ppo.core_algos import compute_policy_loss_vanilla, register_policy_loss
from verl.utils import torch_functional

from metar.training.sampling import MAX_IMPORTANCE_WEIGHT


def loss(
    *, old_log_prob: Tensor, log_prob: Tensor, response_mask: Tensor, weighted: bool, **others: Any
) -> tuple[Tensor, dict[str, Any]]:
    sampled, before = old_log_prob, log_prob.detach()
    weights = (before - sampled).exp().clamp(max=MAX_IMPORTANCE_WEIGHT) if weighted else None
    value, metrics = compute_policy_loss_vanilla(
        old_log_prob=before,
        log_prob=log_prob,
        response_mask=response_mask,
        **others | {"rollout_is_weights": weights},
    )
    mismatch = torch_functional.masked_mean((before.exp() - sampled.exp()).abs(), response_mask)
    return value, metrics | {"actor/mismatch": mismatch.item()}


register_policy_loss("metar_on_policy")(partial(loss, weighted=False))
register_policy_loss("metar_importance_weighted")(partial(loss, weighted=True))

# The update now measures the entropy too. Its gradient would take several copies of the logits.
for name in ("entropy_from_logits", "entropy_from_logits_with_chunking"):
    setattr(torch_functional, name, torch.no_grad()(getattr(torch_functional, name)))
