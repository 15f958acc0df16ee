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
SPACE_IN_A_NAME = re.compile(r"(?<!\d) | (?!\.?\d)")  # "1 2" is not 12
SHORT = re.compile("[a-z]{1,2}")
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han.
UNSPACED = re.compile(
    r"[\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]+"
)
KOREAN_PARTICLES = tuple("은는이가을를의에도와과로으입다처만랑야예")  # their first syllables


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


def closed_up(name: str) -> str:
    return SPACE_IN_A_NAME.sub("", name) if " " in name else name


def is_inside(key: str, text: str) -> bool:
    """For scripts in which no space marks the end of a word."""
    if key.isascii():
        return False
    if UNSPACED.search(key):
        pattern = " *".join(map(re.escape, key)) + "(?=(.?))"
        after = (found[1] or " " for found in re.finditer(pattern, text))
        return any(unicodedata.category(character)[0] != "M" for character in after)
    key, text = (unicodedata.normalize("NFC", each) for each in (key, text))
    pattern = r"(?<!\w)" + " ?".join(map(re.escape, key)) + "(.)"
    return any(found[1] in KOREAN_PARTICLES for found in re.finditer(pattern, text))


def without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFD", word)))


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
