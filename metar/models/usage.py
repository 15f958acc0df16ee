"""What a call used and cost. Providers differ, and where two figures disagree the larger counts."""

from typing import NamedTuple

from metar.config.models import Price
from metar.models.payload import Object, amount, first, largest

FLEX_PRICE_SHARE = 0.5
PRICE_SHARE_OF_TIER = {"flex": FLEX_PRICE_SHARE, "priority": 2.5}  # the most that OpenAI lists
XAI_TICKS_PER_DOLLAR = 1e10
UPSTREAM_PARTS = ("prompt", "completions", "request")


class Tokens(NamedTuple):
    input: int
    output: int
    cached: int
    written: int
    """`cached` and `written` are the parts of `input` read from and put in the provider's cache."""


def read_tokens(usage: Object) -> Tokens:
    prompt = largest(usage, "prompt_tokens", "input_tokens")
    details = first(usage.get("prompt_tokens_details"))
    cached = largest(details, "cached_tokens")
    written = largest(details, "cache_write_tokens", "cache_creation_tokens")
    # Anthropic counts its cache beside the prompt, unless a gateway restates it in OpenAI's way.
    read = largest(usage, "cache_read_input_tokens")
    created = largest(usage, "cache_creation_input_tokens")
    if not details or read + created > prompt:
        prompt += read + created
    hit = largest(usage, "prompt_cache_hit_tokens", "num_cached_tokens")  # DeepSeek, Mistral
    prompt = max(prompt, hit + largest(usage, "prompt_cache_miss_tokens"))
    written = min(max(written, created), prompt)
    cached = min(max(cached, read, hit), prompt - written)

    # OpenAI counts reasoning in the completion. xAI and Gemini count it only in the total.
    completion = largest(usage, "completion_tokens", "output_tokens")
    reasoning = max(
        largest(first(fields), "reasoning_tokens")
        for fields in (
            usage,
            *map(usage.get, ("completion_tokens_details", "output_tokens_details")),
        )
    )
    if reasoning > completion:
        completion += reasoning
    completion = max(completion, largest(usage, "total_tokens") - prompt)
    return Tokens(int(prompt), int(completion), int(cached), int(written))


def list_price(tokens: Tokens, price: Price | None, service_tier: str) -> float:
    return price.of(*tokens) * PRICE_SHARE_OF_TIER.get(service_tier, 1) if price else 0


def read_cost(usage: Object, listed_usd: float, unreported_usd: float = 0) -> float:
    """`unreported_usd` stands in for the model's work, if the provider puts no price on that."""
    charged = max(
        _total(usage.get("cost")),
        largest(usage, "total_cost", "estimated_cost"),
        largest(usage, "cost_in_usd_ticks") / XAI_TICKS_PER_DOLLAR,
    )
    details = first(usage.get("cost_details"))
    parts = (amount(details.get(f"upstream_inference_{part}_cost")) for part in UPSTREAM_PARTS)
    upstream = max(largest(details, "upstream_inference_cost"), sum(parts))
    # With the user's own provider key, OpenRouter's charge is only its fee. Otherwise it holds
    # the upstream cost already.
    is_own_key = usage.get("is_byok")
    is_fee = round(upstream - charged, 9) > 0 if is_own_key is None else is_own_key
    fee, work = (charged, upstream) if is_fee else (0, max(charged, upstream))
    return fee + max(work or unreported_usd, listed_usd)


def _total(cost: object) -> float:
    """A number, or an object of parts with or without their total."""
    if not isinstance(cost, dict):
        return amount(cost)
    totals = [amount(usd) for name, usd in cost.items() if name.startswith("total")]
    parts = [amount(usd) for name, usd in cost.items() if not name.startswith("total")]
    return max(totals, default=0) or sum(parts)
