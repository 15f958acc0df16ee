"""The model client, against a loopback server."""

import json
import resource
import string
import threading
import time

import pytest
from support.calls import KEY, ask, counted, put_a_price_on, texts
from support.server import Raw, ScriptedServer, completion

from metar.errors import MetarError
from metar.models import ModelClient, Request
from metar.models.endpoint import EndpointClient
from metar.models.ledger import Ledger


@pytest.fixture(autouse=True)
def echo(server, quick_retries):
    server.script = lambda model, prompt: prompt.upper()


@pytest.fixture
def paid(study, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    put_a_price_on(study, 100, api_key_env="TEST_KEY")
    return study


def test_requests_overlap_up_to_the_limit_and_come_back_in_order(study, server):
    together = threading.Barrier(4, timeout=20)
    server.script = lambda model, prompt: (together.wait(), prompt.upper())[1]
    study.set("models.weak.concurrency", 4)
    assert texts(ask(study, "abcdefghijkl")) == "ABCDEFGHIJKL"
    assert server.most_in_flight == 4


def test_a_reply_is_keyed_by_content_and_not_by_position_or_address(study, server):
    assert texts(ask(study, "aab")) == "AAB"
    study.set("models.weak.base_url", f"{server.address}/elsewhere")
    study.set("models.weak.concurrency", 1)
    assert texts(ask(study, "cba")) == "CBA"
    assert len(server.requests) == 3
    ask(study, "a", sample=1)
    study.set("models.weak.sampling", {"temperature": 0.5})
    ask(study, "a")
    assert len(server.requests) == 5


def test_a_version_1_cache_still_opens(study, server):
    folder = study.folder / "cache/replies/v1/endpoints/06ee15d2756a4d073ada12f2dae65756"
    folder.mkdir(parents=True)
    (folder / "old.jsonl").write_text(
        '{"key":"e0d43ee48d95dde18dbc91ab35fa1f09","stage":"solve","model":"weak","reply":'
        '{"text":"stored","finish_reason":"stop","input_tokens":1,"output_tokens":2,'
        '"reasoning":null,"served_by":null,"cost_usd":0.5}}\n{"key":"torn'
    )
    assert texts(ask(study, "ab")) == "storedB"


@pytest.mark.parametrize("part", ['"key":', '"reply":'])
def test_a_damaged_reply_stops_the_job_and_is_not_bought_again(study, server, part):
    ask(study, "a")
    (file,) = study.folder.glob("cache/replies/v1/endpoints/*/*.jsonl")
    file.write_text(file.read_text().replace(part, "\0"))
    with pytest.raises(MetarError, match=f"{file.name} has a damaged line at byte 0 "):
        ask(study, "a")
    assert len(server.requests) == 1


def test_only_what_is_set_is_sent_and_no_key_goes_to_an_own_server(study, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    study.config["models"]["weak"] |= {
        "sampling": {"max_tokens": 9, "top_k": 20},
        "max_tokens_field": "max_completion_tokens",
        "extra_body": {"provider": {"order": ["x"]}},
    }
    ask(study, "a")
    assert server.requests == [
        {
            "model": "weak",
            "messages": [{"role": "user", "content": "a"}],
            "max_completion_tokens": 9,
            "top_k": 20,
            "provider": {"order": ["x"]},
        }
    ]
    assert server.authorizations == {"Bearer none"}


@pytest.mark.parametrize(
    "fault",
    [
        None,
        Raw(429, {"error": {"code": "rate_limit_exceeded"}}),
        Raw(502, b"<html>Bad gateway</html>"),
        Raw(200, b""),
        Raw(200, b"<html>"),
        Raw(408, {}),
        Raw(402, {"error": {"code": 402}}, {"Retry-After": "0"}),
        completion(None, "insufficient_system_resource"),
        completion("half", "aborted"),
        Raw(200, {"error": {"code": 503, "message": "no provider"}}),
        completion("half", "error"),
    ],
)
def test_a_passing_fault_is_retried_and_never_kept(study, server, fault):
    faults = [fault, fault]
    server.script = lambda model, prompt: faults.pop() if faults else "fine"
    study.set("models.weak.retries", 2)
    assert texts(ask(study, "a")) == texts(ask(study, "a")) == "fine"
    assert len(server.requests) == 3


def test_retry_after_is_honoured(study, server):
    times = []
    limited = Raw(429, {}, {"Retry-After": "1"})
    server.script = lambda *_: times.append(time.monotonic()) or ("fine" if times[1:] else limited)
    study.set("models.weak.retries", 1)
    ask(study, "a")
    assert times[1] - times[0] >= 1


def test_a_silent_server_times_out(study, server):
    server.script = lambda model, prompt: time.sleep(1)
    study.set("models.weak.timeout_seconds", 0.1)
    with pytest.raises(MetarError, match=r"no reply in 0\.1 s"):
        ask(study, "a")


@pytest.mark.parametrize(
    "refusal",
    [
        Raw(401, {"error": {"message": f"Incorrect API key: {KEY}"}}),
        Raw(401, {"error": {"message": "x" * 560 + KEY}}),
        Raw(429, {"error": {"type": "insufficient_quota"}}),
        Raw(429, {"error": {"code": "project_spend_limit_exceeded"}}),
        Raw(429, {"error": {"code": "credit_balance_exhausted"}}),
        Raw(400, {"error": {"message": "Your credit balance is too low"}}),
        Raw(429, {"error": "Your team has used all available credits"}),
        Raw(402, {}),
        Raw(403, {"error": {"code": 403, "message": "key disabled"}}),
        Raw(400, {"error": {"code": "unsupported_parameter"}}),
        Raw(200, {"error": {"code": 401, "message": KEY}}),
        Raw(404, {"error": "no such model"}),
        Raw(200, {"error": {"code": 402}}),
    ],
)
def test_a_refusal_stops_at_once_and_shows_no_key(paid, server, refusal):
    server.script = lambda model, prompt: refusal
    paid.config["models"]["weak"] |= {"retries": 5, "concurrency": 1}
    with pytest.raises(MetarError, match="refuses") as error:
        ask(paid, "abc")
    assert len(server.requests) == 1
    assert KEY[:5] not in str(error.value)


def test_calls_in_flight_are_kept_when_another_fails(study, server):
    together = threading.Barrier(3, timeout=20)

    def script(model, prompt):
        together.wait()
        return Raw(401, {}) if prompt == "a" else time.sleep(0.3) or prompt.upper()

    server.script = script
    with pytest.raises(MetarError):
        ask(study, "abc")
    assert texts(ask(study, "bc")) == "BC"
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "filtered",
    [
        Raw(400, {"error": {"code": "content_filter"}}),
        Raw(400, {"error": {"code": "invalid_prompt"}}),
        Raw(403, {"error": {"code": 403, "metadata": {"reasons": ["violence"]}}}),
    ],
)
def test_a_filtered_prompt_costs_only_its_own_reply_and_is_not_cached(study, server, filtered):
    server.script = lambda model, prompt: filtered if prompt == "a" else "fine"
    assert [reply.finish_reason for reply in ask(study, "ab")] == ["refused", "stop"]
    server.script = lambda model, prompt: "later"
    assert texts(ask(study, "ab")) == "laterfine"


@pytest.mark.parametrize(
    ("base_url", "field"),
    [
        ("https://api.openai.com/v1", "max_completion_tokens"),
        ("https://mine.openai.azure.com/openai/v1/", "max_completion_tokens"),
        ("https://openrouter.ai/api/v1", "max_tokens"),
        ("https://api.deepseek.com", "max_tokens"),
        ("http://localhost:11434/v1", "max_tokens"),
    ],
)
def test_each_provider_has_its_field_for_the_cap(paid, base_url, field):
    paid.set("models.weak.base_url", base_url)
    endpoint_client = EndpointClient(
        "weak", paid.settings.models["weak"], KEY, ModelClient(paid.settings, "").budget
    )
    assert endpoint_client.fields == {"model": "weak", field: 50}


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_is_kept_apart_after_the_blank_lines_of_a_queue(study, server, field):
    body = json.dumps({"choices": [{"message": {"content": "said", field: "thought"}}]})
    server.script = lambda model, prompt: Raw(200, b"\n\n \n" + body.encode())
    (reply,) = ask(study, "a")
    assert (reply.text, reply.reasoning) == ("said", "thought")


def arrivals(study, server, script=lambda: "fine"):
    times = []
    server.script = lambda model, prompt: times.append(time.monotonic()) or script()
    started = time.monotonic()
    ask(study, "abcdef")
    return [moment - started for moment in times]


@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 30_000}])
def test_calls_are_spread_over_the_minute(paid, server, limit):
    paid.config["models"]["weak"] |= limit
    assert all(moment >= 0.1 * number for number, moment in enumerate(arrivals(paid, server)))


