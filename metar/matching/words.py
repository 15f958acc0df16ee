"""Splitting text of any script into words, with only the marks and signs that tell words apart."""

import re
import unicodedata
from functools import cache

# Latin and Greek accents, and Hebrew and Arabic vowel points, which writers often leave out. Any
# other mark makes another letter, as does one on a Cyrillic letter.
ACCENT = re.compile(
    r"(?<![\u0400-\u052f])[\u0300-\u0337\u0339-\u036f]+|[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652]+"
)
# Unicode's compatibility forms would make 23 of 2³, and 11/2 of 1½.
POWER = re.compile(r"(?<=[0-9])(?=[\u00b2\u00b3\u00b9\u2070-\u207b])")
FRACTION = re.compile(r"(?<=[0-9])(?=[\u00bc-\u00be\u2150-\u215e])")
THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})++(?!,?\d)")
EQUIVALENTS = {
    "\N{MINUS SIGN}": "-",
    "\N{EM DASH}": " \N{EM DASH} ",
    "\N{MULTIPLICATION SIGN}": " * ",
    "\N{FRACTION SLASH}": "/",
    "\N{IDEOGRAPHIC COMMA}": ",",
    "\N{ARABIC COMMA}": ",",
    "\N{MUSIC SHARP SIGN}": "#",
    "\N{MUSIC FLAT SIGN}": "\N{MUSIC FLAT SIGN}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{MODIFIER LETTER APOSTROPHE}": "'",
    "\N{ARABIC TATWEEL}": "",
    "\N{MIDDLE DOT}": " ",
    "\N{KATAKANA MIDDLE DOT}": " ",
}
LETTER = r"[a-z0-9\x80-\u2013\u2015-\U0010ffff]"  # all that `folded` keeps, but the em dash
WORD = re.compile(
    rf"""
    (?:(?<!{LETTER})(?<!\))(?<!\D-)-(?=\$?\.?\d)\$?)?      # -1, but not catch-22
    (?:(?<!{LETTER})(?<!\.)\.(?=\d))?
    {LETTER}+ (?:(?<=\d)\.(?=\d){LETTER}+)*               # 1.5
    (?:[+\#]+|-$)?                                        # C++, O-
    | (?:(?<={LETTER})|(?<=[)%+\#]))
      (?: [ ]?[,;/=^](?=[ ]?[-(]?\.?{LETTER})             # "ice, cream" is two guesses
        | (?:\*\*?|[<>!]=|[<>+])(?=[-(]?\.?{LETTER})
        | [ ](?:[*+<>]|[<>!]=)(?=[ ][-(]?\.?{LETTER}) )
    | (?<=[\d)])[ ]?[-:](?=[ ]?[-(]?\.?\d)
    | \$(?=\d) | (?<=\d)[ ]?%
    | \)(?=[ ]?[-+*/^][ ]?[\d(]) | (?<=[\d)][-+*/^])\(    # (1+2)*3
    """,
    re.VERBOSE,
)


def words(text: str) -> list[str]:
    """The words of a text, without case, accents or mere punctuation. An operator is a word."""
    return [word.strip() for word in WORD.findall(folded(text).replace("'", ""))]


def folded(text: str, *, keep_accents: bool = False) -> str:
    """In lower case, with single spaces, and with ASCII for the punctuation of other scripts."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", FRACTION.sub(" ", POWER.sub("^", text))).casefold()
        text = "".join(map(_character, text if keep_accents else ACCENT.sub("", text)))
    text = " ".join(text.lower().split())
    return THOUSANDS.sub(lambda number: number[0].replace(",", ""), text) if "," in text else text


def accents(text: str) -> set[tuple[int, str]]:
    """Each accent, with the number of letters before it."""
    found, letters = set(), 0
    text = folded(text, keep_accents=True)
    for position, character in enumerate(text):
        if ACCENT.match(text, position, position + 1):
            found.add((letters, character))
        letters += character.isalnum()
    return found


@cache
def _character(character: str) -> str:
    if character.isascii() or character in EQUIVALENTS:
        return EQUIVALENTS.get(character, character)
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category == "Cf" or "VARIATION SELECTOR" in name:
        return " " if name == "ZERO WIDTH SPACE" else ""
    if category[0] in "LMN":
        return character
    if category in ("Sm", "Sc") and "ARROW" not in name:
        return f" {character} "
    return {"Pd": "-", "Po": "! "}.get(category, " ")
