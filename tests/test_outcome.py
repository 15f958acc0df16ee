import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rounds import outcomes
from support.server import block

from metar.answers.table import answers_from_file
from metar.riddles.dataset import splits
from metar.riddles.outcome import Attempt, judge
from metar.riddles.review import distinct, read_verdicts
from metar.riddles.rounds import play_round

ATTEMPTS = {
    "R": Attempt("s", "right", matches=True, accepted=True),
    "r": Attempt("s", "right", matches=True, accepted=False),
    "W": Attempt("s", "wrong", matches=False, accepted=True),
    "w": Attempt("s", "wrong", matches=False, accepted=False),
    "?": Attempt("s", "wrong", matches=False),
    "-": Attempt("s", None, matches=False),
}


@pytest.mark.parametrize(
    ("attempts", "threshold", "outcome", "pass_rate"),
    [
        ("RRRRRw", 0.9, "PASS", 5 / 6),
        ("RRRRRw", 0.5, "EASY", 5 / 6),
        ("RRRwww", 0.5, "PASS", 0.5),
        ("RRRRRR", 1.0, "EASY", 1),
        ("RRRRR-", 0.9, "EASY", 1),
        ("Rw--", 0.9, "PASS", 0.5),
        ("RWww", 0.9, "MULTI", 0.25),
        ("Www", 0.9, "MULTI", 0),
        ("rww", 0.9, "UNSOLV", 0),
        ("R?", 0.9, "ERROR", None),
        ("--", 0.9, "ERROR", None),
    ],
)
def test_outcomes(attempts, threshold, outcome, pass_rate):
    assert judge([ATTEMPTS[a] for a in attempts], threshold) == (outcome, pass_rate)


@given(st.text("RrWw-", min_size=1), st.floats(0.01, 1))
def test_a_pass_is_verifiable_and_challenging(attempts, threshold):
    given = attempts.replace("-", "")
    verifiable = "R" in given and "W" not in given
    challenging = "w" in given and given.count("R") / len(given) <= threshold
    outcome, _ = judge([ATTEMPTS[a] for a in attempts], threshold)
    assert (outcome == "PASS") == (verifiable and challenging)


def test_each_guess_is_reviewed_once_in_a_neutral_order():
    assert distinct(["dog", "The cats", "cat", "Dog."], "en") == ["cat", "dog"]
    assert len(distinct(["light bulb", r"\boxed{lightbulb}", "バス", "パス"], "en")) == 3


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (block(1, "cat", True) + block(2, "dog", False), [True, False]),
        (block(2, "Dog", False) + "\nand\n" + block(1, "a cat", True), [True, False]),
        (block(1, "cat", True) * 2 + block(2, "dog", True), [True, True]),
        (block(1, "cat", "**True**") + block(2, r"\boxed{dog}", "`false`"), [True, False]),
        (block(1, "cat", "True.") + block(2, "dog", "**False.**"), [True, False]),
        (block(1, "cat", "Yes") + block(2, "dog", "no"), [True, False]),
        (block(1, "cat", True) + block(2, "dog", "yes or no"), None),
        (block(1, "cat", True), None),
        (block(1, "cat", True) + block(1, "cat", False) + block(2, "dog", False), None),
        (block(1, "dog", True) + block(2, "cat", False), None),
        (block(0, "cat", True) + block(1, "dog", False), None),
        (block(1, "cat", True) + block(2, "dog", "maybe"), None),
    ],
)
def test_a_review_is_read_right_or_not_at_all(reply, expected):
    verdicts = read_verdicts(reply, ["cat", "dog"])
    assert (verdicts and [verdict.accepted for verdict in verdicts]) == expected


@pytest.mark.parametrize(
    ("riddle", "guess", "matching", "outcome"),
    [
        ("I am a fiddle", "violin", "normalised", "LEAK"),
        ("I am a fiddle", "violin", "exact", "EASY"),
        ("I sing", r"So it is $\boxed{\text{Fiddle}}$.", "normalised", "EASY"),
    ],
)
def test_a_trial_takes_what_the_reward_takes(study, server, riddle, guess, matching, outcome):
    server.script = lambda model, prompt: f"<riddle>{riddle}</riddle><answer>{guess}</answer>"
    study.set("matching", matching)
    source, answers, trials = (study.folder / name for name in ("a.csv", "answers", "trials"))
    source.write_text("answer,aliases\nviolin,fiddle\n")
    answers_from_file(source, study.settings.answers, answers)
    play_round(study.settings, 0, answers, trials)
    assert outcomes(trials) == {"violin": outcome}


@given(st.permutations([f"thing {n}" for n in range(100)]))
def test_the_split_is_by_answer_whatever_the_order(answers):
    split = splits([*answers, *(f"The {answer}" for answer in answers)], 0.07)
    assert split[:100] == split[100:]
    assert split[:100].count("test") == 7
    in_order = dict(zip(sorted(answers), splits(sorted(answers), 0.07), strict=True))
    assert split[:100] == [in_order[answer] for answer in answers]
