"""math-verify in a process of its own, which ends if one answer takes too much time or memory.

SymPy can spend hours inside one multiplication, where math-verify's own alarm is not heard.
"""

import json
import logging
import re
import resource
import signal
import sys
from dataclasses import replace
from functools import lru_cache
from typing import Any

from math_verify import LatexExtractionConfig, parse, verify

CPU_SECONDS = 5  # not by the clock, so that a busy machine gives the same verdicts
MEMORY_BYTES = 1 << 30
IN_WORDS = re.compile(r"\\(?:text|mbox|mathrm)|(?<![\\a-z])[a-z]{4}| (?:[ckm]m|kg|ft)\b")


@lru_cache(maxsize=4096)
def parsed(answer: str) -> Any:
    """As LaTeX alone: math-verify reads anything else with Python's `eval`."""
    # Its list of units has `ab`, so it would take 2ab for 2.
    units = bool(IN_WORDS.search(answer))
    latex = LatexExtractionConfig()
    latex = replace(latex, normalization_config=replace(latex.normalization_config, units=units))
    return parse(f"$\\boxed{{{answer}}}$", [latex], parsing_timeout=0)


if __name__ == "__main__":
    logging.disable()
    verify(parsed("x"), parsed("1"), timeout_seconds=0)  # which loads the grammar
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    print("ready", flush=True)
    for line in sys.stdin:
        answer, right = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        print(verify(parsed(right), parsed(answer), timeout_seconds=0), flush=True)
