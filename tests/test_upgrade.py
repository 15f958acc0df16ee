"""A new version, or a lost cache, never pays or trains again unasked. Real Snakemake runs."""

import shutil
import tarfile

import pytest
from support.calls import put_a_price_on
from support.server import Raw, play_along
from support.study import ROOT
from support.tiny_model import train_tiny

TABLE = "results/table2.csv"
DATASET = "results/riddles/dataset.parquet"
METRICS = "results/training/trained/metrics.parquet"
PAY = ("--config", "pay_again=true")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def paid(study, server):
    study.package = study.use_a_copy_of_metar()
    study.config["answers"] = {"file": "words.txt"}
    (study.folder / "words.txt").write_text("apple\npear\nlamp")
    study.set("riddles.max_rounds", 1)
    put_a_price_on(study, 5)
    study.run(DATASET)
    server.requests.clear()
    return study


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (
            "answers/table.py",
            "    write_parquet(table, output)",
            "    write_parquet(table.with_columns(description=pl.lit('a thing')), output)",
        ),
        ("prompts/draft.yaml", "The answer:", "Now.\n    The answer:"),
    ],
)
def test_new_requests_are_paid_for_only_when_the_user_says_so(paid, server, file, old, new):
    edit(paid.package / file, old, new)
    paid.set("budget_usd", 6)  # which is no reason to pay
    before = paid.snapshot("results", "cache")
    said = paid.run(DATASET, succeeds=False)
    assert "METAR has changed" in said and "about 12 paid calls and $0.24" in said
    assert (paid.snapshot("results", "cache"), server.requests) == (before, [])

    assert "riddle_round riddles 00" in paid.metar("keep", DATASET)
    paid.set("riddles.holdout", 0.5)
    paid.run(DATASET)
    assert paid.table("riddles/dataset.parquet")["split"].to_list().count("test") == 2
    assert "METAR has changed" in paid.run(DATASET, "--forceall", succeeds=False)
    assert server.requests == []

    assert "Kept as you asked" in paid.metar("check", DATASET)
    assert "Nothing to be done" in paid.run(DATASET, *PAY)
    paid.run(DATASET, "--forceall", *PAY)
    assert len(server.requests) == 3  # the same riddles come back, and their trials are cached
    assert paid.planned(DATASET) == set()


def test_what_the_user_asks_for_is_paid_for_once_the_new_code_has_run(paid, server):
    edit(paid.package / "riddles/outcome.py", "def judge", "\ndef judge")
    paid.run(DATASET)
    (paid.folder / "words.txt").write_text("apple\npear\nlamp\nowl")
    paid.run(DATASET)
    assert len(server.requests) == 4


@pytest.mark.parametrize("also", ["an edit", "no results", "no round"])
def test_nothing_else_lets_an_upgrade_pay_or_is_swallowed_by_keeping(paid, server, also):
    edit(paid.package / "prompts/draft.yaml", "The answer:", "Now.\n    The answer:")
    if also == "an edit":
        (paid.folder / "words.txt").write_text("apple\npear\nlamp\nowl")
    else:
        shutil.rmtree(paid.folder / ("results" if also == "no results" else "results/riddles"))
    assert "metar keep" not in paid.run(DATASET, succeeds=False)
    assert "Not kept, being unfinished or changed" in paid.metar("keep", DATASET)
    assert "METAR has changed" in paid.run(DATASET, succeeds=False)
    assert server.requests == []
    paid.run(DATASET, *PAY)
    assert len(paid.table("riddles/dataset.parquet")) == (4 if also == "an edit" else 3)


def test_a_setting_that_adds_a_rule_is_no_upgrade(study, server):
    put_a_price_on(study, budget=10)
    study.set("answers.limit", 2)
    study.config["training"] |= {"group_size": 2, "max_response_tokens": 50}
    study.run(probe := "results/difficulty/weak.parquet")
    answer = study.table("riddles/dataset.parquet")["answer"][0]
    (study.folder / "edits.csv").write_text(f"answer,riddle\n{answer},Now ~{answer[::-1]}~")
    study.set("riddles.edits", "edits.csv")
    study.run(probe)
    assert study.table("difficulty/weak.parquet")["riddle"][0].startswith("Now")


def test_a_job_that_the_trial_missed_still_pays_nothing(study, server):
    package = study.use_a_copy_of_metar()
    put_a_price_on(study, 5)
    study.run(DATASET)
    server.requests.clear()
    edit(
        package / "answers/sources/dump.py",
        "            yield found",
        "            yield found._replace(description='new')",
    )
    assert "so it would pay or train again" in study.run(DATASET, succeeds=False)
    assert server.requests == []


