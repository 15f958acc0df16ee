"""The estimate of a training run's GPU hours. `make perf-training` gives the formula's error."""

import json

import pytest
from support.shapes import write_shape

from metar.models.shape import read_shape
from metar.riddles.difficulty import Shares
from metar.training.estimate import note_plan, work_of
from metar.training.metrics import next_log


@pytest.fixture
def shape(tmp_path):
    return read_shape(write_shape("qwen3-8b", tmp_path / "weights"))


def run_of(study, **changes):
    run = {"name": "a", "backbone": "qwen3-8b", "steps": 10, "nodes": 8}
    study.set("training.runs", [run | changes])
    return study.settings.runs["a"]


def estimate(study, shape, probe=None, **changes):
    run = run_of(study, **changes)
    return work_of(study.settings, run, run.steps, shape, probe)


def test_the_hours_depend_on_the_recipe_and_the_nodes(study, shape):
    paper, asynchronous, fast = (
        estimate(study, shape, recipe=recipe).total for recipe in ("paper", "async", "fast")
    )
    assert paper > 1.3 * asynchronous > 2 * fast
    few, many = (estimate(study, shape, nodes=nodes) for nodes in (2, 32))
    assert few.total < paper < many.total
    assert few.total / few.gpus > paper / 64 > many.total / many.gpus


@pytest.mark.parametrize("recipe", ["paper", "async", "fast"])
@pytest.mark.parametrize(("mixed", "tokens"), [(0, 0), (0, 32768), (1, 1), (1, 10**6)])
def test_any_probe_gives_a_time(study, shape, recipe, mixed, tokens):
    probe = Shares(1 - mixed, mixed, 0, 0, 0, 0, tokens)
    assert 10 * 25 * 64 < estimate(study, shape, probe, recipe=recipe).total < 1e10


def test_a_lower_bound_on_sampling_does_not_make_a_run_seem_cheaper(study, shape):
    assert estimate(study, shape, max_batches_per_step=1).total == estimate(study, shape).total


def test_a_measured_run_predicts_itself_and_scales_other_recipes(study, shape):
    (folder := study.settings.cache / "checkpoints/a/hash").mkdir(parents=True)
    run = run_of(study)
    note_plan(folder, study.settings, run, shape)
    logged = {"response_length/mean": 2000, "metar/rollouts": 3 * 4096, "timing_s/step": 1500}
    next_log(folder).write_text(json.dumps({"step": 1, "data": logged}) + "\n")
    same, fast = estimate(study, shape), estimate(study, shape, recipe="fast")
    assert same.total == pytest.approx(10 * 1500 * 64)
    assert "122,880 rollouts of 2,000 tokens as measured" in same.name
    assert fast.measured / fast.guess == pytest.approx(same.measured / same.guess)
    assert estimate(study, shape, max_response_tokens=4096).measured is None
