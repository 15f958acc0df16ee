"""The language of a study: a BCP 47 tag, such as de, pt-BR or zh-Hant."""

from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

NO_LANGUAGE = ("mul", "und", "zxx", "root")
EXAMPLES = "Give a BCP 47 tag, such as de, pt-BR or zh-Hant"


class Tag(NamedTuple):
    code: str
    script: str | None = None
    region: str | None = None
    variant: str | None = None

    @classmethod
    def parse(cls, text: str) -> Tag:
        from babel.core import parse_locale  # an English study never needs it

        code, region, script, variant = parse_locale(text, sep="-")[:4]
        return cls(code, script, region, variant and variant.lower())

    def __str__(self) -> str:
        return "-".join(filter(None, self))

    @property
    def usual_script(self) -> str:
        """That of zh-TW is Hant."""
        from babel.core import get_global

        likely = get_global("likely_subtags")
        whole = likely.get(f"{self.code}_{self.region}") or likely.get(self.code, "und_Zzzz")
        return self.script or str(whole.split("_")[1])


def english_name(language: str) -> str:
    """Such as "German (Switzerland)". It raises KeyError for a part that CLDR does not know."""
    from babel import Locale

    tag, names = Tag.parse(language), Locale("en")
    script = tag.usual_script if tag.code == "zh" else tag.script
    parts = [
        (names.scripts, script),
        (names.territories, tag.region),
        (names.variants, tag.variant and tag.variant.upper()),
    ]
    details = ", ".join(known[part] for known, part in parts if part)
    return str(names.languages[tag.code]) + (f" ({details})" if details else "")


def _checked(given: object) -> str:
    if given == "en":
        return "en"
    if given is False:
        raise ValueError('YAML reads no as false. For Norwegian, write nb, nn or "no"')
    if not isinstance(given, str):
        raise ValueError(EXAMPLES)
    try:
        tag = Tag.parse(given)
        english_name(given)
    except KeyError, ValueError:
        tag = None
    if not tag or tag.code in NO_LANGUAGE or str(tag).lower() != given.lower():
        raise ValueError(f"{given!r} is not a known language. {EXAMPLES}")
    return str(tag)


Language = Annotated[str, BeforeValidator(_checked)]
