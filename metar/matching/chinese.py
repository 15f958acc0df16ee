"""Chinese: either script, with or without a measure word."""

import re
from functools import cache

from opencc import OpenCC

from metar.matching.matcher import Matcher, Name, Words

# "A" and "this", with the measure words of things. Other numbers begin names, such as 三叶草.
MEASURE_WORD = re.compile(
    "(?:[这那]一?|一)[个只条张把面根支枝本座棵株朵颗粒块片件台辆架艘匹头扇盏杯瓶碗双副幅顶枚位名种"
    "场道轮口部间所栋封滴阵串首份套对群束盒袋包壶堵团缕柄尊门项款] ?(?=.)"
)


@cache
def converter(name: str) -> OpenCC:
    return OpenCC(name)


class Chinese(Matcher):
    """A character carries its meaning into any word, so a riddle leaks wherever it has the name."""

    def _folded(self, text: str) -> str:
        return str(converter("t2s").convert(super()._folded(text)))

    def _read(self, words: Words) -> Name:
        (whole,) = super()._read(words).spellings or {""}
        measured = MEASURE_WORD.match(whole)
        bare = whole[measured.end() if measured else 0 :]
        return Name.of([whole, bare.removesuffix("们")])
