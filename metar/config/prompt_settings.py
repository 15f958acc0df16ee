"""The `prompts` section: each is the shipped one, a study's copy of it, or a user's own."""

from typing import Any, Self

from pydantic import ValidationInfo, field_validator

from metar import prompts
from metar.config.section import Section
from metar.prompts import Template
from metar.prompts.languages import localised


class Prompts(Section):
    taxonomy: Template
    draft: Template
    solve: Template
    review: Template
    revise: Template
    multiple_choice: Template
    math: Template
    match: Template
    metaphors: Template
    aime: Template
    korbench: Template
    literal_draft: Template
    literal_solve: Template
    literal_review: Template
    literal_revise: Template

    @field_validator("*", mode="before")
    @classmethod
    def _read_file(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None and (copy := prompts.studys_copy(str(info.field_name))).exists():
            given = str(copy)
        return prompts.shipped(str(info.field_name)) if given is None else prompts.from_file(given)

    @field_validator("*")
    @classmethod
    def _check(cls, template: Template, info: ValidationInfo) -> Template:
        prompts.check(str(info.field_name), template)
        return template

    def in_language(self, language: str) -> Self:
        return self.model_copy(update={n: localised(n, turns, language) for n, turns in self})
