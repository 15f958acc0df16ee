"""`metar status`: beside real Snakemake runs, and on posts that stand for a cluster's."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.calls import put_a_price_on
from support.server import Raw, play_along
from support.slurm_cluster import wait_until

from metar import cli
from metar.cli.watching import lines_of
from metar.errors import MetarError
from metar.files import write_json
from metar.gauges import Gauge
from metar.journal import Journal
from metar.training.metrics import gauge_of
from metar.workflow import board
from metar.workflow.board import Entry, Post, Pulse, Start
from metar.workflow.spending import Amounts, Spending
from metar.workflow.status import status_of

TABLE = "results/table2.csv"
DATASET = "results/riddles/dataset.parquet"
ROUND = "riddle_round riddles 00"


@pytest.fixture
def study(study):
    (study.folder / "words.txt").write_text("apple\npear\nlamp")
    study.config["answers"] = {"file": "words.txt"}
    study.set("riddles.max_rounds", 1)
    study.set("evaluation.benchmarks", ["commonsenseqa"])
    return study


@contextmanager
def held_in_the_round(study, server, *targets):
    """A run in which two answers are through, and the third waits for the event."""
    is_there, go_on = threading.Event(), threading.Event()

    def script(model, prompt):
        if "The answer: lamp" in prompt:
            is_there.set()
            go_on.wait(300)
        is_quiz = "<letter>" in prompt
        return Raw(404, {"error": "gone\x1b[2J"}) if is_quiz else play_along(model, prompt)

    server.script = script
    options = {"env": study.environment, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(study.command(*targets, cores=1), **options) as snakemake:
        try:
            assert is_there.wait(300)
            wait_until(lambda: "2 of 3 answers" in study.status(), pause=1)
            yield snakemake, go_on
        finally:
            go_on.set()
            with suppress(ProcessLookupError):
                os.killpg(snakemake.pid, signal.SIGKILL)


def test_a_run_is_followed_and_one_failure_does_not_stop_the_rest(study, server):
    put_a_price_on(study, 500)
    study.set("evaluation.models", ["weak"])
    to_fail_first = "--prioritize=results/evaluation/weak/commonsenseqa/responses.parquet"
    with held_in_the_round(study, server, DATASET, TABLE, to_fail_first) as (snakemake, go_on):
        said, jobs = study.status(), study.jobs()
        assert said.startswith("Running since") and f"Target: {DATASET}, {TABLE}" in said
        assert "$0.22 of $500.00, and $0.05 held" in said and "2 PASS" in said
        assert [jobs[name]["state"] for name in ("own_answers", ROUND, "dataset")] == [
            *("done", "running", "waiting")
        ]
        assert jobs["ask_endpoint weak"]["state"] == "failed"
        assert "A run is under way" in study.metar("check", TABLE)
        go_on.set()
        assert snakemake.wait() == 1

    before, said, jobs = study.snapshot("."), study.status(), study.jobs()
    assert study.snapshot(".") == before
    assert said.startswith("Failed") and "gone" in said and "\x1b" not in said
    assert {name: job["state"] for name, job in jobs.items() if job["state"] != "done"} == {
        "ask_endpoint weak": "failed",
        "scores weak": "blocked",
        "table2": "blocked",
    }
    assert "gone" in (study.folder / jobs["ask_endpoint weak"]["log"]).read_text()

    assert "Nothing to be done" in study.run(DATASET)
    status = study.status("--json")
    (gauge,) = study.jobs()[ROUND]["progress"]
    assert (status["state"], gauge["done"], gauge["total"]) == ("finished", 3, 3)


def test_a_killed_snakemake_and_then_a_killed_job_are_seen(study, server):
    with held_in_the_round(study, server, DATASET) as (snakemake, _):
        snakemake.kill()
        snakemake.wait()
        jobs = study.jobs()
        assert (jobs[ROUND]["state"], jobs["dataset"]["state"]) == ("running", "not_run")
        assert "Snakemake was killed" in study.status()
        os.killpg(snakemake.pid, signal.SIGKILL)
        wait_until(lambda: study.jobs()[ROUND]["state"] == "failed")
        assert "without a word" in study.jobs()[ROUND]["detail"]


def test_a_spent_budget_lets_no_other_job_begin(study, server):
    put_a_price_on(study, 0.12)
    assert "The budget is reached" in study.run(TABLE, succeeds=False)
    states = sorted(job["state"] for name, job in study.jobs().items() if "ask_" in name)
    assert states == ["failed", "not_run"]
    assert "no other job is begun" in study.status()


def elsewhere(seconds_ago):
    return Pulse("n7", "another host", 1, "0", time.time() - seconds_ago)


@pytest.fixture
def posted(tmp_path, monkeypatch):
    """The status of a start on another host with one SLURM job, given what `squeue` does."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))

    def status(squeue, post, snakemake=0):
        jobs = {"train a": Entry("started", "a.log", slurm_id="7")}
        jobs["export_model a"] = Entry("waiting", after=["train a"])
        start = Start(elsewhere(snakemake), 0, [], jobs, Spending([]), slurm_name="metar_x")
        if squeue:
            Path("squeue").write_text(f"#!/bin/sh\n{squeue}\n")
            Path("squeue").chmod(0o755)
        if post:
            gauge = Gauge("a", 40, 120, "steps", 7200, accuracy=0.5, held_out=[(0, 0.1), (40, 0.3)])
            said = Post(
                elsewhere(post[1]), 0, post[0], [gauge], cause=post[2] if post[2:] else None
            )
            write_json(said, board.post_file(tmp_path, "train a"))
        return status_of(tmp_path, start, 0.2 if "sleep" in (squeue or "") else 30)

    return status


