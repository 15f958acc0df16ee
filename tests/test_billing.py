"""The ledger and the cap, against what scripted providers bill."""

import asyncio
import itertools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from support.calls import ask, counted, put_a_price_on, request, texts
from support.rounds import play
from support.server import Raw, completion, play_along

from metar.config import Endpoint
from metar.errors import MetarError
from metar.models import ModelClient
from metar.models.budget import BudgetReached
from metar.models.completion import read_completion
from metar.models.endpoint import EndpointClient
from metar.models.probe import probe

pytestmark = pytest.mark.usefixtures("quick_retries")

PRICE = {"input": 100, "output": 1000, "cached_input": 10, "cache_write": 125}
ENTRY = Endpoint(base_url="http://127.0.0.1:1", model="m", price=PRICE)
PLAIN = {"prompt_tokens": 100, "completion_tokens": 20}  # $0.03
WORST = 7


def upstream(usd):
    return {"cost_details": {"upstream_inference_cost": usd}}


def reasoning(tokens):
    return {"completion_tokens_details": {"reasoning_tokens": tokens}}


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        (PLAIN | {"total_tokens": 120} | reasoning(15), 0.03),
        (PLAIN | {"total_tokens": 135} | reasoning(15), 0.045),
        (PLAIN | {"total_tokens": 1120}, 1.03),
        (PLAIN | reasoning(1000), 1.03),
        (PLAIN | {"reasoning_tokens": 1000}, 1.03),
        ({"prompt_tokens": 100, "total_tokens": 120}, 0.03),
        (PLAIN | {"total_tokens": 5}, 0.03),
        (PLAIN | {"cost_in_usd_ticks": 5_000_000_000}, 0.5),
        (PLAIN | {"prompt_cache_hit_tokens": 60, "prompt_cache_miss_tokens": 40}, 0.0246),
        (PLAIN | {"prompt_cache_hit_tokens": 100, "prompt_cache_miss_tokens": 100}, 0.031),
        (PLAIN | {"num_cached_tokens": 60}, 0.0246),
        (PLAIN | {"prompt_tokens_details": {"cached_tokens": 9999}}, 0.021),
        ({"input_tokens": 100, "output_tokens": 20, "cache_creation_input_tokens": 80}, 0.04),
        (PLAIN | {"cache_read_input_tokens": 1000}, 0.04),
        (
            PLAIN | {"cache_read_input_tokens": 60, "prompt_tokens_details": {"cached_tokens": 60}},
            0.0246,
        ),
        (PLAIN | {"cost": 0, "is_byok": True} | upstream(0.5), 0.5),
        (PLAIN | {"cost": 0.025, "is_byok": True} | upstream(0.5), 0.525),
        (PLAIN | {"cost": 0.025} | upstream(0.5), 0.525),
        (PLAIN | {"cost": 0.001, "is_byok": True} | upstream(None), 0.031),
        (PLAIN | {"cost": 0.5, "is_byok": False} | upstream(0.5), 0.5),
        (PLAIN | {"cost": 0.5} | upstream(0.5), 0.5),
        (
            PLAIN
            | {"is_byok": True}
            | {"cost_details": {f"upstream_inference_{p}_cost": 1 for p in ("prompt", "request")}},
            2,
        ),
        (PLAIN | {"cost": {"input_tokens_cost": 0.1, "request_cost": 0.4, "total_cost": 0.5}}, 0.5),
        (PLAIN | {"cost": {"input": 0.1, "output": 0.4, "currency": "USD"}}, 0.5),
        (PLAIN | {"cost": "0.5"}, 0.5),
        (PLAIN | {"cost": 0}, 0.03),
        (PLAIN | {"cost": -1}, 0.03),
        (PLAIN | {"cost": float("nan"), "prompt_tokens_details": [], "cost_details": "?"}, 0.03),
        ({"prompt_tokens": "100", "completion_tokens": 20.0}, 0.03),
        ({"cost": 0.5}, 0.5),
        ({"cost": 0.5, "is_byok": True}, WORST + 0.5),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0, "cost": 0}, WORST),
        ({"prompt_tokens": 100, "completion_tokens": -1}, WORST),
        ("none", WORST),
    ],
)
def test_each_way_of_stating_a_cost(usage, usd):
    body = json.dumps(completion("fine").body | {"usage": usage}).encode()
    assert read_completion(200, {}, body, ENTRY, WORST).cost_usd == pytest.approx(usd)


