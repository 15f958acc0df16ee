"""Batched generation on a CPU, in which no shared prompt prefix is computed twice.

A batch is packed into one sequence, the trie of its prompts. Each token has a slot in the
key-value cache, and an attention mask shows it only the slots of its own ancestors. So there is no
padding, the examples that open every prompt cost one row's work, and a finished row costs nothing.
"""

import math
import random
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from transformers.masking_utils import sdpa_mask

from metar.errors import MetarError
from metar.models.precision import has_fast_bfloat16

# Every row attends over the whole pack, so packs are kept small.
MAX_ROWS = 64
PROMPT_SLOTS = 2048
REPLY_SLOTS = 4096
PREFILL_CHUNK = 512


@dataclass(frozen=True)
class Task:
    prompt: Sequence[int]
    max_tokens: int
    temperature: float = 1.0
    top_p: float = 1.0
    top_k: int | None = None
    seed: int = 0
    choices: dict[int, float] = field(default_factory=dict)
    """If given, the only tokens allowed, each with a bias on its logit."""


class Token(NamedTuple):
    task: int
    id: int
    log_probability: float
    is_last: bool


@dataclass
class _Row:
    index: int
    task: Task
    tokens: list[int]
    random: random.Random


def load_model(folder: Path | str) -> Any:
    config = transformers.AutoConfig.from_pretrained(folder)
    layers = set(getattr(config, "layer_types", None) or ["full_attention"])
    if config.is_encoder_decoder or layers != {"full_attention"}:
        raise MetarError(
            f"{folder}: on a CPU only decoder models with full attention run, such as Llama, Qwen "
            "and SmolLM. Serve this one yourself, and list it as an endpoint."
        )
    dtype = torch.bfloat16 if has_fast_bfloat16() else torch.float32
    transformers.AttentionInterface.register("grouped_sdpa", _grouped_attention)
    transformers.AttentionMaskInterface.register("grouped_sdpa", sdpa_mask)
    return transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, attn_implementation="grouped_sdpa"
    )


def _grouped_attention(
    _: Any, query: Any, key: Any, value: Any, mask: Any, scaling: float, **__: Any
) -> tuple[torch.Tensor, None]:
    """Given a mask, the stock function copies the whole cache for each head that shares it."""
    is_causal = mask is None and query.shape[2] > 1
    output = torch.nn.functional.scaled_dot_product_attention(
        query, key, value, mask, is_causal=is_causal, scale=scaling, enable_gqa=True
    )
    return output.transpose(1, 2).contiguous(), None


def stop_tokens(model: Any, tokenizer: Any) -> set[int]:
    listed = model.generation_config.eos_token_id
    return {tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])} - {None}


def generate(
    model: Any, tasks: Sequence[Task], stop: Collection[int]
) -> Iterator[tuple[int, list[int]]]:
    """Yield each task's index and reply as it ends. A reply includes its stop token."""
    replies = defaultdict(list)
    for token in chain.from_iterable(stream(model, tasks, stop)):
        replies[token.task].append(token.id)
        if token.is_last:
            yield token.task, replies.pop(token.task)


def stream(model: Any, tasks: Sequence[Task], stop: Collection[int]) -> Iterator[list[Token]]:
    """Yield the tokens of each forward pass."""
    rows = [
        _Row(i, task, list(task.prompt), random.Random(task.seed)) for i, task in enumerate(tasks)
    ]
    waiting = deque(sorted(rows, key=lambda row: row.tokens))
    longest = max((len(task.prompt) + task.max_tokens for task in tasks), default=0)
    pack = _Pack(model, capacity=longest + PROMPT_SLOTS + REPLY_SLOTS + MAX_ROWS)
    while waiting:
        live, logits = pack.admit(waiting)
        full_at = pack.used + REPLY_SLOTS
        while True:
            tokens = []
            for row, scores in zip(live, logits, strict=True):
                token, chance = _pick(scores, row)
                row.tokens.append(token)
                is_full = len(row.tokens) - len(row.task.prompt) >= row.task.max_tokens
                tokens.append(Token(row.index, token, math.log(chance), token in stop or is_full))
            yield tokens
            going_on = [place for place, token in enumerate(tokens) if not token.is_last]
            live = [live[place] for place in going_on]
            if not live or pack.used >= full_at:
                break
            logits = pack.extend(live, going_on)
        # Rows that outgrew the pack go on in smaller ones, which bounds the memory.
        waiting.extendleft(sorted(live, key=lambda row: row.tokens, reverse=True))


