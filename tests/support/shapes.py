"""Real architectures at their real sizes, as a config and the header of weights that are absent."""

import json
import math
import struct


def qwen(hidden, feed_forward, layers, heads, vocabulary=151936, **more):
    return {
        "model_type": "qwen3",
        "hidden_size": hidden,
        "intermediate_size": feed_forward,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "num_key_value_heads": 8,
        "head_dim": 128,
        "vocab_size": vocabulary,
        "max_position_embeddings": 40960,
        **more,
    }


PAPERS = {
    "qwen3-8b": qwen(4096, 12288, 36, 32),
    "qwen3-14b": qwen(5120, 17408, 40, 40),
    "qwq-32b": qwen(5120, 27648, 64, 40, 152064),
}
SHAPES = PAPERS | {
    "qwen3-0.6b": qwen(1024, 3072, 28, 16, tie_word_embeddings=True),
    "qwen3-30b-a3b": qwen(
        2048, 6144, 48, 32, num_key_value_heads=4, num_experts=128, moe_intermediate_size=768
    ),
}


def header(config):
    """Like Qwen's own files, it has the output layer even where that is tied."""
    hidden, width = config["hidden_size"], config["head_dim"]
    inner = config.get("moe_intermediate_size", config["intermediate_size"])
    rows = dict.fromkeys(["embed_tokens", "lm_head"], config["vocab_size"])
    for layer in range(config["num_hidden_layers"]):
        rows |= {f"{layer}.{n}": width * config["num_attention_heads"] for n in "qo"}
        rows |= {f"{layer}.{n}": width * config["num_key_value_heads"] for n in "kv"}
        rows |= {f"{layer}.mlp.{n}": inner for n in range(3 * config.get("num_experts", 1))}
    tensors, start = {}, 0
    for name, count in rows.items():
        end = start + 2 * math.prod(shape := [count, hidden])
        tensors[f"{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, end]}
        start = end
    text = json.dumps(tensors).encode()
    return struct.pack("<Q", len(text)) + text


def write_shape(name, folder, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(SHAPES[name] | changes))
    (folder / "model.safetensors").write_bytes(header(SHAPES[name]))
    return folder
