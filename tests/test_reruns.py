"""A result belongs to today's files, settings and code. Each test is a real Snakemake run."""

import json
import os
import random
import shutil

import pytest
import torch
from support.server import ScriptedServer, play_along
from support.study import Study

from metar import fingerprints
from metar.step import declared_steps

TABLE = "results/table2.csv"
DATASET = "results/riddles/dataset.parquet"


def overall(study):
    rows = [line.split(",") for line in (study.folder / TABLE).read_text().splitlines()]
    return {row[0]: float(row[1]) for row in rows[1:]}


def move_in_an_older(study, name, text):
    (older := study.folder / "older").write_text(text)
    os.utime(older, (0, 0))
    older.replace(study.folder / name)


def quiz(keys):
    options = {"label": ["A", "B"], "text": ["one", "two"]}
    rows = [
        {"id": f"q{n}", "question": f"Number {n}?", "choices": options, "answerKey": key}
        for n, key in enumerate(keys)
    ]
    return "\n".join(map(json.dumps, rows))


@pytest.fixture
def quizzed(study):
    study.set("evaluation", {"models": ["strong"], "benchmarks": ["commonsenseqa"]})
    return study


@pytest.mark.parametrize(
    ("key", "target", "texts"),
    [
        ("answers.file", "answers.parquet", ["answer\napple", "answer\ngrape"]),
        (
            "riddles.file",
            "riddles/dataset.parquet",
            [f"riddle,answer\nRound?,{a}" for a in ("apple", "grape")],
        ),
        (
            "benchmarks.riddles.source",
            "benchmarks/riddles.parquet",
            [f"riddle,answer\nRound?,{a}" for a in ("apple", "grape")],
        ),
    ],
)
def test_a_supplied_file_counts_by_its_content_and_must_exist(study, key, target, texts):
    study.set(key, "mine.csv")
    for word, text in zip(("apple", "grape"), texts, strict=True):
        move_in_an_older(study, "mine.csv", text)
        study.run(f"results/{target}")
        assert word in study.table(target).write_json()
    (study.folder / "mine.csv").touch()
    assert study.planned(f"results/{target}") == set()

    before = study.snapshot("results")
    study.set(key, "mnie.csv")
    assert f"{key}: there is no file mnie.csv" in study.run(f"results/{target}", succeeds=False)
    assert study.snapshot("results") == before


def test_a_large_file_counts_by_its_place_size_and_time_and_may_be_deleted(study):
    dump = shutil.copy(study.config["wikidata"]["dump"], study.folder / "dump.json")
    with dump.open("r+b") as file:
        *lines, last = file.read().splitlines(keepends=True)
        file.seek(0)
        file.writelines(
            [*lines, (b" " * 2**20 + b"\n") * (fingerprints.MAX_HASHED_BYTES >> 20), last]
        )
    study.set("wikidata.dump", "dump.json")
    study.run("results/answers.parquet")
    stored = dump.stat()
    os.utime(dump, (0, 0))
    assert study.planned("results/answers.parquet") == {"classes", "answers"}
    os.utime(dump, ns=(stored.st_atime_ns, stored.st_mtime_ns))

    dump.unlink()
    study.set("answers.limit", 3)
    study.run("results/answers.parquet")
    assert len(study.table("answers.parquet")) == 3
    assert "no file dump.json" in study.run("results/answers.parquet", "-F", succeeds=False)


def test_a_repointed_link_is_another_model(study, tiny_model):
    import transformers

    for name, silenced in (("A", "cat"), ("B", "dog")):
        model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model)
        cat, dog = transformers.AutoTokenizer.from_pretrained(tiny_model).encode("cat dog")
        with torch.no_grad():
            model.lm_head.weight[cat if silenced == "cat" else dog] = 0
        model.save_pretrained(shutil.copytree(tiny_model, study.folder / name))
    (study.folder / "riddles.csv").write_text("riddle,answer\nc d,cat\ne f,cat")
    study.set("prompts.solve", [{"user": "a b {{ riddle }}"}])
    study.set("benchmarks.riddles", {"source": "riddles.csv", "repeats": 1})
    study.set("evaluation", {"models": ["mine"], "benchmarks": ["riddles"]})
    study.set("models.mine", {"weights": "./best", "sampling": {"max_tokens": 6, "temperature": 0}})
    best = study.folder / "best"

    def score():
        said = study.run(TABLE)
        return overall(study)["mine"], said

    best.symlink_to("A")
    assert score()[0] == 0
    best.unlink()
    best.symlink_to("B")
    study.set("benchmarks.riddles.repeats", 2)
    assert score()[0] == 100
    study.set("models.mine.weights", "./A")
    points, said = score()
    assert points == 0 and "2 new calls; 2 stored replies reused, from 20" in said


def test_a_study_without_snakemakes_folder_reruns_just_what_changed(quizzed, server):
    quizzed.run(TABLE)
    shutil.rmtree(quizzed.folder / ".snakemake")
    assert quizzed.planned(TABLE) == set()
    quizzed.set("models.strong.model", "lesser")
    assert quizzed.planned(TABLE) == {"ask_endpoint", "scores", "table2"}
    quizzed.run(TABLE)
    assert overall(quizzed) == {"strong": 25}


def test_results_from_a_backup_are_not_taken_for_todays(quizzed):
    quizzed.run(TABLE)
    backup = shutil.copytree(quizzed.results, quizzed.folder / "backup")
    quizzed.set("models.strong.model", "lesser")
    quizzed.run(TABLE)
    shutil.rmtree(quizzed.results)
    backup.rename(quizzed.results)
    quizzed.run(TABLE)
    assert overall(quizzed) == {"strong": 25}


