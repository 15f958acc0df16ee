"""Money, through real Snakemake runs: checks, estimates, the cap, and jobs that are killed."""

import os
import random
import re
import signal
import subprocess
import threading
import zlib
from datetime import date, timedelta

import polars as pl
import pytest
from support.calls import KEY, put_a_price_on
from support.server import Raw, block, completion, play_along, unmask
from support.study import Study

from metar.workflow import preflight

DATASET = "results/riddles/dataset.parquet"


def make_paid(study):
    study.environment["TEST_KEY"] = KEY
    put_a_price_on(study, study.config.get("budget_usd"), api_key_env="TEST_KEY")


def test_an_estimate_then_the_cap_then_the_rest(study, server):
    make_paid(study)
    output = study.run(DATASET, succeeds=False)
    # Ten answers, of which seven are expected to need a second round, at four calls each.
    assert "about 68 paid calls and $3.40" in output
    assert "answers.limit: 50" in output
    assert server.probes == server.requests == []

    study.set("budget_usd", 0.5)
    output = study.run(DATASET, succeeds=False)
    assert "$0.46 of $0.50 is spent" in output
    assert "raise `budget_usd`" in output
    assert "about 36 paid calls and $" in output
    assert len(server.probes) + len(server.requests) == 23
    assert pl.read_csv(study.results / "costs.csv")["usd"].sum() == pytest.approx(0.46)

    assert "set `riddles.only_cached: true`" in output
    study.set("riddles.only_cached", True)
    study.run(DATASET)
    assert len(study.table("riddles/dataset.parquet")) == 5
    assert len(server.probes) + len(server.requests) == 23

    study.set("riddles.only_cached", False)
    study.set("budget_usd", 5)
    study.run(DATASET)
    assert len(study.table("riddles/dataset.parquet")) == 10
    assert (len(server.probes), len(server.requests)) == (3, 40)
    (study.results / "costs.csv").unlink()
    study.run("results/costs.csv")
    costs = pl.read_csv(study.results / "costs.csv")
    assert costs.filter(stage="solve").rows() == [
        ("solve", model, 10, 100, 200, 0.2, 0) for model in ("strong", "weak")
    ]
    assert costs["usd"].sum() == pytest.approx(43 * 0.02)
    files = [path for path in study.folder.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in path.read_bytes() for path in files)


def test_every_model_is_checked_before_the_first_draft(study, server):
    faults = {
        "weak": Raw(404, {"error": "no model 'weak'"}),
        "strong": Raw(400, {"error": "top_k?"}),
    }
    server.probe_script = lambda model: faults.get(model, "ready")
    output = study.run(DATASET, succeeds=False)
    assert re.search(r"(?s)strong .*top_k.*weak .*no model", output)
    assert server.requests == []


def test_an_announced_shutdown_is_a_warning_until_it_is_near(study, server, caplog):
    jobs = [study.job("riddle_round", kind="riddles", number="00")]
    server.listed = [{"id": "weak", "shutdown_date": str(date.today() + timedelta(days=30))}]
    assert not list(preflight.probes(study.settings, jobs, may_spend=True))
    assert "will shut weak down" in caplog.text
    server.listed = [{"id": "weak", "shutdown_date": str(date.today())}, {"id": "strong"}]
    ((_, problem),) = preflight.probes(study.settings, jobs, may_spend=True)
    assert problem.startswith("models.weak: its provider shuts weak down")


def varied(model, prompt):
    """Every outcome, as a function of the prompt alone."""
    luck = zlib.crc32(f"{model}{prompt}".encode())
    if model != "writer":
        return f"<answer>{unmask(prompt) if luck % 2 else f'guess {luck % 3}'}</answer>"
    if "The answers:" in prompt:
        guesses = re.findall(r'solver_id="(\d+)"><answer>([^<]*)</answer></solver>', prompt)
        return "".join(block(n, g, g == unmask(prompt) or luck % 5 == 0) for n, g in guesses)
    return play_along(model, prompt).replace("I am", f"I am number {luck}")


FAULTS = [
    None,
    Raw(500, {}),
    Raw(429, {"error": {"code": "rate_limit_exceeded"}}),
    Raw(200, b""),
    Raw(200, {"error": {"code": 502}}),
    completion("<answer>half", "length"),
    completion(None),
]


def test_failing_replies_and_kills_end_with_a_clean_runs_dataset(study, server, tmp_path):
    clean = Study(tmp_path / "clean", server)
    for each in (clean, study):
        each.set("answers.limit", 24)
        each.set("riddles.max_rounds", 3)
        each.set("budget_usd", 10_000)  # room for calls to overlap
        make_paid(each)
        for entry in each.config["models"].values():
            entry |= {"retries": 8, "concurrency": 6}
    server.script = varied
    clean.run(DATASET)
    assert {"PASS", "EASY", "UNSOLV", "MULTI"} == set(
        clean.table("riddles/round_00.parquet")["outcome"]
    )
    needed = len(server.requests)

    dice, lock, failed_once, served = random.Random(0), threading.Lock(), set(), []
    time_to_kill = threading.Event()

    def unreliable(model, prompt):
        with lock:
            if (model, prompt) not in failed_once and dice.random() < 0.25:
                failed_once.add((model, prompt))
                return FAULTS[len(failed_once) % len(FAULTS)]
            served.append((model, prompt))
            if len(served) % 40 == 0:
                time_to_kill.set()
        return varied(model, prompt)

    server.script = unreliable
    kills = (signal.SIGKILL, signal.SIGINT, signal.SIGKILL)
    for kill in kills:
        command = study.command(DATASET, "--rerun-incomplete")
        with subprocess.Popen(
            command,
            env=study.environment,
            start_new_session=True,
            stderr=subprocess.PIPE,
            text=True,
        ) as snakemake:
            time_to_kill.clear()
            assert time_to_kill.wait(120)
            os.killpg(snakemake.pid, kill)
            assert "Traceback" not in snakemake.communicate()[1]
        study.run("--unlock")
    study.run(DATASET, "--rerun-incomplete")

    for name in ("dataset", "rejected", "round_00", "round_01", "round_02"):
        assert study.table(f"riddles/{name}.parquet").equals(clean.table(f"riddles/{name}.parquet"))
    assert len(failed_once) >= needed / 5
    assert len(served) - needed <= len(kills) * 3 * 6  # at most what was in flight
    costs = pl.read_csv(study.results / "costs.csv")
    assert costs["usd"].sum() + costs["unsettled_usd"].sum() >= 0.02 * len(served)
