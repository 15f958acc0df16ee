"""Markdown and LaTeX that change how an answer looks, and not what it says."""

import re

MAX_DEPTH = 32  # wrappers around one answer. With a bound, degenerate text takes linear time
FONTS = (
    r"text(?:bf|it|tt|rm|sf|sc|normal)?|math(?:bf|it|tt|rm|sf)|boldsymbol|bm|emph|underline|mbox"
    r"|operatorname|(?:text)?color\{\w{1,20}\}"
)
STYLES = r"displaystyle|textstyle|bf|rm|it|[lL]arge|huge"
BOXES = r"boxed|fbox|framebox"
HTML = r"b|i|u|em|strong|code"
TOKEN_BOX = ("<|begin_of_box|>", "<|end_of_box|>")  # GLM's
POINTERS = "\U0001f449\U0001f3af\u27a1\u2705\u2714\ufe0f"  # a finger, a target, an arrow, ticks

FONT = re.compile(rf"\\(?:{FONTS}) ?\{{")
FONT_OR_BRACE = re.compile(rf"{FONT.pattern}|\\.|[{{}}]")
BRACE = re.compile(r"\\.|[{}]")
LEADING = re.compile(rf"(?:#{{1,6}} |> |\\(?:{STYLES})\b|\\[ ,;!])\s*")
ELEMENT = re.compile(rf"<({HTML})>(.*)</\1>", re.DOTALL)
LANGUAGE = re.compile(r"\A[a-z]+\n(?=\s*\S)")
# A board's first and last cells are no emphasis.
BOARD = re.compile(r'[*_](?=\S{0,40}+\s)[-*_.XO"\n ]{1,2000}+')
PAIRS = [(mark, mark) for mark in ("```", "**", "__", "$$", "$", "`", "*", "_")]
PAIRS += [("\\(", "\\)"), ("\\[", "\\]")]
ENCLOSURES = [*PAIRS[-2:], ("{", "}"), *((f"<{name}>", f"</{name}>") for name in HTML.split("|"))]
ENCLOSURES += [TOKEN_BOX]
SPACE = re.compile(r"\\[ ,;:!]|\\q?quad\b|~")
MARK_CHARACTER = re.compile(rf"[\\<>$`{{}}*_#~\u200b{POINTERS}]")
MARK = re.compile(
    rf"\\(?:{FONTS}|{BOXES}|{STYLES}|left|right)(?![a-zA-Z])|\\[()\[\]]|</?(?:{HTML}|answer)>"
    rf"|<\|(?:begin|end)_of_box\|>|[{POINTERS}]"
    r"|\\?\$|[`{}\u200b]|(?<![\w*])[*_]++|(?<![*_])[*_]++(?!\w)|^ *[#>]+ ",
    re.MULTILINE,
)


def closing_brace(text: str, start: int, stop: int) -> int | None:
    """Where the group closes whose content begins at `start`."""
    depth = 1
    for brace in BRACE.finditer(text, start, text.rfind("}", start, stop) + 1):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return brace.start()
    return None


def undecorated(text: str) -> str:
    """Without the marks around the whole of it. Those inside it may be content, and stay."""
    text = text.strip()
    if not MARK_CHARACTER.match(text):
        return text
    for _ in range(MAX_DEPTH):
        if not (inner := _inside(text) or (text.endswith(".") and _inside(text[:-1]))):
            break
        text = inner
    return text


def without_stray_marks(text: str) -> str:
    """For the end of a wrapped sentence, such as what follows the colon of `**Answer: 3**`."""
    for _ in range(MAX_DEPTH):
        text = undecorated(text)
        if BOARD.fullmatch(text):
            break
        if stray := _stray_length(text):
            text = text[:-stray]
        elif text.startswith(("*", "_")):
            text = text[1:]
        else:
            break
    return text


def without_fonts(text: str) -> str:
    r"""`5 \text{ cm}` becomes `5  cm`. The braces of other commands stay."""
    if not FONT.search(text):
        return text
    is_font: list[bool] = []

    def kept(token: re.Match[str]) -> str:
        if token[0] == "}":
            return "" if is_font and is_font.pop() else "}"
        if token[0] == "{" or len(token[0]) > 2:
            is_font.append(token[0] != "{")
        return "" if len(token[0]) > 2 else token[0]

    return FONT_OR_BRACE.sub(kept, text)


def plain(text: str) -> str:
    """Without any marks, paired or not: for a letter or an integer, where none is content."""
    if not MARK_CHARACTER.search(text):
        return text.strip()
    return MARK.sub("", SPACE.sub(" ", text)).strip()


def _inside(text: str) -> str | None:
    if BOARD.fullmatch(text):
        return None
    for opening, closing in PAIRS:
        if text.startswith(opening) and text.endswith(closing):
            inner = text[len(opening) : -len(closing)]
            return (LANGUAGE.sub("", inner) if opening == "```" else inner).strip()
    if font := FONT.match(text):
        is_whole = closing_brace(text, font.end(), len(text)) == len(text) - 1
        return text[font.end() : -1].strip() if is_whole else None
    if element := ELEMENT.fullmatch(text):
        return element[2].strip()
    leading = LEADING.match(text)
    return text[leading.end() :] if leading else None


def _stray_length(text: str) -> int:
    """Of the full stop at the end, or of a closing mark there that nothing opened."""
    if text.endswith(tuple("*_$`")):
        return 1
    if text.endswith("."):
        return int("\n" not in text or text[-2] in "*$`}])>")  # else it may be a board's last cell
    for opening, closing in ENCLOSURES:
        if text.endswith(closing) and text.count(closing) > text.count(opening):
            return len(closing)
    return 0
