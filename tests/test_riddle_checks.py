"""The difficulty probe, the metaphor check, and what a round is worth."""

import re
from collections import Counter

import polars as pl
import pytest
from support.calls import put_a_price_on
from support.rounds import outcomes, play
from support.server import completion, play_along, unmask

from metar import paths
from metar.errors import MetarError
from metar.models.ledger import read_ledger
from metar.models.weights import fetch_weights
from metar.riddles.dataset import collect_rounds
from metar.riddles.difficulty import Shares, probe_difficulty
from metar.riddles.history import read_trials
from metar.riddles.judge import KNOWN_CLUES, Clue, read_clues
from metar.riddles.metaphors import check_metaphors
from metar.riddles.worth import worth_of_rounds
from metar.workflow.estimate import Estimate

FIGURATIVE = {metaphor for _, metaphor, _ in KNOWN_CLUES}


def with_a_judge(model, prompt):
    """It knows the known clues, and takes any other that says "like" for a metaphor."""
    if "<clues>" not in prompt:
        return play_along(model, prompt)
    clues = prompt.rpartition("The riddle:\n")[2].split("; ")
    lines = [
        f"{clue} | figurative | this | that"
        if clue in FIGURATIVE or "like" in clue
        else f"{clue} | literal"
        for clue in clues
    ]
    return "<clues>\n" + "\n".join(lines) + "\n</clues>"


def test_both_checks_through_snakemake_to_the_report(study, server):
    asked = Counter()

    def script(model, prompt):
        if model != "pupil":
            return with_a_judge(model, prompt).replace("~</riddle>", "~; like a star</riddle>")
        with server.lock:
            asked[answer := unmask(prompt)] += 1
            turn = asked[answer]
        if answer == "fig":
            return completion("<answer>fig</answer> Or", "length")
        if answer == "pear" or (answer == "apple" and turn == 1):
            return f"<answer>{answer}</answer>"
        return "<answer>Pommes</answer>" if answer == "apple" else "I give up."

    server.script = script
    (study.folder / "words.txt").write_text("apple\npear\nfig\nlime")
    study.set("answers", {"file": "words.txt"})
    study.set("models.pupil", study.config["models"]["weak"] | {"model": "pupil"})
    study.set("models.pupil.sampling", {"temperature": 0, "top_p": 0.5, "max_tokens": 7})
    study.set("training", {"runs": [], "group_size": 4, "max_response_tokens": 99})
    checks = ["results/difficulty/pupil.parquet", "results/quality/metaphors.parquet"]
    study.run(*checks, "results/riddles/report.html")

    sampled = [body for body in server.requests if body["model"] == "pupil"]
    assert {(b["temperature"], b["max_tokens"], b.get("top_p")) for b in sampled} == {(1, 99, None)}
    probe = study.table("difficulty/pupil.parquet")
    assert probe["answer", "samples", "right", "cut_off", "no_answer", "wrong_guesses"].rows() == [
        ("apple", 4, 1, 0, 0, [{"guess": "Pommes", "count": 3}]),
        ("pear", 4, 4, 0, 0, []),
        ("fig", 4, 0, 4, 0, []),
        ("lime", 4, 0, 0, 4, []),
    ]
    clues = study.table("quality/metaphors.parquet").filter(answer="fig")
    assert clues["clue", "figurative", "source", "target"].rows() == [
        ("I am ~gif~", False, None, None),
        ("like a star", True, "this", "that"),
    ]
    page = " ".join(
        re.sub("<.*?>", "", (study.results / "riddles/report.html").read_text()).split()
    )
    assert "always wrong on 50% of them, always right on 25%, and sometimes right on 25%" in page
    assert "25% were cut off" in page
    assert "apple Pommes 3 of 4" in page
    assert "50% of the riddles' 8 clues are figurative" in page
    assert "model-labelled, by writer" in page
    assert "What a round is worth" in page

    jobs = [study.job("probe_endpoint", model="pupil"), study.job("check_metaphors")]
    assert not Estimate(study.settings, jobs).calls
    study.set("training.group_size", 5)
    jobs = [study.job("probe_endpoint", model="pupil")]
    assert Estimate(study.settings, jobs).calls == {("probe", "pupil"): 4}


def dataset_of(study, words):
    dataset = paths.DATASET.at(study.settings)
    collect_rounds(play(study, words), 0, dataset, study.folder / "rejected")
    return dataset


def test_the_check_uses_a_probe_only_while_it_fits_the_run(study, tiny_model):
    study.set("models.tiny", {"weights": str(tiny_model)})
    run = {"name": "run", "backbone": "tiny", "steps": 10, "batch_size": 2, "group_size": 2}
    study.set("training.runs", [run | {"max_response_tokens": 4}])
    dataset = dataset_of(study, ["apple", "pear"])

    fetch_weights(study.settings, "tiny")
    probe_difficulty(study.settings, "tiny", dataset, paths.PROBE.at(study.settings, model="tiny"))

    def said():
        job = study.job("train", run="run")
        return job.step.training(job).name, *job.step.notes(job)

    work, note = said()
    assert "800 rollouts" in work  # no group is mixed, so each step draws all that it may
    assert "100% of the riddles are always wrong" in note
    assert "too hard to train on" in note
    study.set("training.temperature", 0.5)
    assert said() == (assumed := ("run, 10 steps, 104 rollouts of 1 tokens assumed",))
    study.set("training.temperature", 1)
    dataset_of(study, ["apple", "fig", "lime"])
    assert said() == assumed


