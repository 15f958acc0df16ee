"""vLLM servers for Qwen3-8B on a virtual clock, and the riddles that they are asked.

A server decodes its oldest sequences, as many as its memory holds. An iteration reads the weights
and every running sequence's cache. A sequence that was paused or pushed out is prefilled again.
"""

from typing import NamedTuple

import numpy as np

from metar.training import hardware
from metar.training.hardware import QWEN3_8B as SERVER

RIDDLES, PROMPT_TOKENS, MAX_TOKENS = 3444, 250, 32768
POLL_SECONDS = 2  # verl's
DIFFICULTY_SPREAD = 5  # in logits
# The parts of the spread of a response's log length. Hard riddles take longer.
BY_DIFFICULTY, BY_RIDDLE, BY_CHANCE = 0.5, 0.4, 0.55
SEQUENCE = np.dtype([(name, float) for name in ("server", "group", "length", "done", "cached")])


class Riddles:
    """Difficulties stay fixed, since the model is of time and not of learning."""

    def __init__(self, mean_tokens, seed):
        self.random = np.random.default_rng(seed)
        difficulty, own = self.random.standard_normal((2, RIDDLES))
        self.chance = 1 / (1 + np.exp(DIFFICULTY_SPREAD * difficulty))
        self.median = np.exp(BY_DIFFICULTY * difficulty + BY_RIDDLE * own)
        for _ in range(20):  # the cut at MAX_TOKENS leaves no formula for the mean
            self.median *= mean_tokens / self.lengths(self.median[:, None], (RIDDLES, 16)).mean()

    def lengths(self, median, size):
        return np.minimum(np.ceil(median * self.random.lognormal(0, BY_CHANCE, size)), MAX_TOKENS)

    def roll_out(self, riddle, size):
        lengths = self.lengths(self.median[riddle], size)
        is_right = (self.random.random(size) < self.chance[riddle]) & (lengths < MAX_TOKENS)
        return lengths, int(is_right.sum())

    def passes(self):
        while True:
            yield from self.random.permutation(RIDDLES).tolist()


class Finished(NamedTuple):
    number: int
    right: int
    tokens: int


class Cluster:
    def __init__(self, riddles, gpus, group_size):
        self.riddles, self.gpus, self.group_size = riddles, gpus, group_size
        self.servers = gpus // SERVER.gpus
        self.seconds = self.generated_tokens = self.trained_tokens = 0
        self.abort()

    def abort(self):
        self.sequences = np.zeros(0, SEQUENCE)  # by server, then oldest first
        self.prefill_seconds = np.zeros(self.servers)
        self.arrivals, self.outcomes, self.unfinished = [], {}, {}

    def submit(self, number, riddle):
        lengths, right = self.riddles.roll_out(riddle, self.group_size)
        self.arrivals += [(0, number, length, 0, 0) for length in lengths]
        self.outcomes[number] = Finished(number, right, int(lengths.sum()))
        self.unfinished[number] = self.group_size

    def poll(self):
        """Let time pass until the sampler's next look. Returns the groups that were finished."""
        self._place_arrivals()
        self.seconds += POLL_SECONDS
        rows = self.sequences
        server, held = rows["server"].astype(int), PROMPT_TOKENS + rows["done"]
        first = np.searchsorted(server, np.arange(self.servers))[server]
        total = held.cumsum()
        running = (total - total[first] + held[first] <= SERVER.cached_tokens) & (
            np.arange(len(rows)) - first < hardware.MAX_SEQUENCES
        )

        def by_server(values):
            return np.bincount(server, values * running, self.servers)

        self.prefill_seconds += SERVER.seconds_to_compute * by_server(held * (1 - rows["cached"]))
        rows["cached"] = running
        prefilling = np.minimum(self.prefill_seconds, POLL_SECONDS)
        self.prefill_seconds -= prefilling
        iteration = (
            hardware.SECONDS_AN_ITERATION
            + np.maximum(SERVER.seconds_to_read_weights, SERVER.seconds_to_compute * by_server(1))
            + SERVER.seconds_to_read_a_token * by_server(held)
        )
        tokens = running * ((POLL_SECONDS - prefilling) / iteration)[server]
        left = rows["length"] - rows["done"]
        self.generated_tokens += np.minimum(tokens, left).sum()
        rows["done"] += tokens
        self.sequences, finished = rows[tokens < left], []
        for number in rows["group"][tokens >= left].astype(int).tolist():
            self.unfinished[number] -= 1
            if not self.unfinished[number]:
                del self.unfinished[number]
                finished.append(self.outcomes.pop(number))
        return finished

    def update(self, groups, forward_passes):
        """The servers sleep meanwhile, and lose their caches."""
        tokens = sum(group.tokens for group in groups)
        self.trained_tokens += tokens
        tokens += PROMPT_TOKENS * self.group_size * len(groups)
        self.seconds += hardware.update_seconds(SERVER.weights, tokens, self.gpus, forward_passes)
        self.sequences["cached"] = self.prefill_seconds[:] = 0

    def _place_arrivals(self):
        """Each goes to the server with the fewest requests, as verl's load balancer does it."""
        if not self.arrivals:
            return
        new, self.arrivals = np.array(self.arrivals, SEQUENCE), []
        loads = np.bincount(self.sequences["server"].astype(int), minlength=self.servers)
        depth = min(len(new), len(new) // self.servers + np.ptp(loads) + 1)
        places = loads + np.arange(depth)[:, None]
        new["server"] = places.ravel().argsort(kind="stable")[: len(new)] % self.servers
        rows = np.concatenate([self.sequences, new])
        self.sequences = rows[rows["server"].argsort(kind="stable")]
