"""Baselines, benchmarks from the config, adapters, sweeps, mixtures and LoRA."""

import json
from collections import Counter

import polars as pl
import pytest
import torch
import transformers
import yaml
from safetensors.torch import load_file, save_file
from support.shapes import write_shape
from support.study import ROOT, settings_with
from support.tiny_model import riddles_about, train_tiny

from metar import paths
from metar.analysis.figures.curves import of_every_run
from metar.checkers import own
from metar.errors import MetarError
from metar.evaluation.rows import table2
from metar.files import write_parquet
from metar.models.weights import base_of_adapter
from metar.training.data import write_training_data
from metar.training.plugins.compare_weights import are_equal
from metar.training.plugins.reward import reward

TABLE = "results/table2.csv"
RUN = {"name": "lr", "backbone": "qwen3-8b", "steps": 1}


def rows_of(**config):
    return [
        (row.name, row.reference and row.reference.name) for row in table2(settings_with(**config))
    ]


def test_two_endpoints_are_compared_on_a_users_own_tables(study, server):
    sums = [f"{n} plus 1?,It is {n} + 1. #### {n + 1}" for n in range(12)]
    (study.folder / "sums.csv").write_text("\n".join(["Problem,Solution", *sums]))
    (study.folder / "words.jsonl").write_text(
        "\n".join(json.dumps({"question": f"Say a {n}", "letters": 5}) for n in ("word", "noun"))
    )
    (study.folder / "length.py").write_text(
        "def check(response, row):\n    return len(response) == int(row['letters'])\n"
    )
    columns = {"question": "problem", "answer": "solution"}
    own = {
        "columns": {"letters": "letters"},
        "prompt": [{"user": "{{ question }} of {{ letters }}"}],
    }
    study.config["benchmarks"] = {
        "sums": {"source": "sums.csv", "columns": columns, "checker": "math", "repeats": 1},
        "words": {"source": "words.jsonl", "checker": "length.py", **own},
    }
    study.set("evaluation", {"models": ["strong"], "benchmarks": ["sums", "words"]})
    study.set("models.strong.baseline", "weak")

    def script(model, prompt):
        if prompt in ("Say a word of 5", "Say a noun of 5"):
            return {"strong": "horse", "weak": "cat"}[model]
        return rf"\boxed{{\frac{{{2 * int(prompt.split()[0]) + 2 * (model == 'strong')}}}{{2}}}}"

    server.script = script
    assert study.planned("results/report.html", "figures") == {
        "questions",
        "ask_endpoint",
        "scores",
        "table2",
        "figure",
        "figures",
        "report",
    }
    study.run("results/report.html")
    assert (study.folder / TABLE).read_text().split()[1:] == [
        "weak,0.00,0.00,0.00",
        "strong,100.00,100.00,100.00",
    ]
    assert "in points, strong from weak." in (study.results / "table2.md").read_text()
    report = (study.results / "report.html").read_text()
    assert "+100.0 points" in report and "strong, overall, against weak" in report

    server.requests.clear()
    (study.folder / "length.py").write_text("check = lambda response, row: len(response) == 3")
    study.run(TABLE)
    assert pl.read_csv(study.folder / TABLE)["words"].to_list() == [100, 0]
    assert server.requests == []


def test_an_adapter_is_its_base_with_its_change(study, tiny_model):
    import peft

    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model)
    model = peft.get_peft_model(model, peft.LoraConfig(r=4, target_modules="all-linear"))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    ids = torch.tensor(
        [tokenizer.encode("[user] a b c d [end] [assistant] <answer> true </answer> [end]")]
    )
    for _ in range(150):
        model(ids, labels=ids).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(study.folder / "my-lora")
    train_tiny(study, tiny_model)
    (study.folder / "quiz.csv").write_text("riddle,answer\nc d,true")
    study.set("benchmarks.riddles", {"source": "quiz.csv", "repeats": 1})
    sampling = {"max_tokens": 6, "temperature": 0}
    study.set("models.tuned", {"weights": "./my-lora", "baseline": "tiny", "sampling": sampling})
    study.set("evaluation.models", ["tuned"])
    study.set("training.runs", [])
    study.run(TABLE)
    assert pl.read_csv(study.folder / TABLE)["model", "riddles"].rows() == [
        ("tiny", 0),
        ("tuned", 100),
    ]

    file = study.folder / "my-lora/adapter_model.safetensors"
    save_file({k.replace("layers", "blocks"): v for k, v in load_file(file).items()}, file)
    assert "missing adapter keys" in study.run(TABLE, succeeds=False)


