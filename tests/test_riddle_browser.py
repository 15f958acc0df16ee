"""The report's riddle browser, in a real browser: finding riddles, and editing them."""

import csv
import shutil
from contextlib import chdir

import polars as pl
import pytest
from selenium.webdriver.common.keys import Keys
from support.browser import choose, click, find, texts, unfold, visit, wait
from support.server import ScriptedServer, block, play_along, unmask
from support.study import Study
from test_riddle_checks import with_a_judge

from metar import paths
from metar.analysis.report.browser import browser_data
from metar.analysis.report.rendering import BROWSER_SCRIPTS, render
from metar.riddles.curation import edit_riddles
from metar.riddles.dataset import write_own_riddles
from metar.riddles.difficulty import probe_difficulty
from metar.riddles.metaphors import check_metaphors

REPORT = "results/riddles/report.html"
MARKUP = '</script><img src=x onerror="document.title=1"><b>bold</b>'
ANSWERS = """answer,h1,h2,h3
wildcat,Life,Animals,Hunters
café,Places,Rooms,
owl,Life,Animals,Birds
cat,Life,Animals,Pets
=sum,Signs,,
moth,Life,Animals,Insects
""" + "".join(f"thing {number},Things,,\n" for number in range(26))
NEW_TEXT = '-1, "镜子" ~éfac~\nand a second line'


def script(model, prompt):
    """`cat` is too easy once, and `owl` always. The reviewer rejects the right guess for `moth`."""
    if model == "weak" and (
        unmask(prompt) == "owl" or (unmask(prompt) == "cat" and "again" not in prompt)
    ):
        return play_along("strong", prompt)
    if "The answers:" in prompt and unmask(prompt) == "moth":
        return block(1, "moth", False) + block(2, "no idea", False)
    ending = f" again {MARKUP}" if "failed its trial" in prompt else "; like a star"
    return with_a_judge(model, prompt).replace("</riddle>", f"{ending}</riddle>")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    with ScriptedServer() as server:
        server.script = script
        study = Study(tmp_path_factory.mktemp("browser") / "my étude", server)
        (study.folder / "answers.csv").write_text(ANSWERS)
        (study.folder / "edits.csv").write_text(
            "answer,drop,aliases\nthing 0,yes,\nunicorn,yes,\nthing 1,,gadget|gizmo\n"
        )
        study.config["answers"] = {"file": "answers.csv"}
        study.config["riddles"] |= {"edits": "edits.csv", "holdout": 0}
        study.run(REPORT)
        yield study


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(browser, downloads):
    saving = {"behavior": "allow", "downloadPath": str(downloads)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    return browser


@pytest.fixture
def page(browser, made):
    visit(browser, (made.folder / REPORT).as_uri())
    yield browser
    browser.execute_script("localStorage.clear()")
    assert browser.get_log("browser") == []


def listed(page):
    return page.execute_script(
        "return [...document.querySelectorAll('.list .answer')].map((each) => each.textContent)"
    )


def riddle(page, answer):
    choose(page, "#browser", search=answer)
    return unfold(page, "#browser")


def type_in(entry, name, text):
    (field,) = find(entry, f"[name={name}]")
    field.send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)


def save(page, downloads, destination):
    click(page, ".save")
    saved = downloads / "edits.csv"
    wait(page, lambda: list(downloads.iterdir()) == [saved] and saved.stat().st_size)
    shutil.move(saved, destination)


def browse_alone(browser, study, files, anchor=""):
    """The browser without the report around it, which takes longer to make."""
    with chdir(study.folder):
        riddles = {"browser": browser_data(study.settings, files)}
    file, below = study.results / "browser.html", '<p id="below" style="height: 200vh">'
    html = render("browser.html.jinja", BROWSER_SCRIPTS, riddles=riddles)
    file.write_text(f'<!doctype html><meta charset="utf-8">{html}{below}')
    visit(browser, file.as_uri() + anchor)


def test_filters_counts_and_the_exact_answer_first(page):
    assert texts(page, ".count") == ["29 kept riddles, and 3 riddles not kept."]
    for name, value, expected in [
        ("category", "Life", ["wildcat", "cat", "owl", "moth"]),
        ("category", "Life \u203a Animals \u203a Pets", ["cat"]),
        ("outcome", "EASY", ["owl"]),
        ("outcome", "edited", ["thing 1", "thing 0"]),
        ("difficulty", "hard", []),  # nobody solved `moth`, but it was not kept
        ("rounds", "2", ["cat", "owl", "moth"]),
        ("search", "cat", ["cat", "wildcat"]),
        ("search", "CAFE", ["café"]),
    ]:
        choose(page, "#browser", **{name: value})
        assert listed(page) == expected
        choose(page, "#browser", **{name: ""})


def test_a_history_explains_itself_and_markup_stays_text(page):
    draft, revision = texts(riddle(page, "cat"), ".trial")
    assert "EASYToo many solvers" in draft and "the reviewer was not asked" in draft
    assert MARKUP in revision
    assert "weak\nno ideanot the answer\nThe reviewer rejects it\nwhy no idea" in revision
    assert not find(page, "img[src=x]") and page.title != "1"
    assert "the reviewer, who is not told it, found" in texts(riddle(page, "moth"), ".trial")[0]
    assert "Edit, in row 2 of edits.csv" in texts(riddle(page, "thing 0"), ".trial")[-1]
    assert texts(page, "#misfits summary") == ["1 edit in edits.csv did not fit any riddle"]


