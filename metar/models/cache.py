"""The reply cache: a journal for each model. Only an index is kept in memory."""

from pathlib import Path
from typing import Any

import msgspec

from metar.config import Endpoint, Settings
from metar.files import digest
from metar.journal import Journal, Place, record_at
from metar.models.exchange import Reply, Request
from metar.models.weights import locate

FORMAT = "v1"


class _Keyed(msgspec.Struct):
    key: str


class _Entry(_Keyed):
    stage: str
    model: str
    reply: Reply


def replies_folder(cache: Path) -> Path:
    return cache / "replies" / FORMAT


class ReplyCache:
    def __init__(self, cache: Path, identity: str, *, hosted: bool) -> None:
        folder = replies_folder(cache) / ("endpoints" if hosted else "weights") / identity
        self._journal = Journal(folder, _Keyed)
        self._places: dict[str, Place] = {}
        self.refresh()

    def refresh(self) -> None:
        self._places.update((entry.key, place) for place, entry in self._journal.news())

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def get(self, key: str) -> Reply | None:
        place = self._places.get(key)
        return record_at(place, _Entry).reply if place else None

    def add(self, key: str, stage: str, model: str, reply: Reply) -> None:
        self._places[key] = self._journal.append(_Entry(key, stage, model, reply))


class Replies:
    """Where the reply to each request is, or will be."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._fingerprints: dict[str, dict[str, Any]] = {}
        self._by_name: dict[str, ReplyCache] = {}
        self._by_identity: dict[str, ReplyCache] = {}  # two names may stand for one model

    def of(self, model: str) -> ReplyCache:
        if model not in self._by_name:
            settings, entry = self.settings, self.settings.model(model)
            hosted = isinstance(entry, Endpoint)
            identity = digest(entry.source) if hosted else locate(settings, model).identity
            if identity not in self._by_identity:
                self._by_identity[identity] = ReplyCache(settings.cache, identity, hosted=hosted)
            self._by_name[model] = self._by_identity[identity]
        return self._by_name[model]

    def refresh(self) -> None:
        """Take in what other jobs have added."""
        for cache in self._by_identity.values():
            cache.refresh()

    def key(self, request: Request) -> str:
        if request.model not in self._fingerprints:
            self._fingerprints[request.model] = self.settings.model(request.model).fingerprint()
        fingerprint = self._fingerprints[request.model]
        return digest([fingerprint, request.messages, request.sample, request.choices])
