"""Reading the integer that a response ends on."""

import re

from metar.final_answer import statements, unwrapped
from metar.final_answer.markup import plain, undecorated

MAX_LENGTH = 200
APART = re.compile(r"(?<=\d)(?:[\s(){}*_$]|\\[a-z]+\{)+(?=\d)")  # 2{}3 is not 23
DEGREES = re.compile(r"\^ ?\\circ|\\degree|°|\\?%")
EQUATION = r"(?:(?:(?!\b(?:or|and|not)\b)[^,;<>!])*(?:=| is ))?"
INTEGER = re.compile(rf"{EQUATION}[ (\[\"']*\+?(\d{{1,9}})(?:\.0+)?[ )\]\"']*(.*?)[. ]*")
UNIT = re.compile(r"(?:(?:[a-zA-Z]{2,}|[mgshLNVJWKA])(?:\^[23]|[²³])?(?:[ /]+|$)){1,3}")
CHANGES_THE_VALUE = re.compile(
    r"\b(?:or|and|not|if|at|times|plus|minus|over|more|less|pi|squared|cubed|factorial|dozen"
    r"|hundred|thousand|[mb]illion|halves|thirds|\w+ths|wrong|incorrect)\b",
    re.IGNORECASE,
)
REASON = re.compile(r"\.\s|,? (?:because|since|which|as)\b")


def stated_integer(text: str) -> str | None:
    """Without leading zeros. A last box or tag that holds no integer is given as it is."""
    with_unit = None
    for statement in statements(text):
        said = unwrapped(statement.text) if statement.is_wrapped else statement.text
        if not statement.is_wrapped and statement.below is None:  # below a heading, "1." is a step
            said = REASON.split(said)[0]
        number, unit = _integer(said)
        if statement.is_wrapped:
            return number or said or None
        if number and not unit:
            return number
        with_unit = with_unit or number  # "the answer is 3 digits long" must not outrank a box
    bare = undecorated(text).removesuffix(".") if len(text) <= MAX_LENGTH else ""
    return with_unit or (_integer(text)[0] if bare.isdecimal() else None)


def _integer(text: str) -> tuple[str | None, str]:
    """The number, and the words that follow it."""
    if len(text) > MAX_LENGTH:
        return None, ""
    if text.isdecimal():
        return str(int(text)), ""
    bare = " ".join(DEGREES.sub("", plain(APART.sub("?", text))).split())
    if not (found := INTEGER.fullmatch(bare)):
        return None, ""
    unit = found[2]
    is_factor = (
        len(unit) == 1 and unit != "m" and bare[found.start(2) - 1] != " "
    )  # 33N, but not 33 N
    if unit and (is_factor or CHANGES_THE_VALUE.search(unit) or not UNIT.fullmatch(unit)):
        return None, ""
    return str(int(found[1])), unit
