"""Seeded simulations of the intervals and tests, and which rows a table compares."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import ttest_rel
from support.study import settings_with

from metar.evaluation import rows, significance
from metar.evaluation.significance import Sample
from metar.evaluation.statistics import statistics

TRIALS = 2000
NORMAL = np.random.default_rng(0).normal(size=(3, 2_000_000))
DESIGNS = {
    "aime": ([(30, 32)], 1),
    "gpqa": ([(198, 16)], 1),
    "overall": ([(30, 32), (198, 16), (1000, 3)], 1),
    "three seeds": ([(198, 16)], 3),
    "overall, five seeds": ([(30, 32), (198, 16), (1000, 3)], 5),
}


def simulated(design, gain):
    """Questions differ widely, a model has its own strengths, and a seed shifts all its scores."""
    benchmarks, seeds = DESIGNS[design]
    random, seed_spread = np.random.default_rng(1), 0.2 if seeds > 1 else 0
    # The backbone gets the same luck, question by question, so that with no gain they are equal.
    truth = [
        expit(0.8 + g + 2 * NORMAL[0] + 0.5 * NORMAL[1] + seed_spread * NORMAL[2]).mean()
        for g in (gain, 0)
    ]
    for _ in range(TRIALS):
        shifts, trained, backbone = random.normal(gain, seed_spread, (seeds, 1)), [], []
        for questions, repeats in benchmarks:
            ease = random.normal(0.8, 2, questions)
            for side, shift in (
                (trained, shifts),
                (backbone, random.normal(0, seed_spread, (1, questions))),
            ):
                chances = expit(ease + random.normal(0, 0.5, questions) + shift)
                side.append(Sample(random.binomial(repeats, chances) / repeats, repeats))
        yield significance.score(trained), significance.difference(trained, backbone), truth


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_95_per_cent(design):
    covered = [
        (score.low <= ours <= score.high, delta.low <= ours - theirs <= delta.high)
        for score, delta, (ours, theirs) in simulated(design, gain=0.4)
    ]
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.025)


@pytest.mark.parametrize("design", DESIGNS)
def test_equal_models_differ_5_per_cent_of_the_time(design):
    share = np.mean([delta.p_value < 0.05 for _, delta, _ in simulated(design, gain=0)])
    assert share == pytest.approx(0.05, abs=0.025)


def test_one_seed_and_one_benchmark_is_the_paired_t_test():
    one, other = np.random.default_rng(0).binomial(8, 0.5, (2, 1, 40)) / 8
    ours, scipys = (
        significance.difference([Sample(one, 8)], [Sample(other, 8)]),
        ttest_rel(one[0], other[0]),
    )
    assert ours[1:] == pytest.approx((*scipys.confidence_interval(), scipys.pvalue))


def test_a_few_questions_that_agree_prove_little():
    right, wrong = Sample(np.ones((1, 3)), 1), Sample(np.zeros((1, 3)), 1)
    assert significance.difference([right], [wrong]).p_value > 0.05
    assert significance.score([right]).low < 0.5
    assert significance.score([Sample(np.ones((1, 1)), 9)]) == (1, None, None, None)


def test_holm():
    assert significance.holm([0.03, 0.01, 0.04, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def with_runs(*runs, **others):
    named = [{"name": name, "backbone": "qwen3-8b", "steps": 10, **own} for name, own in runs]
    return settings_with(training={"runs": named}, **others)


def test_which_table_a_run_is_in():
    settings = with_runs(
        ("a", {"keep_steps": [5]}),
        ("b", {"seed": 1}),
        ("no-ds", {"dynamic_sampling": False}),
        ("alone", {"dynamic_sampling": False, "learning_rate": 1}),
        ("format", {"control": "format_only"}),
    )

    def compared(table):
        return [(row.name, row.reference and row.reference.name) for row in table(settings)]

    trained = ["a-step5", "a", "b", "a (2 seeds)", "alone"]
    assert compared(rows.table2) == [("qwen3-8b", None), *((name, "qwen3-8b") for name in trained)]
    twins = [("a", None), ("b", None), ("a (2 seeds)", None)]
    assert compared(rows.table3) == [*twins, ("no-ds", "a (2 seeds)")]
    assert compared(rows.controls) == [*twins, ("format", "a (2 seeds)")]


def test_a_gain_from_fewer_cut_offs_vanishes_where_both_finished(tmp_path):
    settings = with_runs(("run", {}), results=tmp_path, evaluation={"benchmarks": ["gpqa"]})
    for model, first_half in (("qwen3-8b", "cut_off"), ("run", "right")):
        outcome = pl.Series([first_half] * 20 + ["right", "wrong"] * 10)
        table = pl.DataFrame({"id": map(str, range(40)), "repeat": 0, "outcome": outcome})
        (folder := tmp_path / "evaluation" / model / "gpqa").mkdir(parents=True)
        table.with_columns(correct=outcome == "right", official=False).write_parquet(
            folder / "scores.parquet"
        )
    row = statistics(settings, rows.table2(settings)).filter(model="run").row(0, named=True)
    assert (row["delta"], row["significant"], row["seeds"]) == (50, True, 1)
    assert (row["finished_delta"], row["finished_questions"]) == (0, 20)
    assert row["p_holm"] == row["p_value"]  # overall is the same test, not a second one
