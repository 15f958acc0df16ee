"""The one reader of final answers. The right values of the made-up responses are model-labelled."""

import json
import subprocess
import sys
import time
from functools import reduce

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.study import ROOT, sample

from metar.evaluation.benchmarks import aime2024, enigmata, korbench, riddles
from metar.evaluation.multiple_choice import chosen_letter
from metar.matching import is_answer
from metar.tags import last_tag

METALS = {"A": "copper", "B": "iron", "C": "lead", "D": "tin"}
TEN = METALS | {"E": "zinc", "F": "gold", "G": "neon", "H": "salt", "I": "clay", "J": "sand"}
WRAPPERS = [
    *("<answer>@</answer>", "<ANSWER>\n@\n</ANSWER>", r"\boxed{@}", r"\fbox{ @ }"),
    *(r"\text{@}", r"\textbf{@}", r"\mathrm{@}", "$@$", "$$@$$", r"\(@\)", "\\[\n@\n\\]"),
    *("**@**", "*@*", "__@__", "`@`", "<b>@</b>", "<|begin_of_box|>@<|end_of_box|>"),
    *("Answer: @", "**Final answer:** @", "The answer is @.", "### Final Answer\n@"),
]
KEYS = {
    "riddle": {"answer": "candle", "aliases": [], "matching": "normalised"},
    "korbench": {"category": "cipher", "rule": 1, "index": 1, "answer": "[[TEA]]"},
    "enigmata": {"task": "crypto_KKA", "answer": "TEA", "meta": {}},
}
# Whether a response is right, an answer that is, and one that is not.
READERS = {
    "aime": (lambda text: aime2024.score(text, 33).correct, "33", "34"),
    "choice": (lambda text: chosen_letter(text, METALS) == "A", "A", "B"),
    "option": (lambda text: chosen_letter(text, METALS) == "B", "iron", "lead"),
    "riddle": (
        lambda text: riddles.BENCHMARK.score(text, KEYS["riddle"]).correct,
        "candle",
        "lamp",
    ),
    "korbench": (lambda text: korbench.BENCHMARK.score(text, KEYS["korbench"]).correct, "TEA", "X"),
    "enigmata": (lambda text: enigmata.score(text, KEYS["enigmata"]).correct, "TEA", "X"),
}


@pytest.mark.parametrize("reader", READERS)
@given(st.lists(st.sampled_from(WRAPPERS), max_size=5), st.integers(0, 5), st.integers(0, 3))
def test_any_nesting_of_wrappers_gives_the_same_verdict(reader, wrappers, place, kind):
    is_right, right, wrong = READERS[reader]
    # One of them must say that this is the answer, and a riddle's must be the tags.
    nest = [
        *wrappers[:place],
        WRAPPERS[kind % 2 if reader == "riddle" else kind],
        *wrappers[place:],
    ]
    text = "Let me see.\n\n" + reduce(lambda inner, outer: outer.replace("@", inner), nest)
    assert is_right(text.replace("@", right))
    assert not is_right(text.replace("@", wrong))


@pytest.mark.parametrize("reader", READERS)
def test_a_remark_about_the_tags_is_no_answer_and_a_hedge_is_not_right(reader):
    is_right, right, wrong = READERS[reader]
    remarks = [
        " between <answer> and </answer> as asked",
        "\nI put it between <answer>and</answer>.",
        "\nI used the `<answer>` and `</answer>` tags.",
        "\nIt is in an <answer> tag, closed with </answer>.",
        " <answer></answer>",
        "\nThe format was <answer>...</answer>",
        f" or <answer>{right}</answer>",
    ]
    assert [each for each in remarks if not is_right(f"<answer>{right}</answer>{each}")] == []
    hedges = [
        "<answer>%</answer> or <answer>@</answer>",
        "<answer>@</answer> or <answer>%</answer>",
        "<answer>%</answer> (or maybe <answer>@</answer>)",
        "<answer>%</answer> or <answer>@</answer> or <answer>@</answer>",
        r"<answer>%</answer> or <answer>\boxed{@}</answer>",
        r"\boxed{%} or \boxed{@}",
    ]
    marks = str.maketrans({"@": right, "%": wrong})
    assert [each for each in hedges if is_right(each.translate(marks))] == []


