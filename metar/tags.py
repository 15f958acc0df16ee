"""Reading the tagged parts of a model's reply."""

import re

from metar.final_answer import last_tagged


def after_reasoning(text: str) -> str:
    """What follows the reasoning. Reasoning that never closes leaves nothing."""
    return text.rpartition("</think>")[2].partition("<think>")[0]


def all_tags(text: str, tag: str) -> list[str]:
    pattern = rf"<{tag}>((?:(?!<{tag}>).)*?)</{tag}>"
    return [content.strip() for content in re.findall(pattern, text, re.DOTALL | re.IGNORECASE)]


def last_tag(text: str, tag: str) -> str | None:
    """What `last_tagged` finds, for a caller that does not need its place."""
    found = last_tagged(text, tag)
    return found.text if found else None