@pytest.mark.parametrize(
    ("squeue", "post", "state", "words"),
    [
        ("echo '7|PENDING|0||Resources'", None, "queued", "PENDING (Resources)"),
        ("echo '7|RUNNING|0|n[1-8]|None'", None, "running", "SLURM job 7, on n[1-8]"),
        (
            "echo '7|RUNNING|0|n7|None'",
            ("running", 5),
            "running",
            "40 of 120 steps; about 2.0 hours left; 50.0% of rollouts right; "
            "held out 10.0% at step 0, 30.0% at step 40",
        ),
        ("echo '7|RUNNING|0|n7|None'", ("running", 900), "running", "no sign of life"),
        ("echo '7|PENDING|1||BeginTime'", ("running", 5), "queued", "requeued once"),
        ("echo '7|PENDING|2||None'", ("failed", 5, "lost"), "queued", "requeued 2 times"),
        ("echo '7|CANCELLED|0|n7|None'", ("interrupted", 5), "failed", "CANCELLED"),
        ("echo '7|OUT_OF_MEMORY|0|n7|None'", ("running", 5), "failed", "OUT_OF_MEMORY"),
        ("echo '7|FAILED|0|n7|None'", ("failed", 5, "verl hung"), "failed", "verl hung"),
        ("echo '7|TIMEOUT|0|n7|None'", ("failed", 5, "verl exited"), "failed", "TIMEOUT"),
        ("true", ("running", 900), "failed", "left SLURM's queue"),
        ("true", ("done", 900), "done", "40 of 120 steps"),
        (None, ("running", 5), "running", "`squeue` cannot be run here"),
        (None, ("running", 900), "unknown", "may have requeued"),
        ("exit 1", None, "queued", "not heard from yet"),
        ("exec /bin/sleep 60", ("running", 5), "running", "gave no answer in 0.2 s"),
    ],
)
def test_slurm_and_the_job_are_each_believed_as_far_as_they_know(
    posted, squeue, post, state, words
):
    status = posted(squeue, post)
    assert [job.state for job in status.jobs] == [
        state,
        "blocked" if state == "failed" else "waiting",
    ]
    said = "\n".join(lines_of(status))
    assert words in said
    assert ("hours left" in said) == (state == "running" and bool(post))


def test_a_start_on_another_host_is_judged_by_its_silence(posted):
    status = posted("echo '7|RUNNING|0|n7|None'", ("running", 5), snakemake=900)
    assert [status.state, *(job.state for job in status.jobs)] == ["silent", "running", "not_run"]


def test_a_reused_process_id_is_not_a_sign_of_life():
    assert Pulse.now().life() == "alive"
    assert msgspec.structs.replace(Pulse.now(), born="1").life() == "dead"


def test_a_start_under_way_goes_before_a_later_one_that_is_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MetarError, match="No run has been started"):
        board.last_start()
    for name, ago, outcome in (("1", 900, None), ("2", 0, None), ("3", 0, "finished")):
        start = Start(elsewhere(ago), 0, [], {}, Spending([]), outcome=outcome)
        board.write_start(board.STARTS / name, start)
    assert board.last_start()[0].name == "2"
    (board.STARTS / "2/start.json").write_text("")
    assert board.last_start()[0].name == "3"


def test_a_runs_gauge_leaves_out_the_steps_that_a_requeue_lost(study):
    study.set("training.runs", [{"name": "a", "backbone": "qwen3-8b", "steps": 10}])
    log = Journal(study.folder, dict, prefix="metrics-")
    for step in (1, 2, 3):
        log.append({"step": step, "data": {"metar/accuracy": step / 10, "timing_s/step": step}})
    for step in (0, 2, 3):
        write_json({"step": step, "accuracy": step / 4}, study.folder / f"held_out/{step}.json")
    assert gauge_of(study.folder, study.settings.runs["a"], 2) == Gauge(
        "a", 2, 10, "steps", 8 * 1.5, accuracy=0.2, held_out=[(0, 0), (2, 0.5)]
    )


@given(
    st.lists(st.sampled_from(["look", "purge"]) | st.tuples(st.integers(0, 2), st.integers(0, 9)))
)
def test_running_totals_are_those_of_a_whole_reading(tmp_path_factory, events):
    folder = tmp_path_factory.mktemp("ledger")
    writers, spending, usd = (
        [Journal(folder, Amounts) for _ in range(3)],
        Spending([str(folder)]),
        0,
    )
    for event in events:
        if event == "look":
            spending = spending.up_to_date()
        elif event == "purge":
            for file in list(folder.iterdir()):
                file.unlink()
            writers, usd = [Journal(folder, Amounts) for _ in range(3)], 0
        else:
            writers[event[0]].append(Amounts(usd=event[1]))
            usd += event[1]
    assert spending.up_to_date().total.usd == usd


def test_status_imports_nothing_slow():
    code = "import sys, metar.cli.watching; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "msgspec" in loaded
    assert not loaded & {"snakemake", "polars", "pydantic", "tqdm"}


def test_report_is_given_the_settings_of_the_last_start(study, monkeypatch, capsys):
    monkeypatch.chdir(study.folder)
    board.write_start(board.STARTS / "1", Start(elsewhere(0), 0, [], {}, Spending([])))
    (board.STARTS / "1/settings.json").write_text(study.settings.model_dump_json())
    monkeypatch.setattr(cli, "resolve_name", lambda _: lambda settings: settings.results)
    assert (cli.report(), capsys.readouterr().out) == (0, f"{study.results}\n")