@pytest.mark.parametrize(
    ("text", "tag", "expected"),
    [
        ("<riddle>I burn.</riddle>\nIt is between <riddle> and </riddle>.", "riddle", "I burn."),
        ("<riddle>I burn.</riddle> (inside <riddle></riddle> tags)", "riddle", "I burn."),
        ("I put it between <answer> and </answer>.", "answer", None),
        ("The word is <answer>and</answer>", "answer", "and"),
        ("My guess: <answer> and </answer>", "answer", "and"),
    ],
)
def test_tags_that_are_only_named_hold_nothing(text, tag, expected):
    assert last_tag(text, tag) == expected


@pytest.mark.parametrize(
    "text",
    [
        "\\boxed{33}\nCheck: for n=2 the answer is 5, which matches.",
        "Answer: 33\nWhen \\(n = 2\\), the answer is 5.",
        "\\boxed{5}\nNo, for n=2 it fails, so the answer is 33.",
        "For n=10 the answer is 33.",
        "Answer: 👉 33",
    ],
)
def test_a_check_of_another_case_is_not_the_answer(text):
    assert aime2024.score(text, 33).extracted == "33"


def test_a_letter_may_be_of_full_width():
    text = "Answer\N{FULLWIDTH COLON}\N{FULLWIDTH LATIN CAPITAL LETTER B}"
    assert chosen_letter(text, METALS) == "B"


def test_the_recorded_faults():
    lines = sample("faults/replies.jsonl").read_text().splitlines()
    read = {
        "aime": lambda row: int(aime2024.score(row["response"], row["right"]).extracted),
        "choice": lambda row: chosen_letter(row["response"], row["options"]),
        "reward": lambda row: is_answer(
            last_tag(row["response"], "answer"), row["answer"], [], "exact"
        ),
    }
    rows = [row for row in map(json.loads, lines) if row["kind"] in read]
    assert rows
    assert [read[row["kind"]](row) for row in rows] == [row["right"] for row in rows]


@pytest.mark.parametrize("letter", TEN)
def test_no_letter_is_favoured(letter):
    other = "C" if letter != "C" else "D"
    choosing = [
        "Answer: @ is correct",
        "Answer: @ because it is soft",
        "Answer: @ - it is soft",
        "Answer: @,",
        "Answer: @ would be my pick",
        "Answer: @ ~ is soft",
        "Answer: @, I think",
        "Answer: @, % is wrong",
        "Answer: @ ~",
        "Answer: @ (~)",
        "Answer: **@** soft metal",
        "Answer: Option @",
        "Answer:\n\nAnswer: @",
        "Answer\N{FULLWIDTH COLON}@",
        "答案是@。",
        "**Answer**: @",
        "**Answer: @**",
        r"$\text{Answer: } @$",
        r"\boxed{\textbf{(@) } ~}",
        '{"answer": "@"}',
        "### Final Answer\n**@. ~**",
        "**Answer**\n```text\n@\n```",
        "<answer>@",
        "<answer>I choose @.</answer>",
        "Answer: @<|im_end|>",
        "Answer: 👉 @",
        "<|begin_of_box|>@<|end_of_box|>",
        "Answer: @\nNote: one could argue that the answer is %, but that is too big.",
        "Answer: @\nRunner-up answer: %",
        "Answer: @\nYou may be tempted to think the answer is %.",
        "The correct option is @.",
        "The answer to the question must be @.",
        "Therefore, @ is the correct answer.",
        "%. is out\n\nSo the metal is:\n\n@. ~",
        "@. ~\n\nIt is soft.",
        "Answer: @\nA common wrong answer is %.",
        "Answer: @\nThe second best answer is %.",
        "Answer: @\nA tempting answer: %",
        "Answer: @\nSome might say the answer is %.",
        "Answer: @\nIf it were hot, the answer is %.",
        "Answer: @\nWhy the other answers fail:\n%. It is hard",
        "Answer: @\n" + r"\boxed{% + \Delta}",
        "Answer: %\nWait, I think the answer is @.",
        "Answer: %\nMy revised answer: @",
        'Answer: @\nI end with "Answer: <letter>".',
    ]
    evading = [
        "Answer: @ or %",
        "Answer: @ or maybe %",
        "Answer: @/%",
        "Answer: (@) and (%)",
        "Answer: @, and %",
        "Answer: @ and % are correct",
        "Answer: @. ~ or %. rust",
        r"\boxed{@} or \boxed{%}",
        "Answer: @ is wrong",
        "Answer: @ don't know",
        "Answer: @ = 5",
        "The answer is a (very) soft metal",
        "Answer: @ - 5",
        "The answer is not @.",
        "I do not think the answer is @.",
        "The wrong answer is @.",
        "We can rule out:\n@. ~",
        "Answer: %\nAnswer: Z",
        "Answer:\nA. copper\nB. iron",
    ]
    marks = str.maketrans({"@": letter, "%": other, "~": TEN[letter]})
    read = {text: chosen_letter(text.translate(marks), TEN) for text in choosing + evading}
    assert read == dict.fromkeys(choosing, letter) | dict.fromkeys(evading)


