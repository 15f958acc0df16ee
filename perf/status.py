"""`metar status` on a made-up start of the paper's size, and of ten times that.

    perf/status.py

It reads no table, so only the jobs and the ledger have a size. `squeue` is a script that answers
at once.
"""

import os
import tempfile
from pathlib import Path

import msgspec
from measure import measure

from metar.files import write_json
from metar.gauges import Gauge
from metar.models.folders import ledger_folder
from metar.workflow import board
from metar.workflow.board import Entry, Post, Pulse, Start
from metar.workflow.spending import Spending

# The paper's 18,000 answers at ten rounds, and 15 models with 59,000 responses each.
PAID_CALLS, ROUNDS, MODELS, RESPONSES, RUNS, STEPS, OTHER_JOBS = (
    155_000,
    10,
    15,
    59_000,
    5,
    120,
    120,
)
STATUS = """
import contextlib, io, os, sys
from metar.cli import main
os.chdir({folder!r})
sys.argv = ["metar", "status"]
with contextlib.redirect_stdout(io.StringIO()) as said:
    assert main() == 0
assert "{calls:,} calls" in said.getvalue()
"""


def write_ledger(folder, name, calls, is_paid):
    names = {"job": name, "stage": "solve", "model": "deepseek-r1"}
    hold = [names | {"unsettled_usd": 0.04}] * is_paid
    settle = names | {"calls": 1, "input_tokens": 900, "output_tokens": 2100}
    settle |= {"usd": 0.005, "unsettled_usd": -0.04} if is_paid else {}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.jsonl").write_bytes(
        msgspec.json.Encoder().encode_lines([*hold, settle]) * calls
    )


def make_start(study, scale):
    ledger, folder = ledger_folder(study / "cache"), study / board.STARTS / "1"
    for number in range(ROUNDS):
        write_ledger(ledger, f"round-{number}", scale * PAID_CALLS // ROUNDS, is_paid=True)
    for number in range(scale * MODELS):
        write_ledger(ledger, f"model-{number}", RESPONSES, is_paid=False)
    jobs = {f"scores {n}": Entry("done", "log") for n in range(scale * OTHER_JOBS)}
    jobs |= {f"train {n}": Entry("started", "log", slurm_id=str(n)) for n in range(scale * RUNS)}
    trend = [(step, 0.3) for step in range(STEPS)]
    gauge = Gauge("run", STEPS - 1, STEPS, "steps", 3600, accuracy=0.5, held_out=trend)
    for name in jobs:
        post = Post(Pulse.now(), 0, gauges=[gauge] if name.startswith("train") else [])
        write_json(post, board.post_file(folder, name))
    spending = Spending([str(ledger)]).up_to_date()
    board.write_start(folder, Start(Pulse.now(), 0, [], jobs, spending, slurm_name="metar"))
    return ledger, spending.total.calls, len(jobs)


def main():
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as name:
            study = Path(name)
            rows = "".join(f"echo '{n}|RUNNING|0|n[1-8]|None'\n" for n in range(scale * RUNS))
            (study / "squeue").write_text(f"#!/bin/sh\n{rows}")
            (study / "squeue").chmod(0o755)
            os.environ["PATH"] = f"{study}{os.pathsep}{os.environ['PATH']}"
            ledger, calls, jobs = make_start(study, scale)
            for case, more in (
                ("Snakemake alive", 0),
                ("a model asked since its death", RESPONSES),
            ):
                write_ledger(ledger, "orphan", more, is_paid=False)
                code = STATUS.format(folder=name, calls=calls + more)
                used = measure({case: code}, repeats=5)[case]
                print(f"{jobs:5,} jobs, {calls:10,} calls, {case:30}{used}", flush=True)


if __name__ == "__main__":
    main()
