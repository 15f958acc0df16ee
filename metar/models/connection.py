"""The HTTP connection to an endpoint, and what it is told of the user.

OpenAI's own client class is not used: it sends its environment settings to any address.
"""

import json
import os
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

import aiohttp
import httpx2
import openai

from metar.config import Endpoint
from metar.config.models import check_header
from metar.models.faults import RequestFailed, lost

MAX_REPLY_BYTES = 8_000_000  # 128,000 tokens, with the reasoning given twice, are some 1.5 MB
NETWORK_ERRORS = (httpx2.HTTPError, aiohttp.ClientError, OSError)
OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Client(openai.DefaultAioHttpClient):
    def __init__(
        self, entry: Endpoint, key: str | None, transport: httpx2.AsyncBaseTransport | None = None
    ) -> None:
        headers = httpx2.Headers(_openai_headers() if entry.is_at_openai else {})
        headers["Authorization"] = f"Bearer {key or 'none'}"
        headers["Accept"] = "application/json"
        headers["Accept-Encoding"] = "identity"  # so that the cap is on what is kept
        super().__init__(
            headers=headers,
            # A redirect to another host drops the key, but would carry OpenAI's other headers.
            follow_redirects=not entry.is_at_openai,
            timeout=None,  # it bounds each read, not the call, so a dripping reply outlives it
            limits=httpx2.Limits(max_connections=entry.concurrency),
            event_hooks={"response": [_cap]},
            transport=transport,
        )

    async def close(self) -> None:
        await self.aclose()


def url_of(entry: Endpoint, route: str) -> httpx2.URL:
    base = httpx2.URL(str(entry.base_url))
    return base.copy_with(path=f"{base.path.rstrip('/')}/{route}")


def secrets_of(entry: Endpoint, key: str) -> list[str]:
    """The key and the query's values, as a provider may repeat them. The longest come first."""
    values = {part.split("=", 1)[-1] for part in (entry.base_url.query or "").split("&")}
    values |= {decode(value) for value in values for decode in (unquote, unquote_plus)} | {key}
    values |= {quote(value, safe="") for value in values} | {json.dumps(v)[1:-1] for v in values}
    values |= {value.replace("/", "\\/") for value in values}
    return sorted(values - {""}, key=len, reverse=True)


def no_connection(error: Exception) -> RequestFailed:
    """A request that never left cannot be billed."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, aiohttp.ClientConnectorError):
        cause = cause.__cause__
    # aiohttp's own errors end with the whole address, whose query may hold a key.
    fault = lost(f"no connection ({str(error).partition(', url=')[0] or type(error).__name__})")
    fault.may_be_billed = fault.may_be_the_prompt = fault.may_be_an_outage = cause is None
    return fault


def _openai_headers() -> dict[str, str]:
    headers = {}
    for name, variable in OPENAI_HEADERS.items():
        if value := os.environ.get(variable, "").strip():
            headers[name] = check_header(value, variable)
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        name, colon, value = check_header(line.strip(), "OPENAI_CUSTOM_HEADERS").partition(":")
        if colon:
            headers[name.strip()] = value.strip()
    return headers


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.stream:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:  # so this is no chat endpoint
                limit = f"{MAX_REPLY_BYTES / 1e6:.0f} MB"
                raise RequestFailed(f"its reply is past the limit of {limit}", may_be_billed=True)
            yield chunk

    async def aclose(self) -> None:
        await self.stream.aclose()


async def _cap(response: httpx2.Response) -> None:
    response.stream = _Capped(response.stream)
