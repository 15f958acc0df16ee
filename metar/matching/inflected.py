"""Languages whose word forms are in simplemma's dictionaries.

A dictionary gives one lemma for each form, of any part of speech: "cometa" is listed under the verb
"cometer". So a word is taken for its lemma, but two words are not the same for sharing one.
"""

import re
from itertools import product

from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from metar.matching.matcher import Matcher, Name, Words, split
from metar.matching.words import closed_up, without_accents

DICTIONARY_OF = {"no": "nb", "fil": "tl"} | dict.fromkeys(["sr", "hr", "bs", "sh"], "hbs")
ARTICLES = {
    "de": "der|die|das|de[mns]|ein(?:e[mnrs]?)?",
    "es": "el|las?|los|un(?:as?|os)?",
    "fr": "(?:de )?la?|les?|une?|des|du",
    "it": "il|l[aeo]?|i|gli|un[ao]?",
    "nl": "de|het|een",
    "pt": "[ao]s?|um|umas?|uns",
}
# Here a noun has no other form than its plural, which ends in s or x.
ONLY_PLURALS = ("es", "fr", "pt")
# The dictionary may list a regular plural as a verb: voiles, Fliegen.
PLURAL_ENDINGS = {
    "de": ["(?<=..e)n$"],
    "es": ["(?<=.[aeiouáéó])s$", "(?<=[aeiou][dljnry])es$"],
    "fr": ["(?<=..[^s])s$", "(?<=.u)x$"],
}
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
MAX_INFLECTED_WORDS = 4
MIN_PART_LENGTH = 4  # of a German compound


def has_dictionary(code: str) -> bool:
    return DICTIONARY_OF.get(code, code) in SUPPORTED_LANGUAGES


class Inflected(Matcher):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        # Each reward worker has one. The default kind takes six times the memory.
        self.lemmas = LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(DICTIONARY_OF.get(code, code))
        self.article = re.compile(f"(?:{ARTICLES.get(code, '(?!)')}) (?![-=+/,])")

    def _folded(self, text: str) -> str:
        return super()._folded(text).replace("œ", "oe")

    def _without_article(self, words: Words) -> Words:
        article = self.article.match(" ".join(words))
        return words[article[0].count(" ") :] if article else words

    def _read(self, words: Words) -> Name:
        sure, others = {words}, set[Words]()
        if len(words) == 1:
            others = {(singular,) for singular in self._singulars(words[0])}
        elif len(words) <= MAX_INFLECTED_WORDS:  # an adjective is never in its dictionary form
            choices = ({word, *self._lemmas(word), *self._singulars(word)} for word in words)
            sure = set(product(*choices))
        others |= {plain for each in sure | others for plain in self._unaccented(each)}
        return Name.of(*({closed_up(" ".join(each)) for each in kind} for kind in (sure, others)))

    def _lemmas(self, word: str, *, only_capitalised: bool = False) -> set[str]:
        """The dictionary has the case and the letters that folding took away."""
        restored = re.sub("\u03c3$", "\u03c2", word.replace("ss", "ß").replace("oe", "œ"))
        found = (
            self.lemmas.get(case(word)) or self.lemmas.get(case(restored))
            for case in ([str.capitalize] if only_capitalised else [str.lower, str.capitalize])
        )
        return {self._folded(lemma) for lemma in found if lemma}

    def _singulars(self, word: str) -> set[str]:
        lemmas = self._lemmas(word, only_capitalised=self.code == "de")  # there, the nouns
        if self.code in ONLY_PLURALS:
            if not word.endswith(("s", "x")) or word in lemmas:  # "cours" is not more "cour"
                return set()
            lemmas -= self._lemmas(word[:-1]) - {word[:-1]}  # "patas" is not more "pato"
        elif self.code == "de" and word.endswith("e") and word in self._lemmas(f"{word}n"):
            return set()  # Falle is a noun of its own, as well as an old case of Fall
        nouns = {lemma for lemma in lemmas if len(lemma) <= len(word)}  # not an infinitive
        return nouns | {re.sub(ending, "", word) for ending in PLURAL_ENDINGS.get(self.code, ())}

    def _unaccented(self, words: Words) -> set[Words]:
        """Accents may be left out, unless that spells another word: año is not ano."""
        if all(word.isascii() for word in words):
            return set()
        bare = (without_accents(word) for word in words)
        found = {tuple(w if self._lemmas(b) else b for w, b in zip(words, bare, strict=True))}
        if self.code == "de":
            found.add(tuple(word.translate(UMLAUTS) for word in words))
        return found

    def _says(self, text: str, name: str) -> bool:
        words = split(text) if self.code == "de" else ()
        wanted = self.name(name)
        return super()._says(text, name) or any(self._is_part(wanted, word) for word in words)

    def _is_part(self, name: Name, word: str) -> bool:
        """Of a compound noun: Kerze is in "Kerzenlicht", but Tisch is not in "romantisch"."""
        for cut in range(MIN_PART_LENGTH, len(word) - MIN_PART_LENGTH + 1):
            for part, rest in ((word[:cut], word[cut:]), (word[cut:], word[:cut])):
                if name.matches(self.read((part,))) and self._lemmas(rest):
                    return word not in self.lemmas  # in lower case, it is no noun
        return False
