"""Stopping a round early when most of what a model is paid for cannot be read."""

from collections import Counter

from metar.errors import MetarError
from metar.models import Reply, Request

MIN_REPLIES_TO_JUDGE = 20


class UnusableReplies:
    def __init__(self, max_share: float) -> None:
        self.max_share, self._counts = max_share, Counter[tuple[str, str, bool]]()

    def count(self, request: Request, reply: Reply, is_usable: bool) -> None:
        role = (request.stage, request.model)
        self._counts[*role, is_usable] += 1
        bad, good = self._counts[*role, False], self._counts[*role, True]
        is_the_rule = bad + good >= MIN_REPLIES_TO_JUDGE and bad > self.max_share * (bad + good)
        if is_the_rule and not is_usable:
            raise MetarError(
                f"{bad} of {bad + good} {request.stage} replies of {request.model} are unusable: "
                "refused, cut off or without their tags. Check its sampling.max_tokens and the "
                "prompt, or raise riddles.max_unusable_share. The last one "
                f"(finish_reason {reply.finish_reason!r}) ends: {reply.text[-200:]!r}"
            )
