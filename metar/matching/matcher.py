"""What matching is in any language. A language with no subclass gets no word forms."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from metar.final_answer import MAX_LINE_LENGTH, unwrapped
from metar.final_answer.markup import SPACE, without_fonts
from metar.matching.words import SHORT, UNSPACED, WORD, closed_up, folded, is_inside

type Words = tuple[str, ...]

APOSTROPHE = re.compile("['\u2019\u02bc]")
VOWEL_POINTS = re.compile(r"[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652]")
CLAUSE_END = re.compile(r"[.!?:()\"\N{EM DASH}] | - ")
TURKISH_I = str.maketrans("I\u0130", "\u0131i")


class Name(NamedTuple):
    spellings: frozenset[str]
    """What it surely is, closed up."""
    forms: frozenset[str]
    """Those, and what it may be a form of. That two names share one of these is not enough."""

    @classmethod
    def of(cls, spellings: Iterable[str], others: Iterable[str] = ()) -> Name:
        sure = frozenset(spellings) - {""}
        return cls(sure, sure.union(others) - {""})

    def matches(self, other: Name) -> bool:
        return bool(self.spellings & other.forms or other.spellings & self.forms)


class Matcher:
    def __init__(self, code: str) -> None:
        self.code = code
        self.name = lru_cache(maxsize=1 << 16)(self._name)
        self.read = lru_cache(maxsize=1 << 16)(self._read)

    def normalise(self, text: str) -> str:
        return " ".join(self._without_article(self._words(text)))

    def keys(self, text: str) -> frozenset[str]:
        """Two names that match share one of these, unless neither has any."""
        return self.name(text).forms

    def same(self, one: str, other: str) -> bool:
        is_equal = unwrapped(one).lower() == unwrapped(other).lower()  # it may have no words
        return is_equal or self.name(one).matches(self.name(other))

    def leaks(self, riddle: str, answer: str, aliases: Iterable[str]) -> bool:
        text = self._folded(without_fonts(riddle))
        names = [answer, *(each for each in aliases if not SHORT.fullmatch(self.normalise(each)))]
        return any(self._says(text, name) for name in names if self.keys(name))

    def _name(self, text: str) -> Name:
        text = unwrapped(text)
        if len(text) > MAX_LINE_LENGTH:
            return Name.of(())
        return self.read(self._without_article(self._words(SPACE.sub(" ", without_fonts(text)))))

    def _read(self, words: Words) -> Name:
        return Name.of([closed_up(" ".join(words))])

    def _folded(self, text: str) -> str:
        text = text.translate(TURKISH_I) if self.code in ("tr", "az") else text
        text = folded(APOSTROPHE.sub(" ", text), keep_accents=True)
        return unicodedata.normalize("NFC", VOWEL_POINTS.sub("", text))

    def _words(self, text: str) -> Words:
        return split(self._folded(text))

    def _without_article(self, words: Words) -> Words:
        return words

    def _says(self, text: str, name: str) -> bool:
        """`text` is folded."""
        wanted, length = self.name(name), len(self.normalise(name).split())
        clauses = CLAUSE_END.split(UNSPACED.sub(r" \g<0> ", text))
        runs = (run for clause in clauses for run in runs_of(split(clause), {1, length}))
        return any(is_inside(key, text) for key in wanted.spellings) or any(
            wanted.matches(self.read(run)) for run in runs
        )


def split(folded_text: str) -> Words:
    return tuple(word.strip() for word in WORD.findall(folded_text))


def runs_of(words: Words, lengths: Iterable[int]) -> Iterator[Words]:
    return (words[n : n + length] for length in lengths for n in range(len(words) - length + 1))
