"""Looking a name up among many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from metar.matching import matcher


class Names:
    """Holds whatever the matcher takes for one of these names."""

    def __init__(self, names: Iterable[str], language: str = "en") -> None:
        self._matcher = matcher(language)
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for name in names:
            for key in self._keys(name):
                self._by_key[key].append(name)

    def __contains__(self, name: str) -> bool:
        return next(self.like(name), None) is not None

    def like(self, name: str) -> Iterator[str]:
        """Those that match it, some of them more than once."""
        near = (other for key in self._keys(name) for other in self._by_key.get(key, ()))
        return (other for other in near if self._matcher.same(name, other))

    def _keys(self, name: str) -> Iterable[str]:
        return self._matcher.keys(name) or {name}
