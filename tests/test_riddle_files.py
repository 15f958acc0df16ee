"""Riddles in and out, in the columns of the authors' release."""

import polars as pl
import pytest
import yaml

from metar.errors import MetarError
from metar.evaluation.questions import read_questions
from metar.prompts import ASK_FOR_TAGS
from metar.riddles.dataset import import_riddles
from metar.training.data import write_training_data


def test_an_export_can_be_trained_on_beside_the_generated_riddles(study):
    study.run("results/riddles/export")
    folder = study.results / "riddles/export"
    train, test = (pl.read_parquet(folder / f"{name}.parquet") for name in ("train", "test"))
    assert train.columns[:6] == ["instruction", "riddle", "answer", "h1", "h2", "h3"]
    assert (len(train), len(test)) == (8, 2)
    assert pl.read_ndjson(folder / "train.jsonl").to_dicts() == train.to_dicts()
    _, header, card = (folder / "README.md").read_text().split("---\n")
    assert yaml.safe_load(header)["configs"][0]["data_files"][1]["path"] == "test.parquet"
    assert all(
        fact in card for fact in ("`train`: 8 riddles", "Solvers: strong, weak", "model-written")
    )

    # The release's own words are the prompt, and it has one of our two held-out answers.
    release = pl.concat([train, test[:1]]).with_columns(
        instruction="Say <answer>it</answer>: " + pl.col("riddle"), split=pl.lit("train")
    )
    release.write_parquet(study.folder / "release.parquet")
    run = {"backbone": "qwen3-8b", "steps": 1, "batch_size": 2}
    study.set(
        "training.runs",
        [run | {"name": "ours"}, run | {"name": "theirs", "data": "release.parquet"}],
    )
    assert study.planned("results/training/theirs/data.parquet") == {"run_riddles", "training_data"}
    study.run(
        *(f"results/training/{name}/data.parquet" for name in ("ours", "theirs")),
        "results/benchmarks/riddles.parquet",
    )
    for name, source in (("ours", train), ("theirs", release)):
        prompts = study.table(f"training/{name}/data.parquet")["prompt"]
        assert [turns[0]["content"] for turns in prompts] == source["instruction"].to_list()
    (held_out,) = study.table("benchmarks/riddles.parquet")["messages"]
    assert held_out[0]["content"] == test["instruction"][1]


@pytest.mark.parametrize(
    ("instruction", "prompt"),
    [
        ("In <answer>: I am\nround.", "In <answer>: I am\nround."),
        ("Solve {riddle} in <answer>.", "Solve I am round. in <answer>."),
        ("Solve in <answer>.", "Solve in <answer>.\n\nI am round."),
        ("Solve.", f"Solve.\n\nI am round.\n\n{ASK_FOR_TAGS}"),
    ],
)
def test_an_instruction_gives_the_riddle_once_in_training_and_in_a_benchmark(
    study, instruction, prompt
):
    own, dataset, data = (study.folder / name for name in ("own.csv", "dataset", "data"))
    row = {"riddle": "I am round.", "answer": "egg", "instruction": instruction}
    pl.DataFrame([row]).write_csv(own)
    study.set("benchmarks.own", {"format": "riddles", "source": str(own)})
    study.set("training.runs", [{"name": "a", "backbone": "qwen3-8b", "steps": 1, "batch_size": 1}])
    import_riddles(own, 0, dataset)
    write_training_data(study.settings, "a", [dataset], data, study.folder / "held_out")
    assert pl.read_parquet(data)["prompt"].to_list() == [[{"role": "user", "content": prompt}]]
    (question,), _ = read_questions(study.settings, "own")
    assert question.messages == (("user", prompt),)


def test_a_table_of_riddles_is_read_as_a_benchmark_as_it_is_for_training(study):
    own = study.folder / "own.csv"
    own.write_text("riddle,answer,aliases,split\na,viola,,Train\nb,violin,fiddle|viola,Test\n")
    study.set("benchmarks.own", {"format": "riddles", "source": str(own)})
    (question,), _ = read_questions(study.settings, "own")
    assert (question.key["answer"], question.key["aliases"]) == ("violin", ["fiddle"])


def test_a_files_own_split_is_kept_or_refused_but_never_redrawn(tmp_path):
    path = tmp_path / "riddles.csv"
    path.write_text("riddle,answer,split\na,b,Test\nc,d,test\ne,f,train\n")
    import_riddles(path, 0, tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out")["split"].to_list() == ["test", "test", "train"]
    for split in ("dev", ""):
        path.write_text(f"riddle,answer,split\nc,d,train\na,b,{split}\n")
        with pytest.raises(MetarError, match=f"row of 'b': split '{split}' is not train or test"):
            import_riddles(path, 0, tmp_path / "out")


@pytest.mark.parametrize("again", ["violin", "The Violin", "violins"])
def test_an_answer_in_both_splits_is_not_held_out(study, again):
    own, dataset = study.folder / "own.csv", study.results / "riddles/dataset.parquet"
    own.write_text(f"riddle,answer,split\na,violin,train\nb,{again},test\nc,anchor,test\n")
    study.set("riddles.file", str(own))
    import_riddles(own, 0, dataset)
    assert [q.key["answer"] for q in read_questions(study.settings, "riddles")[0]] == ["anchor"]

    own.write_text(f"riddle,answer,split\na,violin,train\nb,{again},test\n")
    import_riddles(own, 0, dataset)
    with pytest.raises(MetarError, match="no answer is in the test split alone"):
        read_questions(study.settings, "riddles")
