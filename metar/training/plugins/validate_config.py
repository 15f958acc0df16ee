"""Run in verl's environment, with a run's overrides, before its job is queued."""

import sys
import traceback
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Any, cast

import transformers
from hydra.errors import HydraException
from omegaconf import OmegaConf
from verl.trainer.ppo import core_algos
from verl.trainer.ppo.utils import need_critic, need_reference_policy
from verl.utils.config import omega_conf_to_dataclass, validate_config
from verl.workers.config import HFModelConfig

from metar.config import verl_keys
from metar.config.section import unknown
from metar.files import opened_parquet
from metar.training.plugins.main import configuration


def _leaves(config: Any) -> dict[str, Any]:
    return verl_keys.values(cast(dict[str, Any], OmegaConf.to_container(config)))


def composed(overrides: list[str]) -> Any:
    defaults = _leaves(configuration([]))
    for key in (override.partition("=")[0] for override in overrides):
        if not (key in defaults or key.startswith("+")):
            sys.exit(f"verl: {unknown('key', key, defaults)}. A new key takes a `+` before it.")
    try:
        config = configuration(overrides)
        check_types(_leaves(config), defaults)
        validate_config(config, need_reference_policy(config), need_critic(config))
        omega_conf_to_dataclass(config.actor_rollout_ref.rollout)  # which refuses unknown keys
        core_algos.get_adv_estimator_fn(config.algorithm.adv_estimator)
        core_algos.get_policy_loss_fn(config.actor_rollout_ref.actor.policy_loss.loss_mode)
    except (HydraException, AssertionError, ValueError) as error:
        # Many of verl's checks are bare assertions, which only their own line explains.
        cause = error.__cause__ or error
        line = "" if str(cause) else f"\n{traceback.extract_tb(cause.__traceback__)[-1].line}"
        sys.exit(f"verl refuses the settings: {error}{line}")
    known = {field.name for field in fields(HFModelConfig)}
    if strays := set(config.actor_rollout_ref.model) - known:
        sys.exit(f"verl has no actor_rollout_ref.model.{min(strays)}.")
    if need_critic(config):
        sys.exit("algorithm.adv_estimator needs a critic, and METAR trains one model.")
    if not 0 < config.actor_rollout_ref.rollout.gpu_memory_utilization <= 1:
        sys.exit("actor_rollout_ref.rollout.gpu_memory_utilization is a share, from 0 to 1.")
    return config


def check_types(values: dict[str, Any], defaults: dict[str, Any]) -> None:
    """verl checks none, so it would take "no" for true."""
    for key, default in defaults.items():
        value = values.get(key)
        if isinstance(default, bool) and value not in (True, False):
            sys.exit(f"{key} is true or false, not {value!r}.")
        is_range = key.endswith("_threshold")  # such as "0.5_2.0"
        if type(default) in (int, float) and isinstance(value, str | bool) and not is_range:
            sys.exit(f"{key} is a number, not {value!r}. In YAML, write 1e-6 as 1.0e-6.")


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
        table = file.read()
    prompts, sources = (table[name].to_pylist() for name in ("prompt", "data_source"))
    tokens = tokenizer.apply_chat_template(
        prompts, add_generation_prompt=True, return_dict=False, **data.apply_chat_template_kwargs
    )
    fitting = sum(len(prompt) <= data.max_prompt_length for prompt in tokens)
    if fitting < data.train_batch_size:
        sys.exit(
            f"Only {fitting} of {len(prompts)} prompts fit max_prompt_tokens, and a batch is "
            f"{data.train_batch_size}. The longest has {max(map(len, tokens))} tokens."
        )
    rows = zip(sources, tokens, strict=True)
    overlong = Counter(source for source, prompt in rows if len(prompt) > data.max_prompt_length)
    for source, count in overlong.items():
        print(
            f"Left out: {count:,} of the {sources.count(source):,} rows of {source}, which are "
            f"longer than max_prompt_tokens. The longest prompt has {max(map(len, tokens))} tokens."
        )


if __name__ == "__main__":
    accepted = composed(sys.argv[1:])
    check_micro_batches(accepted)
    check_prompts(accepted)
