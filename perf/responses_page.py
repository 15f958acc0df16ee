"""Building and opening the page of responses: `responses_page.py FOLDER [SCALE]`.

SCALE 1 is the paper's 59,000 responses a model, for a model and its baseline, with reasoning as
long as a large model's. The questions and the responses are made up.
"""

import json
import random
import string
import sys
import time
from pathlib import Path

import polars as pl
import pyarrow.parquet
from made_up_study import BENCHMARKS, settings_of
from measure import measure

from metar import paths
from metar.evaluation.questions import write_questions
from metar.evaluation.responses import REPLY_COLUMNS, ROW_GROUP_SIZE, with_repeats
from metar.evaluation.scores import write_scores

SNAKEMAKE, ROOT = Path(sys.executable).with_name("snakemake"), Path(__file__).parents[1].absolute()
REPEATS = {"aime2024": 32, "gpqa": 16}
SKILLS = {"base": 0.6, "tuned": 0.65}
BUILD = """
import subprocess
subprocess.run({command!r}, cwd={folder!r}, capture_output=True, check=True)
"""
IS_LISTED = "return !!document.querySelector('.list[aria-busy=false] summary')"
dice = random.Random(0)
WORDS = ["".join(dice.choices(string.ascii_lowercase, k=2 + n % 8)) for n in range(5000)]
TEXT = " ".join(dice.choices(WORDS, [1 / (n + 1) for n in range(len(WORDS))], k=2_000_000))


def prose(length):
    start = dice.randrange(len(TEXT) - length)
    return TEXT[start : start + length]


def configuration(folder, scale):
    benchmarks = {}
    for name, (count, _) in BENCHMARKS.items():
        rows = [
            {"question": f"{prose(400)}?", "options": [prose(30) for _ in "ABCD"], "answer": "A"}
            for _ in range(max(2, round((count or 180) * scale)))
        ]
        pl.DataFrame(rows).write_ndjson(source := folder / f"{name}.jsonl")
        entry = {"source": str(source), "checker": "multiple_choice"}
        benchmarks[f"like-{name}"] = entry | {"repeats": REPEATS.get(name, 3)}
    models = {name: {"base_url": "http://127.0.0.1:9", "model": name} for name in SKILLS}
    models["tuned"]["baseline"] = "base"
    return {
        "compute": {"device": "cpu"},
        "models": models,
        "training": {"runs": []},
        "benchmarks": benchmarks,
        "evaluation": {"models": list(SKILLS), "benchmarks": list(benchmarks)},
    }


def reply(length, skill):
    reasoning, luck = f"<think>{prose(length)}", dice.random()
    if luck > 0.98:
        return reasoning, None, "length", 100, length // 4
    ending = "Answer: A" if luck < skill else "Answer: B" if luck < 0.96 else "I cannot tell."
    return f"{reasoning}</think>{prose(200)}.\n\n{ending}", None, "stop", 100, length // 4


def write_responses(settings, name, length):
    write_questions(settings, name, questions := paths.QUESTIONS.at(settings, benchmark=name))
    asked = with_repeats(settings, name, questions).select("id", "repeat")
    schema = asked.clear().hstack(REPLY_COLUMNS.to_frame()).to_arrow().schema
    for model, skill in SKILLS.items():
        responses, *scores = (
            path.at(settings, model=model, benchmark=name)
            for path in (paths.RESPONSES, paths.SCORES, paths.RECORD)
        )
        responses.parent.mkdir(parents=True)
        with pyarrow.parquet.ParquetWriter(responses, schema, compression="zstd") as file:
            for part in asked.iter_slices(ROW_GROUP_SIZE):
                rows = [reply(length, skill) for _ in range(len(part))]
                file.write(part.hstack(pl.DataFrame(rows, REPLY_COLUMNS, orient="row")).to_arrow())
        write_scores(settings, name, questions, responses, *scores)
    return len(asked)


def open_in_a_browser(page):
    from support.browser import choose, chromium

    def cpu_seconds():
        metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ProcessTime")

    def timed(label, action, is_done, is_new_page=False):
        started, before = time.perf_counter(), 0 if is_new_page else cpu_seconds()
        action()
        while not browser.execute_script(is_done):
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        print(f"{label:22}{seconds:7.2f} s{cpu_seconds() - before:7.2f} CPU-s in the page")

    def first(selector):
        return browser.find_element("css selector", selector)

    with chromium() as browser:
        browser.get("about:blank")  # Chromium's own start is not the page's time
        browser.execute_cdp_cmd("Performance.enable", {})
        timed("opening the page", lambda: browser.get(page.as_uri()), IS_LISTED, is_new_page=True)
        timed("a filter", lambda: choose(browser, "#questions", show="lost"), IS_LISTED)
        timed(
            "opening a question", first("summary").click, "return !!document.querySelector('.why')"
        )
        timed("a search", lambda: first("[name=search]").send_keys("a"), IS_LISTED)


def main(folder, scale=1):
    (folder := Path(folder).absolute()).mkdir(parents=True)
    overrides = configuration(folder, float(scale))
    (folder / "study.json").write_text(json.dumps(overrides))
    settings = settings_of(folder, overrides)
    count = sum(
        write_responses(settings, f"like-{name}", length)
        for name, (_, length) in BENCHMARKS.items()
    )
    print(f"{count:,} responses for each of {len(SKILLS)} models")
    command = [SNAKEMAKE, "results/responses.html", "-s", ROOT / "Snakefile", "--cores=2"]
    command += ["--configfile", "study.json", "--allowed-rules", "responses_page"]
    program = BUILD.format(command=list(map(str, command)), folder=str(folder))
    print(f"{'building':22}{measure({'build': program}, repeats=1)['build']}")
    sizes = [file.stat().st_size for file in paths.RESPONSES_PAGE_FILES.at(settings).rglob("*.js")]
    print(f"{len(sizes):,} files of {sum(sizes) / 1e6:,.0f} MB in all")
    open_in_a_browser(paths.RESPONSES_PAGE.at(settings))


if __name__ == "__main__":
    main(*sys.argv[1:])
