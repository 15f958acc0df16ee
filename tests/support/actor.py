"""verl's training worker in this process, with METAR's attention and log-probabilities."""

from functools import partial

import torch
from verl.utils import tensordict_utils
from verl.utils.config import omega_conf_to_dataclass
from verl.workers.engine_workers import TrainingWorker, TrainingWorkerConfig
from verl.workers.utils.losses import ppo_loss

from metar.training.plugins import attention, log_probs  # noqa: F401
from metar.training.plugins.main import configuration

PROMPT_TOKENS = 16


def actor_for(folder, tokens_a_gpu):
    keys = [
        f"model.path='{folder}'",
        "model.use_fused_kernels=false",
        "actor.strategy=fsdp2",
        "actor.optim.lr=1.0e-4",
        "actor.entropy_from_logits_with_chunking=true",
        "actor.fsdp_config.param_offload=true",
        "actor.fsdp_config.optimizer_offload=true",
    ]
    packed = "+actor_rollout_ref.model.override_config.attn_implementation=packed"
    config = configuration([packed, *(f"actor_rollout_ref.{key}" for key in keys)])
    model, actor = (
        omega_conf_to_dataclass(config.actor_rollout_ref[p]) for p in ("model", "actor")
    )
    engine = actor.engine
    engine.use_dynamic_bsz = True
    engine.max_token_len_per_gpu = engine.infer_max_token_len_per_gpu = tokens_a_gpu
    parts = {"optimizer_config": actor.optim, "checkpoint_config": actor.checkpoint}
    worker = TrainingWorker(
        TrainingWorkerConfig(
            model_type="language_model", model_config=model, engine_config=engine, **parts
        )
    )
    worker.reset()
    worker.set_loss_fn(partial(ppo_loss, config=actor))
    return worker


def update(worker, sequences, advantages):
    """A step's two passes. It gives each response's log-probabilities, and verl's metrics."""
    jagged = partial(torch.nested.as_nested_tensor, layout=torch.jagged)
    responses = [ids[PROMPT_TOKENS:] for ids in sequences]
    masks = jagged([torch.ones_like(ids) for ids in responses])
    columns = {
        "input_ids": jagged(sequences),
        "position_ids": jagged([torch.arange(len(ids)) for ids in sequences]),
        "prompts": jagged([ids[:PROMPT_TOKENS] for ids in sequences]),
        "responses": jagged(responses),
        "response_mask": masks,
        "loss_mask": masks,
    }
    options = {"temperature": 1.0, "global_batch_size": len(sequences)}
    first = options | {"compute_loss": False, "calculate_entropy": True}
    read = worker.infer_batch(tensordict_utils.get_tensordict(columns, first))
    old = [each[PROMPT_TOKENS - 1 : -1] for each in read["log_probs"].unbind()]
    columns["old_log_probs"] = jagged(old)
    columns["advantages"] = jagged([a + 0 * p for a, p in zip(advantages, old, strict=True)])
    done = worker.train_batch(tensordict_utils.get_tensordict(columns, options))
    return old, tensordict_utils.get(done, "metrics")
