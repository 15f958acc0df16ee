"""The page of responses and rollouts, in a real browser."""

import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.browser import choose, click, find, texts, unfold, visit, wait
from support.server import ScriptedServer, completion
from support.study import Study, settings_with

from metar.files import write_json
from metar.inspection import packs
from metar.inspection.page import write_page
from metar.inspection.texts import gists, parts
from metar.inspection.verdicts import explain, judging, kind_of
from metar.tags import after_reasoning
from metar.training.checkpoints import FinalCheckpoint
from metar.training.rollouts import GroupKeeper, KeptGroup, Rollout

MARKUP = '</script><img src=x onerror="document.title=1">"); <b>bold</b>'
# What the model and its baseline reply to each question of the quiz, whose answers are AAAB.
REPLIES = [
    (f"<think>Hmm {MARKUP}</think>{MARKUP}\nAnswer: A", "Answer: B"),
    (completion("<think>Answer: A, but wait", "length"), "Answer: A"),
    ("I cannot tell.", "Answer: C"),
    ("Answer: B", "Answer: B"),
]


def script(model, prompt):
    if number := re.search(r"question (\d)", prompt):
        return REPLIES[int(number[1])][model == "weak"]
    if "gated" in prompt:  # its options are shuffled for each sample
        return f"Answer: {re.search(r'(\w)\. yes', prompt)[1]}"
    return r"So \boxed{4}."


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with ScriptedServer() as server:
        server.script = script
        study = Study(tmp_path_factory.mktemp("responses") / "my étude #1", server)
        sums = [{"question": f"What is {n} + 1?", "answer": str(n + 1)} for n in range(30)]
        (study.folder / "sums.jsonl").write_text("\n".join(map(json.dumps, sums)))
        (study.folder / "gpqa.csv").write_text(
            "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3\n"
            "A gated question?,yes,no,never,maybe\nAnother gated one?,no,yes,never,maybe\n"
        )
        study.set("benchmarks.commonsenseqa.repeats", 1)
        study.set("benchmarks.gpqa", {"source": "gpqa.csv", "repeats": 3})
        study.set("benchmarks.sums", {"source": "sums.jsonl", "checker": "math", "repeats": 2})
        study.set("evaluation.benchmarks", ["commonsenseqa", "gpqa", "sums"])
        study.set("models.strong.baseline", "weak")
        study.run("results/responses.html")
    return study


