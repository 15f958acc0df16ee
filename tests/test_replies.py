"""What is read from a response, and whose fault it is when there is nothing to read."""

import asyncio
import json

import httpx2
import polars as pl
import pytest
from support.calls import KEY, ask, counted, put_a_price_on, request, texts
from support.server import Raw, ScriptedServer, completion, play_along
from support.study import sample

from metar.config import Endpoint
from metar.errors import MetarError
from metar.evaluation.questions import write_questions
from metar.evaluation.responses import write_responses
from metar.evaluation.scores import write_scores
from metar.evaluation.statistics import read_statistics
from metar.evaluation.tables import write_table
from metar.models import ModelClient, Reply
from metar.models.endpoint import EndpointClient
from metar.models.messages import ending
from metar.models.probe import probe

pytestmark = pytest.mark.usefixtures("quick_retries")


def of_a_host(status):
    return Raw(status, {"error": {"code": status, "metadata": {"provider_name": "Host"}}})


def with_message(**message):
    return Raw(200, completion("").body | {"choices": [{"message": message}]})


def test_the_reported_responses(study, server):
    rows = map(json.loads, sample("faults/replies.jsonl").read_text().splitlines())
    rows = [row for row in rows if row["kind"] == "endpoint"]
    put_a_price_on(study, 100, retries=1)
    for number, row in enumerate(rows):
        once = [Raw(row["status"], row["body"])]
        server.script = lambda _, prompt, once=once: once.pop() if once and prompt == "a" else "ok"
        reply, _ = ask(study, "ab", sample=number)
        right = {"refused": {"finish_reason": "refused"}, "retried": {"text": "ok"}}
        right = right.get(str(row["right"]), row["right"])
        assert {name: getattr(reply, name) for name in right} == right
    assert len(rows) >= 6


@pytest.mark.parametrize(
    "rejection",
    [
        Raw(400, {"error": {"code": "some_new_policy"}}),
        Raw(400, {"object": "error", "message": "maximum context length is 4096", "code": 400}),
        Raw(400, [{"error": {"code": 400, "status": "INVALID_ARGUMENT"}}]),
        Raw(403, {"error": "Content violates usage guidelines"}),
        Raw(413, b"<html>Too large</html>"),
        Raw(422, {"detail": [{"msg": "too long"}]}),
        Raw(200, {"error": {"code": "content_filter"}}),
        Raw(500, {"error": {"code": "sensitive_words_detected"}}),
        Raw(200, {"choices": [], "usage": {"prompt_tokens": 10}}),
        of_a_host(400),
        Raw(500, {"error": "internal"}),
        Raw(504, b"<html>"),
        completion("half", "error"),
    ],
)
def test_a_fault_is_the_prompts_only_if_the_model_answers_afterwards(study, server, rejection):
    server.script = lambda _, prompt: rejection if prompt == "b" else "fine"
    for _ in range(2):  # the second time, nothing else is asked that could show it
        assert [reply.finish_reason for reply in ask(study, "ab")] == ["stop", "refused"]
    server.probe_script = lambda _: rejection
    with pytest.raises(MetarError, match=f"HTTP {rejection.status}"):
        ask(study, "ab")


def test_an_outage_that_lets_up_for_one_check_is_not_scored(study, server):
    replies = ["ready"]
    server.script = lambda *_: Raw(500, {})
    server.probe_script = lambda _: replies.pop() if replies else Raw(500, {})
    study.set("models.weak.retries", 1)
    with pytest.raises(MetarError, match="keeps failing"):
        ask(study, "a")
    assert (len(server.requests), len(server.probes)) == (3, 2)


def test_an_outage_is_checked_once_for_all_calls(study, server):
    server.script = server.probe_script = lambda *_: Raw(500, {})
    study.config["models"]["weak"] |= {"retries": 1, "concurrency": 4}
    with pytest.raises(MetarError, match="keeps failing"):
        ask(study, "abcdefghijkl")
    assert len(server.requests) <= 8
    assert len(server.probes) == 2


def test_a_success_before_the_fault_shows_nothing(study, server):
    replies = ["fine"]
    server.script = server.probe_script = lambda *_: replies.pop() if replies else Raw(400, {})
    study.set("models.weak.concurrency", 1)
    with pytest.raises(MetarError, match="refuses the request"):
        ask(study, "abcdef")
    assert (len(server.requests), len(server.probes)) == (2, 1)


def test_a_model_that_takes_only_the_probe_stops_the_job(study, server):
    server.script = lambda *_: Raw(400, {})
    with pytest.raises(MetarError, match="refuses every prompt"):
        ask(study, "abc")