def _pick(logits: torch.Tensor, row: _Row) -> tuple[int, float]:
    """A token, and the chance that it had."""
    task = row.task
    if task.choices:
        return max(task.choices, key=lambda token: logits[token].item() + task.choices[token]), 1
    if task.temperature == 0:
        return int(logits.argmax()), 1
    logits, order = logits.float() / task.temperature, None
    if task.top_k or task.top_p < 1:
        logits, order = logits.topk(min(task.top_k or len(logits), len(logits)))
    chances = logits.softmax(0)
    cumulative = chances.cumsum(0)
    if task.top_p < 1:
        cumulative = cumulative[: int(torch.searchsorted(cumulative, task.top_p)) + 1]
    whole = float(cumulative[-1])
    place = int(torch.searchsorted(cumulative, row.random.random() * whole))
    return place if order is None else int(order[place]), float(chances[place]) / whole


class _Pack:
    def __init__(self, model: Any, capacity: int) -> None:
        self.model, self.capacity, self.used = model, capacity, 0
        self.layers = [_SlotLayer(self) for _ in range(model.config.num_hidden_layers)]
        self.cache = transformers.Cache(layers=list(self.layers))
        self.opening: list[int] = []  # the tokens in the first slots, which the next pack may reuse
        self.visible = torch.zeros(0, capacity, dtype=torch.bool)  # row, slot

    def admit(self, waiting: deque[_Row]) -> tuple[list[_Row], torch.Tensor]:
        """Start a new pack with as many waiting rows as fit. Returns them and their next logits."""
        first = waiting[0].tokens
        self.used = _shared_length(self.opening, first[:-1])
        previous, path = first[: self.used], list(range(self.used))
        self.opening = list(first)
        rows: list[_Row] = []
        paths: list[list[int]] = []
        nodes: list[tuple[int, int]] = []  # for each new slot, the row and depth that first need it
        while waiting and len(rows) < MAX_ROWS:
            tokens = waiting[0].tokens
            shared, free = _shared_length(previous, tokens), self.used + len(nodes)
            end = free + len(tokens) - shared
            if rows and (end > len(first) + PROMPT_SLOTS or len(tokens) == shared <= self.used):
                break
            previous, path = tokens, [*path[:shared], *range(free, end)]
            nodes += [(len(rows), depth) for depth in range(shared, len(tokens))]
            rows.append(waiting.popleft())
            paths.append(path)

        self.visible = torch.zeros(len(rows), self.capacity, dtype=torch.bool)
        for place, path in enumerate(paths):
            self.visible[place, path] = True
        last_slots = {path[-1] for path in paths}
        logits_at: dict[int, torch.Tensor] = {}
        for start in range(0, len(nodes), PREFILL_CHUNK):
            chunk = nodes[start : start + PREFILL_CHUNK]
            slots = range(self.used, self.used + len(chunk))
            wanted = [offset for offset, slot in enumerate(slots) if slot in last_slots]
            # Slots rise along a path, so a token's ancestors are its row's slots up to its own.
            mask = self.visible[[place for place, _ in chunk]].tril(self.used)
            logits = self._forward([(rows[place], depth) for place, depth in chunk], mask, wanted)
            logits_at.update(zip((slots[offset] for offset in wanted), logits, strict=True))
        return rows, torch.stack([logits_at[path[-1]] for path in paths])

    def extend(self, rows: list[_Row], places: list[int]) -> torch.Tensor:
        """Keep the rows at `places`, feed each its newest token, and return the next logits."""
        self.visible = self.visible[places]
        self.visible[:, self.used : self.used + len(rows)].fill_diagonal_(True)
        newest = [(row, len(row.tokens) - 1) for row in rows]
        return self._forward(newest, self.visible, list(range(len(rows))))

    @torch.no_grad()
    def _forward(
        self, tokens: list[tuple[_Row, int]], visible: torch.Tensor, wanted: list[int]
    ) -> torch.Tensor:
        output = self.model(
            input_ids=torch.tensor([[row.tokens[depth] for row, depth in tokens]]),
            position_ids=torch.tensor([[depth for _, depth in tokens]]),
            attention_mask=visible[None, None, :, : self.used + len(tokens)],
            past_key_values=self.cache,
            logits_to_keep=torch.tensor(wanted, dtype=torch.long),
            use_cache=True,
        )
        self.used += len(tokens)
        logits: torch.Tensor = output.logits[0]
        return logits


class _SlotLayer(transformers.DynamicLayer):  # type: ignore[misc]
    """A cache layer that writes in place. The stock one copies itself whole for each token."""

    def __init__(self, pack: _Pack) -> None:
        super().__init__()
        self.pack = pack
        self.buffers: list[torch.Tensor] = []

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        states = (key_states, value_states)
        if not self.buffers:
            self.buffers = [
                s.new_empty(*s.shape[:2], self.pack.capacity, s.shape[3]) for s in states
            ]
        start, end = self.pack.used, self.pack.used + key_states.shape[2]
        for buffer, new in zip(self.buffers, states, strict=True):
            buffer[:, :, start:end] = new
        keys, values = (buffer[:, :, :end] for buffer in self.buffers)
        return keys, values


def _shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    return sum(takewhile(bool, map(int.__eq__, one, other, strict=False)))
