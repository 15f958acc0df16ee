"""The reply cache: a journal for each model. Only an index is kept in memory."""

import re
import time
from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from metar.config import Endpoint, Settings
from metar.files import digest
from metar.journal import Journal, Place, decoded, line_at
from metar.models.folders import endpoint_folder, weights_folder
from metar.models.identity import Servers
from metar.models.messages import REFUSED, Reply, Request
from metar.models.offline import is_offline
from metar.models.weights import read_manifest


class _Keyed(msgspec.Struct):
    key: str


class _Entry(_Keyed):
    stage: str
    model: str
    reply: Reply
    time: int | None = None


_ENTRY = msgspec.json.Decoder(_Entry)
_LEADING_KEY = re.compile(rb'\{"key":"([0-9a-f]+)"')


class ReplyCache:
    """A refused prompt is tried again at each run. Its refusal stands only where it cannot be."""

    def __init__(self, folder: Path, *, with_refusals: bool = False) -> None:
        self._journal, self._refusals = Journal(folder, _Keyed), Journal(folder / "refused", _Keyed)
        self._refused = {each.key for _, each in self._refusals.read_new() if with_refusals}
        self._places: dict[str, Place] = {}
        self._added: set[str] = set()
        self.reused: dict[str, float] = {}
        """When each reply was made that this job has taken from an earlier one."""
        self.refresh()

    def refresh(self) -> None:
        """Each job does this for gigabytes of replies, so only their keys are read."""
        for place, line in self._journal.new_lines():
            found = _LEADING_KEY.match(line)
            self._places[found[1].decode() if found else decoded(line, place, _ENTRY).key] = place

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, key: str) -> bool:
        return key in self._places or key in self._refused

    def get(self, key: str) -> Reply | None:
        if not (place := self._places.get(key)):
            return REFUSED if key in self._refused else None
        entry = decoded(line_at(place), place, _ENTRY)
        if key not in self._added:
            self.reused[key] = entry.time or place.path.stat().st_mtime
        return entry.reply

    def add(self, key: str, stage: str, model: str, reply: Reply) -> None:
        self._places[key] = self._journal.append(_Entry(key, stage, model, reply, int(time.time())))
        self._added.add(key)

    def add_refusal(self, key: str) -> None:
        self._refusals.append(_Keyed(key))


class Replies:
    """Where the reply to each request is, or will be."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._fingerprints: dict[str, dict[str, Any]] = {}
        self._by_name: dict[str, ReplyCache] = {}
        self._by_folder: dict[tuple[Path, bool], ReplyCache] = {}  # a model may have two names

    def of(self, model: str) -> ReplyCache:
        if model not in self._by_name:
            cache, entry = self.settings.cache, self.settings.model(model)
            if isinstance(entry, Endpoint):
                folder = endpoint_folder(cache, Servers(cache).identity(entry))
            else:
                folder = weights_folder(cache, read_manifest(self.settings, model).identity)
            if (place := (folder, is_offline(model))) not in self._by_folder:
                self._by_folder[place] = ReplyCache(folder, with_refusals=is_offline(model))
            self._by_name[model] = self._by_folder[place]
        return self._by_name[model]

    def refresh(self) -> None:
        """Take in what other jobs have added."""
        for cache in self._by_folder.values():
            cache.refresh()

    def describe_reuse(self) -> str:
        times = [made for cache in self._by_folder.values() for made in cache.reused.values()]
        if not times:
            return "no stored reply reused"
        days = dict.fromkeys(str(date.fromtimestamp(pick(times))) for pick in (min, max))
        return f"{len(times):,} stored replies reused, from {' to '.join(days)}"

    def key(self, request: Request) -> str:
        if request.model not in self._fingerprints:
            self._fingerprints[request.model] = self.settings.model(request.model).fingerprint()
        fingerprint = self._fingerprints[request.model]
        return digest([fingerprint, request.messages, request.sample, request.choices])
