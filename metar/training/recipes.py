"""What a run's `recipe` comes to: its sampler, and the passes that an update takes."""

from metar.config import Run, verl_keys
from metar.training.retries import Retries
from metar.training.sampling import InOrder, Options, Streaming

MARGIN = 2.5
WINDOW_BATCHES = {"async": 2, "fast": 4}
MAX_BATCHES_IN_FLIGHT = 8


def new_sampler(run: Run, on_gpus: bool) -> InOrder | Streaming:
    batches = verl_keys.values(run.verl).get(verl_keys.BATCHES_IN_FLIGHT, MAX_BATCHES_IN_FLIGHT)
    rollouts = run.max_batches_per_step * run.batch_size * run.group_size
    options = Options(
        batch_size=run.batch_size,
        group_size=run.rollouts_a_group,
        drops_groups=run.drops_groups,
        max_groups=rollouts // run.rollouts_a_group,
        max_in_flight=batches * run.batch_size,
        margin=MARGIN if on_gpus else 0,  # a CPU is never idle, so a spare group only slows it
        window=WINDOW_BATCHES.get(run.recipe, 0) * run.batch_size,
    )
    if not run.is_asynchronous:
        return InOrder(options=options)
    has_retries = run.recipe == "fast" and run.drops_groups
    return Streaming(options=options, retries=Retries() if has_retries else None)


def takes_one_pass(run: Run) -> bool:
    """With one update a step, the old log-probabilities are those of the update's own pass."""
    keys = verl_keys.values(run.verl)
    return not any(verl_keys.matches(key, *verl_keys.NEEDING_OLD_LOG_PROBS) for key in keys)
