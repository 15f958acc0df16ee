"""Which stored replies are an endpoint's own. A model's name says too little: "default" is common.

Without a `revision`, a model is its name, its address, and the weights that its server reports.
"""

import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from metar.config import Endpoint, Settings
from metar.files import digest
from metar.journal import Journal
from metar.models.folders import endpoint_folder, replies_folder

SAME_AS = "same-as-"


class Sighting(msgspec.Struct, frozen=True):
    model: str
    address: str
    weights: str | None
    """As the server reports them, if it does."""
    identity: str
    time: float


class Servers:
    """What a cache knows of the servers that its replies came from."""

    def __init__(self, cache: Path) -> None:
        self.cache, self._journal = cache, Journal(replies_folder(cache) / "servers", Sighting)
        self._seen = sorted((line for _, line in self._journal.read_new()), key=lambda s: s.time)
        self._unsaved: list[Sighting] = []
        self.problems: list[str] = []
        self.unsure: dict[str, str] = {}
        """By model, what stops a job that would ask it."""

    def identity(self, entry: Endpoint, weights: str | None = None) -> str:
        """`weights` is what the server reports now. With None, it is taken at its last word."""
        if entry.revision:
            declared = entry.revision.removeprefix(SAME_AS)
            return digest([entry.model, declared]) if declared == entry.revision else declared
        address, others = entry.address.rstrip("/"), self._sightings(entry)
        here = [each for each in others if each.address == address]
        if here and weights in (None, here[-1].weights):
            return here[-1].identity
        if same := [each for each in here if each.weights == weights]:
            identity = same[-1].identity
        elif here and not any(each.weights for each in here):  # it had never said
            identity = here[-1].identity
        else:  # the first gets the replies that were stored with no address
            identity = digest([entry.model, address, weights] if others else entry.model)
        self._seen.append(Sighting(entry.model, address, weights, identity, time.time()))
        self._unsaved.append(self._seen[-1])
        return identity

    def pinned(self, settings: Settings, names: Iterable[str], *, asks: bool) -> Settings:
        """With a revision for each of these endpoints, so that all jobs of a run agree on it."""
        entries = {n: e for n in names if isinstance(e := settings.models.get(n), Endpoint)}
        reported, models = {}, dict(settings.models)
        if asks and (
            unnamed := {n: e for n, e in entries.items() if not e.revision and e.key() != ""}
        ):
            from metar.models.listing import reported_weights  # a slow import

            reported = reported_weights(unnamed)
        for name, entry in entries.items():
            before = self._sightings(entry)
            weights, status = reported.get(name, (None, None))
            identity = self.identity(entry, weights)
            if status and not weights and any(s.weights for s in before if s.identity == identity):
                self.unsure[name] = (
                    f"models.{name}: {entry.address} no longer says which weights it has (HTTP "
                    f"{status}). Try again, or if they are the same, set `revision: "
                    f"{SAME_AS}{identity}`"
                )
            if all(identity != each.identity for each in before):
                self._check_new(name, entry, identity, before)
            models[name] = entry.model_copy(update={"revision": SAME_AS + identity})
        return settings.model_copy(update={"models": models})

    def save(self) -> None:
        while self._unsaved:
            self._journal.append(self._unsaved.pop(0))

    def _sightings(self, entry: Endpoint) -> list[Sighting]:
        return [each for each in self._seen if each.model == entry.model]

    def _check_new(self, name: str, entry: Endpoint, identity: str, before: list[Sighting]) -> None:
        stored = [each for each in before if endpoint_folder(self.cache, each.identity).exists()]
        if entry.revision:
            is_known = endpoint_folder(self.cache, identity).exists()
            if entry.revision.startswith(SAME_AS) and not is_known:
                self.problems.append(
                    f"models.{name}.revision: {self.cache} has no replies that are "
                    f"{entry.revision}. Check it, or give a name of your own to start anew"
                )
        elif stored and entry.is_paid:
            then, now = (
                each.address + (f" (weights {each.weights})" if each.weights else "")
                for each in (stored[-1], self._seen[-1])
            )
            self.problems.append(
                f"models.{name}: the stored replies of {entry.model} came from {then}, and this is "
                f"{now}. If it is the same model, keep them with `revision: "
                f"{SAME_AS}{stored[-1].identity}`. If not, give `revision` a name of your own, and "
                "its requests are sent and paid for again"
            )
