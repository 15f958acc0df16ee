"""What a model of training time assumes of A100s. None of it has been measured on a GPU."""

from typing import NamedTuple

PEAK_FLOPS, BYTES_A_SECOND = 312e12, 1.5e12
SERVING_SHARE_OF_PEAK, TRAINING_SHARE_OF_PEAK = 0.5, 0.35
SECONDS_AN_ITERATION = 0.004  # scheduling, sampling and all-reduce, however few the sequences
SECONDS_A_STEP = 25  # moving weights and optimiser state on and off the GPUs
MAX_SEQUENCES = 256  # that verl lets one server decode at once


class Server(NamedTuple):
    """One copy of the model in vLLM."""

    weights: float
    cached_bytes_per_token: int
    gpus: int
    cached_tokens: float
    """That its memory holds."""

    @property
    def seconds_to_compute(self) -> float:
        """One token, in a prefill or in a large batch."""
        return 2 * self.weights / (self.gpus * PEAK_FLOPS * SERVING_SHARE_OF_PEAK)

    @property
    def seconds_to_read_weights(self) -> float:
        return 2 * self.weights / (self.gpus * BYTES_A_SECOND)

    @property
    def seconds_to_read_a_token(self) -> float:
        return self.cached_bytes_per_token / (self.gpus * BYTES_A_SECOND)


QWEN3_8B = Server(weights=8.2e9, cached_bytes_per_token=147_456, gpus=2, cached_tokens=750_000)


def update_seconds(weights: float, tokens: float, gpus: int, forward_passes: int) -> float:
    """A backward pass costs two forward ones."""
    flops = 2 * weights * tokens * (forward_passes + 2)
    return SECONDS_A_STEP + flops / (gpus * PEAK_FLOPS * TRAINING_SHARE_OF_PEAK)
