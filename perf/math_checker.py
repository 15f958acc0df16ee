"""Scoring 59,000 responses with the `math` checker, beside math-verify used as its README shows.

python perf/math_checker.py GSM8K_VERDICTS.csv MATH_500_ANSWERS.csv
"""

import random
import re
import sys
import time

import polars as pl
from math_verify import parse, verify

from metar import checkers

RESPONSES, FOR_THE_PEER = 59_000, 1_000
WORKING = "First we add $3 + 4 = 7$, and then we take the rest into account.\n" * 20


def responses(answers: list[str]) -> list[tuple[str, str]]:
    """Half are right. The others are each changed in their own way, so that few repeat."""
    draw = random.Random(0)

    def response(answer: str) -> str:
        if draw.random() < 0.5:
            answer = re.sub(r"\d+", lambda _: str(draw.randrange(1, 100)), answer, count=1)
        return rf"{WORKING}So the answer is $\boxed{{{answer}}}$."

    return [(response(answer), answer) for answer in draw.choices(answers, k=RESPONSES)]


if __name__ == "__main__":
    for file, column in zip(sys.argv[1:], ("final", "answer"), strict=True):
        pairs = responses(pl.read_csv(file, infer_schema=False)[column].drop_nulls().to_list())
        start = time.perf_counter()
        right = sum(checkers.math(text, {"answer": answer}).correct for text, answer in pairs)
        ours, start = time.perf_counter() - start, time.perf_counter()
        for text, answer in pairs[:FOR_THE_PEER]:
            verify(parse(f"${answer}$"), parse(text))
        theirs = (time.perf_counter() - start) / FOR_THE_PEER
        print(
            f"{file}: {right:,} right. METAR {ours:.1f} s, {1000 * ours / RESPONSES:.2f} ms each; "
            f"math-verify {1000 * theirs:.2f} ms each"
        )