def test_a_sweep_has_stable_names_and_its_seeds_are_pooled():
    sweep = {"seed": [0, 1], "learning_rate": [1e-6, "3e-6"]}
    runs = [
        RUN | {"sweep": sweep, "baseline": "plain"},
        RUN | {"name": "plain", "lora": {"rank": 8}, "sweep": {"seed": [0, 1]}},
    ]
    rows = [row for row in rows_of(training={"runs": runs}) if "-seed-" not in row[0]]
    assert rows == [
        ("qwen3-8b", None),
        ("plain (2 seeds)", "qwen3-8b"),
        ("lr-learning_rate-1e-06 (2 seeds)", "plain (2 seeds)"),
        ("lr-learning_rate-3e-06 (2 seeds)", "plain (2 seeds)"),
    ]
    sweep = {"lora": [None, {"rank": 8}], "verl.data.shuffle": [False]}
    off, on = settings_with(
        training={"lora": {"rank": 4}, "runs": [RUN | {"sweep": sweep}]}
    ).training.runs
    assert (off.name, off.lora, on.lora.rank) == ("lr-lora-none-shuffle-false", None, 8)
    assert on.verl == {"data.shuffle": False}


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"baseline": "qwen3-8"}, "baseline: unknown model 'qwen3-8'"),
        ({"baseline": "lr"}, "its own baseline"),
        ({"sweep": {"seed": 1}}, "a list of values"),
        ({"sweep": {"sead": [1]}}, "nearest known one is 'seed'"),
        ({"sweep": {"seed": [1, 1]}}, "listed twice"),
        ({"data": [{"source": "sums.csv"}]}, "needs a `checker`"),
        ({"data": [{"source": "a.csv", "checker": "maths"}]}, "nearest known one is 'math'"),
        (
            {"data": [{"source": f"{folder}/train.csv", "checker": "math"} for folder in "ab"]},
            "Give each a `name`",
        ),
        (
            {"data": {"source": "a.csv", "checker": "math", "columns": {"questoin": "q"}}},
            "is 'question'",
        ),
    ],
)
def test_a_mistake_is_named(run, message):
    with pytest.raises(MetarError, match=message):
        settings_with(training={"runs": [RUN | run]})


def test_each_source_gets_its_share_and_none_loses_a_row(study):
    data = []
    for name, count, weight in (("few", 3, 3), ("many", 10, 1)):
        lines = [f"{name} {n},{n},train" for n in range(count)]
        (study.folder / f"{name}.csv").write_text(
            "\n".join(["question,answer,part", *lines, "kept,1,Test"])
        )
        source = {"source": str(study.folder / f"{name}.csv"), "columns": {"split": "part"}}
        data.append(source | {"checker": "math", "weight": weight})
    study.set("training", {"batch_size": 4, "runs": [RUN | {"data": data}]})
    write_training_data(study.settings, "lr", [], study.folder / "train", study.folder / "test")
    rows = pl.read_parquet(study.folder / "train")["extra_info"]
    counts = Counter(json.loads(row["key"])["question"] for row in rows)
    assert counts == {f"few {n}": 10 for n in range(3)} | {f"many {n}": 1 for n in range(10)}
    assert pl.read_parquet(study.folder / "test")["data_source"].to_list() == ["few", "many"]