def test_a_replaced_result_is_neither_believed_nor_overwritten(quizzed):
    quizzed.run(TABLE)
    table = quizzed.folder / TABLE
    made = table.read_text()
    table.write_text("mine")
    assert "table2.csv has been replaced or edited" in quizzed.run(TABLE, succeeds=False)
    quizzed.run(TABLE, "--touch")
    assert "Nothing to be done" in quizzed.run(TABLE)
    assert table.read_text() == "mine"
    table.unlink()
    quizzed.run(TABLE)
    assert table.read_text() == made


def test_edited_code_reruns_the_jobs_that_import_it(study, server):
    package = study.use_a_copy_of_metar()
    study.run(TABLE)
    calls, table = len(server.requests), (study.folder / TABLE).read_text()
    after_rounds = {"riddle_round", "dataset", "questions", "ask_endpoint", "scores", "table2"}
    for file, rules in (
        ("evaluation/significance.py", {"table2"}),
        ("evaluation/scores.py", {"scores", "table2"}),
        ("checkers/choice.py", {"questions", "ask_endpoint", "scores", "table2"}),
        ("evaluation/papers_table2.csv", {"table2"}),
        ("analysis/quality.py", set()),
        ("riddles/outcome.py", after_rounds),
    ):
        original = (package / file).read_text()
        (package / file).write_text(original + "\n")
        assert study.planned(TABLE) == rules, file
        (package / file).write_text(original)
    (package / "matching/plurals.py").write_text(
        (package / "matching/plurals.py").read_text() + "\n"
    )
    assert "rule riddle_round" in study.run(TABLE)
    assert (len(server.requests), (study.folder / TABLE).read_text()) == (calls, table)


def test_a_rule_needs_a_step_and_a_step_declares_what_it_reads(study):
    package = study.use_a_copy_of_metar()
    steps = package / "answers/steps.py"
    steps.write_text(
        steps.read_text().replace('"taxonomy", "blocklist"}', '"taxonomy", "blocklist", "quota"}')
    )
    with pytest.raises(AssertionError, match=r"'answers': \{'Answers.quota'\}"):
        study.run("results/answers.parquet")
    steps.write_text(steps.read_text().replace('"download": Step', '"fetch": Step'))
    (study.folder / "settings-read.txt").unlink()
    assert "The rule download has no step" in study.run("-n", succeeds=False)


def test_the_workflow_knows_no_stage_by_name():
    package = fingerprints.PACKAGE
    text = "".join(path.read_text() for path in package.glob("workflow/*.py"))
    assert [rule for rule in declared_steps() if f'"{rule}"' in text] == ["rehearse"]  # a setting
    stages = ("answers", "riddles", "training", "evaluation", "analysis")
    for shared in (text, "".join(path.read_text() for path in package.glob("models/*.py"))):
        assert [stage for stage in stages if f"metar.{stage}" in shared] == []


def one_change(study, dice, other_server):
    """Small pools, so that a study often comes back to what it once was."""
    words = dice.sample(["apple", "pear", "lamp", "owl", "river"], dice.choice([3, 4]))
    models = study.config["models"]
    addresses = [models["writer"]["base_url"], f"{other_server.address}/v1"]

    def rename():
        name = dice.choice(["one", "two"])
        models[name] = dict(models[dice.choice(["strong", "weak"])])
        study.set("evaluation.models", dice.sample([name, "strong", "weak"], dice.choice([1, 2])))

    changes = [
        lambda: move_in_an_older(study, "words.txt", "\n".join(words)),
        lambda: move_in_an_older(study, "quiz.jsonl", quiz(dice.choices("AB", k=3))),
        lambda: study.set("riddles.holdout", dice.choice([0.2, 0.5])),
        lambda: study.set("riddles.max_rounds", dice.choice([1, 2])),
        lambda: study.set("answers.limit", dice.choice([2, None])),
        lambda: study.set("benchmarks.commonsenseqa.repeats", dice.choice([1, 2])),
        lambda: study.set(
            "evaluation.benchmarks", dice.sample(["riddles", "commonsenseqa"], dice.choice([1, 2]))
        ),
        lambda: study.set("models.weak.base_url", dice.choice(addresses)),
        lambda: shutil.rmtree(study.folder / ".snakemake", ignore_errors=True),
        lambda: (
            study.run(dice.choice([DATASET, "results/benchmarks/commonsenseqa.parquet"]))
            if "commonsenseqa" in study.config["evaluation"]["benchmarks"]
            else None
        ),
        rename,
    ]
    dice.choice(changes)()


@pytest.mark.parametrize("seed", range(int(os.environ.get("METAR_TEST_SEEDS", "2"))))
def test_after_any_changes_the_tables_are_those_of_a_clean_run(study, server, tmp_path, seed):
    dice = random.Random(seed)
    study.config["answers"] = {"file": "words.txt"}
    study.set("riddles.max_rounds", 1)
    (study.folder / "words.txt").write_text("apple\npear\nlamp")
    study.run(TABLE)
    with ScriptedServer() as other:
        other.script = lambda model, prompt: play_along(
            "strong" if "<letter>" in prompt else model, prompt
        )
        for turn in range(2):
            for _ in range(4):
                one_change(study, dice, other)
            study.run(TABLE)
            clean = Study(tmp_path / f"clean {turn}", server)
            clean.config = study.config
            for name in ("words.txt", "quiz.jsonl"):
                shutil.copy(study.folder / name, clean.folder)
            clean.run(TABLE)
            for name in ("table2.csv", "table2.md", "statistics.csv"):
                assert (study.results / name).read_text() == (clean.results / name).read_text()
