"""Calling an OpenAI-compatible endpoint: its limits, the one retry loop, and the books."""

import asyncio
import logging
import math
import random
import re
import time
from contextlib import nullcontext
from typing import Any

import httpx2
import msgspec

from metar.config import Endpoint
from metar.errors import MetarError
from metar.models.budget import Budget
from metar.models.completion import BYTES_PER_TOKEN, read_completion
from metar.models.connection import NETWORK_ERRORS, Client, no_connection, secrets_of, url_of
from metar.models.faults import RequestFailed, lost
from metar.models.messages import CHECK, REFUSED, Reply, Request, StoreReply
from metar.models.rate_limiter import RateLimiter
from metar.prompts import Message, as_chat, prefill

log = logging.getLogger(__name__)

PROMPT = (Message("user", "Reply with the one word: ready"),)
"""Any model that works takes it."""
# Far above what a chat template adds to a message.
TEMPLATE_TOKENS = 100
FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 1.0, 60.0
# Flex turns calls away, unbilled, for as long as it has no capacity.
FLEX_PATIENCE_SECONDS = 6 * 3600
SECONDS_BETWEEN_NOTICES = 10
# Shorter ones are placeholders such as "EMPTY", which a reply may contain by chance.
MIN_SECRET_LENGTH = 12
GIVE_A_PRICE = "give `price: {input: X, output: Y}`"

Body = dict[str, Any]


