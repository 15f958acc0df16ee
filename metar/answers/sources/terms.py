"""An item's label, description and aliases in the study's language, from Wikidata's own codes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from metar.config.language import Tag

type Texts = Callable[[str], Sequence[str]]
"""From one of Wikidata's codes to the item's labels, descriptions or aliases under it."""

DEFAULT = "mul"  # for all languages. Some items have no other label
OTHER_CODES = {"no": "nb", "nb": "no", "fil": "tl", "sr-cyrl": "sr-ec", "sr-latn": "sr-el"}
CHINESE = {"Hans": ("zh-hans", "zh-cn", "zh-sg"), "Hant": ("zh-hant", "zh-tw", "zh-hk")}


class Wording(NamedTuple):
    label: str | None
    description: str | None
    aliases: list[str]


class Terms:
    def __init__(self, language: str) -> None:
        self.is_english = language == "en"
        self.codes, self._conversion = [language], ""
        self._in_script: Sequence[str] = ()
        if self.is_english:
            return
        tag = Tag.parse(language)
        parts = (tag.variant, tag.region, tag.script)
        codes = [f"{tag.code}-{part}".lower() for part in parts if part]
        if tag.code == "zh":  # a label under `zh` itself may be in either script
            script = "Hant" if tag.usual_script == "Hant" else "Hans"
            codes += [*CHINESE[script], "zh", *CHINESE["Hans"], *CHINESE["Hant"]]
            traditional = "s2hk" if tag.region in ("HK", "MO") else "s2tw"
            self._conversion = traditional if script == "Hant" else "t2s"
            self._in_script = CHINESE[script]
        named = (each for code in (*codes, tag.code) for each in (code, OTHER_CODES.get(code)))
        self.codes = list(dict.fromkeys(filter(None, named)))

    def choose(self, labels: Texts, descriptions: Texts, aliases: Texts) -> Wording:
        """The label of the nearest variety. Those of the others are aliases: 電腦 of 计算机."""
        names = self._all(labels) or labels(DEFAULT)
        others = {*(self._all(aliases) or aliases(DEFAULT)), *names[1:]}
        if len(self.codes) > 1:
            others -= {*names[:1]}
        about = self._all(descriptions) or descriptions(DEFAULT)
        return Wording(names[0] if names else None, about[0] if about else None, sorted(others))

    def _all(self, texts: Texts) -> Sequence[str]:
        if len(self.codes) == 1:
            return texts(self.codes[0])
        return [self._converted(text, code) for code in self.codes for text in texts(code)]

    def _converted(self, text: str, code: str) -> str:
        if not self._conversion or code in self._in_script:
            return text
        from metar.matching.chinese import converter

        return str(converter(self._conversion).convert(text))


def english_label(labels: Texts) -> str | None:
    return min(labels("en") or labels(DEFAULT), default=None)