@pytest.mark.parametrize(
    ("shares", "warning"),
    [
        ((0.4, 0.2, 0.4, 0.5, 0, 0), None),
        ((0.1, 0.1, 0.8, 0.9, 0, 0), "too easy"),
        ((0.9, 0.1, 0, 0.1, 0.8, 0), "max_response_tokens"),
        ((0.9, 0.1, 0, 0.1, 0, 0.8), "<answer> tags"),
        ((0.9, 0.1, 0, 0.1, 0, 0), "weaker solvers"),
    ],
)
def test_a_set_that_teaches_little_is_named_with_its_cause(shares, warning):
    said = Shares(*shares, tokens=100).warning
    assert warning in said if warning else said is None


@pytest.mark.parametrize("label", ["figurative", "literal", "perhaps"])
def test_a_judge_that_cannot_tell_them_apart_gives_no_share_and_labels_nothing(
    study, server, label
):
    dataset, folder = dataset_of(study, ["apple", "pear"]), study.folder
    server.script = lambda _, prompt: f"<clues>{prompt.splitlines()[-1]} | {label}</clues>"
    server.requests.clear()
    check_metaphors(study.settings, [dataset], folder / "clues", folder / "summary")
    assert pl.read_parquet(folder / "clues").is_empty()
    assert pl.read_csv(folder / "summary")["per_cent_figurative"].item() is None
    assert not any("~" in prompt for prompt in server.prompts("writer"))

    study.set("riddles.min_figurative", 0.5)
    with pytest.raises(MetarError, match="writer cannot judge metaphors"):
        play(study, ["apple"])


def test_the_literal_control_has_a_share_of_its_own(study, server):
    server.script, folder = with_a_judge, study.folder
    for name, riddle in (("riddles", "like a star; like a bee; red"), ("literal", "red; round")):
        pl.DataFrame({"answer": ["apple"], "riddle": [riddle]}).write_parquet(folder / name)
    check_metaphors(
        study.settings, [folder / "riddles", folder / "literal"], folder / "c", folder / "s"
    )
    shares = pl.read_csv(folder / "s")["set", "per_cent_figurative", "per_cent_mostly_literal"]
    assert shares.rows() == [("riddles", 66.67, 0), ("literal", 0, 100)]


def test_a_literal_riddle_goes_back_and_each_round_has_its_price(study, server):
    def script(model, prompt):
        reply = with_a_judge(model, prompt)
        is_apt = "The answer: apple" in prompt or "plain statements" in prompt
        return reply.replace("<riddle>I am", "<riddle>I am like") if is_apt else reply

    server.script = script
    put_a_price_on(study, budget=10)
    study.set("riddles.min_figurative", 0.5)
    rounds = play(study, ["apple", "pear", "fig"], rounds=3)
    assert outcomes(rounds[0]) == {"apple": "PASS", "pear": "LITERAL", "fig": "LITERAL"}
    assert outcomes(rounds[1]) == {"pear": "PASS", "fig": "PASS"}

    play(study, ["another", "study"])  # on the same cache
    rounds = play(study, ["apple", "pear", "fig"], rounds=3)
    ledger = read_ledger(study.settings.cache)
    worth = worth_of_rounds(study.settings, read_trials(rounds), ledger)
    # A trial is five calls at $0.02: the writer, two solvers, the reviewer and the judge.
    figures = worth["max_rounds", "kept", "usd", "usd_per_kept", "usd_per_added"].rows()
    assert figures == [
        pytest.approx((1, 1, 0.3, 0.3, 0.3)),
        pytest.approx((2, 3, 0.5, 0.5 / 3, 0.1)),
    ]


RIDDLE = "I am a pale soldier. I burn."


@pytest.mark.parametrize(
    ("lines", "clues"),
    [
        (
            "1. I am a pale soldier | **Figurative** | soldier | wax\n\n- I burn | literal | x | y",
            2,
        ),
        ("| Clue | Type |\n|---|---|\n| I burn | literal |", 1),
        ("I burn\N{FULLWIDTH VERTICAL LINE}literal", 1),
        ("I burn | maybe", None),
        ("I burn", None),
        ("my tears become my boots | figurative | tears | drips", None),
        ("", None),
    ],
)
def test_reading_the_judges_reply(lines, clues):
    known = [Clue("I am a pale soldier", True, "soldier", "wax"), Clue("I burn", False)]
    assert read_clues(f"<clues>{lines}</clues>", RIDDLE) == (clues and known[-clues:])
