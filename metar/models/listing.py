"""What a server says of its models when it is asked for their list, which costs nothing."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import httpx2
import msgspec

from metar.config import Endpoint
from metar.models.connection import NETWORK_ERRORS, Client, url_of
from metar.models.faults import RequestFailed

SECONDS_TO_LIST = 15


class Listed(msgspec.Struct):
    id: str
    shutdown_date: date | None = None
    """OpenAI's."""
    root: Any = None
    """vLLM's and SGLang's: the path or hub id of the weights."""
    meta: Any = None
    """llama.cpp's: their sizes."""


class Report(NamedTuple):
    weights: str | None
    status: int | None
    """None if the server could not be reached."""


class _List(msgspec.Struct):
    data: list[Listed]


async def ask_for_models(entry: Endpoint) -> httpx2.Response | None:
    with suppress(*NETWORK_ERRORS, RequestFailed):
        async with Client(entry, entry.checked_key()) as client, asyncio.timeout(SECONDS_TO_LIST):
            return await client.get(url_of(entry, "models"))
    return None


def models_in(response: httpx2.Response | None) -> list[Listed]:
    """A server need not list its models at all."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(response.content if response else b"", type=_List).data
    return []


def reported_weights(entries: Mapping[str, Endpoint]) -> dict[str, Report]:
    async def ask_all() -> list[httpx2.Response | None]:
        return await asyncio.gather(*map(ask_for_models, entries.values()))

    responses = zip(entries.items(), asyncio.run(ask_all()), strict=True)
    return {
        name: Report(_weights(entry, models_in(said)), said.status_code if said else None)
        for (name, entry), said in responses
    }


def _weights(entry: Endpoint, models: list[Listed]) -> str | None:
    for model in models:
        if model.id == entry.model:
            return str(model.root) if model.root else _sizes(model)
    # A server of one model may answer to any name, and list the name of its weights.
    return str(models[0].root or models[0].id) if len(models) == 1 else None


def _sizes(model: Listed) -> str | None:
    meta = model.meta if isinstance(model.meta, dict) else {}
    return f"of {meta['size']} bytes" if "n_params" in meta and "size" in meta else None
