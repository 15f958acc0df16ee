"""Prompt templates: chat turns in a YAML file, each turn a Jinja template.

Turns are split before values are filled in, so no riddle or description can add a turn.
"""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jinja2
import jinja2.meta
import yaml

from metar.home import PACKAGE

Role = Literal["system", "user", "assistant"]
Template = list[dict[Role, str]]

# The values that each prompt is given. The first is the one that it cannot do without.
VARIABLES = {
    "taxonomy": ("domain", "categories", "seeds"),
    "draft": ("answer", "description", "imagery"),
    "solve": ("riddle",),
    "review": ("answers", "riddle"),
    "revise": ("answer", "description", "imagery", "riddle", "outcome", "attempts"),
    "metaphors": ("riddle", "answer"),
    "multiple_choice": ("options", "question"),
    "math": ("question",),
    "match": ("question",),
    "aime": ("problem",),
    "korbench": ("question", "rule", "category"),
}

# Without its tags no response would earn a reward.
ASK_FOR_TAGS = "Put your final answer between <answer> and </answer>."
MARK = "{riddle}"

JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)


class Message(NamedTuple):
    role: Role
    content: str


Messages = tuple[Message, ...]


def file(name: str) -> Path:
    return PACKAGE / "prompts" / f"{name}.yaml"


def studys_copy(name: str) -> Path:
    """Where `metar init` leaves it."""
    return Path(f"metar/prompts/{name}.yaml")


@cache
def shipped(name: str) -> Template:
    template: Template = yaml.safe_load(file(name).read_bytes())
    return template


def as_param(name: str, template: Template) -> Path | list[Template]:
    """For a step. A shipped prompt is given as its file, and so counts as code."""
    is_copied = studys_copy(name).exists() and not studys_copy(name).samefile(file(name))
    return file(name) if not is_copied and template == shipped(name) else [template]


def from_file(given: Any) -> Any:
    """A prompt in the config is its turns, or the name of a file with them."""
    if not isinstance(given, str):
        return given
    path = Path(given).expanduser()
    try:
        with path.open("rb") as file:
            turns = yaml.safe_load(file)
    except (OSError, yaml.YAMLError) as error:
        raise ValueError(f"cannot read the prompt: {error}") from error
    if not isinstance(turns, list):
        raise ValueError(f"{path} must be a YAML list of turns, such as `- user: text`")
    return turns


def render(template: Template, /, **values: object) -> Messages:
    return tuple(
        Message(role, _compiled(source).render(values).strip())
        for turn in template
        for role, source in turn.items()
    )


def riddle_prompt(template: Template, row: Mapping[str, Any]) -> Messages:
    """A riddle that came with an `instruction` is asked in those words."""
    if prompt := whole_prompt(row["instruction"], row["riddle"]):
        return (Message("user", prompt),)
    return render(template, riddle=row["riddle"])


def whole_prompt(instruction: str | None, riddle: str) -> str | None:
    """An instruction may hold its riddle, mark its place, or be meant to go before it."""
    if instruction is None:
        return None
    is_filled = MARK in riddle and riddle in instruction  # then the mark is the riddle's own text
    prompt = instruction if is_filled else instruction.replace(MARK, riddle)
    if squeezed(riddle) not in squeezed(prompt):
        prompt += f"\n\n{riddle}"
    return prompt if "<answer>" in prompt else f"{prompt}\n\n{ASK_FOR_TAGS}"


def squeezed(text: str) -> str:
    return " ".join(text.split())


def as_chat(messages: Messages) -> list[dict[str, str]]:
    return [message._asdict() for message in messages]


def prefill(messages: Messages) -> str:
    """The start of the reply, where a prompt ends with an assistant turn."""
    return messages[-1].content if messages[-1].role == "assistant" else ""


def check(name: str, template: Template) -> None:
    """Raise ValueError unless the template can serve as the prompt of that name."""
    given = VARIABLES[name.removeprefix("literal_")]
    check_uses(template, given[0], given)


def check_uses(template: Template, needed: str, given: Collection[str]) -> set[str]:
    """The values that it uses."""
    if not template or any(len(turn) != 1 for turn in template):
        raise ValueError("a prompt is a list of turns such as `- user: text`")
    used: set[str] = set()
    for source in (source for turn in template for source in turn.values()):
        try:
            used |= jinja2.meta.find_undeclared_variables(JINJA.parse(source))
        except jinja2.TemplateSyntaxError as error:
            raise ValueError(f"line {error.lineno} of a turn: {error.message}") from error
    if unknown := used - set(given):
        raise ValueError(f"uses {', '.join(sorted(unknown))}, but is given only {', '.join(given)}")
    if needed not in used:
        raise ValueError(f"never uses {{{{ {needed} }}}}")
    return used


@cache
def _compiled(source: str) -> jinja2.Template:
    template = JINJA.from_string(source)
    template.globals = dict(template.globals)  # each render copies them, and a ChainMap slowly
    return template
