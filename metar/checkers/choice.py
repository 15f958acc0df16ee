"""Reading the option that a response chose. The same rules hold for every letter."""

import re
from collections.abc import Mapping
from string import ascii_letters

from metar.final_answer import MAX_LINE_LENGTH, Statement, statements
from metar.final_answer.markup import plain
from metar.matching import same_name

Options = Mapping[str, str]

OPENING = r"(?:[-•→⇒] |I (?:choose|pick|select) |(?:It|The (?:correct|right|best) one) is )?"
OPENING += r"(?:(?i:option|choice|letter):? )?[(\[<\"'\u201c\uff08 ]*"
LABEL = re.compile(rf"{OPENING}([A-Za-z])(?![\w\u2019]|['.-]\w)(.*)", re.DOTALL)
CLOSING = ")]>\"'\u201d\uff09"
# These can follow a label, but not the article "A", the pronoun "I" or a variable.
AFTER_A_LABEL = re.compile(
    rf"$|[{re.escape(CLOSING)}.:,;!?\u3002\uff0c\u2014]|\s*\n| +[(\[\"]| +[^\x00-\u25ff]"
    r"| +[-|\u2013\u2014] +[^\W\d]{2}| *<[|/]"
    r"| +(?:is|seems|appears|looks|sounds|fits|matches|makes|remains|explains|describes|follows"
    r"|(?:was|(?:would|should|must) be) (?:the|my|correct|right|best)|because|since|as|which|for"
    r"|due|based|given|with|here|but|although|though|and(?! [IVX]{2})|[A-Z]\w+:)(?!\w)"
)
AFTER_A_SMALL_LABEL = re.compile(r"[).,]| because\b")
DENIED = re.compile(r"\)? (?:is|seems) (?:not|wrong|incorrect)\b|\)? isn't")
IN_BOLD = re.compile(r"\A\W*([A-Z])(?:\*\*|\})(?= +(?!or\b|and\b)\w)")
SECOND = r"(?:option )?[(\[]?([A-Za-z])"
ANOTHER = re.compile(
    rf"\W{{0,3}}(?:(?:or|/|&) *(?:maybe |possibly |perhaps )?{SECOND}(?![\w'])"
    rf"|(?:[,;]|and) *{SECOND}(?![\w']| *=| +(?!and\b|or\b|are\b|both\b)\w))"
)
ANOTHER_WITH_TEXT = re.compile(r" (?:or|and) \(?([A-Z])[.)] \w")
LISTED = re.compile(r"(?:- )?\(?([A-Z])[.)](?: |$)")
PRAISED = re.compile(
    r"(?:^|[.,] |\b[Oo]ption |\b[Cc]hoice )\(?([A-Z])\)? is (?:correct(?=[.!]| because|$)"
    r"|the (?:correct|right|best) (?:answer|option|choice))",
    re.MULTILINE,
)
REJECTS = re.compile(r"\b(?:wrong|incorrect|eliminat\w+|rule[ds]? out|distractors?)\b")
SEVERAL = "several"
FULL_WIDTH = {ord(letter) + 0xFEE0: letter for letter in ascii_letters}


def chosen_letter(text: str, options: Options) -> str | None:
    """The last choice stated as an answer, by its letter or its full text. Never a guess."""
    cue, _, letter = text.rstrip().rpartition("\n")[2].partition(" ")
    if cue == "Answer:" and letter in options:  # as asked for, and by far the most common
        return letter
    for statement in statements(text):
        if choice := _stated(statement, options):
            return choice if choice in options else None
    return _unannounced(text, options)


def _stated(statement: Statement, options: Options) -> str | None:
    """A label, which may be none of the options, or SEVERAL."""
    if not statement.below and (bare := statement.text.strip("(). ")) in options:
        return bare
    said = plain(IN_BOLD.sub(r"\1)", statement.text.translate(FULL_WIDTH)))
    found = LABEL.match(said)
    letter, rest = (found[1].upper(), found[2]) if found else ("", "")
    if found and (listed := LISTED.match(plain(statement.below or ""))) and listed[1] > letter:
        return None if letter == min(options) else SEVERAL  # the former goes through them all
    is_bare = bool(found) and not rest.strip(CLOSING + ". ")
    if letter in options and (is_bare or _is_own_text(rest, options[letter], marked=True)):
        return letter
    if named := _named(statement.text, options) or _named(said.partition("\n")[0], options):
        return named[0] if len(named) == 1 else letter if letter in named else SEVERAL
    if letter not in options:
        return letter if is_bare and not statement.is_wrapped and said[0].isupper() else None
    if _is_own_text(rest, options[letter]):
        return letter
    for another in (ANOTHER.match(rest), ANOTHER_WITH_TEXT.search(rest)):
        other = another and another[another.lastindex or 0].upper()
        if other in options and other != letter and f"{other}." not in options[letter]:
            return SEVERAL
    follows = AFTER_A_LABEL if found and found[1].isupper() else AFTER_A_SMALL_LABEL
    is_label = follows.match(rest) or rest.startswith(f" {options[letter]} ")
    return letter if is_label and not DENIED.match(rest) else None


def _named(said: str, options: Options) -> list[str]:
    """The options that have this text. The closest reading decides: `Co` is not `CO`."""
    for tidy in (str.strip, _squeezed):
        wanted = tidy(said)
        if named := [label for label, option in options.items() if tidy(option) == wanted]:
            return named if wanted else []
    return [label for label, option in options.items() if same_name(said, option)]


def _is_own_text(rest: str, option: str, *, marked: bool = False) -> bool:
    """`marked` asks for punctuation after the label: "A bank" may be another option's text."""
    text = rest.lstrip(CLOSING + ".:, ")
    is_marked = rest[:1] not in " ,"
    return (is_marked or not marked) and _squeezed(text).lower() == _squeezed(option).lower()


def _squeezed(text: str) -> str:
    return "".join(plain(text).split()).removesuffix(".")


def _unannounced(text: str, options: Options) -> str | None:
    """An option that is set off on a line of its own, or else the only one that is called right."""
    if len(text) > 2 * MAX_LINE_LENGTH:
        text = f"{text[:MAX_LINE_LENGTH]}\n...\n{text[-MAX_LINE_LENGTH:]}"
    lines = [line.strip() for line in plain(text).split("\n") if line.strip()]
    texts = {label: _squeezed(option) for label, option in options.items()}
    alone = [_alone(line, texts) for line in lines]
    praised = set(PRAISED.findall("\n".join(lines)))
    listed = {found[1] for line in lines if (found := LISTED.match(line))}
    mentioned = {*filter(None, alone), *listed, *praised}
    for number, (lead, choice) in enumerate(zip(["", *lines], alone, strict=False)):
        is_last, is_led = number == len(lines) - 1, lead.endswith(":")
        is_only = mentioned == {choice} and (is_last or is_led or not number)
        if choice and (is_only or (is_last and is_led)) and not REJECTS.search(lead):
            return choice
    return praised.pop() if len(praised) == 1 and praised <= options.keys() else None


def _alone(line: str, texts: Options) -> str | None:
    found = LABEL.match(line[:2].translate(FULL_WIDTH) + line[2:])
    letter, rest = found.groups() if found else ("", "")
    if letter in texts and _squeezed(rest.lstrip(CLOSING + ".:, ")) in ("", texts[letter]):
        return letter
    said = _squeezed(line)
    named = [label for label, text in texts.items() if text == said]
    return named[0] if len(named) == 1 else None
