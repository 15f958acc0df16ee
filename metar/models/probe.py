"""One small call to each endpoint, so that a wrong key, name or parameter is found before a run."""

import asyncio
import logging
from collections.abc import Iterator
from datetime import date, timedelta

import httpx2

from metar.config import Endpoint, Settings
from metar.config.section import unknown
from metar.errors import MetarError
from metar.files import digest
from metar.models.client import ModelClient
from metar.models.endpoint import PROMPT, EndpointClient
from metar.models.listing import ask_for_models, models_in
from metar.models.messages import CHECK, Request

log = logging.getLogger(__name__)

RETRIES = 2
# A full run takes a day or two.
MIN_NOTICE = timedelta(days=2)


def probe(settings: Settings, name: str, *, may_spend: bool = True) -> Iterator[str]:
    """What is wrong with the endpoint.

    For a run, a probe that passed is cached for that address and key, and stands as long as the
    server answers at all. A mere check asks a free endpoint afresh, and a paid one for its models.
    """
    try:
        yield from _problems(settings, name, may_spend)
    except MetarError as error:
        yield str(error)


def _problems(settings: Settings, name: str, may_spend: bool) -> Iterator[str]:
    entry = settings.models[name]
    assert isinstance(entry, Endpoint)
    response = asyncio.run(ask_for_models(entry))
    models = models_in(response)
    if entry.is_paid and not may_spend:
        yield from _seen_for_free(name, entry, response, [model.id for model in models])
    if closes := next((model.shutdown_date for model in models if model.id == entry.model), None):
        if closes - date.today() < MIN_NOTICE:
            yield f"models.{name}: its provider shuts {entry.model} down on {closes}"
            return
        log.warning(f"{name}: its provider will shut {entry.model} down on {closes}")
    setup = [str(entry.base_url), entry.key(), entry.max_tokens_field, entry.flex]
    request = Request(CHECK, name, PROMPT, sample=int(digest(setup)[:8], 16))
    impatient = entry.model_copy(update={"retries": min(entry.retries, RETRIES)})
    client = ModelClient(settings.model_copy(update={"models": {name: impatient}}), CHECK)
    if may_spend and response is not None:
        client.ask_all([request])
    elif may_spend or not entry.is_paid:
        asyncio.run(
            _ask_afresh(
                EndpointClient(name, impatient, entry.checked_key(), client.budget), request
            )
        )


async def _ask_afresh(endpoint_client: EndpointClient, request: Request) -> None:
    async with endpoint_client.client:
        await endpoint_client.reply(request, keep=lambda _: None)


def _seen_for_free(
    name: str, entry: Endpoint, response: httpx2.Response | None, listed: list[str]
) -> Iterator[str]:
    if response is None:
        yield f"models.{name}: no connection to {entry.address}"
    elif response.status_code == httpx2.codes.UNAUTHORIZED:
        yield f"models.{name}: {entry.address} refuses the key in {entry.api_key_env}"
    elif listed and entry.model not in listed:
        yield f"models.{name}: {unknown('model', entry.model, listed)}"
