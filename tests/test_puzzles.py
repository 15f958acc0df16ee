"""Each of Enigmata's tasks and KOR-Bench's comparisons, on puzzles that need no sample data."""

import inspect
import json
from itertools import compress, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.puzzles import ENIGMATA, KORBENCH

from metar.evaluation.benchmarks.enigmata import questions
from metar.evaluation.benchmarks.korbench import CATEGORIES
from metar.evaluation.scoring import enigmata, korbench
from metar.evaluation.scoring.faults import Fault, Faults, with_and_without_faults
from metar.evaluation.scoring.korbench import comparisons


@pytest.mark.parametrize(
    ("judge", "case"),
    [
        pytest.param(scorer.judge, case, id=f"{case.name}: {case.why}")
        for scorer, cases in ((enigmata, ENIGMATA), (korbench, KORBENCH))
        for case in cases
    ],
)
def test_correct_follows_the_rules_and_official_differs_only_by_a_named_fault(judge, case):
    score = with_and_without_faults(judge)(case.response, case.key)
    assert score.correct == case.is_right
    assert score.official == (not case.is_right if case.fault else case.is_right)
    if case.fault:
        # Single brackets are upstream's last resort in reading, so that fault never acts alone.
        needed = {Fault.STRICT_FORMAT} if case.fault is Fault.ANY_BRACKET else ()
        assert judge(case.response, case.key, Faults({case.fault, *needed}))[1] == score.official


def test_every_task_has_a_right_and_a_wrong_answer():
    covered = {(case.name, case.is_right) for case in ENIGMATA}
    assert covered == set(product(enigmata.CHECKERS, (True, False)))


def test_every_comparison_has_a_right_and_a_wrong_answer():
    defined = {
        name
        for name, function in inspect.getmembers(comparisons, inspect.isfunction)
        if function.__module__ == comparisons.__name__ and not name.startswith("_")
    }
    rows = product(CATEGORIES, range(1, 26), range(1, 251), ("[[1]]", "[[1or2]]"))
    keys = (dict(zip(("category", "rule", "index", "answer"), row, strict=True)) for row in rows)
    assert {korbench.comparison_for(key).__name__ for key in keys} == defined
    assert {(case.name, case.is_right) for case in KORBENCH} == set(product(defined, (True, False)))
    assert all(korbench.comparison_for(case.key).__name__ == case.name for case in KORBENCH)
    assert {case.key["category"] for case in KORBENCH} == set(CATEGORIES)


def test_every_fault_has_an_answer_that_it_misjudges():
    assert {case.fault for case in ENIGMATA + KORBENCH if case.fault} == set(Fault)


def test_the_puzzles_load_as_rows_of_the_benchmark(tmp_path):
    rows = (
        {"prompt": "?", "task_name": case.name}
        | {column: json.dumps(case.key[column]) for column in ("answer", "meta")}
        for case in ENIGMATA
    )
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [question.key for question in questions(path, None)] == [case.key for case in ENIGMATA]


@pytest.mark.parametrize(
    "wrapping", ["<answer>{}</answer>", "<answer>```\n{}\n```</answer>", "**Final answer:**\n{}"]
)
def test_a_verdict_is_the_same_in_the_tags_that_training_teaches(wrapping):
    for case in ENIGMATA:
        if answer := case.response.strip("`\n"):
            verdict = enigmata.judge(wrapping.format(answer), case.key, Faults())[1]
            assert verdict == case.is_right, case


def test_a_board_that_no_mines_fit_is_refused_when_it_is_loaded(tmp_path):
    meta = json.dumps({"question": [[2, -2]]})
    row = {"prompt": "?", "task_name": "minesweeper", "answer": "[[0, 1]]", "meta": meta}
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    with pytest.raises(ValueError, match="no layout of mines fits"):
        list(questions(path, None))


@given(st.lists(st.sampled_from(["mine", "hidden", "shown"]), min_size=9, max_size=9))
def test_the_certain_mines_are_those_in_every_layout(kinds):
    cells = dict(zip(product(range(3), repeat=2), kinds, strict=True))
    hidden = [cell for cell, kind in cells.items() if kind != "shown"]

    def board(mines):
        def count(r, c):
            return sum(abs(r - y) < 2 and abs(c - x) < 2 for y, x in mines)

        return [[-2 if (r, c) in hidden else count(r, c) for c in range(3)] for r in range(3)]

    question = board([cell for cell in hidden if cells[cell] == "mine"])
    layouts = (set(compress(hidden, bits)) for bits in product((0, 1), repeat=len(hidden)))
    certain = set.intersection(*(mines for mines in layouts if board(mines) == question))
    key = {"task": "minesweeper", "answer": [], "meta": {"question": question}}
    assert enigmata.judge(f"```\n{sorted(certain)}\n```", key, Faults())[1]
