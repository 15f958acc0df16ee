"""The groups of rollouts in one partition of verl's TransferQueue.

A group has a key of its own, which holds its status, and a key `NAME_…` for each finished rollout.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import transfer_queue

from metar.training.accounting import Group
from metar.training.plugins.heartbeat import beat
from metar.training.rollouts import KeptGroup, Rollout


class Queue:
    def __init__(self, partition: str) -> None:
        self.partition = partition
        self.tags: dict[str, Any] = {}
        self.statuses: dict[str, str] = {}
        self.keys: dict[str, list[str]] = {}

    def refresh(self) -> None:
        before, self.tags = self.tags, transfer_queue.kv_list().get(self.partition, {})
        self.statuses, self.keys = {}, defaultdict(list)
        for key, tag in self.tags.items():
            if tag.get("is_prompt"):
                self.statuses[key] = tag["status"]
            else:
                self.keys[key.partition("_")[0]].append(key)
        if self.tags.keys() - before.keys() - self.statuses.keys():
            beat()

    def named(self, *statuses: str) -> set[str]:
        return {name for name, status in self.statuses.items() if status in statuses}

    def read(self, names: Collection[str]) -> Iterator[tuple[str, dict[str, Any], Group]]:
        """Each finished group's name, the `extra_info` of its row, and its outcome."""
        rows = self._rows(names, "rm_scores", "extra_fields", "extra_info")
        for name in names:
            scores, extras, infos = zip(*(rows[key] for key in self.keys[name]), strict=True)
            tags = [self.tags[key] for key in self.keys[name]]
            group = Group(
                size=len(tags),
                rewarded=int(sum(score.sum() for score in scores)),
                right=int(sum(extra["reward_extra_info"]["acc"] for extra in extras)),
                tokens=sum(tag["response_len"] for tag in tags),
                source=infos[0].get("source"),
                resumed=sum(tag["min_global_steps"] != tag["max_global_steps"] for tag in tags),
            )
            yield name, infos[0], group

    def in_words(self, tokenizer: Any, name: str, kind: str) -> KeptGroup:
        rows = self._rows([name], "raw_prompt", "reward_model", "responses", "rm_scores").values()
        rollouts = [
            Rollout(tokenizer.decode(ids, skip_special_tokens=True), float(score.sum()), len(ids))
            for _, _, ids, score in rows
        ]
        prompt, truth, *_ = next(iter(rows))
        return KeptGroup(kind, list(prompt), truth["ground_truth"], rollouts)

    def take(self, names: Collection[str]) -> Any:
        """As a batch. verl clears its rollouts after the step."""
        keys = [key for name in names for key in self.keys[name]]
        transfer_queue.kv_clear(keys=list(names), partition_id=self.partition)
        tags = [self.tags[key] for key in keys]
        return transfer_queue.KVBatchMeta(partition_id=self.partition, keys=keys, tags=tags)

    def reopen(self, names: Collection[str]) -> None:
        for name in names:
            transfer_queue.kv_put(key=name, partition_id=self.partition, tag={"status": "pending"})

    def clear(self, names: Collection[str]) -> None:
        keys = [key for name in names for key in (name, *self.keys[name]) if key in self.tags]
        if keys:
            transfer_queue.kv_clear(keys=keys, partition_id=self.partition)

    def _rows(self, names: Collection[str], *fields: str) -> dict[str, tuple[Any, ...]]:
        if not (keys := [key for name in names for key in self.keys[name]]):
            return {}
        data = transfer_queue.kv_batch_get(keys, self.partition, select_fields=list(fields))
        return dict(zip(keys, zip(*(data[field] for field in fields), strict=True), strict=True))