@pytest.mark.parametrize(
    "fault",
    [
        of_a_host(400),
        of_a_host(404),
        Raw(200, {"choices": [{"message": {"content": ""}, "finish_reason": None}]}),
        Raw(200, {"choices": [{}]}),
        completion(None, prompt_tokens=0, completion_tokens=0),
        completion("\n", completion_tokens=0),
        completion(None),
        completion(" \n", completion_tokens=1),
        with_message(reasoning="so far"),
        Raw(200, {"choices": [{"message": {"content": "ha"}, "error": {"code": 502}}]}),
    ],
)
def test_a_providers_fault_is_retried_and_its_outage_is_not_cached(study, server, fault):
    server.script = server.probe_script = lambda *_: fault
    with pytest.raises(MetarError, match="keeps failing"):
        ask(study, "a")
    faults = [fault]
    server.script = lambda *_: faults.pop() if faults else "fine"
    study.set("models.weak.retries", 1)
    assert texts(ask(study, "a")) == "fine"


def test_a_blank_that_persists_is_paid_for_and_costs_only_its_item(study, server):
    replies = {
        "a": completion("\n", completion_tokens=1),
        "b": completion("", completion_tokens=50),
    }
    server.script = lambda _, prompt: replies[prompt]
    put_a_price_on(study, 1, retries=1)
    assert [reply.finish_reason for reply in ask(study, "ab")] == ["refused", "stop"]
    assert counted(study) == pytest.approx(3 * 0.001 + 0.05 + 0.02 * len(server.probes))
    replies = {"a": "later"}
    assert texts(ask(study, "ab")) == "later"


def test_an_own_server_may_end_its_text_at_once(study):
    sent, kept, body = [], [], completion("", completion_tokens=1).body
    own = httpx2.MockTransport(lambda asked: sent.append(asked) or httpx2.Response(200, json=body))
    budget = ModelClient(study.settings, "test").budget
    endpoint_client = EndpointClient("weak", study.settings.models["weak"], None, budget, own)
    assert [asyncio.run(endpoint_client.reply(request("a"), kept.append))] == kept
    assert (kept[0].text, kept[0].finish_reason, len(sent)) == ("", "stop", 1)


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}


@pytest.mark.parametrize(
    ("response", "text", "reasoning"),
    [
        (completion([THINKING, {"type": "text", "text": "a"}, {"text": "b"}]), "ab", "hm"),
        (completion([{"type": "thinking", "thinking": "hm"}, "a", {"type": "image"}]), "a", "hm"),
        (with_message(content="a", reasoning={"text": "hm"}), "a", "hm"),
        (Raw(200, completion("a").body | {"model": 7, "error": {}, "usage": []}), "a", None),
        (completion("half an emoji \ud83d"), "half an emoji ?", None),
        (Raw(200, b'{"choices": [{"message": {"content": "a\xff\n"}}]}'), "a\ufffd\n", None),
        (completion(None, "length"), "", None),
    ],
)
def test_what_can_be_read_is_paid_for_once(study, server, response, text, reasoning):
    server.script = lambda *_: response
    for _ in range(2):
        (reply,) = ask(study, "a")
        assert (reply.final_text, reply.reasoning, len(server.requests)) == (text, reasoning, 1)


@pytest.mark.parametrize(
    ("end", "reasons"),
    [
        (
            "cut_off",
            "length model_length MAX_TOKENS max_output_tokens model_context_window_exceeded",
        ),
        ("refused", "content_filter content_filter:PROHIBITED_CONTENT refusal SAFETY RECITATION"),
        ("finished", "stop STOP end_turn eos eos_token stop_sequence"),
    ],
)
def test_only_a_finished_reply_has_an_answer(end, reasons):
    for reason in reasons.split():
        assert ending(reason) == end
        assert Reply("draft", reason, 1, 1).final_text == ("draft" if end == "finished" else "")


def test_an_ending_that_the_finish_reason_hides(study, server):
    choice = {"message": {"content": "x"}, "finish_reason": "stop"}
    responses = {
        "a": Raw(200, {"choices": [choice | {"native_finish_reason": "MAX_TOKENS"}]}),
        "b": completion("x", None, completion_tokens=50),
        "c": with_message(content=None, refusal="I cannot."),
    }
    server.script = lambda _, prompt: responses[prompt]
    put_a_price_on(study, 1)
    endings = [ending(reply.finish_reason) for reply in ask(study, "abc")]
    assert endings == ["cut_off", "cut_off", "refused"]


