"""What became of each rollout of a step."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

GROUP_KINDS = ("trained", "all_right", "all_wrong", "surplus")
COUNTS = [f"{kind}_{unit}" for unit in ("rollouts", "tokens") for kind in GROUP_KINDS]


class Group(NamedTuple):
    size: int
    rewarded: int
    right: int
    """As `rewarded`, unless the reward is for format alone."""
    tokens: int
    source: str | None = None

    @property
    def is_mixed(self) -> bool:
        return 0 < self.rewarded < self.size

    @property
    def unused_as(self) -> str:
        """Its kind, if it is not trained on."""
        return "surplus" if self.is_mixed else "all_right" if self.rewarded else "all_wrong"


def account(groups: Mapping[str, Group], trained: Collection[str]) -> dict[str, float]:
    """A surplus group is a mixed one that was finished after the batch was full."""
    counts = dict.fromkeys(COUNTS, 0.0)
    for name, group in groups.items():
        kind = "trained" if name in trained else group.unused_as
        counts[f"{kind}_rollouts"] += group.size
        counts[f"{kind}_tokens"] += group.tokens
    rollouts = sum(group.size for group in groups.values())
    right = sum(group.right for group in groups.values())
    for source in {group.source for group in groups.values()} - {None}:
        own = [group for group in groups.values() if group.source == source]
        counts[f"accuracy_{source}"] = sum(g.right for g in own) / sum(g.size for g in own)
    return counts | {"rollouts": rollouts, "accuracy": right / rollouts}
