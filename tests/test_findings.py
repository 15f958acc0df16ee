"""What the report says of scores: its sentences, its warnings, and when it gives none."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.study import settings_with

from metar import paths
from metar.analysis.figures import write_figure
from metar.analysis.report.findings import findings
from metar.analysis.warning_signs import collapse, other_causes, right_answers
from metar.evaluation.rows import rows_so_far, table2
from metar.evaluation.statistics import COLUMNS
from metar.files import write_parquet

SEEDS = st.integers(0, 2**32)
RUN = {"name": "run", "backbone": "qwen3-8b", "steps": 2}


def collapse_of(guesses, rights):
    correct = [guess == right for guess, right in zip(guesses, rights, strict=True)]
    scores = pl.DataFrame({"extracted": pl.Series(guesses, dtype=pl.String), "correct": correct})
    return collapse(scores, pl.Series(rights))


def outcomes(**counts):
    ended = [outcome for outcome, count in counts.items() for _ in range(count)]
    return pl.DataFrame({"id": range(len(ended)), "outcome": ended})


WORDS = [f"word {number}" for number in range(30)]


@pytest.mark.parametrize(
    ("guesses", "rights", "expected"),
    [
        (["camera", "A camera."] * 3 + WORDS[6:], WORDS, ["camera"]),
        (["camera"] * 4 + WORDS[4:], WORDS, None),
        (["camera"] * 4, WORDS[:4], None),
        ([None] * 30, WORDS, None),
        (["A"] * 40, list("ABCD" * 10), ["A"]),
        (list("AABC" * 10), list("DCAB" * 10), None),  # it is half A: a bias, and no collapse
        (["yes"] * 90 + ["no"] * 10, ["yes"] * 90 + ["no"] * 10, None),
        (list("xyz") * 10 + [*map(str, range(30, 110))], [*map(str, range(110))], list("xy")),
    ],
)
def test_collapse(guesses, rights, expected):
    found = collapse_of(guesses, rights)
    assert (found and found.answers) == expected


@given(SEEDS, st.integers(2, 10), st.integers(1, 300), st.floats(0, 1))
def test_guessing_among_options_is_no_collapse(seed, options, questions, skill):
    dice = np.random.default_rng(seed)
    rights, guesses = dice.choice(list("ABCDEFGHIJ"[:options]), (2, questions))
    guesses = np.where(dice.random(questions) < skill, rights, guesses)
    assert collapse_of(guesses.tolist(), rights.tolist()) is None


def test_the_right_answer_is_read_from_each_kind_of_key():
    keys = ['{"right": "B", "stem": "?"}', '{"answer": "owl"}', "204"]
    assert right_answers(pl.Series(keys)).to_list() == ["B", "owl", "204"]


@pytest.mark.parametrize(
    ("own", "baseline", "expected"),
    [
        (outcomes(right=70, wrong=30), outcomes(right=50, cut_off=20, wrong=30), ["cut_off"]),
        (outcomes(right=70, wrong=30), outcomes(right=50, no_answer=20, wrong=30), ["no_answer"]),
        (outcomes(right=90, wrong=10), outcomes(right=40, cut_off=20, wrong=40), []),
        (outcomes(right=50, wrong=50), outcomes(right=50, cut_off=50), []),
        (outcomes(right=4), outcomes(no_answer=4), []),
    ],
)
def test_a_gain_from_giving_an_answer_at_all(own, baseline, expected):
    assert [cause.outcome for cause in other_causes([own], [baseline])[1]] == expected


@given(SEEDS, st.integers(2, 300))
def test_cut_offs_at_one_rate_explain_no_gain(seed, questions):
    dice, kinds = np.random.default_rng(seed), ["right", "wrong", "cut_off"]
    own, baseline = (
        pl.DataFrame({"id": range(questions), "outcome": dice.choice(kinds, questions, p=shares)})
        for shares in ([0.5, 0.2, 0.3], [0.4, 0.3, 0.3])
    )
    assert other_causes([own], [baseline])[1] == []


def test_a_finding_names_the_benchmarks_that_moved_and_an_ablation_its_change():
    ablation = RUN | {"name": "plain", "dynamic_sampling": False}
    settings = settings_with(training={"runs": [RUN, ablation]})
    deltas = {"gpqa": 4, "aime2024": -3, "korbench": 0.5, "overall": -0.01}
    shared = {"model": "plain", "compared_with": "run", "score": 50, "p_value": 0.5, "p_holm": 0.5}
    shared |= {"delta_ci_low": -0.04, "delta_ci_high": 1, "seeds": 1}
    records = [
        shared | {"benchmark": name, "delta": delta, "significant": abs(delta) > 1}
        for name, delta in deltas.items()
    ]
    (finding,) = findings(settings, "table3", pl.DataFrame(records, schema=COLUMNS))
    assert finding.text == (
        "This run was trained without dynamic sampling. It scores 50.0%, against 50.0%. The "
        "difference (95% interval +0.0 to +1.0) is not significant, so it may be chance. It is "
        "significantly higher on GPQA (+4.0), and lower on AIME 2024 (-3.0), with no significant "
        "difference on 1 other benchmark. It rests on one training run, and another seed may "
        "differ."
    )


def test_a_seed_stands_by_itself_until_its_pool_is_scored():
    runs = [RUN | {"sweep": {"seed": [0, 1]}}]
    rows = table2(settings_with(training={"runs": runs}, evaluation={"models": []}))
    assert rows_so_far(rows, {"qwen3-8b", "run-seed-0", "run-seed-1"}) == rows
    (seed,) = rows_so_far(rows, {"run-seed-1"})
    assert (seed.name, seed.reference, seed.is_one_seed_of_several) == ("run-seed-1", None, False)


def test_riddle_figures_tell_answers_from_riddles(tmp_path):
    riddles = {"max_rounds": 1, "per_answer": 2}
    settings = settings_with(results=tmp_path, riddles=riddles)
    answers = pl.DataFrame({"answer": ["owl", "cat"], "h1": "Life", "h2": "Pets", "h3": "All"})
    right = [{"solver": "one", "guess": "owl", "matches": True, "accepted": True}]
    trials = answers[[0, 0, 1, 1]].with_columns(
        round=0,
        variant=pl.Series([0, 1, 0, 1]),
        outcome=pl.Series(["PASS", "PASS", "LITERAL", "DUPLICATE"]),
        attempts=pl.Series([right] * 4),
    )
    tables = {paths.ANSWERS: answers, paths.DATASET: trials[:2], paths.rounds(settings)[0]: trials}
    for path, table in tables.items():
        write_parquet(table, path.at(settings))

    def drawn(name):
        write_figure(settings, name, *(tmp_path / f"{name}.{end}" for end in ("csv", "svg", "pdf")))
        return pl.read_csv(tmp_path / f"{name}.csv")

    assert drawn("taxonomy")["answers", "with_a_riddle", "riddles"].rows() == [(2, 1, 2)]
    assert drawn("solvers")["value", "riddles", "out_of"].row(0) == ("1", 2, 2)
    assert drawn("rounds")["PASS", "LITERAL", "DUPLICATE"].rows() == [(2, 1, 1)]
