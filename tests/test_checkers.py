"""The checkers that benchmarks and rewards share, and the tables that they are given."""

import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.study import sample, settings_with

from metar import checkers
from metar.config.question_tables import QuestionTable
from metar.errors import MetarError
from metar.tables.questions import read_items

SETTINGS = settings_with()


def is_right(response, answer):
    return checkers.math(response, {"answer": answer}).correct


def items(path, checker, **others):
    return read_items(SETTINGS, QuestionTable(source=str(path), checker=checker, **others))


@pytest.mark.parametrize(
    ("response", "answer", "expected"),
    [
        (r"So \boxed{\dfrac{1}{2}}.", "0.5", True),
        (r"<answer>It is $\boxed{2\sqrt{2}}$</answer>", r"\sqrt{8}", True),
        (r"The answer is $x^2 + 2x + 1$.", "(x+1)^2", True),
        ("The answer is $1,250.50 a month.", "1250.5", True),
        ("The answer is 18 dollars, since 9 * 2 = 18.", "18", True),
        (r"\boxed{18 \text{ dollars}}", "18", True),
        (r"\boxed{\$1,000}", "1000", True),
        ("9 * 2 = 18\n#### 18", "18", True),
        ("**Answer:** -3", "-3", True),
        (r"\boxed{x = 5}", "5", True),
        (r"\boxed{0.333333}", r"\frac{1}{3}", True),
        (r"\boxed{25\%}", "25", True),
        (r"\boxed{-2, 1}", "1,-2", True),
        (r"\boxed{2xy}", "2yx", True),
        (r"\boxed{2\pi x^2}", "2*pi*x**2", True),
        (r"\boxed{\sqrt{2}}", "√2", True),
        (r"\boxed{1.5}", "1 1/2", True),
        (r"\boxed{0.5}", "½", True),
        (r"\boxed{1000}", "1 000", True),
        (r"\boxed{50\%}", "50%", True),
        (r"\boxed{\text{East}}", "east", True),
        (r"\boxed{seat}", "east", False),
        (r"\boxed{52_9}", "52_8", False),
        (r"\boxed{1:10}", "3:30", False),
        (r"\boxed{0.0000004}", "0.0000001", False),
        (r"\boxed{2xy}", "2", False),
        (r"\boxed{2 ab}", "2", False),
        (r"\boxed{5cm}", "5", True),
        (r"\boxed{0.33}", r"\frac{1}{3}", False),
        (r"\boxed{-1}", "1", False),
        (r"\boxed{(3,4)}", "(3,4]", False),
        (r"\boxed{(2,1)}", "(1,2)", False),
        (r"\boxed{3\sqrt{2}}", "3", False),
        (r"The answer is 3\pi", "3", False),
        (r"\boxed{3} or \boxed{4}", "4", False),
        (r"\boxed{3}. No, wait: \boxed{4}", "3", False),
        ("The answer is not 3", "3", False),
        ("The answer is 3 million", "3", False),
        ("I get 3 on the way, and then 18.", "18", False),
    ],
)
def test_math(response, answer, expected):
    assert is_right(response, answer) == expected


@given(st.fractions(-99, 99, max_denominator=50), st.fractions(-99, 99, max_denominator=50))
def test_fractions_are_equal_only_to_themselves(one, other):
    latex = rf"{'-' * (one < 0)}\frac{{{2 * abs(one.numerator)}}}{{{2 * one.denominator}}}"
    assert is_right(rf"\boxed{{{latex}}}", str(other)) == (one == other)
    assert is_right(rf"\boxed{{{latex}}}", str(one))


def test_right_answers_as_spreadsheets_write_them(tmp_path):
    path = tmp_path / "sums.csv"
    path.write_text("question;answer\na;1e-05\nb;18 dollars\nc;1,250")
    assert [item.key["answer"] for item in items(path, "math")] == ["0.00001", "18", "1,250"]
    path.write_text("question;answer\na;3,5")
    with pytest.raises(MetarError, match=r"row 2.*3,5 could be one number or two"):
        items(path, "math")


def test_a_split_is_found_by_its_name_and_all_columns_tell_rows_apart(tmp_path):
    (tmp_path / "a.csv").write_text("question,answer,Split\nq,1,train\nq,1,validation")
    assert [item.split for item in items(tmp_path / "a.csv", "math")] == ["train", "test"]


def test_no_answer_is_executed_or_outlasts_its_limits(tmp_path):
    touch = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    for hostile in (touch, rf"\text{{{touch}}}", rf"\operatorname{{{touch}}}(1)", "9^{9^{9^{9}}}"):
        assert not is_right(rf"\boxed{{{hostile}}}", r"\sqrt{2}")
    assert not list(tmp_path.iterdir())
    assert is_right(r"\boxed{\frac{2}{\sqrt{2}}}", r"\sqrt{2}")


