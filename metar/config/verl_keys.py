"""Which of verl's own keys a run may set under `verl`, and which of them shape its weights."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

ACTOR, MODEL, ROLLOUT = (rf"actor_rollout_ref\.{part}\." for part in ("actor", "model", "rollout"))
ATTENTION = "actor_rollout_ref.model.override_config.attn_implementation"
BATCHES_IN_FLIGHT = "algorithm.filter_groups.max_inflight_gen_batches"
LOG_PROBS = "actor_rollout_ref.rollout.calculate_log_probs"

# Each pattern matches a key, or a section with all of its keys.
LOGGING = (
    r"trainer\.((rollout|validation)_data_dir|log_val_generations|(project|experiment)_name)",
    r"global_profiler|.*\.profiler|ray_kwargs\.timeline_json_file",
    ROLLOUT + "disable_log_stats",
)
SPEED_AND_MEMORY = (
    ACTOR + r"(fsdp_config\.)?(use_torch_compile|entropy_checkpointing|entropy_from_logits_\w+)",
    ACTOR + r"fsdp_config\.((param|optimizer)_offload|reshard_after_forward|forward_prefetch)",
    ACTOR + "ppo_max_token_len_per_gpu",
    MODEL + "enable_(gradient_checkpointing|activation_offload)",
    ROLLOUT + "(gpu_memory_utilization|enforce_eager|max_num_(seqs|batched_tokens))",
    ROLLOUT + "(log_prob_max_token_len_per_gpu|enable_(chunked_prefill|prefix_caching))",
    ROLLOUT + r"(agent\.num_workers|checkpoint_engine\.update_weights_bucket_megabytes)",
    r"reward\.num_workers|transfer_queue\.backend\.SimpleStorage|actor_rollout_ref\.nccl_timeout",
)
# With one of these there may be several updates a step, or a loss other than the paper's.
NEEDING_OLD_LOG_PROBS = (
    ACTOR + "(ppo_mini_batch_size|ppo_epochs|policy_loss|entropy_coeff|calculate_entropy)",
    ACTOR + r"(fsdp_config\.)?(entropy_checkpointing|calculate_sum_pi_squared|router_replay)",
    r"algorithm\.(rollout_correction|use_kl_in_reward|adv_estimator)",
    LOG_PROBS,
)
LORA = MODEL + r"(lora\w*|target_modules|target_parameters|exclude_modules)"

# METAR's checks, checkpoints and tables go by these settings, and would not see the key.
SETTING_FOR = {
    LORA: "`lora`",
    r"data\.(train|val)_(files|max_samples)": "the run's `data`",
    r"data\.(train|gen)_batch_size": "`batch_size`",
    rf"data\.max_prompt_length|{ROLLOUT}prompt_length": "`max_prompt_tokens`",
    rf"data\.max_response_length|{ROLLOUT}(response_length|max_model_len)": "`max_response_tokens`",
    r"data\.apply_chat_template_kwargs": "the backbone's `chat_template_kwargs`",
    MODEL + "(path|hf_config_path|tokenizer_path|custom_chat_template)": "the run's `backbone`",
    ACTOR + r"(fsdp_config\.)?ulysses_sequence_parallel_size": "`sequence_parallel`",
    ROLLOUT + "tensor_model_parallel_size": "`tensor_parallel`",
    r"trainer\.v1\.(trainer_mode|\w+_async|sampler\.max_off_policy_\w+)": "`recipe`",
    ROLLOUT + "n": "`group_size`",
    r"algorithm\.filter_groups\.(enable|metric)": "`dynamic_sampling`",
    r"algorithm\.filter_groups\.max_num_gen_batches": "`max_batches_per_step`",
    r"trainer\.(nnodes|n_gpus_per_node)": "`nodes` and `gpus_per_node`",
    r"trainer\.total_(training_steps|epochs)": "the run's `steps`",
    r"trainer\.(save_freq|max_actor_ckpt_to_keep)": "`save_every` and `keep_steps`",
    r"trainer\.(test_freq|val_before_train)": "`test_every`",
    rf"trainer\.logger|{ROLLOUT}trace": "`loggers`",
}
REASON_AGAINST = {
    rf"({MODEL}|{ACTOR})(use_fused_kernels|fused_kernel_options|fsdp_config\.batch_invariant)": (
        "it bypasses METAR's log-probabilities, which show that a long update has not hung"
    ),
    MODEL + r"override_config\.(?!attn_implementation$).*": (
        "vLLM would not get the change, so rollouts would come from another model. Edit "
        "config.json in a copy of the backbone"
    ),
    r"trainer\.(use_v1|v1\.sampler)|data\.(custom_cls|custom_dataloader|dataloader_num_workers)": (
        "METAR's own sampler bounds dynamic sampling and counts the rollouts"
    ),
    r"data\.(prompt_key|reward_fn_key|filter_overlong_prompts|truncation|tokenizer)": (
        "METAR writes the training rows, and leaves out the prompts that are too long"
    ),
    rf"trainer\.(default_\w+_dir|resume_\w+|del_local_ckpt_after_load)|{ACTOR}checkpoint": (
        "METAR saves, finds and resumes the checkpoints itself"
    ),
    r"trainer\.(val_only|critic_warmup)|skip": "steps would pass without training on new rollouts",
    rf"{ACTOR}(fsdp_config\.)?strategy|model_engine|actor_rollout_ref\.hybrid_engine": (
        "METAR trains and exports with FSDP2, on the GPUs that make the rollouts"
    ),
    ROLLOUT + "(name|mode|nnodes|n_gpus_per_node|disaggregation|prometheus|multi_turn)": (
        "rollouts are single turns from METAR's own vLLM, which shares the GPUs and opens no port"
    ),
    rf"{ROLLOUT}(over_sample_rate|do_sample)|{ACTOR}grad_clip|algorithm\.(gamma|lam)": (
        "verl's trainer does not read it for this algorithm"
    ),
    r"critic|distillation|(reward\.)?(reward_model|sandbox_fusion)": (
        "METAR trains one model, on a reward that a function computes"
    ),
    r"reward\.preset": "METAR's own reward function would still be used",
    r"custom_reward_function": "verl ignores it. Write `reward.custom_reward_function`",
    r"ray_kwargs\.ray_init\.(?!runtime_env\.env_vars\.).*|hydra": "METAR starts Ray itself",
}
# verl checks the names in the first, and passes on all that is in the others.
OPEN_SECTIONS = (
    r"actor_rollout_ref\.(actor|model|rollout)",
    r"reward\.custom_reward_function\.reward_kwargs|ray_kwargs\.ray_init\.runtime_env\.env_vars",
)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys. The "+" that adds a key to verl's configuration moves to the front."""
    for key, value in tree.items():
        path = "+" * key.count("+") + prefix + key.replace("+", "")
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{path}.")
        else:
            yield path, value


