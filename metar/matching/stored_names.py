"""The names by which a table's aliases are filtered and its answers are split.

Both shape the training rows, whose hash names a run's checkpoints. So they use a rough name that
stays as it is when the English matcher improves: a change here makes users train again.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from metar.matching import normalise
from metar.matching.names import Names
from metar.matching.plurals import plurals
from metar.matching.words import folded, words

ROUGH_WORD = re.compile(r"[^\W_]+[+#]*|(?<=\w)\s*[,;/](?=\s*\w)")


def rough_name(text: str) -> str:
    """Letters and digits, without a leading article. "-1" and "1" share one."""
    bare = unicodedata.normalize("NFKD", text).casefold()
    if not bare.isascii():
        bare = "".join(char for char in bare if not unicodedata.combining(char))
    found = [word.strip() for word in ROUGH_WORD.findall(re.sub("['\u2019]", "", bare))]
    return " ".join(found[1:] if len(found) > 1 and found[0] in ("a", "an", "the") else found)


def unambiguous_aliases(
    answers: Sequence[str], aliases: Sequence[Sequence[str]], language: str = "en"
) -> list[list[str]]:
    """For each answer, those of its aliases that name no other answer."""
    if language.partition("-")[0] != "en":
        return _by_the_matcher(answers, aliases, language)
    owners: dict[str, set[frozenset[str]]] = defaultdict(set)
    for answer, others in zip(answers, aliases, strict=True):
        for form in set().union(*map(_forms, (answer, *others))):
            if len(owners[form]) < 2:  # two make it ambiguous, and more only make it slow
                owners[form].add(_forms(answer))
    return [
        [
            alias
            for alias in others
            if len(set().union(*map(owners.__getitem__, _forms(alias)))) == 1
        ]
        for others in aliases
    ]


def _by_the_matcher(
    answers: Sequence[str], aliases: Sequence[Sequence[str]], language: str
) -> list[list[str]]:
    """No rough name knows that 鏡子 is 镜子."""
    owners: dict[str, set[str]] = defaultdict(set)
    for answer, others in zip(answers, aliases, strict=True):
        for name in (answer, *others):
            if len(owners[name]) < 2:
                owners[name].add(normalise(answer, language))
    names = Names(owners, language)
    return [
        [alias for alias in others if len({o for n in names.like(alias) for o in owners[n]}) == 1]
        for others in aliases
    ]


@lru_cache(maxsize=1 << 16)
def _forms(text: str) -> frozenset[str]:
    # Without its marks, a word of Hindi, Japanese or Thai is a great many words.
    has_marks = not text.isascii() and any(unicodedata.category(c)[0] == "M" for c in folded(text))
    name = " ".join(words(text)) if has_marks else rough_name(text)
    return frozenset({name, *plurals(name)} - {""})
