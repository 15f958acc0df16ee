"""Reading the number or the formula that a response ends on."""

import re
from decimal import Decimal

from metar.final_answer import statements, unwrapped
from metar.final_answer.markup import plain, undecorated

MAX_LENGTH = 200
APART = re.compile(r"(?<=\d)(?:[\s(){}*_$]|\\[a-z]+\{)+(?=\d)")  # 2{}3 is not 23
DEGREES = re.compile(r"\^ ?\\circ|\\degree|°|\\?%")
EQUATION = r"(?:(?:(?!\b(?:or|and|not)\b)[^,;<>!])*(?:=| is ))?"
DECIMAL = r"-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?"
NUMBER = re.compile(rf"{EQUATION}[ (\[\"']*\+?({DECIMAL})[ )\]\"']*(.*?)[. ]*")
GSM8K_ENDING = re.compile(r"^#### *(\$?-?\d[\d,.]*)\s*\Z", re.MULTILINE)
DELIMITERS = re.compile(r"\\?\$|\\[()\[\]]")
WORD = re.compile(r"(?<![\\A-Za-z])(?:[A-Za-z]{3,}|or|is|an?|it|to|of|no)\b")
FORMULA = re.compile(r"[\d\\^]")
UNIT = re.compile(r"(?:(?:[a-zA-Z]{2,}|a(?= \w)|[mgshLNVJWKA])(?:\^[23]|[²³])?(?:[ /]+|$)){1,3}")
SHORT_UNIT = re.compile(
    r"(?:[ckm]?m|[km]g|m[lLs]|ft|in|yd|mi|lbs?|oz|hrs?|min|sec|mph|k?Hz|k[JWN]|st|nd|rd|th)[²³]?"
    r"|m\^[23]|m/s"
)
CHANGES_THE_VALUE = re.compile(
    r"\b(?:or|and|not|if|at|times|plus|minus|over|more|less|pi|squared|cubed|factorial|dozen"
    r"|hundred|thousand|[mb]illion|halves|thirds|\w+ths|wrong|incorrect)\b",
    re.IGNORECASE,
)
REASON = re.compile(r"\.\s|,? (?:because|since|which|as)\b")


def stated_answer(text: str) -> tuple[str, str] | None:
    """As a plain number, if only a unit or an equation is around it, and as it was written."""
    if "####" in text and (ending := GSM8K_ENDING.search(text[-MAX_LENGTH:])):
        return _number(ending[1])[0] or ending[1], ending[1]
    with_unit = None
    for statement in statements(text):
        said = unwrapped(statement.text) if statement.is_wrapped else statement.text
        if not statement.is_wrapped and statement.below is None:  # below a heading, "1." is a step
            said = REASON.split(said)[0]
        number, unit = _number(said)
        if statement.is_wrapped:
            return (number or said, said) if said else None
        if number and not unit:
            return number, said
        formula = DELIMITERS.sub("", undecorated(said)).strip(" .")
        if not number and FORMULA.search(formula) and not WORD.search(formula):
            return formula, formula
        # "The answer is 3 digits long" must not outrank a box.
        with_unit = with_unit or (number and (number, said))
    bare = undecorated(text).removesuffix(".") if len(text) <= MAX_LENGTH else ""
    alone = _number(bare)[0] if re.fullmatch(DECIMAL, bare) else None
    return with_unit or (alone and (alone, bare)) or None


def as_a_number(text: str) -> str | None:
    """A table's right answer, if it is a number with a unit, or in a program's notation."""
    if re.fullmatch(r"-?\d+(?:\.\d+)?[eE][+-]?\d{1,2}", text):
        return f"{Decimal(text):f}"
    has_unit = re.fullmatch(rf"\$?{DECIMAL} (?:[A-Za-z ]{{4,}}|{SHORT_UNIT.pattern})", text)
    return _number(text)[0] if has_unit else None


def _number(text: str) -> tuple[str | None, str]:
    """Without commas or needless zeros, and the words that follow it."""
    if len(text) > MAX_LENGTH:
        return None, ""
    if text.isdecimal():
        return str(int(text)), ""
    bare = " ".join(DEGREES.sub("", plain(APART.sub("?", text))).replace("$", "").split())
    if not (found := NUMBER.fullmatch(bare)):
        return None, ""
    unit = found[2]
    is_attached = bare[found.start(2) - 1] != " "
    # 33N and 2xy are products, and 33 N and 2cm are not.
    is_short = len(unit) <= 3 if is_attached else len(unit) == 2 and unit.isalpha()
    is_factor = is_short and not SHORT_UNIT.fullmatch(unit) and f"{unit}}}" not in text
    if unit and (is_factor or CHANGES_THE_VALUE.search(unit) or not UNIT.fullmatch(unit)):
        return None, ""
    whole, _, decimals = found[1].replace(",", "").partition(".")
    sign = "-" * whole.startswith("-")
    return f"{sign}{abs(int(whole))}.{decimals.rstrip('0')}".removesuffix("."), unit
