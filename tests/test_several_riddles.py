"""Several riddles for an answer."""

import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rounds import play
from support.server import play_along
from support.study import settings_with

from metar.errors import MetarError
from metar.similarity import are_similar, similar_pairs, word_runs

FIELD = re.compile("from this field: (.*)")


def in_its_field(model, prompt):
    reply, field = play_along(model, prompt), FIELD.search(prompt)
    return reply.replace("I am", f"In {field[1]} see") if field else reply


def test_each_has_its_own_field_and_an_answer_counts_once(study, server):
    server.script = in_its_field
    study.set("riddles.per_answer", 3)
    study.set("evaluation", {"models": ["strong"], "benchmarks": ["riddles"]})
    study.run("results/table2.csv")
    riddles = study.table("riddles/dataset.parquet")
    answers = riddles.group_by("answer").agg(pl.n_unique("riddle", "id", "split"))
    assert answers.drop("answer").rows() == [(3, 3, 1)] * 10
    assert len(study.table("benchmarks/riddles.parquet")) == 6
    assert pl.read_csv(study.results / "statistics.csv")["questions"].item() == 2


def test_more_for_each_answer_pays_only_for_the_new_ones(study, server):
    server.script = in_its_field
    for count in (1, 2, 3):
        study.set("riddles.per_answer", count)
        server.requests.clear()
        play(study, ["apple", "pear"])
        assert len(server.prompts("strong")) == 2


def test_a_near_duplicate_is_sent_back_unsolved_whichever_round_kept_the_first(study, server):
    drafts = iter(["and more", "and more still", "Quite anew"])

    def script(model, prompt):
        if model != "writer" or "The answers:" in prompt:
            return play_along(model, prompt)
        ending = next(drafts) if FIELD.search(prompt) else "alone"
        start = "" if ending == "Quite anew" else "I hang on a green bough"
        return f"<riddle>{start} ~elppa~ {ending}</riddle>"

    server.script = script
    study.set("riddles.per_answer", 2)
    rounds = play(study, ["apple"], rounds=3)
    outcomes = [pl.read_parquet(path)["outcome"].to_list() for path in rounds]
    assert outcomes == [["PASS", "DUPLICATE"], ["DUPLICATE"], ["PASS"]]
    assert len(server.prompts("strong")) == 2
    assert sum("too like another riddle" in p for p in server.prompts("writer")) == 2


TEXTS = st.lists(st.sampled_from([*"abc", "镜", "子"]), min_size=5, max_size=12).map(" ".join)


@given(TEXTS, TEXTS)
def test_the_loop_refuses_what_the_report_would_call_a_near_duplicate(one, other):
    runs = [word_runs(pl.Series([text])) for text in (one, other)]
    assert are_similar(one, other) == (len(similar_pairs(*runs)) == 1 or one == other)


def test_wording_is_compared_in_a_script_without_spaces():
    assert are_similar("我是一个不会说话的双胞胎", "我是一个不会唱歌的双胞胎")
    assert not are_similar("我是一个不会说话的双胞胎", "我是挂在墙上的一片冰湖")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"riddles": {"per_answer": 3, "imagery": ["war"]}}, "3 riddles need 2 fields"),
        ({"riddles": {"per_answer": 2, "file": "own.csv"}}, "these are from riddles.file"),
        (
            {"riddles": {"per_answer": 2}, "prompts": {"draft": [{"user": "{{ answer }}"}]}},
            "your draft prompt never uses `imagery`",
        ),
        (
            {"riddles": {"min_figurative": 1}, "prompts": {"revise": [{"user": "{{ answer }}"}]}},
            "your revise prompt never uses `LITERAL`",
        ),
    ],
)
def test_a_setting_that_could_not_work_is_refused(changes, cause):
    with pytest.raises(MetarError, match=cause):
        settings_with(**changes)