@pytest.mark.parametrize("status", [429, 500])
def test_a_rate_limit_or_an_outage_pauses_the_whole_queue(study, server, status):
    limited = [Raw(status, {}, {"Retry-After": "1"})]
    study.config["models"]["weak"] |= {"retries": 1, "requests_per_minute": 240}
    first, *others = arrivals(study, server, lambda: limited.pop() if limited else "fine")
    assert min(others) >= first + 1


def test_flex_outwaits_unbilled_refusals_and_pays_half_where_it_was_served(paid, server):
    turned_away = [Raw(429, {"error": {"code": "resource_unavailable"}})] * 4
    flex = Raw(200, completion("x").body | {"service_tier": "flex"})
    server.script = lambda _, p: turned_away.pop() if turned_away else flex if p == "a" else "x"
    paid.set("models.weak.flex", True)
    assert [reply.cost_usd for reply in ask(paid, "ab")] == [0.01, 0.02]
    assert {body["service_tier"] for body in server.requests} == {"flex"}
    assert counted(paid) == 0.03
    paid.set("models.weak.flex", False)
    ask(paid, "ab")
    assert len(server.requests) == 6


def test_the_providers_prefix_cache_is_priced(paid, server):
    details = {"cached_tokens": 6, "cache_write_tokens": 2}
    server.script = lambda model, prompt: completion("x", prompt_tokens_details=details)
    paid.set(
        "models.weak.price", {"input": 100, "output": 0, "cached_input": 10, "cache_write": 125}
    )
    assert ask(paid, "a")[0].cost_usd == pytest.approx((2 * 100 + 6 * 10 + 2 * 125) / 1e6)


