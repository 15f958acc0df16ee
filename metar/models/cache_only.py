"""A client that only reads the cache, to foresee what a run would have to ask."""

from collections import Counter
from collections.abc import Collection

from metar.config import Settings
from metar.errors import MetarError
from metar.models.client import ModelClient
from metar.models.messages import Reply, Request


class NotCached(Exception):
    def __init__(self, stage: str) -> None:
        self.stage = stage


class CacheOnlyClient(ModelClient):
    """`new_weights` are about to be fetched or trained, so what their names said before is void."""

    def __init__(self, settings: Settings, new_weights: Collection[str]) -> None:
        super().__init__(settings, job="cache only")
        self.new_weights, self.missing = new_weights, Counter[tuple[str, str]]()

    def knows(self, model: str) -> bool:
        try:
            return model not in self.new_weights and len(self.replies.of(model)) > 0
        except MetarError, FileNotFoundError:  # its weights are gone, as its job will say
            return False

    def has(self, request: Request) -> bool:
        return self.knows(request.model) and self.replies.key(request) in self.replies.of(
            request.model
        )

    async def ask(self, request: Request) -> Reply:
        if self.knows(request.model):
            key = self.replies.key(request)
            if reply := self.replies.of(request.model).get(key):
                return reply
        self.missing[request.stage, request.model] += 1
        raise NotCached(request.stage)
