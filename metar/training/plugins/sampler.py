"""verl's dynamic sampling with a bound, an account of every rollout, and optionally skipping."""

from collections import defaultdict
from pathlib import Path
from typing import Any, ClassVar

import transfer_queue
from verl.trainer.ppo.v1.replay_buffer import ReplayBuffer
from verl.utils.dataset.rl_dataset import RLHFDataset

from metar.files import read_json, write_json
from metar.training.accounting import Group, account
from metar.training.plugins.heartbeat import beat
from metar.training.rollouts import GroupKeeper, KeptGroup, Rollout
from metar.training.skipping import History, refills

HISTORY_FILE = "skipping.json"


class SkippingDataset(RLHFDataset):  # type: ignore[misc]
    """Gives the riddle that the history chooses, whichever verl's loader asks for."""

    history: ClassVar[History | None] = None  # verl builds the sampler apart, in the same process

    def __init__(self, data_files: str, config: Any, **others: Any) -> None:
        super().__init__(data_files=data_files, config=config, **others)
        self.is_held_out = SkippingDataset.history is not None  # verl builds the training set first
        if not self.is_held_out:
            rates = self.dataframe["pass_rate"]
            SkippingDataset.history = (
                read_json(Path(config.resumed, HISTORY_FILE), History)
                if config.resumed
                else History.start(config.seed, list(rates))
            )

    def __getitem__(self, item: int) -> Any:
        place = item if self.is_held_out or not self.history else self.history.draw()
        row = super().__getitem__(place)
        row["extra_info"]["index"] = place  # verl has left out the overlong prompts
        return row


class BoundedSampler(ReplayBuffer):  # type: ignore[misc]
    def __init__(self, sampler_kwargs: Any, refill_fn: Any, **others: Any) -> None:
        self.options, self.draw = sampler_kwargs, refill_fn
        self.trainer = refill_fn.__self__  # for its tokenizer, which it has not loaded yet
        self.groups: dict[str, Group] = {}  # the finished ones of this step
        # verl gives a custom sampler none of its filter settings.
        super().__init__(
            sampler_kwargs=sampler_kwargs,
            refill_fn=self._refill,
            filter_groups_metric="reward" if self.options.dynamic_sampling else None,
            train_batch_size=self.options.batch_size,
            gen_batch_size=1,
            max_inflight_gen_batches=self.options.batches_in_flight,
            poll_interval=self.options.poll_seconds,
            **others,
        )

    def sample(self, global_steps: int, partition_id: str, batch_size: int) -> Any:
        self.step, self.partition, self.groups = global_steps, partition_id, {}
        self.seen: set[str] = set()
        self.keeper = GroupKeeper(self._whole_group)
        beat()
        batch, metrics = super().sample(global_steps, partition_id, batch_size)
        trained = {_group_of(key) for key in batch.keys}
        counts = account(self.groups, trained)
        folder = Path(self.options.folder)
        if partition_id == "val":  # verl discards what is returned here
            length = counts["trained_tokens"] / counts["rollouts"]
            row = {"step": self.step, "accuracy": counts["accuracy"], "response_length": length}
            row |= {name: share for name, share in counts.items() if name.startswith("accuracy_")}
            write_json(row, folder / "held_out" / f"{self.step}.json")
        else:  # before verl saves the step, so no checkpoint lacks these
            self.keeper.offer("trained", trained)
            self.keeper.save(folder, self.step)
            if history := SkippingDataset.history:
                write_json(history, folder / f"global_step_{self.step}" / HISTORY_FILE)
        return batch, metrics | {f"metar/{name}": value for name, value in counts.items()}

    def _sync_metadata_from_transfer_queue(self) -> None:
        """verl calls this before each look at the groups, and so before it drops any."""
        super()._sync_metadata_from_transfer_queue()
        if self.failure_keys[self.partition]:  # verl would train on what is left of the group
            raise self._stop("a rollout failed; see 'Error in _run_prompt' in the log.")
        tags, new = self.partitions[self.partition], self.finished_keys[self.partition]
        if tags.keys() - self.seen:  # a rollout is there as soon as it is finished
            self.seen.update(tags)
            beat()
        keys = [key for key in tags if _group_of(key) in new and _group_of(key) not in self.groups]
        if not keys:
            return
        fields = ["rm_scores", "extra_fields", "extra_info"]
        data = transfer_queue.kv_batch_get(keys, self.partition, select_fields=fields)
        rollouts, riddles = defaultdict(list), {}
        for key, scores, extra, info in zip(keys, *(data[name] for name in fields), strict=True):
            right = extra["reward_extra_info"]["acc"]
            rollouts[_group_of(key)].append((1, scores.sum(), right, tags[key]["response_len"]))
            riddles[_group_of(key)] = info
        for name, rows in rollouts.items():
            size, rewarded, right, tokens = (int(sum(each)) for each in zip(*rows, strict=True))
            group = Group(size, rewarded, right, tokens, riddles[name].get("source"))
            self.groups[name] = group
            if SkippingDataset.history and self.partition == "train":
                SkippingDataset.history.record(riddles[name]["index"], group.rewarded, group.size)
        if self.options.dynamic_sampling and self.partition == "train":
            self.keeper.offer_dropped({name: self.groups[name] for name in rollouts})

    def _whole_group(self, name: str, kind: str) -> KeptGroup:
        keys = [key for key in self.partitions[self.partition] if _group_of(key) == name]
        fields = ["raw_prompt", "reward_model", "responses", "rm_scores"]
        data = transfer_queue.kv_batch_get(keys, self.partition, select_fields=fields)
        prompts, truths, responses, scores = (list(data[field]) for field in fields)
        decode = self.trainer.tokenizer.decode
        rollouts = [
            Rollout(decode(ids, skip_special_tokens=True), float(score.sum()), len(ids))
            for ids, score in zip(responses, scores, strict=True)
        ]
        return KeptGroup(kind, list(prompts[0]), truths[0]["ground_truth"], rollouts)

    def _refill(self, count: int) -> None:
        groups, batch_size = self.groups.values(), self.options.batch_size
        if len(groups) >= self.options.max_batches * batch_size:
            raise self._starved()
        if history := SkippingDataset.history:
            in_flight = len(self.pending_keys["train"]) + len(self.running_keys["train"])
            missing = batch_size - sum(group.is_mixed for group in groups)
            count = refills(missing, in_flight, history.mixed_share)
        if count:
            self.draw(count)

    def _starved(self) -> RuntimeError:
        groups = self.groups.values()
        right = sum(group.rewarded == group.size for group in groups)
        wrong = sum(not group.rewarded for group in groups)
        diagnosis = (
            "The model is nearly always wrong: it needs easier riddles, or a larger "
            "training.max_response_tokens if it is cut off before its <answer>"
            if wrong >= right
            else "The model is nearly always right: it needs harder riddles, or fewer steps"
        )
        return self._stop(
            f"dynamic sampling cannot fill a batch of {self.options.batch_size} mixed groups. Of "
            f"{len(groups)} groups, {wrong} were all wrong and {right} all right. {diagnosis}. "
            "To sample for longer, raise training.max_batches_per_step."
        )

    def _stop(self, reason: str) -> RuntimeError:
        message = f"Training stopped at step {self.step}: {reason}"
        if not (file := Path(self.options.stop_file)).exists():  # the reward may know the cause
            file.write_text(message)
        return RuntimeError(message)


def _group_of(key: str) -> str:
    return key.partition("_")[0]
