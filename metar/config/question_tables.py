"""A user's table of questions, as a benchmark or as a run's training data."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from metar import prompts
from metar.config.section import Name, Section, Source, unknown

CHECKERS = ("multiple_choice", "math", "match")
RIDDLES = "riddles"


class QuestionTable(Section):
    source: Source | None = None
    columns: dict[str, str | list[str]] = Field(default_factory=dict)
    """For each of METAR's names, the table's own."""
    checker: Source | None = None
    prompt: Annotated[prompts.Template | None, BeforeValidator(prompts.from_file)] = None

    @property
    def checker_file(self) -> Path | None:
        return Path(self.checker) if self.checker and self.checker not in CHECKERS else None

    @property
    def default_prompt(self) -> str | None:
        """The entry of `prompts` that it uses."""
        return self.checker if self.checker in CHECKERS and not self.prompt else None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.checker:
            if self.columns or self.prompt:
                raise ValueError("`columns` and `prompt` need a `checker`")
            return self
        if not self.source:
            raise ValueError("a `checker` needs a `source`")
        if self.checker_file and self.checker_file.suffix != ".py":
            raise ValueError(f"{unknown('checker', self.checker, CHECKERS)}. Or give a .py file")
        if any(isinstance(own, list) for name, own in self.columns.items() if name != "options"):
            raise ValueError("only `options` may be several columns")
        known = {"question", "answer", "id", "task", "split"}
        known |= {"multiple_choice": {"options"}, "match": {"aliases"}}.get(self.checker, set())
        used = (
            prompts.check_uses(self.prompt, "question", known | {*self.columns})
            if self.prompt
            else ()
        )
        for name in self.columns.keys() - known - {*used} if not self.checker_file else ():
            raise ValueError(
                f"columns: {unknown('name', name, known)}. Any other needs a `prompt` that uses it"
            )
        if self.prompt and self.checker == "multiple_choice" and "options" not in used:
            raise ValueError("the prompt never uses {{ options }}")
        return self


class BenchmarkEntry(QuestionTable):
    format: Name | None = None
    repeats: PositiveInt = 3
    limit: PositiveInt | None = None

    @model_validator(mode="after")
    def _refuse_both(self) -> Self:
        if self.format and self.checker:
            raise ValueError("give a `format` or a `checker`, not both")
        return self


class DataSource(QuestionTable):
    """With `source: riddles` and no checker, it is the study's own riddles."""

    source: Source
    name: Name | None = None
    weight: PositiveFloat = 1

    @property
    def label(self) -> str:
        return self.name or Path(self.source).stem

    @model_validator(mode="after")
    def _needs_a_checker(self) -> Self:
        if not self.checker and self.source != RIDDLES:
            raise ValueError(f"{self.source} needs a `checker`; only `source: {RIDDLES}` has none")
        if self.prompt and "assistant" in self.prompt[-1]:
            raise ValueError("a prompt for training cannot end with an assistant turn")
        return self
