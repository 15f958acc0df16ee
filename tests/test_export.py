"""An export reads back as the same dataset, and an edit to it is what is trained on."""

import json
import shutil

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.study import settings_with

from metar.errors import MetarError
from metar.prompts import riddle_prompt, shipped, whole_prompt
from metar.riddles.dataset import COLUMNS, import_riddles, read_riddles, write_dataset
from metar.riddles.export import RELEASED, export_dataset

DEFAULT = settings_with()
SOLVE = {
    "shipped": shipped("solve"),
    "own": [{"user": "Riddle: {{ riddle }}\nReply in <answer> tags."}],
    "turns": [{"system": "Reply in <answer> tags."}, {"user": "{{ riddle }}"}],
}
RIDDLES = ["I sing. I have a neck.", "I sink.", "I weep wax.", "I am round."]
ANSWERS = ["violin", "anchor", "candle", "egg"]
EDITS = ["I hum.", "I sing.", "I have a neck.", "I sing. I have a neck. I have a bow."]


def export(folder, rows, solve="shipped"):
    prompts = DEFAULT.prompts.model_copy(update={"solve": SOLVE[solve]})
    write_dataset(pl.DataFrame(rows), 0, folder / "dataset")
    shutil.rmtree(folder / "export", ignore_errors=True)
    study = DEFAULT.model_copy(update={"prompts": prompts})
    export_dataset(study, folder / "dataset", folder / "export")
    return folder / "export"


def four(instruction=None):
    return [
        {"riddle": riddle, "answer": answer, "instruction": whole_prompt(instruction, riddle)}
        for riddle, answer in zip(RIDDLES, ANSWERS, strict=True)
    ]


def exported_four(folder, solve="shipped", instruction=None):
    rows = pl.DataFrame(four(instruction), schema_overrides={"instruction": pl.String})
    return export(folder, rows, solve) / "train.jsonl"


def edit(path, change, columns=None):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    rows[0] |= change(rows[0]) if callable(change) else change
    pl.DataFrame(rows).select(columns or pl.all()).write_ndjson(path)
    return path


def asked(rows, solve="shipped"):
    rows = rows if isinstance(rows, list) else read_riddles(rows).to_dicts()
    return [riddle_prompt(SOLVE[solve], row) for row in rows]


PIECES = st.sampled_from([*"ab é'\"|,;\\[]\n\r\t😀", "{riddle}", "<answer>", "\n```", "#N/A"])
TEXT = st.lists(PIECES, max_size=6).map(lambda pieces: f"<{''.join(pieces)}>")
ROW = st.fixed_dictionaries(
    {
        "riddle": TEXT,
        "aliases": st.lists(TEXT, max_size=2),
        "qid": st.sampled_from([None, "Q42"]),
        "h1": st.none() | TEXT,
        "pass_rate": st.none() | st.floats(0, 1),
        "rounds": st.none() | st.integers(1, 10),
        "instruction": st.sampled_from([None, "Solve.", "{riddle} In <answer>: {riddle}"]),
        "split": st.sampled_from(["train", "test"]),
    }
)


@settings(max_examples=40)
@given(st.lists(ROW, min_size=1, max_size=4), st.sampled_from(list(SOLVE)))
def test_export_then_import_is_the_identity(tmp_path_factory, rows, solve):
    folder = tmp_path_factory.mktemp("export")
    for row, answer in zip(rows, ["NA", "007", "café", "salt, fine"], strict=False):
        row["answer"], row["aliases"] = answer, [f"{answer}{alias}x" for alias in row["aliases"]]
        row["instruction"] = whole_prompt(row["instruction"], row["riddle"])
    import_riddles(
        export(folder, pl.DataFrame(rows, COLUMNS).drop("id"), solve), 0.5, folder / "back"
    )
    dataset = pl.read_parquet(folder / "dataset").sort(
        "split", descending=True, maintain_order=True
    )
    assert pl.read_parquet(folder / "back").to_dicts() == dataset.to_dicts()


@pytest.mark.parametrize("riddle", EDITS)
@pytest.mark.parametrize(
    ("solve", "instruction"),
    [*((name, None) for name in SOLVE), ("shipped", "Think. {riddle} Use <answer>.")],
)
def test_an_edited_riddle_is_the_one_that_is_asked(tmp_path, solve, instruction, riddle):
    path = edit(exported_four(tmp_path, solve, instruction), {"riddle": riddle})
    edited = {"riddle": riddle, "instruction": instruction}
    assert asked(path, solve) == asked([edited, *four(instruction)[1:]], solve)


@pytest.mark.parametrize(
    ("solve", "riddle"), [*(("shipped", riddle) for riddle in EDITS), ("own", EDITS[0])]
)
def test_so_it_is_in_the_columns_of_the_release_which_older_exports_have(tmp_path, solve, riddle):
    path = edit(exported_four(tmp_path, solve), {}, RELEASED)
    assert asked(path) == asked(four(), solve)
    edit(path, {"riddle": riddle})
    assert asked(path) == asked([{"riddle": riddle, "instruction": None}, *four()[1:]], solve)


def test_an_edited_instruction_is_asked_if_it_agrees_with_the_riddle(tmp_path):
    path = exported_four(tmp_path)
    path.write_text(path.read_text().replace("I sing.", "I hum."))
    expected = [{"riddle": "I hum. I have a neck.", "instruction": None}, *four()[1:]]
    assert asked(path) == asked(expected)
    edit(path, lambda row: {"instruction": row["instruction"] + " It is wooden."})
    assert asked(path)[0][0].content.endswith("I have a neck. It is wooden.")
    pl.read_ndjson(path).with_columns(instruction=pl.lit("Solve.")).write_ndjson(path)
    assert asked(path)[1:] == asked(four("Solve.")[1:])


@pytest.mark.parametrize(
    "change",
    [
        lambda row: {"instruction": row["instruction"].replace("sing", "hum")},
        lambda row: {"instruction": "Now: " + row["instruction"], "riddle": "I hum."},
    ],
)
def test_two_texts_for_one_riddle_are_refused(tmp_path, change):
    with pytest.raises(MetarError, match="row 1: instruction was edited, and does not hold"):
        read_riddles(edit(exported_four(tmp_path), change))


def test_a_folder_with_one_copy_edited_is_read_once_the_other_is_gone(tmp_path):
    folder = edit(exported_four(tmp_path), {"riddle": "I hum."}).parent
    with pytest.raises(MetarError, match=r"train\.jsonl, row 1: train\.parquet differs"):
        read_riddles(folder)
    (folder / "train.parquet").unlink()
    assert read_riddles(folder)["riddle"].to_list() == ["I hum.", *RIDDLES[1:]]
    (folder / "test.xlsx").touch()
    with pytest.raises(MetarError, match=r"test\.xlsx is not read with its folder"):
        read_riddles(folder)


def test_imported_riddles_can_be_exported_but_not_over_themselves(study):
    pl.DataFrame(four()).write_csv(study.folder / "mine.csv")
    study.set("riddles.file", "mine.csv")
    study.run("results/riddles/export")
    folder = study.results / "riddles/export"
    assert "Imported into METAR from `mine.csv`" in (folder / "README.md").read_text()

    study.set("riddles.file", "results/riddles/export")
    assert "Move it out of" in study.run("results/riddles/export", succeeds=False)
    assert sorted(read_riddles(folder)["answer"]) == sorted(ANSWERS)
