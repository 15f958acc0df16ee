"""What `metar check` knows before anything is built, bought or queued."""

import pytest
from support.hub import made_up_hub
from support.shapes import write_shape

from metar.models.steps import role_problems
from metar.step import Work
from metar.training.feasibility import MINI_BATCH
from metar.workflow.estimate import Estimate, seconds_for


@pytest.fixture
def study(study):
    study.set("compute.device", "cuda")
    study.set("answers.limit", None)
    study.set("models.big", {"weights": str(write_shape("qwen3-14b", study.folder / "big"))})
    study.set("training.runs", [{"name": "run", "backbone": "big", "steps": 2, "nodes": 8}])
    return study


def problems(study):
    train, ask = (
        study.job("train", run="run", on_cluster=True),
        study.job("ask_weights", model="big"),
    )
    return "\n".join([*train.step.problems(train), *role_problems(ask, *ask.roles)])


def test_a_mixture_of_experts_on_the_hub_is_measured_without_its_weights(study):
    study.set("models.big", {"weights": "made-up/qwen3-30b-a3b", "max_model_len": 50000})
    study.set(
        "models.big.chat_template_kwargs", {"enable_thinking": False, "enable_thinkng": False}
    )
    study.set("compute.gpu_memory_gb", 40)
    study.config["training"]["runs"][0]["nodes"] = 1
    with made_up_hub() as hub:
        study.environment["HF_ENDPOINT"] = hub.address
        said = study.metar("check", succeeds=False)
    for expected in (
        "run: 30.5 billion weights and 34,816 tokens will not fit on 8 GPUs of 40 GB",
        "GB of host memory on a node, and this machine has",
        "take 61 GB, and will not fit vLLM's share of 1 GPUs",
        "max_model_len is 50,000, but it reads 40,960",
        "takes no 'enable_thinkng'",
        "run, 2 steps, 21,337 rollouts of 3,277 tokens assumed: 27.9, modelled for the `paper`",
        "On these GPUs that is about 0.71 days",
    ):
        assert expected in said
    assert "'enable_thinking'" not in said
    assert hub.fetched == {"config.json", "tokenizer_config.json"}
    assert not list(study.folder.glob("cache/hub/**/*.json"))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (
            "training.runs",
            [{"name": "run", "backbone": "big", "steps": 2}],
            "295 GB of host memory on a node, and its job asks for 240",
        ),
        ("training.max_response_tokens", 40000, "add up to 42,048"),
        ("training.verl", {MINI_BATCH: 96}, "must divide the batch of 256"),
        ("models.big.gpus", 5, "5 `gpus` cannot share its 40 heads and 8 key-value heads"),
        ("models.big.gpu_memory_utilization", 0.4, "will not fit vLLM's share"),
        ("answers.limit", 300, "300 answers give at most 240 training riddles"),
        ("answers.quota", 10, "answers give at most"),
    ],
)
def test_what_cannot_work_is_named(study, key, value, message):
    assert problems(study) == ""
    study.set(key, value)
    assert message in problems(study)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("answers.file", "40 answers give at most 32"),
        ("riddles.file", "32 training riddles do not"),
    ],
)
def test_a_users_own_table_is_counted(study, key, message):
    rows = [f"riddle {number},word {number}" for number in range(40)]
    (study.folder / "own.csv").write_text("\n".join(["riddle,answer", *rows]))
    study.set(key, str(study.folder / "own.csv"))
    assert message in problems(study)
    study.set("training.batch_size", 32)
    assert problems(study) == ""


@pytest.mark.parametrize(("gpus", "seconds"), [(0, 60), (256, 50), (320, 30), (384, 30), (64, 60)])
def test_jobs_run_side_by_side_as_far_as_the_gpus_go(gpus, seconds):
    jobs = [Work("", size * lasts, 1, 0, size) for size, lasts in ((64, 10), (64, 20), (256, 30))]
    assert seconds_for(jobs, gpus) == seconds


def test_the_days_are_the_hours_over_the_gpus(study):
    estimate = Estimate(study.settings, [job := study.job("train", run="run")])
    assert estimate.days(64) == pytest.approx(job.step.training(job).total / 64 / 86400)