def test_runs_on_other_data_share_a_figure(study):
    sums = RUN | {"name": "sums", "data": {"source": "sums.csv", "checker": "math"}}
    study.set("training.runs", [RUN, sums])
    for name, more in (("lr", {}), ("sums", {"accuracy_sums": 0.5})):
        write_parquet(pl.DataFrame({"step": 1, **more}), paths.METRICS.at(study.settings, run=name))
    assert of_every_run(study.settings, paths.METRICS)["variant", "accuracy_sums"].rows() == [
        ("dynamic sampling, data: riddles", None),
        ("dynamic sampling, data: sums", 0.5),
    ]


def test_a_fault_of_a_users_reward_is_left_for_the_run_to_report(tmp_path, tiny_model):
    (file := tmp_path / "mine.py").write_text("def check(response, row):\n    return row['x']")
    name, stop = own.name_of(file), tmp_path / "stop"
    info = {"checker": name, "key": "{}", "aliases": []}
    with pytest.raises(MetarError):
        reward("a", "", info, "exact", str(tiny_model), False, None, {name: str(file)}, str(stop))
    assert "mine.py, line 2: KeyError" in stop.read_text()


def test_the_8b_model_fits_one_gpu_only_with_lora(study):
    study.config = yaml.safe_load((ROOT / "metar/configs/one-gpu-lora.yaml").read_text())
    study.config["models"]["qwen3-8b"]["weights"] = str(
        write_shape("qwen3-8b", study.folder / "8b")
    )
    study.config["riddles"] = {}

    def problems():
        job = study.job("train", run="qwen3-8b-metar-lora", on_cluster=True)
        return "\n".join(job.step.problems(job))

    assert problems() == ""
    study.set("training.lora", None)
    assert "will not fit on 1 GPUs" in problems()


def test_an_export_is_compared_with_its_backbone_in_its_own_precision(tmp_path, tiny_model):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model).bfloat16()
    model.save_pretrained(tmp_path)
    assert are_equal(tiny_model, tmp_path)
    model.model.norm.weight.data[0] += 1
    model.save_pretrained(tmp_path)
    assert not are_equal(tiny_model, tmp_path)


@pytest.mark.slow
def test_lora_on_a_mixture_is_resumed_merged_and_reported_for_each_source(study, tiny_model):
    train_tiny(study, tiny_model)
    riddles_about(study, "cats")
    (study.folder / "pets.csv").write_text(
        "\n".join(["question", "m " * 40, *(f"{x} m n" for x in "efghijkl")])
    )
    (study.folder / "cat.py").write_text(
        "def check(response, row):\n    return 'cat' in response\n"
    )
    data = [{"source": "riddles"}, {"source": "pets.csv", "checker": "cat.py"}]
    run = {"name": "mix", "backbone": "tiny", "steps": 2, "data": data, "lora": {"rank": 4}}
    study.config["training"] |= {"learning_rate": 0.01, "runs": [run]}
    assert "1 of the 9 rows of pets" in study.run("results/training/mix/metrics.parquet")
    run["steps"] = 4
    targets = (TABLE, "results/figures/sources.csv", "results/quality/overlap.csv")
    assert "starting verl at step 2" in study.run(*targets)

    backbone, trained = pl.read_csv(study.folder / TABLE)["riddles"]
    assert 35 < backbone < 65 < trained
    by_source = pl.read_csv(study.results / "figures/sources.csv")
    assert set(by_source["source"]) == {"riddles", "pets"} and by_source["per_cent_right"].min() > 0
    exported = transformers.AutoModelForCausalLM.from_pretrained(
        study.results / "training/mix/model"
    )
    original = transformers.AutoModelForCausalLM.from_pretrained(tiny_model).bfloat16()
    assert exported.lm_head.weight.equal(original.lm_head.weight)  # only the adapter was trained
    adapter = study.results / "training/mix/model/lora_adapter"
    study.set("models.again.weights", str(adapter))
    assert base_of_adapter(study.settings.models["again"], adapter).folder == tiny_model
