"""Run in verl's environment before a job is queued: `check OVERRIDE...` or `shrink FROM TO GB`."""

import sys
from pathlib import Path

import torch
import transformers

from metar.files import opened_parquet


def check(*overrides: str) -> None:
    """Exit with the cause if verl would refuse the run, or could not fill a batch."""
    import verl.trainer
    from hydra import compose, initialize_config_dir
    from hydra.errors import HydraException
    from verl.trainer.ppo.utils import need_critic, need_reference_policy
    from verl.utils.config import validate_config

    try:
        with initialize_config_dir(
            str(Path(verl.trainer.__path__[0], "config")), version_base=None
        ):
            config = compose("ppo_trainer", list(overrides))
        validate_config(config, need_reference_policy(config), need_critic(config))
    except (HydraException, AssertionError, ValueError) as error:
        sys.exit(f"verl refuses the settings: {error}")
    data = config.data
    tokenizer = transformers.AutoTokenizer.from_pretrained(config.actor_rollout_ref.model.path)
    with opened_parquet(Path(data.train_files)) as file:
        prompts = file.read()["prompt"].to_pylist()
    tokens = tokenizer.apply_chat_template(prompts, add_generation_prompt=True, return_dict=False)
    fitting = sum(len(prompt) <= data.max_prompt_length for prompt in tokens)
    if fitting < data.train_batch_size:
        sys.exit(
            f"Only {fitting} of {len(prompts)} prompts fit max_prompt_tokens, and a batch is "
            f"{data.train_batch_size}. The longest has {max(map(len, tokens))} tokens."
        )


def shrink(source: str, target: str, gpu_memory_gb: str) -> None:
    """Write a one-layer copy with random weights, after a look at the GPU, if any is due."""
    if wanted := float(gpu_memory_gb):
        gpu = torch.cuda.get_device_properties(0)  # raises if the driver is absent or too old
        if gpu.total_memory < 0.95 * wanted * 1e9:
            sys.exit(
                f"compute.gpu_memory_gb is {wanted:g}, but this {gpu.name} has "
                f"{gpu.total_memory / 2**30:.0f}."
            )
    config = transformers.AutoConfig.from_pretrained(source)
    config.num_hidden_layers, config.tie_word_embeddings = 1, True
    if layer_types := getattr(config, "layer_types", None):
        config.layer_types = layer_types[:1]
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(target)
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(target)


if __name__ == "__main__":
    program, *arguments = sys.argv[1:]
    check(*arguments) if program == "check" else shrink(*arguments)
