"""What can be known of local weights before they are fetched, and whether they can be served."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from metar import hub
from metar.config import Settings, Weights
from metar.errors import MetarError
from metar.models.shape import Shape, gpu_memory_gb, read_shape, shape_of
from metar.models.weights import MODEL_FILES, base_of_adapter, folder_of

TEMPLATE_FILES = ["chat_template.jinja", "chat_template.json", "tokenizer_config.json"]
VLLMS_OWN_SHARE = 0.92
SET_FOR_EACH_PROMPT = {"messages", "add_generation_prompt"}


class Preview(NamedTuple):
    shape: Shape
    template: str
    """The text of the files that may hold its chat template."""


_seen_on_the_hub: dict[tuple[str, str | None], Preview] = {}


def preview(settings: Settings, name: str, *, is_to_fetch: bool) -> Preview | None:
    """None if there is no such model, which the check of its folder or its download says."""
    entry = settings.models[name]
    assert isinstance(entry, Weights)
    entry = base_of_adapter(entry, entry.folder) or entry
    try:
        if is_to_fetch and not entry.folder:
            return _of_hub_model(settings, entry)
        return _of_folder(entry.folder or folder_of(settings, name))
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise MetarError(f"models.{name}: {hub.explain(entry.weights, error)}") from error


def serving_problems(
    settings: Settings, name: str, model: Preview, *, is_served: bool
) -> Iterator[str]:
    entry, shape = settings.models[name], model.shape
    assert isinstance(entry, Weights)
    readable = set(re.findall(r"\w+", model.template)) - SET_FOR_EACH_PROMPT
    for key in sorted(entry.chat_template_kwargs.keys() - readable):
        yield f"models.{name}.chat_template_kwargs: its chat template takes no {key!r}"
    context = entry.max_model_len or shape.context
    if context > shape.context and not shape.config.get("rope_scaling"):
        yield f"models.{name}.max_model_len is {context:,}, but it reads {shape.context:,} tokens"
    if not is_served or settings.compute.device == "cpu":
        return
    if not shape.splits_into(entry.gpus):
        yield (
            f"models.{name}: {entry.gpus} `gpus` cannot share its {shape.heads} heads and "
            f"{shape.key_value_heads} key-value heads"
        )
    needed = shape.served_bytes + context * shape.cached_bytes_per_token
    memory_gb = gpu_memory_gb(settings)
    room = entry.gpus * memory_gb * 2**30 * (entry.gpu_memory_utilization or VLLMS_OWN_SHARE)
    if needed > room:
        shorter = ", or lower its `max_model_len`" if shape.served_bytes < room else ""
        yield (
            f"models.{name}: its weights and one sequence of {context:,} tokens take "
            f"{needed / 2**30:,.0f} GB, and will not fit vLLM's share of {entry.gpus} GPUs of "
            f"{memory_gb:g} GB (compute.gpu_memory_gb). Raise its `gpus` or "
            f"`gpu_memory_utilization`{shorter}"
        )


def _of_hub_model(settings: Settings, entry: Weights) -> Preview | None:
    where = settings, entry.weights, entry.revision
    if folder := hub.fetched(*where, MODEL_FILES):
        return _of_folder(folder)
    if where[1:] not in _seen_on_the_hub:
        with hub.preview(*where, ["config.json", *TEMPLATE_FILES]) as (folder, headers):
            shape = shape_of(entry.weights, (folder / "config.json").read_bytes(), headers)
            _seen_on_the_hub[where[1:]] = Preview(shape, _template(folder))
    return _seen_on_the_hub[where[1:]]


def _of_folder(folder: Path) -> Preview | None:
    return Preview(read_shape(folder), _template(folder)) if folder.is_dir() else None


def _template(folder: Path) -> str:
    files = (folder / name for name in TEMPLATE_FILES)
    return "\n".join(file.read_text("utf-8") for file in files if file.exists())
