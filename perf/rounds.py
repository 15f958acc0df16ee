"""The riddle loop against scripted endpoints.

.venv/bin/python perf/rounds.py latency FOLDER
.venv/bin/python perf/rounds.py replay FOLDER [ANSWERS]
.venv/bin/python perf/rounds.py bill FOLDER
"""

import heapq
import json
import sys
import time
from pathlib import Path
from unittest import mock

import polars as pl
import world
from measure import measure

from metar.config import load_settings
from metar.models import Reply
from metar.models.endpoint import EndpointClient
from metar.models.ledger import Ledger, read_ledger
from metar.prompts import render
from metar.tags import last_tag

BIN = Path(sys.executable).parent
RUN = """
import subprocess
subprocess.run({command}, check=True, capture_output=True)
"""


def latency(folder, slots=64):
    """A round's time, beside the time that its busiest model needs at its limit."""
    with world.server(seconds=0.5, spread=1) as (url, report):
        started = time.perf_counter()
        world.play(world.study(folder, url, answers=5466, concurrency=slots, rounds=1))
        seconds, busiest = (
            time.perf_counter() - started,
            max(report()["latencies"].values(), key=sum),
        )
    free_at = [0.0] * slots
    for call in busiest:
        heapq.heapreplace(free_at, free_at[0] + call)
    floors = {
        "its total latency over its slots": sum(busiest) / slots,
        "its calls back to back": max(free_at),
    }
    for title, floor in floors.items():
        print(f"{seconds:.1f} s is {seconds / floor:.2f}x {title}, {floor:.1f} s")


def replay(folder, answers="5466"):
    """All ten rounds through Snakemake, from a cache that is filled without HTTP, to save time."""

    async def post(endpoint_client, body, *_):
        text = world.say(endpoint_client.entry.model, body["messages"][-1]["content"])
        return Reply(text, "stop", 1, 1, reasoning=world.REASONING, cost_usd=0.01)

    with world.server(seconds=0) as (url, report):
        overrides = world.study(folder, url, int(answers))
        with mock.patch.object(EndpointClient, "_post", post):
            cached = read_ledger(world.play(overrides).cache)["calls"].sum()
        (folder / "config.json").write_text(json.dumps(overrides))
        arguments = [
            *(f"{folder}/results/riddles/dataset.parquet", "--cores=2", f"--directory={folder}"),
            f"--snakefile={world.CONFIG.with_name('Snakefile')}",
            *("--configfile", f"{folder}/config.json"),
        ]
        programs = {
            "metar check": RUN.format(command=[f"{BIN}/metar", "check", *arguments]),
            "snakemake": RUN.format(command=[f"{BIN}/snakemake", *arguments]),
        }
        for name, used in measure(programs, repeats=1).items():
            print(f"{name:12}{used}")
        print(f"{cached:,} cached calls, {report()['calls']} new (the probes)")
    size = sum(path.stat().st_size for path in (folder / "cache").rglob("*.jsonl"))
    print(f"The cache is {size / 1e9:.1f} GB")


def bill(folder, answers=1000):
    """The same models, prompts and prices, with and without the savings."""
    with world.server(seconds=0) as (url, _):
        for title, flex in (("METAR", False), ("METAR with flex", True)):
            settings = world.play(world.study(folder / title, url, answers, flex=flex))
            calls = read_ledger(settings.cache)["calls"].sum()
            print(f"{title:34}${Ledger(settings.cache, '').total_usd():8.2f}{calls:8,} calls")
    history = settings.results
    settings = load_settings(world.CONFIG, {})
    for title, together in (("as printed", False), ("as printed, one review a riddle", True)):
        costs = as_printed(settings, history, together)
        print(f"{title:34}${sum(costs):8.2f}{len(costs):8,} calls")


def as_printed(settings, history, review_together):
    """The cost of each call that Algorithm 1 would make for the very riddles of `history`."""
    roles, prompts = settings.riddles, settings.prompts

    def call(name, template, **values):
        entry, prompt = settings.models[name], render(template, **values)[0].content
        text = world.say(entry.model, prompt)
        costs.append(entry.price.of(*world.tokens(prompt, text)))
        return text

    costs = []
    for number in range(roles.max_rounds):
        for row in pl.read_parquet(history / f"{number + 1}.parquet").to_dicts():
            if number == 0:
                call(roles.generator, prompts.draft, **row)
            guesses = [last_tag(call(s, prompts.solve, **row), "answer") for s in roles.solvers]
            for answers in [guesses] if review_together else [[guess] for guess in guesses]:
                call(roles.reviewer, prompts.review, riddle=row["riddle"], answers=answers)
            if row["outcome"] != "PASS":
                call(roles.reviser, prompts.revise, **row)
    return costs


if __name__ == "__main__":
    {"latency": latency, "replay": replay, "bill": bill}[sys.argv[1]](
        Path(sys.argv[2]), *sys.argv[3:]
    )