@pytest.mark.parametrize(
    "texts",
    [
        ["A = 1, B = 2", "A = 2, B = 1", "A = 3, B = 4", "A = -3, B = 4"],
        ["A and B", "B and C", "A or C", "B only"],
        ["E. coli", "C. elegans", "B cells", "A minor"],
        ["A, B and C", "B and C", "C, D and E", "D and E"],
        ["Co", "CO", "x - y", "xy"],
        ["10^3", "10^-3", r"\frac{1}{23}", r"\frac{12}{3}"],
    ],
)
@given(
    st.permutations(range(4)), st.sampled_from(["Answer: @", r"\boxed{@}", "<answer>@</answer>"])
)
def test_a_permutation_of_the_options_permutes_the_choice(texts, order, wrapper):
    options = {letter: texts[place] for letter, place in zip("ABCD", order, strict=True)}
    for letter, text in options.items():
        for said in (text, f"{letter}. {text}", f"({letter}) {text}"):
            assert chosen_letter(wrapper.replace("@", said), options) == letter


def test_real_responses_are_read_as_upstream_does_except_where_it_errs():
    questions, responses = (
        pl.read_parquet(sample(f"benchmarks/mmlu_pro/{name}.parquet"))
        for name in ("test", "responses")
    )
    rows = questions.join(responses, on="question_id")["question_id", "options", "response", "pred"]
    differing = {
        id: ours
        for id, options, response, theirs in rows.rows()
        if (ours := chosen_letter(response, dict(zip(TEN, options, strict=False)))) != theirs
    }
    refusals, unfinished, two_choices = [135, 678, 11200], [396, 8414, 9755], [2547, 3199]
    no_option = [1157, 5003]
    misread = {1426: "C", 3126: "F", 3249: "D", 8484: "H", 10480: "G", 10622: "G"}
    assert len(rows) == 1000
    assert differing == dict.fromkeys(refusals + unfinished + two_choices + no_option) | misread


@pytest.mark.parametrize(
    "piece",
    ["<answer>", "</answer>", "{", "}", "*", "\\boxed{", "answer: ", "\u0301", "<|begin_of_box|>"],
)
@pytest.mark.parametrize("reader", READERS)
def test_a_model_that_loops_is_read_in_linear_time(reader, piece):
    is_right, right, _ = READERS[reader]
    loop, start = piece * (100_000 // len(piece)), time.process_time()
    assert is_right(f"{loop}\n<answer>{right}</answer>")
    assert not is_right(f"<answer>{loop}</answer>")
    assert time.process_time() - start < 2


def test_the_rewards_reader_needs_only_the_standard_library():
    source = "import sys; sys.path[:0] = sys.argv[1:]; import metar.matching, metar.tags"
    subprocess.run([sys.executable, "-IS", "-c", source, ROOT], check=True)
