"""Local weights on a CPU, beside transformers' own batched `generate`, on the demo's prompts.

.venv/bin/python perf/generation.py [MODEL]
"""

import copy
import sys
import time
from pathlib import Path

import torch
import transformers
import yaml
from huggingface_hub import snapshot_download

from metar.models import decoding
from metar.prompts import as_chat, render
from metar.tables import read_table

DEMO = Path(__file__).parents[1] / "metar/demo"
MAX_TOKENS = 16
BATCH = 32


def ours(model, tokenizer, prompts):
    tasks = [decoding.Task(prompt, MAX_TOKENS, temperature=0) for prompt in prompts]
    replies = dict(decoding.generate(model, tasks, {tokenizer.eos_token_id}))
    return [replies[index] for index in range(len(prompts))]


@torch.no_grad()
def stock(model, tokenizer, prompts, shared=0):
    """With `shared`, that many opening tokens are computed once and copied to each row."""
    opening = prompts[0][:shared]
    cache = model(torch.tensor([opening])).past_key_values if shared else None
    replies = []
    for start in range(0, len(prompts), BATCH):
        rests = [prompt[shared:] for prompt in prompts[start : start + BATCH]]
        width = max(map(len, rests))
        ids = [opening + [0] * (width - len(rest)) + rest for rest in rests]
        mask = [[1] * shared + [0] * (width - len(rest)) + [1] * len(rest) for rest in rests]
        if past := copy.deepcopy(cache):
            past.batch_repeat_interleave(len(rests))
        output = model.generate(
            torch.tensor(ids),
            attention_mask=torch.tensor(mask),
            past_key_values=past,
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
        )
        replies += output[:, shared + width :].tolist()
    return replies


def stock_with_prefix_cache(model, tokenizer, prompts):
    shared = next(i for i, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1)
    return stock(model, tokenizer, prompts, shared)


def main(name="HuggingFaceTB/SmolLM2-360M-Instruct"):
    folder = snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.txt"])
    model, tokenizer = (
        decoding.load_model(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )
    template = yaml.safe_load((DEMO / "prompts/solve.yaml").read_text())
    riddles = read_table(DEMO / "riddles.csv", ["riddle"])["riddle"]
    workloads = {
        "30 riddles": list(riddles),
        "8 riddles, 8 samples each": list(riddles[:8]) * 8,
    }
    for title, texts in workloads.items():
        chats = [as_chat(render(template, riddle=text)) for text in texts]
        prompts = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, return_dict=False
        )
        texts_of = {}
        for generate in (ours, stock_with_prefix_cache, stock):
            seconds = []
            for _ in range(3):
                started = time.perf_counter()
                replies = generate(model, tokenizer, prompts)
                seconds.append(time.perf_counter() - started)
            texts_of[generate] = tokenizer.batch_decode(replies, skip_special_tokens=True)
            same = sum(map(str.__eq__, texts_of[generate], texts_of[ours], strict=False))
            print(f"{title:28}{generate.__name__:26}{min(seconds):6.1f} s  {same} replies as ours")


if __name__ == "__main__":
    main(*sys.argv[1:])