def test_gsm8ks_recorded_verdicts():
    questions = items(sample("benchmarks/gsm8k/test.jsonl"), "math")
    recorded = pl.read_csv(
        sample("benchmarks/gsm8k/verdicts.csv"), schema_overrides={"final": pl.String}
    )
    assert (len(questions), len(recorded)) == (1319, 2638)
    for ending in ("#### {}", r"\boxed{{{}}}", "The answer is {}."):
        differing = [
            (row, final)
            for row, _, final, verdict in recorded.rows()
            if checkers.math(ending.format(final or ""), questions[row].key).correct != verdict
        ]
        assert differing == []


def test_each_of_math_500s_answers_is_itself_and_not_the_next():
    answers = pl.read_csv(sample("benchmarks/math/answers.csv"), infer_schema=False)[
        "answer"
    ].to_list()
    pairs = zip(answers, answers[1:] + answers[:1], strict=True)
    assert [a for a in answers if not is_right(rf"\boxed{{{a}}}", a)] == []
    equal = [(a, b) for a, b in pairs if a != b and is_right(rf"\boxed{{{a}}}", b)]
    assert equal == [("5", "x=5")]  # which differ only in how they are written


def test_mmlu_pro_loads_as_it_is_published():
    path = sample("benchmarks/mmlu_pro/test.parquet")
    published = pl.read_parquet(path)
    for columns in ({"id": "question_id"}, {"id": "question_id", "answer": "answer_index"}):
        loaded = items(path, "multiple_choice", columns=columns)
        assert [item.key["right"] for item in loaded] == published["answer"].to_list()


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([(["x", "y"], "B"), (["u", "v", "w"], "a")], {}),
        ([(["x", "y"], 1), (["u", "v", "w"], 0)], {}),
        ([(["x", "y"], 2), (["u", "v", "w"], 1)], {}),
        ([(["x", "y"], "y"), (["u", "v", "w"], "u")], {}),
        (
            [
                ({"label": ["1", "2"], "text": ["x", "y"]}, "2"),
                ({"A": "u", "B": "v", "C": "w"}, "A"),
            ],
            {},
        ),
        ("Question;Options;Answer\n0?;x|y;(b)\n1?;['u', 'v', 'w'];A", {}),
        (
            "My quiz\n\nQ,A,B,C,Key\n0?,x,y,,B\n1?,u,v,w,A",
            {"question": "Q", "options": ["A", "B", "C"], "answer": "key"},
        ),
    ],
)
def test_options_and_answers_in_their_usual_forms(tmp_path, rows, columns):
    path = tmp_path / ("quiz.csv" if isinstance(rows, str) else "quiz.jsonl")
    if not isinstance(rows, str):
        records = (
            {"question": f"{n}?", "options": o, "answer": a} for n, (o, a) in enumerate(rows)
        )
        rows = "\n".join(map(json.dumps, records))
    path.write_text(rows)
    assert [item.key for item in items(path, "multiple_choice", columns=columns)] == [
        {"stem": "0?", "options": {"A": "x", "B": "y"}, "right": "B"},
        {"stem": "1?", "options": {"A": "u", "B": "v", "C": "w"}, "right": "A"},
    ]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("question,options,answer\nq,x|y|z,1\nr,x|y|z,2", {}, "places from 0 or places from 1"),
        ("question,options,answer\nq,x|y,A\nr,x|y,C", {}, "row 3.* 'C' is none of its options"),
        ("question,options,answer\nq,x,A", {}, "row 2.* 2 to 26 options"),
        ("question,options,answer\nq,x|y,A", {"task": "topic"}, "no column 'topic'"),
        (
            "id,question,options,answer\n1,q,x|y,A\n1,r,x|y,A",
            {"id": "id"},
            "row 3.* the id '1' too",
        ),
        ("question,a,b,answer\nq,x,y,A", {"options": ["a", "b", "c"]}, "no column 'c'"),
        ("question,options,answer\nq,P(A|B)|P(B),A", {}, "may be part of an option"),
        ("problem,options,answer\nq,x|y,A", {}, "question"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, columns, message):
    (tmp_path / "quiz.csv").write_text(text)
    with pytest.raises(MetarError, match=message):
        items(tmp_path / "quiz.csv", "multiple_choice", columns=columns)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def check(response, row):\n    return row['nothing']", "line 2: KeyError"),
        ("def check(response, row):\n    response == 'a'", "True or False, not None"),
        ("def check(response, row):\n    return 0.5", "True or False, not 0.5"),
        ("def score(response, row): ...", "has no function `check"),
        ("import no_such_module", "line 1: ModuleNotFoundError"),
    ],
)
def test_a_fault_of_a_users_checker_is_no_verdict(tmp_path, body, message):
    (tmp_path / "mine.py").write_text(body)
    with pytest.raises(MetarError, match=message):
        checkers.checker(str(tmp_path / "mine.py"))("a", {})
