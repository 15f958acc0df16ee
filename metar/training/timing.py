"""How long a training step should take on A100s, by its recipe and its number of GPUs.

It is a formula for the virtual clock of `make perf-training`, which also gives its error.
"""

import math
from statistics import NormalDist, fmean
from typing import NamedTuple, Self

from metar.config import Run
from metar.training import hardware
from metar.training.hardware import Server
from metar.training.recipes import WINDOW_BATCHES, takes_one_pass
from metar.training.sampling import MAX_AGE

PROMPT_TOKENS, ASSUMED_MIXED = 250, 0.43
LENGTH_SPREAD = 0.85  # the standard deviation of a response's log length
QUANTILES = [NormalDist().inv_cdf((place + 0.5) / 100) for place in range(100)]
# Rollouts generated for each that is trained on, times the share of riddles that are mixed.
DRAWS = {"paper": 1.12, "async": 1.0, "fast": 1.6}
RUNNING_SHARE = 0.45  # of the rollouts in an asynchronous sampler's window; the others have ended


class Responses(NamedTuple):
    tokens: float
    """On average."""
    mixed: float
    """The share of riddles whose whole group would be partly right."""

    @classmethod
    def assumed(cls, run: Run) -> Self:
        return cls(run.max_response_tokens / 10, ASSUMED_MIXED)


class Plan(NamedTuple):
    """All that a step's time depends on, other than the responses."""

    recipe: str
    gpus: int
    rollouts: int
    """That a step trains on."""
    max_tokens: int
    drops_groups: bool
    forward_passes: int
    server: Server

    @classmethod
    def of(cls, run: Run, server: Server) -> Self:
        return cls(
            run.recipe if run.is_asynchronous else "paper",
            run.nodes * run.gpus_per_node,
            run.batch_size * run.rollouts_a_group,
            run.max_response_tokens,
            run.drops_groups,
            1 if takes_one_pass(run) else 2,
            server,
        )

    def generated(self, responses: Responses) -> float:
        """Rollouts a step."""
        return self.rollouts * (DRAWS[self.recipe] / responses.mixed if self.drops_groups else 1)

    def seconds(self, responses: Responses) -> float:
        tokens = self.rollouts * (PROMPT_TOKENS + responses.tokens)
        update = hardware.update_seconds(
            self.server.weights, tokens, self.gpus, self.forward_passes
        )
        return self._seconds_to_generate(responses) + update

    def _seconds_to_generate(self, responses: Responses) -> float:
        server, servers = self.server, self.gpus / self.server.gpus
        median = self._median(responses.tokens)
        # A token is generated with this much before it: most belong to the long responses.
        context = PROMPT_TOKENS + fmean(n * n for n in self._lengths(median)) / responses.tokens / 2
        tokens = self.generated(responses) * responses.tokens / servers
        at_once = min(hardware.MAX_SEQUENCES, max(1, server.cached_tokens / context))
        rarest = NormalDist().inv_cdf(1 - 1 / (1 + self.generated(responses)))
        longest = min(self.max_tokens, median * math.exp(LENGTH_SPREAD * rarest))
        reading, prefill = tokens * context * server.seconds_to_read_a_token, 0.0
        if window := WINDOW_BATCHES.get(self.recipe):
            at_once = min(at_once, RUNNING_SHARE * window * self.rollouts / servers)
            prefill, longest = at_once * context * server.seconds_to_compute, longest / MAX_AGE
        iterations = max(tokens / at_once, longest)
        weights = max(
            iterations * server.seconds_to_read_weights, tokens * server.seconds_to_compute
        )
        return prefill + reading + weights + iterations * hardware.SECONDS_AN_ITERATION

    def _lengths(self, median: float) -> list[float]:
        return [min(self.max_tokens, median * math.exp(LENGTH_SPREAD * z)) for z in QUANTILES]

    def _median(self, mean: float) -> float:
        median = mean
        for _ in range(20):  # the limit on length leaves no formula for it
            median *= mean / fmean(self._lengths(median))
        return median
