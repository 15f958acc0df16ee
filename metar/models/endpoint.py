"""Calling an OpenAI-compatible endpoint: its limits, the one retry loop, and the books."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator
from contextlib import nullcontext
from typing import Any

import aiohttp
import httpx2
import msgspec
import openai

from metar.config import Endpoint
from metar.errors import MetarError
from metar.models.budget import Budget
from metar.models.completion import Filtered, Lost, NoReply, Oversized, Passing, read_completion
from metar.models.exchange import REFUSED, Keep, Reply, Request
from metar.models.pace import Pace
from metar.prompts import as_chat, prefill

log = logging.getLogger(__name__)

# Far above what a chat template adds to a message.
TEMPLATE_TOKENS = 100
BYTES_A_TOKEN = 4
OPENAI_HOSTS = ("api.openai.com", ".azure.com")
FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS = 1.0, 60.0
# Flex turns calls away, unbilled, for as long as it has no capacity.
FLEX_PATIENCE_SECONDS = 6 * 3600
SECONDS_BETWEEN_NOTICES = 10
# Shorter ones are placeholders such as "EMPTY", which a reply may contain by chance.
SHORTEST_SECRET = 12
MOST_REPLY_BYTES = 8_000_000  # 128,000 tokens, with the reasoning given twice, are some 1.5 MB

Body = dict[str, Any]


class Caller:
    """A `transport` takes the place of the network, and so of any proxy."""

    def __init__(
        self,
        name: str,
        entry: Endpoint,
        key: str | None,
        budget: Budget,
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        self.name, self.entry, self.key, self.budget = name, entry, key or "", budget
        self.slots = asyncio.Semaphore(entry.concurrency)
        self.pace = Pace(entry.requests_per_minute, entry.tokens_per_minute, budget.halt)
        self.fields = _fixed_fields(entry)
        self.next_notice = 0.0
        self.url = f"{str(entry.base_url).rstrip('/')}/chat/completions"
        self.client = openai.AsyncOpenAI(
            base_url=str(entry.base_url),
            api_key=key or "none",  # left out, the client would send OPENAI_API_KEY to any address
            max_retries=0,
            default_headers={"Accept-Encoding": "identity"},  # so that the cap is on what is kept
            timeout=None,  # it bounds each read, not the call, so a dripping reply outlives it
            http_client=openai.DefaultAioHttpClient(
                limits=httpx2.Limits(max_connections=entry.concurrency),
                event_hooks={"response": [_cap]},
                transport=transport,
            ),
        )

    async def reply(self, request: Request, keep: Keep, seed: int | None = None) -> Reply:
        """`keep` is given the reply before its cost is settled. A refused prompt is not kept."""
        async with self.slots:
            try:
                return await self._with_retries(request, self._body(request, seed), keep)
            except Filtered as error:
                log.warning(f"{self.name} refused one prompt: {error}")
                return REFUSED
            except NoReply as error:
                verb = "keeps failing" if isinstance(error, Passing) else "refuses the request"
                failure = MetarError(f"{self.name} ({self.entry.base_url}) {verb}: {error}")
                self.budget.halt.set(failure)  # before the slot goes to the next call
                raise failure from None

    async def _with_retries(self, request: Request, body: Body, keep: Keep) -> Reply:
        retries, patient_until = self.entry.retries, time.monotonic() + FLEX_PATIENCE_SECONDS
        backoff = FIRST_BACKOFF_SECONDS
        while True:
            try:
                return await self._attempt(request, body, keep)
            except Passing as error:
                turned_away = self.entry.flex and error.status == httpx2.codes.TOO_MANY_REQUESTS
                if not (turned_away and time.monotonic() < patient_until):
                    retries -= 1
                if retries < 0:
                    raise
                self._pause(max(backoff * random.uniform(1, 1.5), error.retry_after), error)
                backoff = min(2 * backoff, LONGEST_BACKOFF_SECONDS)

    def _pause(self, seconds: float, error: Passing) -> None:
        """The whole queue waits: what failed for one call would fail for the next."""
        self.pace.pause(seconds)
        if time.monotonic() > self.next_notice:
            self.next_notice = time.monotonic() + SECONDS_BETWEEN_NOTICES
            log.info(f"{self.name}: pausing for {seconds:.0f} s: {error}")

    async def _attempt(self, request: Request, body: Body, keep: Keep) -> Reply:
        prompt_bytes = sum(len(message.content.encode()) for message in request.messages)
        output_cap, price, ledger = self.entry.max_tokens or 0, self.entry.price, self.budget.ledger
        await self.pace.wait(prompt_bytes // BYTES_A_TOKEN + output_cap)  # providers count the cap
        most_input = prompt_bytes + TEMPLATE_TOKENS * len(request.messages)
        worst_usd = price.worst(most_input, output_cap) if price else 0
        async with self.budget.hold(request, worst_usd) if self.entry.is_paid else nullcontext():
            try:
                reply = await self._post(body, prefill(request.messages), worst_usd)
            except NoReply as error:
                if not isinstance(error, Lost | Oversized):
                    ledger.hold(request, -worst_usd)
                raise
            keep(reply)
            ledger.settle(request, reply, worst_usd)
        return reply

    def _body(self, request: Request, seed: int | None) -> Body:
        body = self.fields | {"messages": as_chat(request.messages)}
        if prefill(request.messages):  # vLLM's fields: only weights get such prompts
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        return body if seed is None else body | {"seed": seed}

    async def _post(self, body: Body, begun: str, worst_usd: float) -> Reply:
        try:
            async with asyncio.timeout(self.entry.timeout_seconds):
                raw = await self.client.post(self.url, body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            raw = error.response
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, Oversized):
                raise error.__cause__ from None
            kind = Passing if _never_connected(error) else Lost
            raise kind(f"no connection ({error.__cause__})") from error
        except TimeoutError as error:
            raise Lost(f"no reply in {self.entry.timeout_seconds:g} s") from error
        content = raw.content
        if len(self.key) >= SHORTEST_SECRET or (self.key and raw.is_error):
            content = content.replace(self.key.encode(), b"[key]")  # some providers repeat it
        reply = read_completion(raw.status_code, raw.headers, content, self.entry, worst_usd)
        return msgspec.structs.replace(reply, text=begun + reply.text)


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.stream:
            if (size := size + len(chunk)) > MOST_REPLY_BYTES:
                raise Oversized(f"its reply is past the limit of {MOST_REPLY_BYTES / 1e6:.0f} MB")
            yield chunk

    async def aclose(self) -> None:
        await self.stream.aclose()


async def _cap(response: httpx2.Response) -> None:
    response.stream = _Capped(response.stream)


def _fixed_fields(entry: Endpoint) -> Body:
    fields = entry.sampling.model_dump(exclude={"max_tokens"}, exclude_none=True)
    if entry.max_tokens:
        is_openai = str(entry.base_url.host).endswith(OPENAI_HOSTS)
        usual_field = "max_completion_tokens" if is_openai else "max_tokens"
        fields[entry.max_tokens_field or usual_field] = entry.max_tokens
    if entry.flex:
        fields["service_tier"] = "flex"
    return entry.extra_body | fields | {"model": entry.model}


def _never_connected(error: BaseException | None) -> bool:
    while error and not isinstance(error, aiohttp.ClientConnectorError):
        error = error.__cause__
    return error is not None
