"""The reply in an endpoint's HTTP response."""

import re
from collections.abc import Mapping

from metar.config import Endpoint
from metar.models.faults import read_fault
from metar.models.messages import Reply, ending
from metar.models.payload import Object, first, parse, string
from metar.models.usage import list_price, read_cost, read_tokens

BYTES_PER_TOKEN = 4
BROKEN_OFF = re.compile(r"error|abort|cancel|timeout|insufficient_system_resource", re.IGNORECASE)
REASONING_PARTS = ("thinking", "reasoning")


def read_completion(
    status: int,
    headers: Mapping[str, str],
    content: bytes,
    entry: Endpoint,
    worst_usd: float,
    *,
    may_be_blank: bool = False,
) -> Reply:
    """Raises NoReply if there is none. `may_be_blank` trusts a model that ends at once."""
    body = parse(content)
    choice, usage = first(body.get("choices")), first(body.get("usage"))
    message, tokens = first(choice.get("message")), read_tokens(usage)
    text, reasoning = _text_and_reasoning(message)
    reason = _finish_reason(choice, message)
    listed_usd = list_price(tokens, entry.price, string(body.get("service_tier")))

    is_broken = status >= 300 or choice.get("error") or BROKEN_OFF.search(reason)
    is_at_the_cap = entry.max_tokens and tokens.output >= entry.max_tokens
    # Outages send blanks that "stop" after a few tokens, so that alone explains nothing.
    has_worked = reasoning.strip() or is_at_the_cap or (may_be_blank and tokens.output)
    is_explained = ending(reason) != "finished" or (reason and has_worked)
    if is_broken or not (text.strip() or is_explained):
        fault = read_fault(status, headers, content, body)
        fault.billed_usd = read_cost(usage, listed_usd)
        if tokens.input and not (is_broken or body.get("error")):  # its usage is the bill
            fault.may_be_billed = False
        fault.may_be_billed |= bool(text.strip() or reasoning.strip())
        raise fault

    unreported_usd = 0.0
    wrote_nothing = ending(reason) == "refused" and not (text or reasoning)
    if entry.price and not (tokens.input and (tokens.output or wrote_nothing)):  # it was not free
        seen = len((text + reasoning).encode()) // BYTES_PER_TOKEN
        unreported_usd = max(worst_usd, entry.price.of(0, seen))
    return Reply(
        text=text,
        finish_reason=reason or ("length" if is_at_the_cap else "stop"),
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        reasoning=reasoning or None,
        served_by=string(body.get("model")) or None,
        cost_usd=read_cost(usage, listed_usd, unreported_usd),
    )


def _finish_reason(choice: Object, message: Object) -> str:
    """A gateway says "stop" for a host's word that it does not know, and gives that beside it."""
    if message.get("refusal") and not message.get("content"):
        return "content_filter"
    reason, native = string(choice.get("finish_reason")), string(choice.get("native_finish_reason"))
    return native if reason in ("", "stop") and ending(native) != "finished" else reason


def _text_and_reasoning(message: Object) -> tuple[str, str]:
    content = message.get("content") or message.get("refusal")
    said: list[str] = []
    thought: list[str] = []
    for part in content if isinstance(content, list) else [content]:
        is_reasoning = first(part).get("type") in REASONING_PARTS or first(part).get("thought")
        (thought if is_reasoning else said).append(_flat(part))
    apart = _flat(message.get("reasoning")) or _flat(message.get("reasoning_content"))
    return "".join(said), apart or "".join(thought)


def _flat(value: object) -> str:
    """The text of a string, a part, or a list of either."""
    if isinstance(value, list):
        return "".join(map(_flat, value))
    if isinstance(value, dict):
        return "".join(_flat(value.get(name)) for name in ("text", *REASONING_PARTS))
    return string(value)
