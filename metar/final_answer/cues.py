"""The words that announce an answer, and whether their writer stands by it."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

MARKS = r"(?:[*_`$\"'} ]|\\[)\] ]|</\w{1,6}>){0,12}+"
COLON = "[:\N{FULLWIDTH COLON}]"
VERB = (
    r"(?:(?:to|for) (?:the|this|your) \w{1,12} |here |choice |option )?"
    r"(?:is|(?:must|should|would|will|seems to|appears to) be)\b"
    r"(?:,? (?:therefore|thus|then|clearly|indeed|actually|still|(?:most )?likely)\b,?)?"
)
# It is matched in lower case. Marks that close after the colon are the cue's own.
CUE = re.compile(
    r"(?:answer|option|choice|答案)"
    rf"(?:(?<=<answer)>(?!\s{{0,9}}(?:</?answer|$)|\W{{1,2}}and\W{{1,2}}</answer)|{MARKS}"
    rf"(?:(?:{VERB}|是|为)(?:{MARKS}{COLON})?|{COLON}|[-=\u2013\u2014](?= )"
    r"|(?P<heading>(?=\r?\n))))"
    r"(?: ?\}|\\[)\]]|</(?!answer)\w{1,6}>|[*_`$]++(?=[\s}]|\\[)\]])){0,12}"
)
ENDORSING = (
    "final|correct|right|best|true|actual|real|revised|corrected|updated|new|only|closest|exact"
    "|most|likely|appropriate|accurate|plausible|suitable|reasonable|logical|fitting"
)
ENDORSED = re.compile(rf"\b(?:{ENDORSING}) $")
OWN = re.compile(
    rf"(?:^|[^a-z ]|\b(?:the|my|our|so|thus|hence|therefore|answer is) ) *(?:(?:{ENDORSING}) )*$"
)
TITLE = re.compile(rf"[^a-z]*(?:(?:the|my|{ENDORSING}) )*")
DISOWNED = re.compile(
    r"\b(?:wrong|incorrect|false|tempting|common|popular|mistaken|naive|trap|worst|least|second"
    r"|next|other|another|alternative|previous|initial|earlier|original|each|every"
    r"|runner-up)[- ]"
    rf"(?:(?:{ENDORSING}|possible) )*$"
    r"|(?:\b(?:some|many|others|people|students|might|tempting|mistake|wrongly|not)|n't)\b"
    r"[a-z ]{0,30}\b(?:think|say|believe|assume|conclude|guess|claim|argue|mean)"
    rf"(?: that)? the (?:(?:{ENDORSING}) )*$"
)
SUPPOSED = re.compile(
    r"\b(?:if|unless|whether|suppose|otherwise|often|said|may|might|tempted|for example"
    r"|for instance|(?:one|someone|you) (?:can|would) argue"
    r"|could (?:\w+ )?(?:argued?|say|think|claim|guess|assume))\b"
    r"|\b(?:for|when|with|at) (?:\\\( ?)?\w{1,3} ?=(?!.*\b(?:so|thus|hence|therefore|final)\b)"
)
SENTENCE_END = re.compile(r"[!?] ")
NOISE = re.compile(r"\\[a-z]+|<\w+>|[*_`${}]")
MAX_LEAD_LENGTH = 120
MAX_MATCHES = 32
FIRST_REACH = 200  # characters from the end, where the answer nearly always is


class Standing(Enum):
    FIRM = auto()
    DOUBTFUL = auto()
    """As in "if so, the answer is". It counts only where nothing firm is stated."""
    DISOWNED = auto()
    """As in "a common wrong answer is"."""


class Cue(NamedTuple):
    start: int
    end: int
    standing: Standing


def last_matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """From the last backwards, and no more than a few, so that a model's loop costs little."""
    stop, left, reach = len(text), MAX_MATCHES, FIRST_REACH
    while left:
        start = max(0, len(text) - reach)
        for found in reversed(list(pattern.finditer(text, start))):
            if left and found.start() < stop:
                stop, left = found.start(), left - 1
                yield found
        if not start:
            return
        reach *= 16


def may_have_a_cue(text: str) -> bool:
    lower = text.lower()
    return "answer" in lower or "option" in lower or "choice" in lower or "答案" in lower


def cues(text: str) -> Iterator[Cue]:
    """From the last to the first."""
    lower = text.replace("\u0130", "I").lower()  # the one letter that would change the positions
    for cue in last_matches(CUE, lower):
        before = lower[max(0, cue.start() - MAX_LEAD_LENGTH) : cue.start()]
        lead = before.rpartition("\n")[2].rpartition(". ")[2]
        if standing := _standing(lead, cue[0], cue["heading"] is not None):
            yield Cue(cue.start(), cue.end(), standing)


@lru_cache(maxsize=1 << 10)
def _standing(lead: str, cue: str, is_heading: bool) -> Standing | None:
    """None if these words announce nothing, as in "each option is"."""
    lead = NOISE.sub("", SENTENCE_END.split(lead)[-1])
    if (
        (cue.startswith("answer") and "a" <= lead[-1:] <= "z")
        or (cue.startswith(("option", "choice")) and not ENDORSED.search(lead))
        or (is_heading and not TITLE.fullmatch(lead.rpartition("#")[2]))
    ):
        return None
    if DISOWNED.search(lead):
        return Standing.DISOWNED
    is_firm = OWN.search(lead) and not SUPPOSED.search(lead) and "would" not in cue
    return Standing.FIRM if is_firm else Standing.DOUBTFUL