class EndpointClient:
    """A `transport` takes the place of the network, and so of any proxy."""

    def __init__(
        self,
        name: str,
        entry: Endpoint,
        key: str | None,
        budget: Budget,
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        self.name, self.entry, self.budget = name, entry, budget
        self._secrets = secrets_of(entry, key or "")
        self.slots = asyncio.Semaphore(entry.concurrency)
        self.rate_limiter = RateLimiter(
            entry.requests_per_minute, entry.tokens_per_minute, budget.stop
        )
        self.fields, self.url = _fixed_fields(entry), url_of(entry, "chat/completions")
        self.client = Client(entry, key, transport)
        self._is_own_server = transport is not None  # seeded, so a blank would only come again
        self.next_notice = 0.0
        self._is_paid, self._has_charged, self._has_overrun = entry.is_paid, False, False
        self._worked_at = 0.0  # when the latest request that succeeded was sent
        self._checking = asyncio.Lock()

    async def reply(self, request: Request, keep: StoreReply, seed: int | None = None) -> Reply:
        """`keep` is given the reply before its cost is settled. A refused prompt is not kept."""
        async with self.slots:
            try:
                return await self._reply_or_refusal(request, self._body(request, seed), keep)
            except RequestFailed as fault:
                verb = "keeps failing" if fault.is_retryable else "refuses the request"
                failure = MetarError(f"{self.name} ({self.entry.address}) {verb}: {fault}")
                self.budget.stop.set(failure)  # before the slot goes to the next call
                raise failure from None

    async def _reply_or_refusal(self, request: Request, body: Body, keep: StoreReply) -> Reply:
        """A fault is the prompt's only if the model answers a request that is sent after it."""
        try:
            return await self._with_retries(request, body, keep, self.entry.retries)
        except RequestFailed as fault:
            if not fault.may_be_the_prompt or request.messages == PROMPT:
                raise
            refusal = fault
        await self._check_works_after(time.monotonic(), request.model, self.entry.retries)
        if refusal.is_retryable:  # it may have been an outage, which has just ended
            try:
                return await self._with_retries(request, body, keep, retries=0)
            except RequestFailed as fault:
                if not fault.may_be_the_prompt:
                    raise
            # Or the outage only let up for a moment. Retries would outlast it, and hide that.
            await self._check_works_after(time.monotonic(), request.model, retries=0)
        log.warning(f"{self.name} refused one prompt: {refusal}")
        return REFUSED

    async def _check_works_after(self, moment: float, model: str, retries: int) -> None:
        async with self._checking:  # one check serves all that were turned down before it
            if self._worked_at < moment:
                check = Request(CHECK, model, PROMPT)
                await self._with_retries(check, self._body(check, None), lambda _: None, retries)

    async def _with_retries(
        self, request: Request, body: Body, keep: StoreReply, retries: int
    ) -> Reply:
        backoff, patient_until = FIRST_BACKOFF_SECONDS, time.monotonic() + FLEX_PATIENCE_SECONDS
        failed_at = math.inf
        while True:
            try:
                return await self._attempt(request, body, keep)
            except RequestFailed as fault:
                turned_away = self.entry.flex and fault.status == httpx2.codes.TOO_MANY_REQUESTS
                if not (turned_away and time.monotonic() < patient_until):
                    retries -= 1
                if retries < 0 or not fault.is_retryable:
                    raise
                others_work, failed_at = self._worked_at > failed_at, time.monotonic()
                alone = fault.may_be_the_prompt and (others_work or not fault.may_be_an_outage)
                seconds = max(backoff * random.uniform(1, 1.5), fault.retry_after)
                await self._wait(seconds, fault, alone=alone)
                backoff = min(2 * backoff, MAX_BACKOFF_SECONDS)

    async def _wait(self, seconds: float, fault: RequestFailed, *, alone: bool) -> None:
        if time.monotonic() > self.next_notice:
            self.next_notice = time.monotonic() + SECONDS_BETWEEN_NOTICES
            log.info(f"{self.name}: pausing for {seconds:.0f} s: {fault}")
        if alone:
            await self.budget.stop.sleep(seconds)
        else:  # the whole queue waits: what failed for one call would fail for the next
            self.rate_limiter.pause(seconds)

    async def _attempt(self, request: Request, body: Body, keep: StoreReply) -> Reply:
        prompt_bytes = sum(len(message.content.encode()) for message in request.messages)
        output_cap, ledger = self.entry.max_tokens or 0, self.budget.ledger
        await self.rate_limiter.wait(
            prompt_bytes // BYTES_PER_TOKEN + output_cap
        )  # providers count the cap
        self._check_price()
        most_input = prompt_bytes + TEMPLATE_TOKENS * len(request.messages)
        hold = (
            self.budget.hold(request, self.entry, most_input) if self._is_paid else nullcontext(0)
        )
        async with hold as held_usd:
            sent_at = time.monotonic()
            try:
                reply = await self._post(body, prefill(request.messages), held_usd)
            except RequestFailed as fault:
                if not fault.may_be_billed or fault.billed_usd > held_usd:
                    ledger.release(request, held_usd, fault.billed_usd)
                raise
            self._worked_at = max(self._worked_at, sent_at)
            self._has_charged |= reply.cost_usd > 0
            # A probe that is kept is not sent again, and the next start would not know.
            fails_the_probe = self._has_charged and not self._is_paid and request.messages == PROMPT
            if not fails_the_probe:
                keep(reply)
            ledger.settle(request, reply, held_usd)
        if fails_the_probe:
            self._check_price()
        self._note_overrun(reply, held_usd)
        return reply

    def _check_price(self) -> None:
        """Without a price a call has no worst case, so no budget could hold."""
        if self._is_paid and self.entry.price is None:
            raise MetarError(f"models.{self.name} has a key but no price; {GIVE_A_PRICE}")
        if self._has_charged and not self._is_paid:
            raise MetarError(f"models.{self.name} is set up as free, but charges; {GIVE_A_PRICE}")

    def _note_overrun(self, reply: Reply, held_usd: float) -> None:
        cap = self.entry.max_tokens
        if (
            not self._has_overrun
            and cap
            and (reply.output_tokens > cap or reply.cost_usd > held_usd)
        ):
            self._has_overrun = True
            log.warning(
                f"{self.name}: a reply took {reply.output_tokens:,} tokens and "
                f"${reply.cost_usd:,.4f}, under a cap of {cap:,} and a worst case of "
                f"${held_usd:,.4f}. The budget allows for that from now on. Check its `price` "
                "and `max_tokens_field`."
            )

    def _body(self, request: Request, seed: int | None) -> Body:
        body = self.fields | {"messages": as_chat(request.messages)}
        if prefill(request.messages):  # vLLM's fields: only weights get such prompts
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        return body if seed is None else body | {"seed": seed}

    async def _post(self, body: Body, begun: str, worst_usd: float) -> Reply:
        try:
            async with asyncio.timeout(self.entry.timeout_seconds):
                raw = await self.client.post(self.url, json=body)
        except TimeoutError as error:
            raise lost(f"no reply in {self.entry.timeout_seconds:g} s") from error
        except NETWORK_ERRORS as error:
            raise no_connection(error) from error
        content = raw.content
        for secret in self._secrets:
            if len(secret) >= MIN_SECRET_LENGTH:
                content = content.replace(secret.encode(), b"[key]")
        try:
            reply = read_completion(
                raw.status_code,
                raw.headers,
                content,
                self.entry,
                worst_usd,
                may_be_blank=self._is_own_server,
            )
        except RequestFailed as fault:
            for secret in self._secrets:  # only now, since a short one may be part of the JSON
                whole = rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
                fault.message = re.sub(whole, "[key]", fault.message)
            raise
        return msgspec.structs.replace(reply, text=begun + reply.text)


def _fixed_fields(entry: Endpoint) -> Body:
    fields = entry.sampling.model_dump(exclude={"max_tokens"}, exclude_none=True)
    if entry.max_tokens:
        is_openai = entry.is_at_openai or str(entry.base_url.host).endswith(".azure.com")
        usual_field = "max_completion_tokens" if is_openai else "max_tokens"
        fields[entry.max_tokens_field or usual_field] = entry.max_tokens
    if entry.flex:
        fields["service_tier"] = "flex"
    return entry.extra_body | fields | {"model": entry.model}