@pytest.fixture
def page(browser, study):
    visit(browser, (study.results / "responses.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def count(page, section="#questions"):
    return texts(page, f"{section} .count")[0]


def test_the_filters_find_what_changed(page):
    assert count(page) == (
        "36 questions. strong is right more often than weak on 1 (gained), "
        "and less often on 1 (lost)."
    )
    for show, id in {"gained": "q0", "lost": "q1", "cut_off": "q1", "no_answer": "q2"}.items():
        choose(page, "#questions", show=show)
        assert texts(page, ".id") == [id] and count(page).startswith("1 of 36 questions.")
    choose(page, "#questions", show="", benchmark="sums", search="17 +")
    assert texts(page, ".gist") == ["What is 17 + 1?"]
    choose(page, "#questions", search="", model="weak")
    assert count(page).startswith("30 questions. Choose a second model")
    assert len(find(unfold(page, "#questions"), ".response")) == 1
    choose(page, "#questions", benchmark="", baseline="strong", show="gained")
    assert texts(page, ".id") == ["q1"]


def test_a_question_shows_both_responses_and_why_and_markup_stays_text(page):
    gained, lost, unanswered = (unfold(page, "#questions", place) for place in range(3))
    assert texts(gained, ".why") == [
        "It chose “A”. The right option is A, “one”.",
        "It chose “B”, which is wrong. The right option is A, “one”.",
    ]
    assert "Made-up question 0?" in texts(gained, ".prompt")[0]
    assert texts(gained, ".response .text") == ["", f"{MARKUP}\nAnswer: A", "A", "Answer: B", "B"]
    click(gained, ".reasoning summary")
    assert texts(gained, ".reasoning .text") == [f"Hmm {MARKUP}"]
    assert page.title == "METAR responses" and not find(page, "img")
    assert texts(lost, ".why")[0].startswith("It reached the token limit")
    assert texts(unanswered, ".why")[0].startswith("It does not settle on one of the options")


def test_each_sample_has_its_own_prompt_and_right_option(page, study):
    choose(page, "#questions", benchmark="gpqa")
    entry, letters = unfold(page, "#questions", 1), set()
    for sample in find(entry, ".samples button"):
        (before,) = find(entry, ".prompt")
        sample.click()
        wait(page, lambda before=before: find(entry, ".prompt") != [before])
        (prompt,) = texts(entry, ".prompt")
        said, right = (re.search(rf"(\w)\. {word}\n", prompt)[1] for word in ("yes", "no"))
        why = f"It chose “{said}”, which is wrong. The right option is {right}, “no”."
        assert texts(entry, ".why") == [why, why]
        letters.add(right)
    assert len(letters) > 1
    assert "gated" not in (study.results / "responses.html").read_text()


def test_a_link_brings_back_a_question_far_down_the_list(page):
    choose(page, "#questions", benchmark="sums")
    click(page, ".more")
    assert "What is 25 + 1?" in page.switch_to.active_element.text
    unfold(page, "#questions", 28)
    visit(page, page.current_url)
    why = "Its answer “4” does not have the right value. The right answer is “29”."
    assert wait(page, lambda: texts(page, ".why")) == [why, why]


def test_a_page_without_its_folder_says_so(browser, study, tmp_path):
    shutil.copy(study.results / "responses.html", tmp_path)
    visit(browser, (tmp_path / "responses.html").as_uri())
    assert "needs the folder responses_files beside it" in count(browser)
    browser.get_log("browser")  # it has the files that were not found


def test_the_rollouts_of_a_run_and_a_run_that_kept_none(browser, study, tmp_path, monkeypatch):
    results = shutil.copytree(study.results, tmp_path / "results")
    runs = [{"name": name, "backbone": "qwen3-8b", "steps": 3} for name in ("new", "old")]
    training = {"runs": runs, "max_response_tokens": 9}
    settings = settings_with(
        **study.config | {"training": training}, results=results, cache=tmp_path
    )
    for name in ("new", "old", "qwen3-8b"):
        shutil.copytree(results / "evaluation/weak", results / "evaluation" / name)
        write_json(FinalCheckpoint(name, 3), results / f"training/{name}/checkpoint.json")

    def group(name, kind):
        first = Rollout(f"<think>so</think>{MARKUP} {name}", float(kind == "trained"), 5)
        prompt = [{"role": "user", "content": f"Solve this.\nRiddle {name}"}]
        return KeptGroup(kind, prompt, "owl", [first, Rollout("<think>on and on", 0.0, 9)])

    for step in (2, 3, 4):
        keeper = GroupKeeper(group)
        for kind in ("trained", "all_wrong"):
            keeper.offer(kind, [f"{kind} {step}"])
        keeper.save(tmp_path / "new", step)
    monkeypatch.setattr(packs, "PACK_BYTES", 600)
    checkpoints = list(results.glob("training/*/checkpoint.json"))
    write_page(settings, checkpoints, results / "responses.html", results / "responses_files")
    assert len(list(results.glob("responses_files/run-0/*.js"))) == 2

    visit(browser, (results / "responses.html").as_uri())
    assert "new is right more often than qwen3-8b on 0" in count(browser)
    assert count(browser, "#rollouts").startswith("4 of 4 groups. None were kept from 1 step.")
    choose(browser, "#rollouts", kind="all_wrong", step="3")
    assert texts(browser, "#rollouts .gist") == ["Riddle all_wrong 3"]
    first, second = texts(unfold(browser, "#rollouts"), ".response")
    assert "reward 0" in first and first.endswith(f"{MARKUP} all_wrong 3")
    assert "reached the token limit" in second and "token limit" not in first
    choose(browser, "#rollouts", run="old")
    assert count(browser, "#rollouts").startswith("No rollouts were kept from old.")
    browser.back()
    wait(browser, lambda: texts(browser, "#rollouts .gist") == ["Riddle all_wrong 3"])
    assert browser.get_log("browser") == []


@pytest.mark.parametrize(
    ("benchmark", "key", "verdict", "expected"),
    [
        (
            "riddles",
            {"answer": "violin", "aliases": ["fiddle"]},
            ("wrong", "{cello}", False),
            "Its answer “{cello}” matches neither the right answer nor an alias. "
            "The right answer is “violin”, also accepted as “fiddle”.",
        ),
        (
            "aime2024",
            204,
            ("no_answer", None, False),
            "It states no final answer outside its reasoning. That counts as wrong. "
            "The right answer is “204”.",
        ),
        (
            "enigmata",
            {"answer": [[1, 2]]},
            ("right", "[[2, 1]]", False),
            "The benchmark's checker accepted its answer “[[2, 1]]”. The benchmark's own solution "
            "is “[[1, 2]]”. The benchmark's published scorer would call it wrong.",
        ),
        ("mine", {"question": "?"}, ("wrong", "x", False), "Your checker rejected the response."),
    ],
)
def test_why_a_response_was_judged_so(benchmark, key, verdict, expected):
    settings = settings_with(benchmarks={"mine": {"source": "a.csv", "checker": "mine.py"}})
    assert explain(judging(kind_of(settings, benchmark), key), *verdict) == expected


@given(st.lists(st.sampled_from(["<think>", "</think>", "word", " ", "\n"])).map("".join))
def test_no_word_of_a_response_is_lost_and_the_open_part_is_what_was_judged(response):
    shown = parts(response)
    assert shown["text"] == after_reasoning(response).strip()
    assert sum(part.count("word") for part in shown.values()) == response.count("word")


def test_a_gist_leaves_out_the_instructions_unless_nothing_else_is_left():
    prompts = [[{"content": text}] for text in ("Solve.\nA", "Solve.\nB", "Solve.\nB", "Solve.")]
    assert gists(prompts) == ["A", "B", "B", "Solve."]
