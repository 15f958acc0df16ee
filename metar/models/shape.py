"""A model's size and shape, from its config and the headers of its weights."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from metar.config import Settings
from metar.errors import MetarError

USUAL_GPU_MEMORY_GB = 80


class Shape(NamedTuple):
    tensors: tuple[int, ...]
    """The number of weights in each."""
    stored_bytes: int
    layers: int
    hidden: int
    heads: int
    key_value_heads: int
    head_width: int
    vocabulary: int
    context: int
    config: Mapping[str, Any]
    """The language model's part of config.json."""

    @property
    def weights(self) -> int:
        return sum(self.tensors)

    @property
    def is_quantized(self) -> bool:
        return bool(self.config.get("quantization_config"))

    @property
    def served_bytes(self) -> int:
        return self.stored_bytes if self.is_quantized else 2 * self.weights

    @property
    def cached_bytes_per_token(self) -> int:
        """Keys and values in bfloat16, in the layers that keep them for the whole context."""
        kinds = self.config.get("layer_types") or ["full_attention"] * self.layers
        latent = self.config.get("kv_lora_rank")
        width = latent or 2 * self.key_value_heads * self.head_width
        return 2 * width * kinds.count("full_attention")

    def splits_into(self, parts: int) -> bool:
        """Whether verl and vLLM can share the heads among this many GPUs."""
        shared = self.key_value_heads
        return not self.heads % parts and not (shared % parts and parts % shared)


def gpu_memory_gb(settings: Settings) -> float:
    return settings.compute.gpu_memory_gb or USUAL_GPU_MEMORY_GB


def read_shape(folder: Path) -> Shape:
    from huggingface_hub import get_local_safetensors_metadata
    from huggingface_hub.errors import NotASafetensorsRepoError, SafetensorsParsingError

    try:
        headers = get_local_safetensors_metadata(folder)
    except (NotASafetensorsRepoError, SafetensorsParsingError, OSError) as error:
        raise MetarError(f"the weights in {folder} cannot be read: {error}") from None
    return shape_of(str(folder), (folder / "config.json").read_bytes(), headers)


def shape_of(source: str, config_json: bytes, headers: Any) -> Shape:
    try:
        whole = json.loads(config_json)
        config = whole | whole.get("text_config", {})  # a model that also sees images nests it
        hidden, heads = config["hidden_size"], config["num_attention_heads"]
        layers, vocabulary = config["num_hidden_layers"], config["vocab_size"]
        context = config["max_position_embeddings"]
    except KeyError as error:
        raise MetarError(f"{source}: config.json has no {error}. Is it a decoder?") from None
    except ValueError as error:
        raise MetarError(f"{source}: config.json is not JSON: {error}") from None
    tensors = [
        tensor
        for file in headers.files_metadata.values()
        for name, tensor in file.tensors.items()
        if not (name == "lm_head.weight" and config.get("tie_word_embeddings"))
    ]
    return Shape(
        tensors=tuple(tensor.parameter_count for tensor in tensors),
        stored_bytes=sum(tensor.data_offsets[1] - tensor.data_offsets[0] for tensor in tensors),
        layers=layers,
        hidden=hidden,
        heads=heads,
        key_value_heads=config.get("num_key_value_heads") or heads,
        head_width=config.get("head_dim") or hidden // heads,
        vocabulary=vocabulary,
        context=context,
        config=config,
    )
