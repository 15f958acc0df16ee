"""Run in the environment that has torch: `BASE ADAPTER TARGET` merges a PEFT adapter."""

import sys
from pathlib import Path

import transformers
from peft import PeftModel


def merge(base: Path, adapter: Path, target: Path) -> None:
    transformers.logging.disable_progress_bar()
    has_own_tokenizer = (adapter / "tokenizer_config.json").exists()
    tokenizer = transformers.AutoTokenizer.from_pretrained(adapter if has_own_tokenizer else base)
    model = transformers.AutoModelForCausalLM.from_pretrained(base, dtype="auto")
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:  # the adapter added tokens
        model.resize_token_embeddings(len(tokenizer))
    # By default, PEFT only warns of tensors that fit no layer, and leaves the model as it was.
    adapted = PeftModel.from_pretrained(model, adapter, strict_adapter_check="error")
    adapted.merge_and_unload().save_pretrained(target)
    tokenizer.save_pretrained(target)


if __name__ == "__main__":
    merge(*map(Path, sys.argv[1:]))
