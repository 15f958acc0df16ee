"""A user's table of edits: what it changes, and what it must leave alone."""

import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.rounds import play
from support.server import play_along

from metar.errors import MetarError
from metar.riddles.curation import edit_riddles
from metar.riddles.dataset import collect_rounds, import_riddles, splits
from metar.riddles.edits import read_edits, resolve
from metar.riddles.history import riddle_id

WORDS = ["apple", "pear", "fig", "lime", "kiwi", "plum", "date", "peach"]


def test_edits_through_snakemake_to_a_dataset_that_the_hub_would_take(study, server, tmp_path):
    def script(model, prompt):
        too_easy = "I am ~emil~" in prompt or "plainly" in prompt
        return play_along("strong" if too_easy and model == "weak" else model, prompt)

    server.script = script
    (study.folder / "words.txt").write_text("\n".join(WORDS))
    study.set("answers", {"file": "words.txt"})
    study.set("riddles.max_rounds", 1)
    study.set("riddles.holdout", 0.3)
    study.run("results/riddles/dataset.parquet")
    before, history = study.table("riddles/dataset.parquet"), study.snapshot("results/riddles")
    assert "lime" not in before["answer"]

    (study.folder / "edits.csv").write_text(
        "My edits\n\nAnswer;ID;Drop;Riddle;Aliases\n"
        "Apple;;yes;;\n"
        f";{riddle_id('I am ~raep~', 'pear')};;'- Call me ~raep~;\n"
        "fig;;;I am plainly ~gif~;\n"
        "lime;;;Sour as ~emil~;\n"
        "kiwi;;;;Chinese gooseberry|\n"
        "mango;;x;;\n"
    )
    study.set("riddles.edits", "edits.csv")
    study.set("riddles.license", "cc-by-4.0")
    server.requests.clear()
    said = study.run("results/riddles/export")
    assert "row 6 (fig): the new riddle is left out, as too many solvers found the answer" in said
    assert "row 9 (mango): no riddle has this answer" in said
    assert len(server.prompts("strong")) == 3
    assert all("The answers:" in prompt for prompt in server.prompts("writer"))

    after = study.table("riddles/dataset.parquet")
    rows = {row["answer"]: row for row in after.to_dicts()}
    assert rows.keys() == set(WORDS) - {"apple", "fig"}
    assert (rows["pear"]["riddle"], rows["lime"]["riddle"]) == (
        "- Call me ~raep~",
        "Sour as ~emil~",
    )
    assert (rows["lime"]["pass_rate"], rows["kiwi"]["aliases"]) == (0.5, ["Chinese gooseberry"])
    assert len(after.join(before, ["answer", "id", "split"])) == len(after) - 1
    assert study.table("riddles/rejected.parquet")["answer", "outcome"].rows() == [("fig", "EASY")]
    rounds = study.results / "riddles/round_00.parquet"
    assert study.snapshot("results/riddles")[rounds] == history[rounds]

    from datasets import load_dataset

    export = study.results / "riddles/export"
    loaded = load_dataset(str(export), cache_dir=str(tmp_path / "datasets"))
    assert {name: sorted(part["answer"]) for name, part in loaded.items()} == {
        name: sorted(after.filter(split=name)["answer"]) for name in ("train", "test")
    }
    _, header, card = (export / "README.md").read_text().split("---\n")
    header = yaml.safe_load(header)
    assert (header["license"], header["language"]) == ("cc-by-4.0", ["en"])
    assert "Riddles rewritten: 2\n- Riddles dropped: 2\n- Aliases added: 1" in card
    assert "Solvers: strong, weak" in card
    assert "no person has reviewed" not in card


def edited(study, rounds, table):
    folder = study.folder
    (folder / "edits.csv").write_text(table)
    study.set("riddles.edits", str(folder / "edits.csv"))
    edit_riddles(study.settings, rounds, folder / "edits")
    if file := study.settings.riddles.file:
        import_riddles(folder / file, 0, folder / "dataset", folder / "edits")
    else:
        collect_rounds(rounds, 0, folder / "dataset", folder / "rejected", folder / "edits")
    return pl.read_parquet(folder / "dataset"), pl.read_parquet(folder / "edits")


def test_an_alias_that_a_riddle_says_would_reward_copying(study):
    rounds = play(study, ["apple", "pear"])
    dataset, edits = edited(study, rounds, "answer,aliases\napple,elppa\n")
    assert dataset["answer"].to_list() == ["pear"]
    assert "the riddle says 'elppa'" in edits["note"].item()


def test_an_imported_riddle_is_rewritten_in_its_instruction_too_and_asks_no_model(study, server):
    own = study.folder / "own.csv"
    own.write_text("answer,riddle,instruction\negg,I am round.,Solve: I am round. In <answer>!\n")
    study.set("riddles.file", str(own))
    dataset, _ = edited(study, [], "answer,riddle\negg,I am a marble tomb.\n")
    assert dataset["instruction"].item() == "Solve: I am a marble tomb. In <answer>!"
    assert not server.requests


RIDDLES = pl.DataFrame(
    {"id": ["r1", "r2", "r3"], "answer": ["egg", "egg", "fig"], "riddle": ["a", "b", "c"]}
).with_columns(aliases=pl.lit([], pl.List(pl.String)))


@pytest.mark.parametrize(
    ("table", "changes"),
    [
        ("answer,drop\nEGG,TRUE", [("r1", True, None, []), ("r2", True, None, [])]),
        (
            "id,drop,aliases\nR2,1,ovum",
            [("r1", False, None, ["ovum"]), ("r2", True, None, ["ovum"])],
        ),
        ("id,answer,riddle\nr1,egg,a\nr2,egg,new\nr2,egg,new", [("r2", False, "new", [])]),
        ("answer,drop\nfig,no", []),
        ("id,drop\n", []),
        ("answer,riddle\negg,new", ["this answer has 2 riddles, so give the id of one: r1, r2"]),
        ("id,answer,drop\nr9,fig,yes", ["no riddle has this id, which changes with its text"]),
    ],
)
def test_which_riddles_a_row_means(tmp_path, table, changes):
    (path := tmp_path / "edits.csv").write_text(table)
    assert [
        e.note or (e.id, e.drop, e.riddle, e.aliases) for e in resolve(path, RIDDLES)
    ] == changes


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("answer,drop\nfig,maybe", "row 2: drop is 'maybe'"),
        ("answer,drop\n,yes", "row 2: no answer and no id"),
        ("answer,delete\nfig,yes", "changes nothing"),
        ("word,delete\nfig,yes", "needs a header row with some of id, answer"),
        ("answer,riddle\nfig,one\nfig,two", "row 3: row 2 rewrites this riddle too"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(tmp_path, table, cause):
    (path := tmp_path / "edits.csv").write_text(table)
    with pytest.raises(MetarError, match=cause):
        resolve(path, RIDDLES)


def test_a_cell_that_was_guarded_from_a_spreadsheet_is_read_as_it_was(tmp_path):
    (path := tmp_path / "edits.csv").write_text("answer,riddle,aliases\n'-1,''Tis I,'=x|'tis|")
    (edit,) = read_edits(path)
    assert (edit.answer, edit.riddle, edit.aliases) == ("-1", "'Tis I", ["=x", "'tis"])


NAMES = st.lists(st.text("abcd", min_size=1, max_size=4), min_size=1)


@given(NAMES, NAMES, st.floats(0, 0.99))
def test_a_rescued_answer_moves_no_other_across_the_split(kept, rescued, holdout):
    assert splits(kept + rescued, holdout, among=kept)[: len(kept)] == splits(kept, holdout)
