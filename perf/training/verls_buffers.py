"""verl's own replay buffers, unchanged, on the virtual cluster and a stand-in for their queue."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from verl.trainer.ppo.v1 import replay_buffer

MAX_AGE = 8  # verl's default, as is one batch of warm-up
PASSES = 2  # verl takes the old log-probabilities in a forward pass of their own


class Queue:
    """It lists a group by its best and its worst rollout, which is all that the filter reads."""

    def __init__(self, cluster, riddles, observe):
        self.cluster, self.riddles, self.observe = cluster, riddles, observe
        self.tags, self.rewards, self.asked, self.groups, self.step = {}, {}, [], {}, 0

    def submit(self, count):
        for _ in range(count):
            number, riddle = len(self.asked), next(self.riddles)
            self.asked.append(riddle)
            self.tags[str(number)] = {
                "is_prompt": True,
                "status": "running",
                "global_steps": self.step,
            }
            self.cluster.submit(number, riddle)

    def sleep(self, _):
        while not (finished := self.cluster.poll()):
            pass
        for group in finished:
            name = str(group.number)
            self.tags[name]["status"], self.groups[name] = "finished", group
            for place, reward in enumerate((group.right, group.right == self.cluster.group_size)):
                key = f"{name}_{place}_0"
                self.tags[key], self.rewards[key] = {}, np.array([float(bool(reward))])
            self.observe(self.asked[group.number], group.right)

    def kv_list(self):
        return {"train": self.tags}

    def kv_batch_get(self, keys, **_):
        return {"rm_scores": [self.rewards[key] for key in keys]}

    def kv_clear(self, keys, **_):
        for key in keys:
            del self.tags[key]


def train(cluster, steps, batch_size, mode="sync", drops_groups=True, rule=None):
    """`rule` may choose the riddles, in place of shuffled passes."""
    riddles = rule.riddles() if rule else cluster.riddles.passes()
    queue = Queue(cluster, riddles, rule.observe if rule else lambda *_: None)
    kind = replay_buffer.ReplayBuffer if mode == "sync" else replay_buffer.ReplayBufferAsync
    buffer = kind(
        *(mode, {}, MAX_AGE, "drop", {}),
        refill_fn=queue.submit,
        filter_groups_metric="reward" if drops_groups else None,
        train_batch_size=batch_size,
        gen_batch_size=1,
    )
    clock = SimpleNamespace(sleep=queue.sleep, time=lambda: 0)
    with patch.multiple(replay_buffer, tq=queue, time=clock):
        for queue.step in range(1, steps + 1):
            queue.submit(batch_size * (2 if mode != "sync" and queue.step == 1 else 1))
            batch, _ = buffer.sample(queue.step, "train", batch_size)
            queue.kv_clear(batch.keys)
            names = {key.partition("_")[0] for key in batch.keys}
            cluster.update([queue.groups[name] for name in names], PASSES)
            if rule:
                rule.end_step()
