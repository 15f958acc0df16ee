"""Whose fault a response without a reply is: the provider's, the setup's, or perhaps the prompt's.

The body decides, not the status alone: OpenRouter sends errors under 200, and OpenAI an empty
account under the 429 of a rate limit.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from metar.models.payload import Object, first

MAX_RETRY_AFTER = 3600
# A filter, a prompt's length and a wrong parameter all come under these.
REJECTING = (400, 403, 413, 422, 451)
# The provider itself says that it failed or is full, or a gateway that it never reached it.
UNBILLED_FAILURES = (500, 501, 503, 521, 522, 523, 525, 526, 529, 530)
# As under a rate limit, a tiny request may get through while real ones do not.
OVERLOADED = (503, 529)
# These only save a wait or a call. A fault of the setup that is not here fails the next call too.
OUT_OF_CREDIT = re.compile(
    r"insufficient_quota|(spend|usage)_limit_exceeded|credit.balance.(exhausted|is too low)"
    r"|all available credits"
)
WRONG_SETUP = re.compile(r"unsupported_(parameter|value)|\bkey (is )?(disabled|not valid|limit)")
# Some gateways give a prompt's fault the status of their own.
OF_THE_PROMPT = re.compile(
    r"content.(filter|policy)|invalid_prompt|sensitive|moderat|context.length|request too large"
)


@dataclass
class RequestFailed(Exception):
    message: str
    status: int = 0
    retry_after: float = 0
    is_retryable: bool = False
    """The same request may succeed later."""
    may_be_the_prompt: bool = False
    """Other prompts may succeed."""
    may_be_an_outage: bool = False
    """That is the likelier cause, so other calls should wait too."""
    may_be_billed: bool = False
    """The model may have run, at a cost that is not known."""
    billed_usd: float = 0

    def __str__(self) -> str:
        return self.message


def lost(message: str) -> RequestFailed:
    return RequestFailed(message, is_retryable=True, may_be_billed=True)


def read_fault(
    status: int, headers: Mapping[str, str], content: bytes, body: Object
) -> RequestFailed:
    given = body.get("error") or first(body.get("choices")).get("error") or body
    error = given if isinstance(given, dict) else {"message": given}
    was_accepted = status < 300
    if was_accepted and re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
        status = int(code)
    said = " ".join(content.decode(errors="replace").split())[:600]  # it may be a web page
    fault = RequestFailed(
        f"HTTP {status}: {said}", status, _seconds(headers.get("retry-after", ""))
    )
    words = " ".join(str(error.get(name)) for name in ("type", "code", "message")).lower()
    if OUT_OF_CREDIT.search(words) or (status in REJECTING and WRONG_SETUP.search(words)):
        return fault
    # OpenRouter names the host that failed, and may choose another next time.
    metadata = first(error.get("metadata"))
    is_one_hosts = status in (400, 404, 413, 422) and bool(metadata.get("provider_name"))
    was_broken_off = status < 300 or status in (408, 499) or status >= 500
    fault.is_retryable = (
        was_broken_off
        or is_one_hosts
        or status in (409, 424, 425, 429, 498)
        or (status == 402 and "retry-after" in headers)
    )
    fault.may_be_the_prompt = status in REJECTING or bool(
        status in (200, 429, 500) and OF_THE_PROMPT.search(words)
    )
    # One prompt can crash a server each time.
    if was_broken_off and status not in OVERLOADED and not fault.may_be_the_prompt:
        fault.may_be_the_prompt = fault.may_be_an_outage = True
    fault.may_be_billed = was_broken_off and (was_accepted or status not in UNBILLED_FAILURES)
    return fault


def _seconds(retry_after: str) -> float:
    try:
        return min(Retry().parse_retry_after(retry_after.partition(".")[0]), MAX_RETRY_AFTER)
    except InvalidHeader:
        return 0
