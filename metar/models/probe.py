"""One small call to each endpoint, so that a wrong key, name or parameter is found before a run."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

import httpx2
import msgspec

from metar.config import Endpoint, Settings
from metar.config.section import unknown
from metar.errors import MetarError
from metar.files import digest
from metar.models.connection import NETWORK_ERRORS, Client, url_of
from metar.models.door import Door
from metar.models.endpoint import PROMPT, Caller
from metar.models.exchange import CHECK, Request
from metar.models.faults import NoReply

log = logging.getLogger(__name__)

RETRIES = 2
SECONDS_TO_LIST = 30
# A full run takes a day or two.
SHORTEST_NOTICE = timedelta(days=2)


class _Listed(msgspec.Struct):
    id: str
    shutdown_date: date | None = None


class _List(msgspec.Struct):
    data: list[_Listed]


def probe(settings: Settings, name: str, *, may_spend: bool = True) -> Iterator[str]:
    """What is wrong with the endpoint.

    For a run, a probe that passed is cached for that address and key, since the run's replies may
    all be cached too. A mere check asks a free endpoint afresh, and a paid one only for its models.
    """
    try:
        yield from _problems(settings, name, may_spend)
    except MetarError as error:
        yield str(error)


def _problems(settings: Settings, name: str, may_spend: bool) -> Iterator[str]:
    entry = settings.models[name]
    assert isinstance(entry, Endpoint)
    response = asyncio.run(_ask_for_models(entry))
    models = _models_in(response)
    if entry.is_paid and not may_spend:
        yield from _seen_for_free(name, entry, response, [model.id for model in models])
    if closes := next((model.shutdown_date for model in models if model.id == entry.model), None):
        if closes - date.today() < SHORTEST_NOTICE:
            yield f"models.{name}: its provider shuts {entry.model} down on {closes}"
            return
        log.warning(f"{name}: its provider will shut {entry.model} down on {closes}")
    setup = [str(entry.base_url), entry.key(), entry.max_tokens_field, entry.flex]
    request = Request(CHECK, name, PROMPT, sample=int(digest(setup)[:8], 16))
    impatient = entry.model_copy(update={"retries": min(entry.retries, RETRIES)})
    door = Door(settings.model_copy(update={"models": {name: impatient}}), CHECK)
    if may_spend:
        door.ask_all([request])
    elif not entry.is_paid:
        asyncio.run(_ask_afresh(Caller(name, impatient, entry.checked_key(), door.budget), request))


async def _ask_afresh(caller: Caller, request: Request) -> None:
    async with caller.client:
        await caller.reply(request, keep=lambda _: None)


def _seen_for_free(
    name: str, entry: Endpoint, response: httpx2.Response | None, listed: list[str]
) -> Iterator[str]:
    if response is None:
        yield f"models.{name}: no connection to {entry.address}"
    elif response.status_code == httpx2.codes.UNAUTHORIZED:
        yield f"models.{name}: {entry.address} refuses the key in {entry.api_key_env}"
    elif listed and entry.model not in listed:
        yield f"models.{name}: {unknown('model', entry.model, listed)}"


async def _ask_for_models(entry: Endpoint) -> httpx2.Response | None:
    with suppress(*NETWORK_ERRORS, NoReply):
        async with Client(entry, entry.checked_key()) as client, asyncio.timeout(SECONDS_TO_LIST):
            return await client.get(url_of(entry, "models"))
    return None


def _models_in(response: httpx2.Response | None) -> list[_Listed]:
    """A server need not list its models at all. Only OpenAI says when each shuts down."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(response.content if response else b"", type=_List).data
    return []