def test_a_refused_connection_costs_nothing(paid, server):
    with ScriptedServer() as closed:
        paid.set("models.weak.base_url", closed.address)
    with pytest.raises(MetarError, match="no connection"):
        ask(paid, "a")
    assert counted(paid) == 0


def test_a_job_sees_what_another_spends_meanwhile(paid, server):
    def script(model, prompt):
        Ledger(paid.folder / "cache", "other").hold(Request("test", "weak", ()), 99.96)
        return time.sleep(0.3) or "x"

    server.script = script
    paid.set("models.weak.concurrency", 1)
    with pytest.raises(MetarError, match="budget is reached"):
        ask(paid, "abc")
    assert len(server.requests) == 1


def test_a_key_that_a_reply_repeats_is_not_stored(paid, server):
    server.script = lambda model, prompt: f"Your key is {KEY}"
    assert texts(ask(paid, "a")) == "Your key is [key]"


def test_a_full_disk_stops_the_job_and_loses_only_what_was_in_flight(study, server):
    study.set("models.weak.concurrency", 2)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))  # tears a record, as ENOSPC does
    try:
        with pytest.raises(OSError, match="too large"):
            ask(study, string.ascii_lowercase)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert len(server.requests) < 10
    assert texts(ask(study, string.ascii_lowercase)) == string.ascii_uppercase
    assert len(server.requests) <= 26 + 2


def test_no_paid_call_is_made_without_a_budget(paid, server):
    paid.set("budget_usd", None)
    with pytest.raises(MetarError, match="budget_usd"):
        ask(paid, "a")
    assert server.requests == []


def test_the_budget_holds_over_restarts_with_calls_in_flight(paid, server):
    paid.set("budget_usd", 0.2)
    for _ in range(2):
        with pytest.raises(MetarError, match=r"\$0\.16 of \$0\.20"):
            ask(paid, "abcdefghijkl")
        assert len(server.requests) == 8
    paid.set("budget_usd", 1)
    ask(paid, "abcdefghijkl")
    assert len(server.requests) == 12
    assert counted(paid) == pytest.approx(0.24)
    assert server.authorizations == {f"Bearer {KEY}"}
    assert not any(KEY in path.read_text() for path in paid.folder.rglob("*.jsonl"))


def test_a_call_that_timed_out_may_have_been_billed(paid, server):
    server.script = lambda model, prompt: time.sleep(0.5)
    paid.config["models"]["weak"] |= {"retries": 9, "timeout_seconds": 0.1}
    paid.set("budget_usd", 0.12)
    for _ in range(2):
        with pytest.raises(MetarError, match="budget is reached"):
            ask(paid, "a")
    assert len(server.requests) == 2


def test_the_cost_is_the_providers_own_or_at_worst_the_cap(paid, server):
    unreported = Raw(200, {"choices": [{"message": {"content": "x"}}]})
    server.script = lambda model, prompt: (
        completion("x", cost=0.03) if prompt == "a" else unreported
    )
    assert [reply.cost_usd for reply in ask(paid, "ab")] == [0.03, 0.05]


@pytest.mark.parametrize("status", [200, 500])
def test_a_reply_past_the_limit_stops_the_job_at_once_and_stays_counted(paid, server, status):
    paid.set("models.weak.retries", 5)
    server.script = lambda *_: Raw(status, bytes(9_000_000))
    with pytest.raises(MetarError, match="past the limit of 8 MB"):
        ask(paid, "a")
    assert len(server.requests) == 1
    assert counted(paid) == 0.05
