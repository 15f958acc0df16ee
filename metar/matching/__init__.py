"""Is this the answer? One rule for the riddle loop, the training reward and the riddle score."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

from metar.final_answer import unwrapped
from metar.matching.english import English
from metar.matching.matcher import Matcher

Matching = Literal["normalised", "exact"]
LIBRARIES = {"en": None, "zh": "opencc", "yue": "opencc", "ja": "sudachipy"}


def library_for(language: str) -> str | None:
    """That knows the word forms of a BCP 47 tag's language. English needs none."""
    code = language.partition("-")[0]
    if code in LIBRARIES:
        return LIBRARIES[code]
    from metar.matching.inflected import has_dictionary

    return "simplemma" if has_dictionary(code) else None


@cache
def matcher(language: str) -> Matcher:
    """Only its own library is imported."""
    code = language.partition("-")[0]
    match library_for(language):
        case "simplemma":
            from metar.matching.inflected import Inflected

            return Inflected(code)
        case "opencc":
            from metar.matching.chinese import Chinese

            return Chinese(code)
        case "sudachipy":
            from metar.matching.japanese import Japanese

            return Japanese(code)
    return English(code) if code == "en" else Matcher(code)


def normalise(text: str, language: str = "en") -> str:
    return matcher(language).normalise(text)


def same_name(one: str, other: str, language: str = "en") -> bool:
    """Whether only wrapping, case, spacing, a plural, an article or missing accents differ."""
    return matcher(language).same(one, other)


def is_answer(
    guess: str | None, answer: str, aliases: Iterable[str], matching: Matching, language: str = "en"
) -> bool:
    """`guess` is what stood in the answer tags, with any wrappers."""
    if guess is None:
        return False
    if matching == "exact":
        return answer in (guess, unwrapped(guess))
    return any(same_name(guess, name, language) for name in (answer, *aliases))


def leaks(riddle: str, answer: str, aliases: Iterable[str] = (), language: str = "en") -> bool:
    """Whether the riddle says, in whole words, something that would be taken for its answer.

    An alias of one or two Latin letters is spared: "I" is iodine, and "He" helium.
    """
    return matcher(language).leaks(riddle, answer, aliases)
