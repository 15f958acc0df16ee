"""Finding the answer that a response ends on, in whichever wrapping the model chose.

The reward, the riddle loop and every benchmark read through this. It imports nothing heavy, since
the reward runs in verl's environment.
"""

import re
from collections.abc import Iterator
from functools import cache
from heapq import merge
from itertools import pairwise
from typing import NamedTuple

from metar.final_answer.cues import (
    MAX_LEAD_LENGTH,
    Cue,
    Standing,
    cues,
    last_matches,
    may_have_a_cue,
)
from metar.final_answer.markup import (
    BOXES,
    MAX_DEPTH,
    TOKEN_BOX,
    closing_brace,
    plain,
    undecorated,
    without_fonts,
    without_stray_marks,
)

MAX_ANSWER_LENGTH = 50_000  # characters. The largest grid of any benchmark has some 3,000
MAX_LINE_LENGTH = 2_000
BOX = re.compile(
    rf"\\(?:{BOXES})(?: ?\{{(?! ?\}})| (\w+)(?= ?(?:\$|\\[)\]]|\.?$)))|{re.escape(TOKEN_BOX[0])}",
    re.MULTILINE,
)
BLANKS = ("", "...", "\N{HORIZONTAL ELLIPSIS}")
# What stands between the tags in a sentence about them: "between <answer> and </answer>".
ABOUT_TAGS = re.compile(
    r"[`'\"*]*(?: tags?,?)?(?: (?:and|to|with|the|a|closing|closed?|end(?:ed)?|it)){1,5} [`'\"*]*"
)
FENCE_WITH_LANGUAGE = re.compile(r"\s*```[a-z]+\s*")
NEAR = 30
ALTERNATIVE = re.compile(
    r"[,(]? *(?:or(?:,? (?:maybe|perhaps|possibly|else),?)?|and|and/or|/)|,", re.IGNORECASE
)


class Found(NamedTuple):
    end: int
    text: str
    start: int = 0
    is_hedge: bool = False


class Statement(NamedTuple):
    text: str
    """What is in its box or tags, or else the line that follows its cue."""
    is_wrapped: bool
    below: str | None = None
    """The next line, if `text` has a line of its own. A list starts like that too."""


def between(text: str, opening: str, closing: str) -> Iterator[Found]:
    """Each opening mark with the nearest closing one, from left to right."""
    position = 0
    while (start := text.find(opening, position)) >= 0:
        if (end := text.find(closing, start + len(opening))) < 0:
            return
        position = end + len(closing)
        yield Found(position, text[start + len(opening) : end].strip(), start)


def last_between(text: str, opening: str, closing: str) -> Found | None:
    """The last closing mark with its nearest opening one, so a stray opening is no harm."""
    start = text.rfind(opening, 0, max(0, text.rfind(closing)))
    found = next(between(text[start:], opening, closing), None) if start >= 0 else None
    return Found(start + found.end, found.text, start) if found else None


def last_tagged(text: str, tag: str = "answer") -> Found | None:
    """The last tags that hold something. A trained model may use them whatever it is asked for."""
    return next(_without_lists(text, _tagged(text, tag)), None) if "</" in text else None


def last_boxed(text: str) -> Found | None:
    return next(_without_lists(text, _boxed(text)), None) if "box" in text else None


def after_the_last_cue(text: str) -> Found | None:
    """All that follows "Answer:", "the answer is" or such a heading. It ranks by its start."""
    owned = (cue for cue in cues(text) if cue.standing != Standing.DISOWNED)
    cue = next(owned, None)
    if cue and cue.standing != Standing.FIRM:
        cue = next((each for each in owned if each.standing == Standing.FIRM), cue)
    return cue and Found(cue.end, _after(cue, text), cue.start)


def latest(*candidates: Found | None) -> str | None:
    found = max(filter(None, candidates), default=None)
    return found.text if found and len(found.text) <= MAX_ANSWER_LENGTH else None


def unwrapped(answer: str) -> str:
    """The answer itself, from inside any nesting of tags, boxes, cues, Markdown and LaTeX."""
    if answer.isalnum() and answer.isascii():
        return answer
    for _ in range(MAX_DEPTH):
        answer = undecorated(answer)
        if "\\" not in answer and TOKEN_BOX[0] not in answer and not may_have_a_cue(answer):
            break
        inner = last_tagged(answer) or last_boxed(answer) or after_the_last_cue(answer)
        if not inner or inner.text in ("", answer):
            break
        answer = inner.text
    return answer