def values(tree: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lstrip("+"): value for key, value in flatten(tree)}


def matches(key: str, *patterns: str) -> bool:
    return any(re.match(rf"\+*(?:{pattern})(\.|$)", key) for pattern in patterns)


def without(tree: Mapping[str, Any], *patterns: str, prefix: str = "") -> dict[str, Any]:
    """What is left is spelt as it was given, since checkpoints are found by it."""
    kept = {}
    for key, value in tree.items():
        path = prefix + key.replace("+", "")
        is_section = isinstance(value, Mapping) and bool(value)
        left = without(value, *patterns, prefix=f"{path}.") if is_section else value
        if not matches(path, *patterns) and (left or not is_section):
            kept[key] = left
    return kept


def refusals(tree: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each key that verl would take and then ignore or do harm with, and the reason."""
    reasons = {key: f"set {name} instead" for key, name in SETTING_FOR.items()} | REASON_AGAINST
    for key, value in flatten(tree):
        reason = next((why for pattern, why in reasons.items() if matches(key, pattern)), None)
        if not re.fullmatch(r"\+{0,2}\w+(\.\w+)*", key):
            yield key, "a key is names joined by dots, with `+` before one that verl lacks"
        elif reason:
            yield key, reason
        elif value == {}:
            yield key, "it has no value"
        elif key.startswith("+") and not matches(key, *OPEN_SECTIONS, *LOGGING, *SPEED_AND_MEMORY):
            yield key, "verl would read no new key there. If verl has the key, leave out the `+`"
