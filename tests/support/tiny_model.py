"""A real Llama of a few thousand weights, taught to answer "cat" or "dog" to anything."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

WORDS = ["[end]", "[unk]", "[user]", "[assistant]", "<answer>", "</answer>", "cat", "dog"]
WORDS += ["true", "false", *"abcdefghijklmnopqrstuv"]
TEMPLATE = (
    "{% for m in messages %}[{{ m.role }}] {{ m.content }} [end] {% endfor %}"
    "{% if add_generation_prompt %}[assistant] {% endif %}"
)


def untrained(hidden_size=32):
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=len(WORDS),
        hidden_size=hidden_size,
        intermediate_size=2 * hidden_size,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=512,
        initializer_range=0.3,
        eos_token_id=0,
        pad_token_id=0,
        bos_token_id=None,
    )
    return LlamaForCausalLM(config).eval()


def new_tokenizer():
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[unk]"))
    words.pre_tokenizer, words.decoder = pre_tokenizers.WhitespaceSplit(), decoders.WordPiece()
    return PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="[end]", pad_token="[end]", chat_template=TEMPLATE
    )


def build(folder):
    torch.set_num_threads(1)  # on busy cores, two threads take a hundred times as long
    tokenizer, model = new_tokenizer(), untrained()
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    replies = torch.tensor(
        [
            tokenizer.encode(f"[end] [assistant] <answer> {a} </answer> [end]")
            for a in ("cat", "dog")
        ]
    )
    for step in range(400):
        noise = torch.randint(1, len(WORDS), (8, 2 + step % 16)).repeat_interleave(2, dim=0)
        ids = torch.cat([noise, replies.repeat(8, 1)], dim=1)
        labels = ids.clone()
        labels[:, :-4] = -100
        model(ids, labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def train_tiny(study, tiny_model):
    study.set("models.tiny", {"weights": str(tiny_model), "sampling": {"max_tokens": 6}})
    study.set("prompts.solve", [{"user": "a b {{ riddle }}"}])
    study.set("evaluation", {"models": [], "benchmarks": ["riddles"]})
    study.set("benchmarks.riddles", {"repeats": 50})
    study.config["training"] = {
        "gpus_per_node": 1,
        "learning_rate": 0.003,
        "batch_size": 4,
        "group_size": 4,
        "max_prompt_tokens": 32,
        "max_response_tokens": 6,
        "runs": [{"name": "trained", "backbone": "tiny", "steps": 6}],
    }


def riddles_about(study, answer, aliases=""):
    rows = [f"{letter} c d,{answer},{aliases}" for letter in "efghijkl"]
    (study.folder / "riddles.csv").write_text("\n".join(["riddle,answer,aliases", *rows]))
    study.config["riddles"] |= {"file": "riddles.csv", "holdout": 0}
    study.set("benchmarks.riddles.source", "riddles.csv")
