"""The report, in a real browser, and the quality measures behind it."""

import base64
import json
import re
import shutil
import time
from contextlib import chdir
from unittest.mock import patch

import polars as pl
import pytest
import yaml
from support.server import ScriptedServer, completion, play_along, unmask
from support.study import Study, settings_with

from metar import paths
from metar.analysis.embedder import chunks, embed
from metar.analysis.overlap import TrainedOn
from metar.analysis.quality import evenness
from metar.analysis.report.provenance import settings_text
from metar.analysis.report.so_far import write_report_so_far
from metar.cluster import usage
from metar.models.ledger import read_ledger
from metar.similarity import similar_pairs, word_runs
from metar.training.accounting import COUNTS
from metar.training.checkpoints import current_checkpoints
from metar.training.metrics import next_log

REPORT, PROBE = "results/report.html", "results/difficulty/weak.parquet"
MARKUP = '<img src=x onerror="document.title=1">'
ANSWERS = """answer,h1,h2,h3
café,Places,$x^$,部屋
owl,Life,Animals,Birds
cat,Life,Animals,Pets
=sum,Signs,=SUM(1),
"""
QUIZ = 30


def script(model, prompt):
    """`cat` is too easy once, and `owl` every time. On the quiz, `weak` gives no answer, and
    `strong` gives one wrong answer to every third question."""
    if number := re.search(r"Quiz (\d+)", prompt):
        guess = MARKUP if int(number[1]) % 3 == 0 else f"word{number[1]}"
        return f"<answer>{guess}</answer>" if model == "strong" else "Who knows?"
    if model == "weak" and (
        unmask(prompt) == "owl" or (unmask(prompt) == "cat" and "again" not in prompt)
    ):
        return play_along("strong", prompt)
    ending = " again" if "failed its trial" in prompt else ""
    return play_along(model, prompt).replace("</riddle>", f"{ending}</riddle>")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A finished study, with a probe. The server loses the reply to its first call."""
    with ScriptedServer() as server:
        lost = [None]
        server.script = lambda *call: lost.pop() if lost else completion(script(*call))
        study = Study(tmp_path_factory.mktemp("report") / "my étude", server)
        (study.folder / "answers.csv").write_text(ANSWERS)
        quiz = (f"Quiz {number} is this,word{number}\n" for number in range(QUIZ))
        (study.folder / "quiz.csv").write_text("".join(["riddle,answer\n", *quiz]))
        study.config |= {
            "answers": {"file": "answers.csv"},
            "budget_usd": 1000,
            "benchmarks": {"quiz": {"format": "riddles", "source": "quiz.csv", "repeats": 1}},
            "evaluation": {"models": ["strong"], "benchmarks": ["quiz", "riddles"]},
        }
        study.config["models"]["writer"] |= {"price": {"input": 0, "output": 1000}, "retries": 1}
        study.set("models.writer.sampling.max_tokens", 500)
        study.config["models"]["weak"]["base_url"] += "/private-path"
        study.set("models.strong.baseline", "weak")
        study.set("compute.gpu_type", "h100")
        with (
            patch.object(usage, "time", wraps=time, **{"monotonic.side_effect": [0, 5400]}),
            usage.metering(study.folder / "cache", "train", "pilot", gpus=8),
        ):
            pass
        study.run(REPORT, PROBE)
        yield study


@pytest.fixture
def copy(study, tmp_path):
    """Of that study, to change."""
    other = Study.__new__(Study)
    vars(other).update(vars(study), config=json.loads(json.dumps(study.config)))
    other.folder = shutil.copytree(study.folder, tmp_path / "copy")
    other.results = other.folder / "results"
    with chdir(other.folder):
        yield other


@pytest.fixture
def page(browser, study, tmp_path):
    browser.get(f"file://{shutil.copy(study.results / 'report.html', tmp_path)}")
    return browser


def text(page, selector):
    found = page.find_elements("css selector", selector)
    return " ".join(" ".join(each.text for each in found).split())


def test_the_finding_is_a_sentence_and_its_warnings_stand_beside_it(page):
    assert text(page, ".finding").startswith(
        "+66.7 points strong, overall, against weak It scores 66.7%, against 0.0%."
    )
    assert "It is significantly higher on quiz (+66.7)." in text(page, ".finding")
    assert text(page, "#warnings li") == (
        f"quiz: it answers “{MARKUP}” to 10 of 30 different questions, and is wrong on 10 of them. "
        "Its baseline, weak, gives such an answer to 0. "
        "quiz: responses with no answer that could be read "
        "fell from 100.0% to 0.0%. Those responses account for all of the 66.7 points gained."
    )
    assert page.title == "METAR report"
    assert page.get_log("browser") == []
    assert "Quiz 1" not in page.page_source and "private-path" not in page.page_source


def test_the_cost_counts_lost_calls_and_gpu_time(page, study):
    """The writer's reply costs 2 cents, and the one that was lost may have cost 50."""
    calls = read_ledger(study.folder / "cache").group_by("model").agg(pl.sum("calls"))
    paid = calls.filter(model="writer")["calls"].item()
    cost = text(page, "#provenance > p")
    assert f"cost ${0.5 + 0.02 * paid:.2f}, for {calls['calls'].sum()} answered calls" in cost
    assert "Of that, $0.50 is unsettled" in cost
    assert "12.0 GPU hours" in cost and "h100" in cost
    assert "draft 4 40 80 0.08 0.50" in text(page, "#provenance tr")


