"""What a step declares about the study's language."""

from collections.abc import Iterator

from metar.config import Settings
from metar.config.language import english_name
from metar.matching import library_for
from metar.prompts.languages import is_users_own


def language_notes(settings: Settings) -> Iterator[str]:
    if (language := settings.language) == "en":
        return
    name = english_name(language)
    if (
        settings.matching != "exact"
        and not language.startswith("en-")
        and not library_for(language)
    ):
        yield (
            f"{name} gets only exact matching, apart from case, spacing and punctuation: a plural "
            "or an article makes a guess wrong, unless it is an alias."
        )
    own = [f"prompts.{n}" for n, turns in settings.prompts if is_users_own(n, turns, language)]
    if own:
        yield f"Your own prompts are not changed, so they must ask for {name}: {', '.join(own)}"


def language_packages(settings: Settings) -> list[str]:
    """That the reward imports."""
    library = library_for(settings.language)
    return [library, *["sudachidict_small"] * (library == "sudachipy")] if library else []
