"""Prompts and responses, as the page shows them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from metar.inspection.verdicts import shortened
from metar.tags import after_reasoning

GIST_LENGTH = 200


def gists(prompts: Sequence[Sequence[Mapping[str, str]]]) -> list[str]:
    """The start of each prompt, without the lines that it shares, such as the instructions."""
    texts = ["\n".join(turn["content"] for turn in prompt) for prompt in prompts]
    uses = Counter(line for text in set(texts) for line in set(text.splitlines()))
    own = (" ".join(line for line in text.splitlines() if uses[line] == 1) for text in texts)
    return [
        shortened(lines.strip() or text, GIST_LENGTH)
        for lines, text in zip(own, texts, strict=True)
    ]


def parts(response: str, reasoning: str | None = None) -> dict[str, str]:
    """`reasoning` is what an endpoint returned apart. `text` is what a checker is given."""
    text = after_reasoning(response)
    before, end, rest = response.rpartition("</think>")
    thoughts = [reasoning or "", before if end else "", rest.removeprefix(text)]
    thoughts = [thought.strip().removeprefix("<think>").strip() for thought in thoughts]
    return {"reasoning": "\n\n".join(filter(None, thoughts)), "text": text.strip()}