def test_the_figures_show_and_their_tables_are_right(page, study):
    shown = page.execute_script("return [...document.images].map(image => image.naturalWidth > 0)")
    assert shown == [True] * 4
    source = page.find_element("css selector", "#figure-taxonomy img").get_attribute("src")
    assert ">部屋</text>" in base64.b64decode(source.partition(",")[2]).decode()
    rounds = pl.read_csv(study.results / "figures/rounds.csv")
    assert rounds["round", "PASS", "EASY"].rows() == [(1, 2, 2), (2, 1, 1)]
    solvers = pl.read_csv(study.results / "figures/solvers.csv")
    assert solvers["value", "riddles"].rows() == [("1", 3), ("2", 0), ("weak", 0), ("strong", 3)]
    assert "Signs,'=SUM(1)" in (study.results / "figures/taxonomy.csv").read_text()
    assert (study.results / "figures/taxonomy.pdf").read_bytes().startswith(b"%PDF")
    assert text(page, ".funnel") == "4 Answers chosen 3 Riddles kept 2 Riddles for training"
    assert "EASY too many solvers found the answer 3 1" in text(page, "#riddles tr")


def test_a_phone_shrinks_no_figure_and_print_unfolds_the_tables(page):
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    assert page.execute_script("return document.documentElement.scrollWidth") <= 390
    assert page.execute_script("return [...document.images].every(i => i.width >= i.naturalWidth)")
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    is_seen = "return document.querySelector('#results details table').checkVisibility()"
    assert not page.execute_script(is_seen)
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert page.execute_script(is_seen)
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


def test_a_probe_is_waited_for_and_shown_but_never_made_for_the_report(copy):
    assert "How hard they are for weak" in (copy.results / "report.html").read_text()
    assert not copy.planned(REPORT, PROBE)
    assert "probe_endpoint" not in copy.planned(REPORT, "--forceall")

    copy.run(REPORT)
    assert "How hard they are for weak" in (copy.results / "report.html").read_text()
    record = paths.PROVENANCE.at(copy.settings, file="difficulty/weak.parquet")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"basis": "other settings"}))
    paths.RESPONSES_PAGE.at(copy.settings).write_text("")
    assert set(re.findall(r"localrule (\w+):", copy.run(REPORT))) == {"report"}
    report = (copy.results / "report.html").read_text()
    assert "How hard they are" not in report and 'href="responses.html"' not in report
    assert "responses.html and difficulty/weak.parquet were made with other settings" in report
    copy.run(REPORT, "results/responses.html")
    assert 'href="responses.html"' in (copy.results / "report.html").read_text()
    assert not copy.planned(REPORT, "results/responses.html")
    copy.run(REPORT)
    assert 'href="responses.html"' in (copy.results / "report.html").read_text()


def so_far(browser, study):
    """It must write nothing but its page."""
    before = study.snapshot(".")
    page = write_report_so_far(study.settings)
    assert {path for path, _ in study.snapshot(".").items() - before.items()} == {page}
    browser.get(page.as_uri())
    return browser


def test_so_far_a_finished_study_is_its_report(page, copy):
    whole = text(page, "section:not(#browser)")
    assert text(so_far(page, copy), "section:not(#browser)") == whole
    assert text(page, "header .notice").startswith("Nothing is missing")


def test_so_far_leaves_out_what_is_half_written_or_from_other_settings(browser, copy):
    record = paths.PROVENANCE.at(copy.settings, file="riddles/round_01.parquet")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"is_finished": False}))
    (copy.results / "evaluation/weak/quiz/scores.parquet").write_text("torn")
    page = so_far(browser, copy)
    assert "passed in 1 of 2 rounds" in text(page, "#missing")
    assert "no scores yet for weak." in text(page, "#missing")
    assert text(page, ".funnel").startswith("4 Answers chosen 2 Riddles kept")
    assert text(page, "#table2 tbody") == "Hosted models strong 66.7 100.0 66.7"
    assert not text(page, ".finding, #figure-differences")

    copy.set("riddles.max_pass_rate", 0.6)
    page = so_far(browser, copy)
    assert not text(page, "#results, #riddles")
    assert "There are no riddles yet." in text(page, "#missing")
    assert "riddles/dataset.parquet" in text(page, "#outdated")


