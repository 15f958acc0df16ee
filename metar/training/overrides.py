"""A run's settings as overrides of verl's Hydra configuration."""

import json
import math
import shlex
from collections.abc import Mapping
from typing import Any

import msgspec

from metar.checkers import own
from metar.cluster.environment import VLLM_COMPILATION, python
from metar.config import Run, verl_keys
from metar.config.settings import Lora
from metar.step import language_params
from metar.training.feasibility import PACKED_ATTENTION, helpers, riddles_to_share
from metar.training.launch import PLUGINS, Launch
from metar.training.parallelism import VLLM_MEMORY_SHARE, Parallelism
from metar.training.recipes import new_sampler, takes_one_pass
from metar.training.sampling import MAX_IMPORTANCE_WEIGHT

# Logits for the whole vocabulary are most of a CPU worker's memory, so its micro-batches are small.
CPU_MICRO_BATCH_TOKENS = {"bf16": 1024, "fp32": 512}


def overrides(launch: Launch, ray_init: Mapping[str, object]) -> list[str]:
    """A key that starts with "+" is one that verl's configuration does not have yet."""
    # Ray gives a shell its Python's path as it is, and with a space in it waits for ever.
    workers = {"py_executable": shlex.quote(str(python(launch.settings)))}
    parts = [
        _dapo(launch),
        _on_gpus(launch.run, launch.parallelism) if launch.on_gpus else _on_cpu(launch.run),
        _lora(launch.run.lora) if launch.run.lora else {},
        _recipe(launch),
        {"ray_kwargs": {"++ray_init": {**ray_init, "runtime_env": workers}}},
        launch.run.verl,
    ]
    items = {
        key.lstrip("+"): f"{key}={json.dumps(value, default=str, ensure_ascii=False)}"
        for part in parts
        for key, value in verl_keys.flatten(part)
    }
    return list(items.values())


def _dapo(launch: Launch) -> dict[str, Any]:
    run = launch.run
    step = riddles_to_share(run, launch.parallelism.sequence_parallel if launch.on_gpus else 1)
    template = launch.settings.backbone(run).chat_template_kwargs
    files = (source.checker_file for source in run.sources)
    own_checkers = {own.name_of(file): file.absolute() for file in files if file}
    return {
        "data": {
            **({"+apply_chat_template_kwargs": template} if template else {}),
            "train_files": launch.data,
            "val_files": launch.held_out or launch.data,  # loaded even if it is never asked
            "val_max_samples": -1 if launch.held_out else run.batch_size,
            "seed": run.seed,
            "train_batch_size": run.batch_size,
            "max_prompt_length": run.max_prompt_tokens,
            "max_response_length": run.max_response_tokens,
            "filter_overlong_prompts": True,
            "dataloader_num_workers": 0,
        },
        "actor_rollout_ref": {
            "model": {"path": launch.backbone, "use_fused_kernels": False},
            "actor": {
                "strategy": "fsdp2",
                "optim.lr": run.learning_rate,
                # One update. verl fills it up with sequences that have no weight in the loss.
                "ppo_mini_batch_size": step * math.ceil(run.batch_size / step),
                "use_dynamic_bsz": True,
                "clip_ratio_low": run.clip_low,
                "clip_ratio_high": run.clip_high,
                "loss_agg_mode": "token-mean",
                "use_kl_loss": False,
                "entropy_coeff": 0,
            },
            "rollout": {
                "n": run.rollouts_a_group,
                "temperature": run.temperature,
                "seed": run.seed,
                "max_model_len": _sequence_tokens(run),
                "val_kwargs": {"do_sample": True, "temperature": run.temperature},
            },
        },
        "algorithm": {
            "adv_estimator": "grpo",
            "norm_adv_by_std_in_grpo": False,  # the paper's advantage is reward minus group mean
            "use_kl_in_reward": False,
            "filter_groups": {"enable": run.drops_groups, "metric": "reward"},
        },
        "reward.custom_reward_function": {
            "path": f"pkg://{PLUGINS}.reward",
            "name": "reward",
            "+reward_kwargs": {
                "matching": launch.settings.matching,
                **language_params(launch.settings),
                "format_only": run.control == "format_only",
                "backbone": launch.backbone,
                "chat_template_kwargs": template,
                **({"checker_files": own_checkers} if own_checkers else {}),
                "stop_file": launch.stop_file,
            },
        },
        "trainer": {
            "project_name": "metar",
            "experiment_name": run.name,
            "nnodes": run.nodes,
            "n_gpus_per_node": run.gpus_per_node,
            "total_training_steps": run.steps,
            "total_epochs": run.steps,  # the default of 30 would end a small dataset's run early
            "test_freq": run.test_every if launch.held_out else -1,
            "val_before_train": bool(launch.held_out) and not launch.checkpoints.latest(),
            "logger": ["console", "file", *run.loggers],
            "default_local_dir": launch.folder,
            "save_freq": run.save_every,
            "resume_mode": "auto",
        },
    }