def test_links_reloads_and_back_keep_the_view(page, made):
    choose(page, "#browser", category="Life", rounds="2", search="ca")
    unfold(page, "#browser")
    link = page.current_url
    click(page, "nav a:last-child")
    page.refresh()
    wait(page, lambda: listed(page) == ["cat"])
    page.back()
    assert page.current_url == link
    for expected in (["cat", "owl", "moth"], ["wildcat", "cat", "owl", "moth"]):
        page.back()
        wait(page, lambda expected=expected: listed(page) == expected)
    page.back()
    wait(page, lambda: len(listed(page)) == 25)

    visit(page, link)
    assert wait(page, lambda: find(page, ".trial")) and listed(page) == ["cat"]
    visit(page, find(page, ".editor a")[0].get_attribute("href"))
    assert wait(page, lambda: find(page, ".trial")) and listed(page) == ["cat"]

    browse_alone(page, made, [], "#below")
    assert page.execute_script("return Math.abs(below.getBoundingClientRect().top) < 100")
    click(page, ".more")
    assert page.switch_to.active_element == find(page, ".list summary")[25]


def test_a_riddle_that_is_edited_in_the_browser_is_trained_on(page, made, downloads):
    type_in(riddle(page, "café"), "riddle", NEW_TEXT)
    type_in(riddle(page, "=sum"), "aliases", "@total\n'tis, all")
    type_in(riddle(page, "thing 1"), "aliases", "gizmo")
    click(riddle(page, "wildcat"), "[name=drop]")
    visit(page, page.current_url)
    assert texts(page, "#saving [role=status]")[0].startswith("4 changes to save.")
    save(page, downloads, table := made.folder / "edits.csv")

    assert table.read_bytes().startswith(b"\xef\xbb\xbfid,answer,drop,riddle,aliases")
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    assert rows[1:3] == [["", "thing 0", "yes", "", ""], ["", "unicorn", "yes", "", ""]]

    run = {"name": "trained", "backbone": "qwen3-8b", "steps": 1, "batch_size": 4}
    made.set("training.runs", [run])
    made.run("results/training/trained/data.parquet")
    trained_on = {
        row["reward_model"]["ground_truth"]: (row["prompt"], row["extra_info"]["aliases"])
        for row in made.table("training/trained/data.parquet").to_dicts()
    }
    assert NEW_TEXT in trained_on["café"][0][-1]["content"]
    assert trained_on["=sum"][1] == ["@total", "'tis, all"]
    assert trained_on["thing 1"][1] == ["gizmo"]
    assert len(trained_on) == 28 and not {"wildcat", "thing 0"} & trained_on.keys()

    browse_alone(page, made, [paths.EDITS])
    assert not find(page, "#saving")[0].is_displayed()
    draft, edit = texts(riddle(page, "café"), ".trial")
    assert "First draft" in draft and NEW_TEXT in edit and "PASS" in edit


@pytest.fixture
def imported(study, server, monkeypatch):
    """Its jobs are called here, in place of Snakemake."""
    monkeypatch.chdir(study.folder)
    server.script = with_a_judge
    rows = ["like a sun; ~elppa~,apple", "~raep~,pear", "also ~raep~,pear"]
    (study.folder / "riddles.csv").write_text("\n".join(["riddle,answer", *rows]))
    (study.folder / "edits.csv").write_text("answer,drop,aliases\npear,yes,poire|\n")
    study.config["riddles"] |= {"file": "riddles.csv", "edits": "edits.csv"}

    def apply_the_edits():
        settings = study.settings
        edit_riddles(settings, [], edits := paths.EDITS.at(settings))
        write_own_riddles(settings, paths.DATASET.at(settings), edits=[edits])
        return study.table("riddles/dataset.parquet")

    apply_the_edits()
    return study, apply_the_edits


def test_one_riddle_is_taken_out_of_an_edit_to_its_whole_answer(browser, imported, downloads):
    study, apply_the_edits = imported
    browse_alone(browser, study, [paths.EDITS])
    assert texts(browser, ".list .riddle")[1:] == ["~raep~", "also ~raep~"]
    click(riddle(browser, "also"), "[name=drop]")
    save(browser, downloads, study.folder / "edits.csv")
    assert apply_the_edits()["riddle", "aliases"].rows()[1:] == [("also ~raep~", ["poire"])]

    browse_alone(browser, study, [paths.EDITS])
    entry = unfold(browser, "#browser", 2)
    type_in(entry, "aliases", "")
    click(entry, ".editor button")
    save(browser, downloads, study.folder / "edits.csv")
    assert apply_the_edits()["aliases"].to_list() == [[], [], []]


def test_clues_and_the_probe_whose_wrong_guess_becomes_an_alias(browser, imported):
    study, _ = imported
    settings = study.settings
    dataset, files = paths.DATASET.at(settings), [paths.METAPHORS, paths.FIGURATIVE]
    check_metaphors(settings, [dataset], *(file.at(settings) for file in files))
    files.append(paths.PROBE.fill(model="weak"))
    probe_difficulty(settings, "weak", dataset, files[-1].at(settings))
    browse_alone(browser, study, [paths.EDITS, *files])
    choose(browser, "#browser", difficulty="weak: never right")
    entry = unfold(browser, "#browser")
    (clues,) = texts(entry, ".metaphors")
    assert "model-labelled" in clues and "like a sun\nfigurativethis stands for that" in clues
    assert "right in 0 of 16 samples" in texts(entry, ".probe")[0]
    click(entry, ".probe button")
    assert find(entry, "[name=aliases]")[0].get_property("value") == "no idea"

    shares = pl.read_csv(summary := paths.FIGURATIVE.at(settings))
    shares.with_columns(per_cent_figurative=None).write_csv(summary)
    browse_alone(browser, study, [paths.EDITS, *files])
    (clues,) = texts(unfold(browser, "#browser"), ".metaphors")
    assert "could not tell known metaphors" in clues and "stands for" not in clues