def test_so_far_has_the_curves_of_a_running_job(browser, copy, tiny_model):
    copy.set("models.tiny", {"weights": str(tiny_model)})
    run = {"name": "run", "backbone": "tiny", "steps": 9, "batch_size": 2}
    copy.set("training.runs", [run])
    copy.run("results/training/run/data.parquet", "results/weights/tiny.json")
    settings = copy.settings
    (folder := current_checkpoints(settings, settings.runs["run"]).folder).mkdir(parents=True)
    logged = {f"metar/{name}": 8 for name in COUNTS} | {"metar/accuracy": 0, "actor/entropy": 1}
    lines = (json.dumps({"step": step, "data": logged}) + "\n" for step in (1, 2, 3))
    next_log(folder).write_text("".join(lines) + '{"step": 4, "da')

    page = so_far(browser, copy)
    assert "run has trained for 3 of 9 steps." in text(page, "#missing")
    assert "no scores yet for tiny and run." in text(page, "#missing")
    assert "strong, overall, against weak" in text(page, ".finding")
    source = page.find_element("css selector", "#figure-training img").get_attribute("src")
    assert not re.search(r">\u2212[\d.]+</text>", base64.b64decode(source.split(",")[1]).decode())

    run["learning_rate"] = 0.1
    assert "run has not finished a step" in text(so_far(browser, copy), "#missing")
    assert not text(page, "#training")


def test_the_settings_that_are_shown_hold_no_secret_address_or_folder():
    verl = {
        "+ray_kwargs.ray_init.runtime_env.env_vars.WANDB_API_KEY": "private",
        "+ray_kwargs.ray_init.runtime_env": {"env_vars": {"HOST": "private:6379", "PORT": 8265}},
        "actor_rollout_ref.rollout.engine_kwargs": {
            "vllm": {"hf_token": "private", "a": ["private"]}
        },
        "actor_rollout_ref.actor.optim.weight_decay": 0.1,
        "actor_rollout_ref.actor.loss_agg_mode": "token-mean",
    }
    run = {"name": "run", "backbone": "mine", "steps": 1, "data": "/private/my data.csv"}
    settings = settings_with(
        models={"mine": {"weights": "~/private/step-9"}},
        answers={"file": "/private/words.txt", "blocklist": ["shipped", "../private/no.txt"]},
        riddles={"file": "https://me:private@private.test/private/riddles.csv?key=private"},
        training={"verl": verl, "runs": [run]},
        benchmarks={"gpqa": {"source": "/private/gpqa.csv"}},
    )
    text = settings_text(settings, {"mine", "qwen3-8b"})
    assert "private" not in text and "8265" not in text
    shown = yaml.safe_load(text)
    (run,) = shown["training"]["runs"]
    assert [value for value in run["verl"].values() if value != "…"] == [0.1, "token-mean"]
    assert run["data"] == "…/my data.csv"
    assert {entry["source"] for entry in shown["models"].values()} == {"…/step-9", "Qwen/Qwen3-8B"}


def test_near_duplicates_are_found_and_formulas_are_not():
    texts = [f"What am I, you ask of me? Just {n} and {n + 1000} words." for n in range(60)]
    texts += [
        "I have keys but open no lock, and a pedal",
        "i have KEYS, but open no lock at all",
        "",
        "a b",
    ]
    runs = word_runs(pl.Series(texts))
    pairs = similar_pairs(runs, runs).filter(pl.col("one") < pl.col("other"))
    assert pairs.rows() == [(60, 61, 5 / 7)]


def test_overlap_by_wording_and_by_answer():
    riddles = pl.DataFrame(
        {"riddle": ["I have keys but open no lock", "Other words"], "answer": ["piano", "owls"]}
    ).with_columns(is_a_name=True)
    keys = [
        '{"stem": "Say: I have keys, but open no lock.", "options": {"A": "map"}, "right": "A"}',
        '{"stem": "Who hoots?", "options": {"A": "piano", "B": "an owl"}, "right": "B"}',
        '{"stem": "Who barks?", "options": {"A": "piano", "B": "dog"}, "right": "B"}',
        "204",
    ]
    questions = pl.DataFrame(
        {"id": list("abcd"), "key": keys, "messages": [[{"content": "Add."}]] * 4}
    )
    assert TrainedOn(riddles).overlapping(questions).rows() == [
        ("a", "wording", "piano"),
        ("b", "answer", "owls"),
    ]


def test_evenness():
    assert evenness(pl.Series(list("aabb"))) == pytest.approx(1)
    assert evenness(pl.Series(list("aaab"))) == pytest.approx(0.811, abs=1e-3)
    assert evenness(pl.Series(["a", None])) is None


def test_a_long_response_is_embedded_whole(tiny_model):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(tiny_model), device="cpu")
    model.max_seq_length = 18
    start = "a b c " * 10
    assert [length for _, length in chunks(f"{start}dog", model)] == [10, 10, 10, 1]
    one, other, _ = embed([start + "cat " * 30, start + "dog " * 30, ""], model)
    assert one @ other < 0.95