def test_a_lost_cache_stops_a_study_that_would_pay(paid, server):
    shutil.rmtree(paid.folder / "cache")
    assert "Nothing to be done" in paid.run(DATASET)
    (paid.folder / "words.txt").write_text("apple\npear\nlamp\nowl")
    assert "cache lacks replies or checkpoints" in paid.run(DATASET, succeeds=False)
    assert server.requests == []

    server.script = lambda *_: Raw(401, {})
    paid.run(DATASET, *PAY, succeeds=False)
    server.script = play_along
    paid.run(DATASET)  # it is not asked twice
    assert len(paid.table("riddles/dataset.parquet")) == 4


@pytest.fixture
def stored(study):
    """As version 0.2.1 left it, with paid models on a server elsewhere, and two steps trained."""
    with tarfile.open(ROOT / "tests/stored/study-0.2.1.tar.xz") as archive:
        archive.extractall(study.folder)
    train_tiny(study, "./tiny")
    study.config["answers"] = {"file": "words.txt"}
    for name in ("writer", "strong", "weak"):
        study.config["models"][name]["price"] = {"input": 1, "output": 1}
    study.set("budget_usd", 5)
    study.set("benchmarks.riddles.repeats", 3)
    study.set(
        "evaluation", {"models": ["strong", "weak"], "benchmarks": ["commonsenseqa", "riddles"]}
    )
    study.config["training"]["runs"][0]["steps"] = 2
    study.set("training.dynamic_sampling", False)
    return study


def assert_replayed_without_weights(study, server, folder):
    """Part of the test below, which has a trained model at hand."""
    theirs = study.hand_over(folder / "theirs", server, "words.txt", "quiz.jsonl")
    (folder / "torch.py").write_text("raise SystemExit('a replay needs no torch')")
    theirs.environment["PYTHONPATH"] += f":{folder}"
    theirs.set("compute.device", "cuda")
    theirs.set("budget_usd", None)
    assert "run `metar replay`" in theirs.run(TABLE, succeeds=False)
    theirs.metar("replay", TABLE)
    for name in ("table2.csv", "statistics.csv"):
        assert (theirs.results / name).read_text() == (study.results / name).read_text()
    assert "trained" in (theirs.results / "table2.csv").read_text()
    assert [path.name for path in (theirs.folder / "cache").iterdir()] == ["replies"]
    assert "trains nothing" in theirs.metar("replay", METRICS, succeeds=False)
    theirs.set("training.learning_rate", 0.5)
    assert "no replies of a model with this config" in theirs.metar("replay", TABLE, succeeds=False)


def test_a_study_of_0_2_1_opens_with_no_new_call_or_step_under_any_name(stored, server, tmp_path):
    table, weights = (
        (stored.folder / TABLE).read_text(),
        stored.snapshot("cache/replies/v1/weights"),
    )
    before = stored.snapshot("cache", "results")
    assert "train" in stored.planned(TABLE)
    assert "needs no paid call" in stored.metar("check", TABLE)
    assert stored.snapshot("cache", "results") == before

    assert "starting verl" not in stored.run(TABLE)
    assert (stored.folder / TABLE).read_text() == table
    assert (server.requests, stored.snapshot("cache/replies/v1/weights")) == ([], weights)

    assert_replayed_without_weights(stored, server, tmp_path)

    stored.config["training"]["runs"][0]["name"] = "renamed"
    assert "starting verl" not in stored.run("results/training/renamed/metrics.parquet")
    assert stored.table("training/renamed/metrics.parquet")["step"].to_list() == [1, 2]


@pytest.mark.slow
def test_its_checkpoint_is_trained_on_and_its_old_end_is_kept(stored):
    run = stored.config["training"]["runs"][0]
    stored.run(METRICS)
    run["steps"] = 3
    assert "starting verl at step 2" in stored.run(METRICS)
    assert stored.table("training/trained/metrics.parquet")["step"].to_list() == [1, 2, 3]
    run["steps"] = 2
    assert "starting verl" not in stored.run(METRICS)

    run["steps"] = 4
    edit(stored.use_a_copy_of_metar() / "training/data.py", 'repeat("riddles"', 'repeat("puzzles"')
    assert "trained, 4 steps" in stored.run(METRICS, succeeds=False)
    stored.metar("keep", METRICS)
    assert "trained, 1 steps" in stored.run(METRICS, succeeds=False)

    shutil.rmtree(stored.folder / "cache/checkpoints")
    assert "lacks replies or checkpoints" in stored.run(METRICS, succeeds=False)


def test_other_training_rows_or_no_cache_stop_an_upgrade(stored, server):
    package = stored.use_a_copy_of_metar()
    edit(package / "training/data.py", 'pl.repeat("riddles"', 'pl.repeat("puzzles"')
    before = stored.snapshot("results")
    said = stored.run(TABLE, succeeds=False)
    assert "had: train trained.\nThe work still to do needs no paid call" in said
    assert "trained, 2 steps" in said

    shutil.rmtree(stored.folder / "cache")
    assert "riddle_round riddles 00" in stored.run(TABLE, succeeds=False)
    assert (stored.snapshot("results"), server.requests) == (before, [])
