"""Japanese: kanji or kana, by Sudachi's dictionary. Kanji that only sound alike are different."""

import re

from sudachipy import Dictionary

from metar.matching.matcher import Matcher, Name, Words, split
from metar.matching.words import closed_up

HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
KANA = re.compile("[ぁ-ヿ]+")
WITH_KANA = re.compile(r"([^(\uff08]+)[(\uff08]([ぁ-ヿ ]+)[)\uff09]\W*")  # 鏡(かがみ)
COUNTED = re.compile("(?:[一1][つ個本枚台冊匹羽頭杯輪]|ひとつ)の(?=.)|(?<=.)です$")
# Particles and verb endings sound like many short nouns.
STARTS_A_NAME = ("名詞", "形状詞")
MAX_TOKENS = 6
PIECE = re.compile(r"\S{1,2000}")  # Sudachi refuses a long text


class Japanese(Matcher):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.dictionary = Dictionary(dict="small")

    def _name(self, text: str) -> Name:
        whole = super()._name(text)
        if found := WITH_KANA.fullmatch(text.strip("*_ \n")):
            name, reading = super()._name(found[1]), super()._name(found[2])
            return name if name.matches(reading) else whole
        return whole

    def _read(self, words: Words) -> Name:
        key = closed_up(" ".join(words))
        bare = COUNTED.sub("", key)
        sound = bare.translate(HIRAGANA)
        usual, reading = self._analysed(bare)
        spellings = {key, bare, usual}
        # Animals are written in katakana, and イヌ is known as いぬ, which is 犬.
        if KANA.fullmatch(usual) and not KANA.fullmatch(kanji := self._analysed(sound)[0]):
            spellings.add(kanji)
        return Name.of(spellings, [sound, reading])

    def _analysed(self, text: str) -> tuple[str, str]:
        """Its usual spelling, and its reading in hiragana."""
        # A tokenizer serves one thread, and verl rewards on several.
        tokens = self.dictionary.tokenizer("A").tokenize(text[:2000])
        usual = (
            t.normalized_form() if t.part_of_speech()[0] == "名詞" else t.surface() for t in tokens
        )
        reading = "".join(token.reading_form() or token.surface() for token in tokens)
        return "".join(usual), reading.translate(HIRAGANA)

    def _says(self, text: str, name: str) -> bool:
        wanted, tokenizer = self.name(name), self.dictionary.tokenizer("A")
        tokens = [token for piece in PIECE.findall(text) for token in tokenizer.tokenize(piece)]
        surfaces = [token.surface() for token in tokens]
        for start, token in enumerate(tokens):
            is_noun = token.part_of_speech()[0] in STARTS_A_NAME
            for end in range(start + 1, min(start + MAX_TOKENS, len(tokens)) + 1):
                said = "".join(surfaces[start:end])
                if (is_noun or len(said) > 2) and wanted.matches(self.read(split(said))):
                    return True
        return False
