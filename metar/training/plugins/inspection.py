"""Run in verl's environment, with a run's overrides, before its job is queued."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

import transformers
import verl.trainer
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from verl.trainer.ppo.utils import need_critic, need_reference_policy
from verl.utils.config import omega_conf_to_dataclass, validate_config
from verl.workers.config import HFModelConfig

from metar.files import opened_parquet


def composed(overrides: list[str]) -> Any:
    try:
        folder = str(Path(verl.trainer.__path__[0], "config"))
        with initialize_config_dir(folder, version_base=None):
            config = compose("ppo_trainer", overrides)
        validate_config(config, need_reference_policy(config), need_critic(config))
        omega_conf_to_dataclass(config.actor_rollout_ref.rollout)  # which refuses unknown keys
    except (HydraException, AssertionError, ValueError) as error:
        sys.exit(f"verl refuses the settings: {error}")
    known = {field.name for field in fields(HFModelConfig)}
    if unknown := set(config.actor_rollout_ref.model) - known:
        sys.exit(f"verl has no actor_rollout_ref.model.{min(unknown)}.")
    if need_critic(config):
        sys.exit("algorithm.adv_estimator needs a critic, and METAR trains one model.")
    return config


def check_micro_batches(config: Any) -> None:
    """verl would find this out from the first response that is long enough."""
    actor, rollout = config.actor_rollout_ref.actor, config.actor_rollout_ref.rollout
    limit = min(actor.ppo_max_token_len_per_gpu, rollout.log_prob_max_token_len_per_gpu)
    parts = actor.fsdp_config.ulysses_sequence_parallel_size
    if actor.use_dynamic_bsz and limit * parts < rollout.max_model_len:
        sys.exit(
            f"A sequence of {rollout.max_model_len:,} tokens does not fit a max_token_len_per_gpu "
            f"of {limit:,} on {parts} GPUs. Raise that, or `sequence_parallel`."
        )


def check_prompts(config: Any) -> None:
    data = config.data
    tokenizer = transformers.AutoTokenizer.from_pretrained(config.actor_rollout_ref.model.path)
    with opened_parquet(Path(data.train_files)) as file:
        prompts = file.read()["prompt"].to_pylist()
    tokens = tokenizer.apply_chat_template(
        prompts, add_generation_prompt=True, return_dict=False, **data.apply_chat_template_kwargs
    )
    fitting = sum(len(prompt) <= data.max_prompt_length for prompt in tokens)
    if fitting < data.train_batch_size:
        sys.exit(
            f"Only {fitting} of {len(prompts)} prompts fit max_prompt_tokens, and a batch is "
            f"{data.train_batch_size}. The longest has {max(map(len, tokens))} tokens."
        )


if __name__ == "__main__":
    accepted = composed(sys.argv[1:])
    check_micro_batches(accepted)
    check_prompts(accepted)
