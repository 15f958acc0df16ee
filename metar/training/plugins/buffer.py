"""verl's replay buffer, with METAR's sampler making its decisions."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from metar.files import write_json
from metar.training.accounting import Group, accuracies
from metar.training.plugins.heartbeat import beat
from metar.training.plugins.queue import Queue
from metar.training.rollouts import GroupKeeper
from metar.training.sampling import Sampler

FAILED = "a rollout failed; see 'Error in _run_prompt' in the log."


class Buffer:
    def __init__(
        self, sampler: Sampler, submit: Callable[[int], object], tokenizer: Any, options: Any
    ) -> None:
        self.sampler, self.submit, self.options = sampler, submit, options
        self.queue, self.folder = Queue("train"), Path(options.folder)
        self.in_words = partial(self.queue.in_words, tokenizer)
        self.names: dict[int, str] = {}  # of the usable groups that have finished
        self.batch: list[int] = []
        self.held_out_tokens = 0

    def sample(self, global_steps: int, partition_id: str, batch_size: int) -> Any:
        beat()
        if partition_id == "val":
            return self._held_out(global_steps, batch_size), {}
        sampler, keeper = self.sampler, GroupKeeper(self.in_words)
        while True:
            self._refresh(self.queue)
            dropped = {}
            for number, (name, group) in self.newly_finished().items():
                if number in sampler.in_flight:  # or it was counted before a restart
                    sampler.finish(number, group)
                if sampler.is_usable(group):
                    self.names[number] = name
                else:
                    dropped[name] = group
            keeper.offer_dropped(dropped)
            self.queue.clear(dropped)
            if batch := sampler.batch():
                break
            if sampler.is_starved():
                raise self._stop(_diagnosis(sampler))
            if count := sampler.wanted():
                self.submit(count)
            time.sleep(self.options.poll_seconds)
        self.batch, names = batch, [self.names.pop(number) for number in batch]
        keeper.offer("trained", names)
        keeper.save(self.folder, global_steps)
        return self.queue.take(names), {}

    def newly_finished(self) -> dict[int, tuple[str, Group]]:
        new = self.queue.named("finished") - {*self.names.values()}
        return {info["draw"]: (name, group) for name, info, group in self.queue.read(new)}

    def discard_the_rest(self) -> None:
        """Once their aborted rollouts have all returned, so that none turns up in the next step."""
        self.queue.refresh()
        while self.queue.named("pending", "running"):
            time.sleep(self.options.poll_seconds)
            self.queue.refresh()
        self.queue.clear(self.queue.statuses)
        self.names.clear()

    def _held_out(self, step: int, count: int) -> Any:
        queue = Queue("val")
        while len(names := queue.named("finished")) < count:
            time.sleep(self.options.poll_seconds)
            self._refresh(queue)
        groups = [group for _, _, group in queue.read(names)]
        tokens = sum(group.tokens for group in groups)
        self.held_out_tokens += tokens
        row = {"step": step, "response_length": tokens / sum(group.size for group in groups)}
        write_json(row | accuracies(groups), self.folder / "held_out" / f"{step}.json")
        return queue.take(names)

    def _refresh(self, queue: Queue) -> None:
        queue.refresh()
        if queue.named("failure"):  # verl would train on what is left of the group
            raise self._stop(FAILED)

    def _stop(self, reason: str) -> RuntimeError:
        message = f"Training stopped at step {self.sampler.step}: {reason}"
        if not (file := Path(self.options.stop_file)).exists():  # the reward may know the cause
            file.write_text(message)
        return RuntimeError(message)


def _diagnosis(sampler: Sampler) -> str:
    kinds = [group.unused_as for group in sampler.first_tries.values()]
    right, wrong = kinds.count("all_right"), kinds.count("all_wrong")
    advice = (
        "The model is nearly always wrong: it needs easier riddles, or a larger "
        "training.max_response_tokens if it is cut off before its <answer>"
        if wrong >= right
        else "The model is nearly always right: it needs harder riddles, or fewer steps"
    )
    return (
        f"dynamic sampling cannot fill a batch of {sampler.options.batch_size} mixed groups. Of "
        f"{len(kinds)} riddles, {wrong} were all wrong and {right} all right. {advice}. "
        "To sample for longer, raise training.max_batches_per_step."
    )