def test_a_filtered_prompt_costs_only_its_tokens():
    body = json.dumps(completion(None, "content_filter", completion_tokens=0).body).encode()
    assert read_completion(200, {}, body, ENTRY, WORST).cost_usd == pytest.approx(0.001)


def test_a_tier_that_the_account_chose_is_priced():
    body = json.dumps(completion("fine", **PLAIN).body | {"service_tier": "priority"}).encode()
    assert read_completion(200, {}, body, ENTRY, WORST).cost_usd == pytest.approx(0.075)


def a_call(dice):
    """A response in some provider's way, and what it was billed at $1,000 for a million tokens."""
    said, thought = dice.randint(1, 20), dice.randint(0, 30)
    usd, both = (said + thought) / 1000, said + thought
    apart = {"completion_tokens": said, "total_tokens": 10 + both}
    broken = completion("half", "error", completion_tokens=500)
    return dice.choice(
        [
            (completion("x", completion_tokens=both, **reasoning(thought)), usd),
            (completion("x", **apart, **reasoning(thought)), usd),
            (completion("x", **apart), usd),
            (completion("x", cost_in_usd_ticks=3 * usd * 1e10), 3 * usd),
            (completion("x", cost=usd / 20, is_byok=True, **upstream(usd)), 1.05 * usd),
            (completion("x", cost={"total_cost": 2 * usd}), 2 * usd),
            (completion([{"type": "text", "text": "x"}], completion_tokens=both), usd),
            (completion("x", prompt_tokens=0, completion_tokens=0), usd),
            (completion(None, "length", completion_tokens=900), 0.9),
            (broken, 0.5),
            (Raw(400, {"error": "flagged", "usage": {"cost": 0.01}}), 0.01),
            (Raw(dice.choice([408, 502, 504, 520, 524]), b"<html>"), usd),
            (Raw(200, {"error": {"code": 500}}), usd),
            (Raw(200, b'{"choices": [{"mess'), usd),
            (None, usd),
            (Raw(dice.choice([429, 500, 503]), {}), 0),
        ]
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_ledger_is_never_below_what_was_billed(study, server, monkeypatch, seed):
    monkeypatch.setattr("metar.models.endpoint.FIRST_BACKOFF_SECONDS", 0)
    bills, attempts = [], {prompt: itertools.count() for prompt in map(str, range(25))}

    def script(model, prompt):
        response, usd = a_call(random.Random(f"{seed} {prompt} {next(attempts[prompt])}"))
        bills.append(usd)
        return response

    server.script = script
    put_a_price_on(study, [2, 1000][seed % 2], retries=20, concurrency=4)
    with suppress(BudgetReached):
        ask(study, attempts)
    assert 0 < sum(bills) <= counted(study) + 1e-9


@pytest.mark.parametrize(
    ("response", "usd"),
    [
        (completion("x", cost=0, is_byok=True, **upstream(0.3)), 0.3),
        (completion("x", total_tokens=310), 0.3),
        (Raw(504, b"<html>"), 0.05),
        (Raw(524, b"<html>"), 0.05),
    ],
)
def test_the_cap_holds_over_restarts(study, server, monkeypatch, response, usd):
    monkeypatch.setattr("metar.models.endpoint.FIRST_BACKOFF_SECONDS", 0)
    server.script = lambda *_: response
    put_a_price_on(study, 1, retries=99)
    for _ in range(2):
        with pytest.raises(BudgetReached):
            ask(study, map(str, range(100)))
    assert 0.9 <= counted(study) == pytest.approx(usd * len(server.requests))
    assert counted(study) <= 1


@pytest.mark.parametrize("status", [429, 500, 503, 522])
def test_an_outage_that_did_no_work_costs_nothing(study, server, status):
    server.script = server.probe_script = lambda *_: Raw(status, {})
    put_a_price_on(study, 1, retries=1)
    with pytest.raises(MetarError, match="keeps failing"):
        ask(study, "a")
    assert counted(study) == 0


def test_a_reply_past_its_cap_is_billed_and_raises_the_worst_case(study, server, caplog):
    server.script = lambda *_: completion("x", completion_tokens=9000)
    put_a_price_on(study, 20)
    with pytest.raises(BudgetReached, match=r"\$18.00 of \$20.00 .* could cost \$9.00"):
        ask(study, "abcdefgh")
    assert len(server.requests) == 2
    assert "9,000 tokens and $9.0000, under a cap of 50" in caplog.text


def test_calls_overlap_as_far_as_the_budget_has_room_for_uncapped_replies(study, server):
    put_a_price_on(study, 4.5 * 65.536)
    together = threading.Barrier(4, timeout=20)
    server.script = lambda *_: (together.wait(), "y")[1]
    assert texts(ask(study, "abcdefgh")) == "y" * 8
    assert server.most_in_flight == 4


def test_short_first_replies_do_not_let_later_long_ones_break_the_cap(study, server):
    def script(model, prompt):
        thought = 30 if len(server.requests) <= 3 else 400
        return completion("x", completion_tokens=2, total_tokens=10 + thought)

    server.script = script
    put_a_price_on(study, 1)
    with pytest.raises(BudgetReached):
        ask(study, map(str, range(40)))
    assert counted(study) == pytest.approx(3 * 0.03 + 2 * 0.4)


@pytest.mark.parametrize(
    "usage", [{"cost": 0, "is_byok": True} | upstream(0.15), {"total_tokens": 160}]
)
def test_calls_that_cost_more_than_foreseen_still_buy_whole_trials(study, server, usage):
    server.script = lambda *asked: completion(play_along(*asked), **usage)
    put_a_price_on(study, 1.3)
    with pytest.raises(BudgetReached, match="has finished 2 of 8 answers"):
        play(study, [f"candle{letter}" for letter in "abcdefgh"])
    assert counted(study) == pytest.approx(8 * 0.15)


def test_a_check_shows_the_rate_that_a_model_really_charges(study, server):
    server.probe_script = lambda _: completion("ready", completion_tokens=2, cost=0.006)
    put_a_price_on(study, 1)
    assert not list(probe(study.settings, "weak"))
    budget, entry = ModelClient(study.settings, "test").budget, study.settings.models["weak"]
    assert budget.left_usd() == pytest.approx(0.994)
    assert budget.worst_uncapped_usd("weak", entry, 0, 50) == pytest.approx(0.15)


def test_the_client_itself_makes_no_call_with_a_key_and_no_price(study, server):
    study.set("budget_usd", 1)
    study.set("models.weak.api_key_env", "TEST_KEY")
    budget = ModelClient(study.settings, "test").budget

    async def call():
        endpoint_client = EndpointClient("weak", study.settings.models["weak"], "key", budget)
        async with endpoint_client.client:
            await endpoint_client.reply(request("a"), print)

    with pytest.raises(MetarError, match="has a key but no price"):
        asyncio.run(call())
    assert server.requests == []


def test_an_endpoint_that_is_set_up_as_free_may_not_charge(study, server):
    server.script = server.probe_script = lambda *_: completion("x", cost=0.5)
    study.set("models.weak.concurrency", 1)
    for _ in range(2):
        assert "set up as free, but charges" in next(probe(study.settings, "weak"))
    with pytest.raises(MetarError, match="set up as free, but charges"):
        ask(study, "abc")
    assert (len(server.requests), counted(study)) == (1, 1.5)


def at_once(study, *prompts):
    settings = study.settings

    def one(own):
        with suppress(BudgetReached):
            return texts(ModelClient(settings, "test").ask_all(list(map(request, own))))

    with ThreadPoolExecutor() as pool:
        return list(pool.map(one, prompts))


def test_two_studies_on_one_cache_pay_once_and_do_not_stop_each_other(study, server):
    server.script = lambda _, prompt: prompt.upper()
    put_a_price_on(study, 0.25)
    assert at_once(study, "abcdefgh", "abcdefghij") == ["ABCDEFGH", "ABCDEFGHIJ"]
    assert len(server.requests) == 10


def test_two_studies_on_one_cache_keep_to_the_cap_together(study, server):
    server.script = lambda *_: completion("x", completion_tokens=50)
    put_a_price_on(study, 0.5)
    assert None in at_once(study, "abcdefgh", "ijklmnop")
    assert len(server.requests) == 10