def test_a_refusal_shows_beside_its_score(study, server):
    def script(model, prompt):
        is_flagged = model == "strong" and "question 0" in prompt
        return (
            Raw(400, {"error": {"code": "bio_policy"}}) if is_flagged else play_along(model, prompt)
        )

    server.script = script
    study.set("benchmarks.commonsenseqa.source", str(study.folder / "quiz.jsonl"))
    study.set("evaluation.benchmarks", ["commonsenseqa"])
    settings, questions = study.settings, study.folder / "questions"
    write_questions(settings, "commonsenseqa", questions)
    for model in ("strong", "weak"):
        folder = study.results / "evaluation" / model / "commonsenseqa"
        files = [folder / name for name in ("responses.parquet", "scores.parquet", "record.json")]
        write_responses(settings, model, [questions], files[:1])
        write_scores(settings, "commonsenseqa", questions, *files)
    csv, markdown, latex, figures = files = [study.folder / name for name in "abcd"]
    write_table(settings, "table2", *files)

    table = read_statistics(figures).filter(benchmark="commonsenseqa")
    columns = ["score", "no_answer", "refused", "refusals"]
    assert table[columns].rows() == [(50, 0, 25, 3), (25, 0, 0, 0)]
    assert "| strong | 50.0 [3 refused] |" in markdown.read_text()
    assert "strong & 50.0 [3 refused] &" in latex.read_text()
    notes = pl.read_csv(csv)["note"].to_list()
    assert notes == ["Refused, and counted as not right: 3 of CommonsenseQA.", None]

    pl.read_csv(figures).drop("refused", "refusals").write_csv(figures)  # as stored before
    assert read_statistics(figures).filter(benchmark="commonsenseqa")["score"].to_list() == [50, 25]


def test_a_check_finds_a_free_server_that_has_died_since_its_probe(study):
    with ScriptedServer() as mortal:
        study.set("models.weak.base_url", mortal.address)
        assert not [*probe(study.settings, "weak"), *probe(study.settings, "weak", may_spend=False)]
    assert "no connection" in next(probe(study.settings, "weak", may_spend=False))
    assert "no connection" in next(probe(study.settings, "weak"))


@pytest.mark.parametrize("stray", ["\u200b", "\n", "é"])
def test_a_key_that_cannot_be_sent_is_named_and_not_shown(study, server, monkeypatch, stray):
    monkeypatch.setenv("TEST_KEY", f"{KEY}{stray}0")
    put_a_price_on(study, 1, api_key_env="TEST_KEY")
    with pytest.raises(
        MetarError, match=rf"TEST_KEY has the character U\+{ord(stray):04X}"
    ) as error:
        ask(study, "a")
    assert list(probe(study.settings, "weak", may_spend=False)) == [str(error.value)]
    assert KEY not in str(error.value)
    assert (server.headers_seen, counted(study)) == ([], 0)


@pytest.fixture
def openai_settings(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"private-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private-team\nAuthorization: private")


def test_openais_settings_go_to_no_other_server(study, server, openai_settings):
    server.script = lambda *_: "fine"
    assert not list(probe(study.settings, "weak"))
    ask(study, "a")
    assert len(server.headers_seen) == 3
    assert "private" not in str(server.headers_seen)


@pytest.mark.parametrize(
    ("host", "settings_sent"),
    [
        ("api.openai.com", 3),
        ("eu.api.openai.com", 3),
        ("api.openai.com.test", 0),
        ("a.azure.com", 0),
    ],
)
def test_no_setting_or_key_follows_a_redirect(study, openai_settings, host, settings_sent):
    sent = []

    def respond(asked):
        sent.append(str(list(asked.headers.values())))
        moved = {"location": "https://elsewhere.test/"}
        return httpx2.Response(307, headers=moved) if len(sent) == 1 else httpx2.Response(401)

    async def call():
        entry = Endpoint(base_url=f"https://{host}/v1?key={KEY}", model="m")
        budget = ModelClient(study.settings, "test").budget
        await EndpointClient("m", entry, KEY, budget, httpx2.MockTransport(respond)).reply(
            request("a"), print
        )

    with pytest.raises(MetarError, match="refuses") as error:
        asyncio.run(call())
    assert (sent[0].count("private"), KEY in sent[0]) == (settings_sent, True)
    assert not any("private" in text or KEY in text for text in [*sent[1:], str(error.value)])


@pytest.mark.parametrize(
    ("value", "echo"),
    [
        ("SECRET0123456789", "SECRET0123456789"),
        ("SECRET", "SECRET"),
        ("SECRET%2B0123/456", "SECRET+0123/456"),
        ("SECRET%2B0123/456", "SECRET%2B0123/456"),
    ],
)
@pytest.mark.parametrize("status", [200, 400])
def test_a_secret_in_the_query_is_masked(study, server, caplog, value, echo, status):
    study.set("models.weak.base_url", f"{server.address}/v1?v=4&key={value}")
    error = Raw(status, {"error": {"code": 400, "message": f"bad /v1?key={echo}"}})
    server.script = lambda _, prompt: error if prompt == "a" else "4"
    assert texts(ask(study, "ab")) == "4"
    assert '400, "message": "bad /v1?key=[key]"' in caplog.text
    assert "SECRET" not in caplog.text
