"""What became of each rollout of a step."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

GROUP_KINDS = ("trained", "all_right", "all_wrong", "surplus", "aborted")
COUNTS = [f"{kind}_{unit}" for unit in ("rollouts", "tokens") for kind in GROUP_KINDS]


class Group(NamedTuple):
    """A finished one."""

    size: int
    rewarded: int
    right: int
    """As `rewarded`, unless the reward is for format alone."""
    tokens: int
    source: str | None = None
    resumed: int = 0
    """Its rollouts that were paused for an update."""

    @property
    def is_mixed(self) -> bool:
        return 0 < self.rewarded < self.size

    @property
    def unused_as(self) -> str:
        """Its kind, if it is not trained on."""
        return "surplus" if self.is_mixed else "all_right" if self.rewarded else "all_wrong"


def account(trained: Iterable[Group], unused: Iterable[Group]) -> dict[str, float]:
    counts = dict.fromkeys([*COUNTS, "resumed_rollouts"], 0.0)
    for kind, group in [*(("trained", g) for g in trained), *((g.unused_as, g) for g in unused)]:
        counts[f"{kind}_rollouts"] += group.size
        counts[f"{kind}_tokens"] += group.tokens
        counts["resumed_rollouts"] += group.resumed
    return counts


def total(counts: dict[str, float], unit: str) -> float:
    return sum(counts[f"{kind}_{unit}"] for kind in GROUP_KINDS)


def accuracies(groups: Collection[Group]) -> dict[str, float]:
    """Of all, and of each source that has any."""
    parts = {"accuracy": groups} if groups else {}
    for source in {group.source for group in groups} - {None}:
        parts[f"accuracy_{source}"] = [group for group in groups if group.source == source]
    return {
        name: sum(group.right for group in part) / sum(group.size for group in part)
        for name, part in parts.items()
    }