def statements(text: str) -> Iterator[Statement]:
    """What a response gives as its answer, the last and innermost first, and the doubtful last."""
    found: Iterator[Found | Cue] = cues(text)
    if "box" in text or "</" in text:
        wrapped = [*_without_lists(text, _tagged(text)), *_without_lists(text, _boxed(text))]
        found = merge(sorted(wrapped, key=_distance), found, key=_distance)
        if hedges := [each for each in wrapped if each.is_hedge]:  # their parts state nothing
            found = (f for f in found if not any(h.start < f.start < h.end for h in hedges))
    doubtful = []
    for each in found:
        if isinstance(each, Found):
            if not _is_disowned(each, text):
                yield Statement(undecorated(each.text[:MAX_LINE_LENGTH]), is_wrapped=True)
        elif each.standing != Standing.DISOWNED and (statement := _line_after(each, text)):
            if each.standing == Standing.FIRM:
                yield statement
            else:
                doubtful.append(statement)
    yield from doubtful


@cache
def _tag(name: str) -> re.Pattern[str]:
    return re.compile(rf"<(/?){name} ?>", re.IGNORECASE)


def _tagged(text: str, tag: str = "answer") -> Iterator[Found]:
    if (last := text.rfind("</")) < 0:
        return
    for closing, opening in pairwise(last_matches(_tag(tag), text[: last + len(f"</{tag} >")])):
        if closing[1] and not opening[1]:
            content = text[opening.end() : closing.start()]
            found = Found(closing.end(), content.strip(), opening.start())
            if found.text not in BLANKS and not _only_names_the_tags(content, found, text):
                yield found


def _only_names_the_tags(content: str, found: Found, text: str) -> bool:
    """Where no sentence runs through the tags, "and" may be the answer."""
    is_about_tags = bool(ABOUT_TAGS.fullmatch(content))
    if not is_about_tags and found.text != "and":
        return False
    before = text[max(0, found.start - NEAR) : found.start].rpartition("\n")[2]
    after = text[found.end : found.end + NEAR].partition("\n")[0]
    if before.lower().endswith("between ") and found.text == "and":
        return True
    return is_about_tags and (plain(before)[-1:].isalpha() or plain(after)[:1].isalpha())


def _boxed(text: str) -> Iterator[Found]:
    stop = len(text)
    if "box" not in text:
        return
    unclosed = text.find("\\boxed{", text.rfind("}") + 1)
    for box in last_matches(BOX, text[:unclosed] if unclosed >= 0 else text):
        if box[1]:
            yield Found(box.end(), box[1], box.start())
        elif box[0] == TOKEN_BOX[0]:
            close = text.find(TOKEN_BOX[1], box.end(), box.end() + MAX_ANSWER_LENGTH)
            if close > 0 and (content := text[box.end() : close].strip()):
                yield Found(close + len(TOKEN_BOX[1]), content, box.start())
        elif (
            end := closing_brace(text, box.end(), min(stop, box.end() + MAX_ANSWER_LENGTH))
        ) is None:
            stop = box.start()  # no box around this one closes either
        else:
            yield Found(end + 1, without_fonts(text[box.end() : end]).strip(), box.start())


def _without_lists(text: str, wrapped: Iterator[Found]) -> Iterator[Found]:
    r"""`\boxed{1} or \boxed{2}` is one statement, of neither."""
    if not (later := next(wrapped, None)):
        return
    for found in wrapped:
        is_near = 0 < later.start - found.end < NEAR
        if is_near and ALTERNATIVE.fullmatch(plain(text[found.end : later.start])):
            # Unwrapped first, or a box in one of them would be taken for the whole.
            either = dict.fromkeys(map(unwrapped, (found.text, later.text)))
            later = Found(later.end, " or ".join(either), found.start, is_hedge=len(either) > 1)
        else:
            yield later
            later = found
    yield later


def _distance(each: Found | Cue) -> int:
    return -each.start


def _is_disowned(found: Found, text: str) -> bool:
    """By the words that lead straight to it."""
    before = text[max(0, found.start - MAX_LEAD_LENGTH) : found.start]
    cue = next(cues(before), None) if may_have_a_cue(before) else None
    return cue is not None and cue.standing == Standing.DISOWNED and not plain(before[cue.end :])


def _after(cue: Cue, text: str) -> str:
    return without_stray_marks(text[cue.end : cue.end + 2 * MAX_ANSWER_LENGTH].strip())


def _line_after(cue: Cue, text: str) -> Statement | None:
    rest = text[cue.end : cue.end + MAX_LINE_LENGTH]
    line, _, rest = (_tag("answer").split(rest)[0] if "<" in rest else rest).partition("\n")
    if _is_filled(line):
        return Statement(line.strip(), is_wrapped=False)
    lines = filter(_is_filled, rest.split("\n"))
    line = next(lines, "").strip()
    return Statement(line, is_wrapped=False, below=next(lines, "")) if line else None


def _is_filled(line: str) -> bool:
    return bool(plain(line).strip(".")) and not (
        "```" in line and FENCE_WITH_LANGUAGE.fullmatch(line)
    )
