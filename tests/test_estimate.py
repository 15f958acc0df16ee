"""The estimate is held against the calls that the run then makes."""

from collections import Counter

import pytest
from support.server import play_along

from metar import paths
from metar.answers.table import answers_from_file
from metar.evaluation.questions import write_questions
from metar.evaluation.responses import write_responses
from metar.riddles.rounds import play_round
from metar.workflow.estimate import Estimate

WORDS = [f"word {number}" for number in range(30)]


def make_riddles(study, server, words):
    """The calls to each model, as foreseen and as made."""
    words_file, settings = study.folder / "words.txt", study.settings
    words_file.write_text("\n".join(words))
    numbers = [f"{number:02}" for number in range(settings.riddles.max_rounds)]
    rounds = [
        study.job("riddle_round", kind="riddles", number=n, pending=[paths.ANSWERS])
        for n in numbers
    ]
    foreseen = Counter()
    for (_, model), count in Estimate(settings, rounds).calls.items():
        foreseen[model] += count
    server.requests.clear()
    files = [study.results / "answers.parquet"]
    files += [study.results / f"riddles/round_{number}.parquet" for number in numbers]
    answers_from_file(words_file, settings.answers, files[0])
    for number in range(len(numbers)):
        play_round(settings, number, *files[number : number + 2])
    return foreseen, Counter(request["model"] for request in server.requests)


@pytest.fixture
def piloted(study, server):
    study.set("answers", {"file": str(study.folder / "words.txt")})
    foreseen, made = make_riddles(study, server, WORDS)
    assert (foreseen["weak"], made["weak"]) == (round(30 * 1.73), 30)
    return study


@pytest.mark.parametrize(
    ("words", "changes", "calls"),
    [
        (WORDS, {}, {}),
        (WORDS, {"riddles.max_pass_rate": 0.6}, {}),
        ([*WORDS, "one more"], {}, {"writer": 2, "strong": 1, "weak": 1}),
        (["other", "words"], {}, {"writer": 4, "strong": 2, "weak": 2}),
    ],
)
def test_only_requests_that_the_cache_has_are_free(piloted, server, words, changes, calls):
    for key, value in changes.items():
        piloted.set(key, value)
    assert make_riddles(piloted, server, words) == (calls, calls)


def test_another_prompt_costs_all_again(piloted, server):
    piloted.set("prompts.draft", [{"user": "Briefly.\nThe answer: {{ answer }}"}])
    server.script = lambda *asked: play_along(*asked).replace("I am", "Here is")
    calls = {"writer": 60, "strong": 30, "weak": 30}
    assert make_riddles(piloted, server, WORDS) == (calls, calls)


def test_another_solver_costs_its_guesses_and_their_review(piloted, server):
    piloted.set("models.new", piloted.config["models"]["weak"] | {"model": "new"})
    piloted.set("riddles.solvers", ["strong", "weak", "new"])
    server.script = lambda model, prompt: (
        "<answer>a stone</answer>" if model == "new" else play_along(model, prompt)
    )
    calls = {"writer": 30, "new": 30}
    assert make_riddles(piloted, server, WORDS) == (calls, calls)


def test_responses_are_free_only_to_the_prompts_that_were_asked(study):
    study.set("benchmarks.commonsenseqa.source", str(study.folder / "quiz.jsonl"))
    study.set("evaluation.benchmarks", ["commonsenseqa"])
    questions = study.results / "benchmarks/commonsenseqa.parquet"

    def foreseen():
        write_questions(study.settings, "commonsenseqa", questions)
        return Estimate(study.settings, [study.job("ask_endpoint", model="weak")]).calls.total()

    assert foreseen() == 4 * 3
    write_responses(study.settings, "weak", [questions], [study.folder / "responses"])
    assert foreseen() == 0
    study.set("benchmarks.commonsenseqa.repeats", 4)
    assert foreseen() == 4
    study.set("prompts.multiple_choice", [{"user": "{{ question }} {{ options }}"}])
    assert foreseen() == 4 * 4
