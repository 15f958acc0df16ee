"""Each recipe's GPU hours for Qwen3-8B on 64 A100s, on the virtual clock."""

from pathlib import Path

import numpy as np
import verls_buffers
from cluster import RIDDLES, Cluster, Riddles

from metar.config import load_settings
from metar.training.accounting import Group
from metar.training.recipes import new_sampler

MEAN_TOKENS = (1100, 3300, 9100)
RUN = load_settings(Path(__file__).parents[2] / "config.yaml", {}).runs["qwen3-8b-metar"]


class Greso:
    """The rule and constants of GRESO (arXiv:2506.02177). It chooses riddles for verl's buffer."""

    def __init__(self, riddles):
        self.passes, self.random, self.streaks, self.seen = riddles.passes(), riddles.random, {}, []
        self.base = {0: 0.5, RUN.group_size: 0.5}
        self.target = {0: 0.25 * 2 / 3, RUN.group_size: 0.25 / 3}

    def riddles(self):
        for riddle in self.passes:
            right, streak = self.streaks.get(riddle, (0, 0))
            if self.random.random() < max(self.base.get(right, 1) ** streak, 0.01):
                yield riddle

    def observe(self, riddle, right):
        last, streak = self.streaks.get(riddle, (None, 0))
        self.streaks[riddle] = right, streak + 1 if last == right else 1
        self.seen.append(right)

    def end_step(self):
        for right, target in self.target.items() if len(self.streaks) == RIDDLES else ():
            change = -0.01 if self.seen.count(right) / len(self.seen) >= target else 0.01
            self.base[right] = np.clip(self.base[right] + change, 0.05, 0.95)
        self.seen = []


def train(cluster, run, steps):
    """With METAR's own sampler, driven as its buffer in verl drives it. Returns the mean age."""
    sampler, riddles = new_sampler(run, on_gpus=True), cluster.riddles.passes()
    drawn_in, ages = [], []
    for step in range(steps):
        while not (batch := sampler.batch()):
            for _ in range(sampler.wanted()):
                cluster.submit(*sampler.draw(riddles))
                drawn_in.append(step)
            for number, right, tokens in cluster.poll():
                sampler.finish(number, Group(cluster.group_size, right, right, tokens))
        cluster.update([sampler.finished[number] for number in batch], forward_passes=1)
        ages += [step - drawn_in[number] for number in batch]
        sampler.end_step(batch, generated_tokens=0)
        if not run.is_asynchronous:
            cluster.abort()
    return float(np.mean(ages))


def model(mean_tokens, recipe, steps, nodes, seed=0):
    run = RUN if recipe in ("plain", "greso") else RUN.model_copy(update={"recipe": recipe})
    riddles = Riddles(mean_tokens, seed)
    cluster = Cluster(riddles, nodes * run.gpus_per_node, run.rollouts_a_group)
    if run is RUN:
        rule = Greso(riddles) if recipe == "greso" else None
        verls_buffers.train(cluster, steps, run.batch_size, rule=rule)
        age = 0.0
    else:
        age = train(cluster, run, steps)
    return {
        **{"workload": str(mean_tokens), "recipe": recipe, "seed": seed, "steps": steps},
        "nodes": nodes,
        "age": age,
        "generated_tokens": round(cluster.generated_tokens),
        "trained_tokens": cluster.trained_tokens,
        "gpu_hours": cluster.gpus * cluster.seconds / 3600,
    }


def saving_on_verls_benchmark():
    """The model's check. verl reports 35.4% for this batch and length, with another backbone."""
    seconds = []
    for mode in ("sync", "colocate_async"):
        cluster = Cluster(Riddles(12_720, seed=0), gpus=32, group_size=8)
        verls_buffers.train(cluster, steps=150, batch_size=64, mode=mode, drops_groups=False)
        seconds.append(cluster.seconds)
    return 1 - seconds[1] / seconds[0]