def _recipe(launch: Launch) -> dict[str, Any]:
    run = launch.run
    sampling = {
        "trainer_mode": "metar_asynchronous" if run.is_asynchronous else "metar_synchronous",
        "sampler.+sampler_kwargs": {
            "sampler": msgspec.to_builtins(new_sampler(run, launch.on_gpus)),
            "poll_seconds": 0.5 if launch.on_gpus else 0.1,
            "stop_file": launch.stop_file,
            "folder": launch.folder,
        },
    }
    loss = "metar_importance_weighted" if run.is_asynchronous else "metar_on_policy"
    one_pass = {
        "algorithm.rollout_correction.bypass_mode": True,
        "actor_rollout_ref.actor": {"policy_loss.loss_mode": loss, "calculate_entropy": True},
    }
    weights = {"rollout_is": "token", "rollout_is_threshold": MAX_IMPORTANCE_WEIGHT}
    two_passes = {"algorithm.rollout_correction": weights} if run.is_asynchronous else {}
    return {"trainer.v1": sampling} | (one_pass if takes_one_pass(run) else two_passes)


def _lora(lora: Lora) -> dict[str, Any]:
    """The rollouts get merged weights, as the export has, so vLLM needs no LoRA kernels."""
    keys = {"lora_rank": lora.rank, "lora_alpha": lora.alpha or lora.rank, "lora.merge": True}
    return {"actor_rollout_ref.model": keys}


def _on_gpus(run: Run, parallelism: Parallelism) -> dict[str, Any]:
    return {
        **_helpers(helpers(run)),
        "actor_rollout_ref": {
            # With `model_config`, the name stays out of the checkpoint, which others must load.
            "model.+override_config": {"attn_implementation": PACKED_ATTENTION, "model_config": {}},
            "actor": {
                "ppo_max_token_len_per_gpu": parallelism.tokens_a_gpu,
                "entropy_from_logits_with_chunking": True,
                "entropy_from_logits_chunk_size": 512,
                "fsdp_config": {
                    "ulysses_sequence_parallel_size": parallelism.sequence_parallel,
                    "param_offload": True,
                    "optimizer_offload": True,
                },
            },
            "rollout": {
                "name": "vllm",
                "tensor_model_parallel_size": parallelism.tensor_parallel,
                "gpu_memory_utilization": VLLM_MEMORY_SHARE,
                "+engine_kwargs.vllm.compilation_config": VLLM_COMPILATION,
            },
        },
    }


def _on_cpu(run: Run) -> dict[str, Any]:
    from metar.models.precision import has_fast_bfloat16  # the base install has no torch

    dtype = "bf16" if has_fast_bfloat16() else "fp32"
    return {
        **_helpers(1),
        "trainer.device": "cpu",
        "actor_rollout_ref": {
            "model": {
                "use_remove_padding": False,
                "enable_gradient_checkpointing": False,
                "+override_config.attn_implementation": "sdpa",
            },
            "actor": {
                "ppo_max_token_len_per_gpu": max(
                    _sequence_tokens(run), CPU_MICRO_BATCH_TOKENS[dtype]
                ),
                "use_torch_compile": False,
                "fsdp_config.use_torch_compile": False,
                "+fsdp_config.mixed_precision.param_dtype": dtype,
            },
            "rollout": {
                "name": "metar_cpu",
                "tensor_model_parallel_size": 1,
            },
        },
    }


def _helpers(count: int) -> dict[str, Any]:
    """Each is a process that imports torch."""
    return {
        "actor_rollout_ref.rollout.agent.num_workers": count,
        "reward.num_workers": count,
        "transfer_queue.backend.SimpleStorage.num_data_storage_units": count,
    }


def _sequence_tokens(run: Run) -> int:
    return run.max_prompt_tokens + run.max_response_tokens
