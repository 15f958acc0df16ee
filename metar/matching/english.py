"""English: plurals, articles and compounds, by rule."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from string import ascii_lowercase, digits
from typing import NamedTuple

from metar.final_answer import MAX_LINE_LENGTH, unwrapped
from metar.final_answer.markup import SPACE, without_fonts
from metar.matching.matcher import Matcher
from metar.matching.plurals import PLURAL_ENDINGS, plurals
from metar.matching.words import SHORT, UNSPACED, WORD, accents, closed_up, folded, is_inside, words

ARTICLE = re.compile(r"[\W_]*+(?:an?|the)[*_]*\s+(?![-=+/&,])", re.IGNORECASE)
# In a musical key or a blood group, "A" is no article.
LETTER_A = re.compile(
    r"[\W_]*+A(?i:(?:[ -](?:flat|sharp|minor|major|positive|negative))+(?: scale| chord)?)[\W_]*"
)
MIN_COMPOUND_LENGTH = 7  # letters. Below it lie "car pet", "sea son" and "pan try"
# Before these, a compound takes its plural: mothers-in-law, birds of prey, passers-by.
AFTER_THE_HEAD = re.compile(r" (?:(?:in|of) |(?:by|up)$)")
# What a closed-up name may have that its singular lacks: "mothersinlaw" has "sinlaw".
FROM_THE_PLURAL = re.compile(rf"(?:{'|'.join(PLURAL_ENDINGS)})(?:$|(?:in|of|by|up).*)")
NOT_ALPHANUMERIC = bytes(set(range(128)) - set((ascii_lowercase + digits).encode()))
AMPERSAND = re.compile(r" \\?&(?:amp;)? ")  # not that of "P&A", which is no panda
GREEK_LETTERS = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK = re.compile(rf"\\((?ai:{'|'.join(GREEK_LETTERS)}))(?![a-zA-Z])")
CONTRACTION = re.compile(r"(?<=\w)'(?:ll|d|re|ve|m)\b|\b\w+n't\b")
CLAUSE_END = re.compile(r"[.!?:()\"\N{EM DASH}]| - ")
FUNCTION_WORD = re.compile(
    "the|and|but|for|not|nor|are|was|has|had|can|may|her|his|him|its|our|you|she|who|all|any|out"
    "|off|now|how|with|that|this|them|then|than|here|there|some|over|under"
)


class _Name(NamedTuple):
    text: str
    key: str
    """Normalised, and closed up."""
    forms: frozenset[str]
    """The key, its other spellings and their plurals."""
    accents: frozenset[tuple[int, str]]

    def matches(self, other: _Name) -> bool:
        if self.key not in other.forms and other.key not in self.forms:
            return self.text == other.text
        return self.accents <= other.accents or other.accents <= self.accents


@lru_cache(maxsize=1 << 16)
def normalise(text: str) -> str:
    return " ".join(words(_without_article(text)) or words(text))


@lru_cache(maxsize=1 << 16)
def spellings(text: str) -> frozenset[str]:
    """The normalised text and its possible plurals."""
    name = normalise(text)
    return frozenset({name, *plurals(name)} - {""})


class English(Matcher):
    def normalise(self, text: str) -> str:
        return normalise(text)

    def keys(self, text: str) -> frozenset[str]:
        return frozenset(form.replace(" ", "") for form in spellings(text) | _name(text).forms)

    def same(self, one: str, other: str) -> bool:
        return _name(one).matches(_name(other))

    def leaks(self, riddle: str, answer: str, aliases: Iterable[str]) -> bool:
        return _leaks(riddle, answer, aliases)


def _leaks(riddle: str, answer: str, aliases: Iterable[str]) -> bool:
    bare = without_fonts(riddle)
    texts = {UNSPACED.sub(r" \g<0> ", folded(each)) for each in {bare, _respelled(bare)}}
    names = [answer, *(alias for alias in aliases if not SHORT.fullmatch(_name(alias).key))]
    for text in texts:
        # "we'll" is no well
        readings = _readings(CONTRACTION.sub(". ", text) if "'" in text else text)
        for name in (name for name in names if _name(name).key):
            read = _readings(text) if CONTRACTION.search(folded(name)) else readings
            if is_inside(_name(name).key, text) or any(
                _says(each, name, name != answer) for each in read if _may_say(each, name)
            ):
                return True
    return False


def _readings(text: str) -> set[str]:
    """With and without possessive endings."""
    return {re.sub(r"'s\b", "", text).replace("'", ""), text.replace("'", "")}


def _may_say(text: str, name: str) -> bool:
    """Whether it has the letters of some form, in a row. Few do, and splitting words is slow."""
    letters, stem = _letters(text), FROM_THE_PLURAL.sub("", _name(name).key)
    return any(_letters(form) in letters for form in (stem, *_name(name).forms))


def _letters(text: str) -> bytes:
    return text.encode("ascii", "ignore").translate(None, NOT_ALPHANUMERIC)


def _respelled(text: str) -> str:
    """With "and" for an ampersand, and Greek letters for their LaTeX commands."""
    return GREEK.sub(lambda found: GREEK_LETTERS[found[1].lower()], AMPERSAND.sub(" and ", text))


def _plurals(name: str) -> set[str]:
    """Of a normalised name, closed up."""
    found = plurals(closed_up(name))
    if tail := AFTER_THE_HEAD.search(name):
        found |= {closed_up(head + name[tail.start() :]) for head in plurals(name[: tail.start()])}
    return found


def _without_article(text: str) -> str:
    article = ARTICLE.match(text)
    return text[article.end() :] if article and not LETTER_A.fullmatch(text) else text


@lru_cache(maxsize=1 << 16)
def _name(text: str) -> _Name:
    text = unwrapped(text)
    if len(text) > MAX_LINE_LENGTH:  # no name, and Unicode sorts a run of marks in quadratic time
        return _Name(text, "", frozenset(), frozenset())
    if "\\" in text or "{" in text:
        text = SPACE.sub(" ", without_fonts(text)).replace("{,}", ",").replace("\\%", "%")
    names = normalise(_respelled(text)), normalise(text)
    forms = {form for name in set(names) for form in (closed_up(name), *_plurals(name))}
    marks = frozenset(() if text.isascii() else accents(_without_article(text)))
    return _Name(text.lower(), closed_up(names[0]), frozenset(forms - {""}), marks)


def _says(text: str, name: str, is_alias: bool) -> bool:
    key, own = _name(name).key, normalise(_respelled(name)).split()
    passage = list(WORD.finditer(text))
    for run in _runs(passage, key[0], len(key) + 4):  # a plural keeps the first letter
        parts = [word[0].strip() for word in run]
        said = " ".join(parts)
        if (
            (closed_up(said) in _name(name).forms or key in _plurals(said))
            and not (is_alias and SHORT.fullmatch(said))
            and _belong_together(run, own, is_punctuated=bool(CLAUSE_END.search(folded(name))))
        ):
            return True
    return False


def _runs(
    passage: Sequence[re.Match[str]], first: str, longest: int
) -> Iterator[Sequence[re.Match[str]]]:
    for start, word in enumerate(passage):
        if word[0][0] == first:
            length, end = 0, start
            while (
                end < len(passage) and (length := length + len(passage[end][0].strip())) <= longest
            ):
                end += 1
                yield passage[start:end]


def _belong_together(run: Sequence[re.Match[str]], own: list[str], is_punctuated: bool) -> bool:
    """Lightbulb is in "light bulb". Meat is not in "me at", nor ice cream in "ice. Cream"."""
    breaks = {len("".join(own[:count])) for count in range(1, len(own))}
    letters = 0
    if [word[0] for word in run[1:]] == own[1:]:  # a plural of its first word moves the breaks
        letters = len(own[0]) - len(run[0][0].strip())
    for one, other in pairwise(run):
        letters += len(one[0].strip())
        gap = one.string[one.end() : other.start()]
        if len(gap) > 1 and CLAUSE_END.search(gap) and not is_punctuated:
            return False
        if letters in breaks or " " not in gap:
            continue
        parts = (one[0], other[0])
        is_slight = any(len(part) < 3 or FUNCTION_WORD.fullmatch(part) for part in parts)
        if is_slight or len("".join(own)) < MIN_COMPOUND_LENGTH:
            return False
    return True
