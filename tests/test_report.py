"""The report, in a real browser, and the quality measures behind it."""

import shutil

import polars as pl
import pytest
import yaml
from selenium.webdriver.support.ui import Select, WebDriverWait
from support.browser import DRIVER, chromium
from support.server import ScriptedServer, play_along, unmask
from support.study import Study, settings_with

from metar.analysis.embedder import chunks, embed
from metar.analysis.overlap import TrainedOn
from metar.analysis.quality import evenness
from metar.analysis.report.provenance import settings_text
from metar.similarity import similar_pairs, word_runs

MARKUP = '</script><img src=x onerror="document.title=1"><b>bold</b>'
ANSWERS = """answer,h1,h2,h3
café,Places,$x^$,Rooms
owl,Life,Animals,Birds
cat,Life,Animals,Pets
=sum,Signs,=SUM(1),
"""


def script(model, prompt):
    """`cat` is too easy once, and `owl` every time."""
    if model == "weak" and (
        unmask(prompt) == "owl" or (unmask(prompt) == "cat" and "again" not in prompt)
    ):
        return play_along("strong", prompt)
    ending = f" again {MARKUP}" if "failed its trial" in prompt else ""
    return play_along(model, prompt).replace("</riddle>", f"{ending}</riddle>")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with ScriptedServer() as server:
        server.script = script
        study = Study(tmp_path_factory.mktemp("report") / "my étude", server)
        (study.folder / "answers.csv").write_text(ANSWERS)
        study.config["answers"] = {"file": "answers.csv"}
        study.config["models"]["weak"]["base_url"] += "/private-path"
        study.run("results/riddles/report.html")
    return study


@pytest.fixture(scope="module")
def page(study, tmp_path_factory):
    if not DRIVER:
        pytest.skip("needs Chromium and its driver")
    mailed = shutil.copy(study.results / "riddles/report.html", tmp_path_factory.mktemp("inbox"))
    with chromium() as browser:
        browser.get(f"file://{mailed}")
        WebDriverWait(browser, 30).until(listed)
        yield browser


def listed(page):
    return [each.text for each in page.find_elements("css selector", "#list .answer")]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("category", "Life", ["owl", "cat"]),
        ("category", "Life \u203a Animals \u203a Pets", ["cat"]),
        ("outcome", "EASY", ["owl"]),
        ("difficulty", "medium", ["café", "cat", "=sum"]),
        ("difficulty", "hard", []),
        ("rounds", "2", ["owl", "cat"]),
    ],
)
def test_filters(page, name, value, expected):
    select = Select(page.find_element("id", name))
    select.select_by_value(value)
    shown = listed(page)
    select.select_by_value("")
    assert shown == expected


def test_search_and_a_riddles_history_in_which_markup_stays_text(page):
    search = page.find_element("id", "search")
    search.send_keys("CAFE")
    assert (listed(page), page.find_element("id", "count").text) == (["café"], "1 of 4")
    search.send_keys("\b" * 4, "again tac")
    page.find_element("css selector", "#list summary").click()
    draft, revision = WebDriverWait(page, 30).until(
        lambda _: page.find_elements("class name", "trial")
    )
    assert "First draft" in draft.text and "EASY" in draft.text and "weak ✓ cat" in draft.text
    assert MARKUP in revision.text
    assert "weak ✗ no idea rejected why no idea" in revision.text
    assert page.title == "METAR riddles"
    assert not page.find_elements("css selector", "img[src=x]")
    assert page.get_log("browser") == []
    search.send_keys("\b" * 9)


def test_the_figures_show_and_their_tables_are_right(page, study):
    assert (
        page.execute_script("return [...document.images].map(image => image.naturalWidth > 0)")
        == [True] * 3
    )
    assert pl.read_csv(study.results / "figures/rounds.csv")["round", "PASS", "EASY"].rows() == [
        (1, 2, 2),
        (2, 1, 1),
    ]
    solvers = pl.read_csv(study.results / "figures/solvers.csv")
    assert solvers["value", "riddles"].rows() == [("1", 3), ("2", 0), ("weak", 0), ("strong", 3)]
    assert "Signs,'=SUM(1)" in (study.results / "figures/taxonomy.csv").read_text()
    assert (study.results / "figures/taxonomy.pdf").read_bytes().startswith(b"%PDF")
    assert "private-path" not in page.page_source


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
