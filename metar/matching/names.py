"""Looking a name up among many."""

from collections import defaultdict
from collections.abc import Iterable

from metar.matching import name_forms, same_name, spellings


class Names:
    """Holds whatever the matcher takes for one of these names."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for name in names:
            for key in _keys(name):
                self._by_key[key].append(name)

    def __contains__(self, name: str) -> bool:
        near = (other for key in _keys(name) for other in self._by_key.get(key, ()))
        return any(same_name(name, other) for other in near)


def _keys(name: str) -> set[str]:
    return {form.replace(" ", "") for form in spellings(name) | name_forms(name)} or {name}
