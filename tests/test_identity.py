"""A reply is reused only for the same model. Each test is a real Snakemake run."""

import re

import polars as pl
import pytest
from support.calls import put_a_price_on
from support.server import ScriptedServer

TARGET = "results/evaluation/mine/commonsenseqa/responses.parquet"


@pytest.fixture
def other():
    with ScriptedServer() as running:
        running.script = lambda *_: "the other's"
        yield running


@pytest.fixture
def study(study, server):
    server.script = lambda *_: "the first's"
    study.set("models.mine", {"base_url": f"{server.address}/v1", "model": "default"})
    study.set("evaluation", {"models": ["mine"], "benchmarks": ["commonsenseqa"]})
    return study


def replies(study):
    study.run(TARGET)
    return set(pl.read_parquet(study.folder / TARGET)["response"])


def test_another_address_is_asked_again_and_the_first_is_remembered(study, server, other):
    assert replies(study) == {"the first's"}
    study.set("models.mine.base_url", f"{other.address}/v1")
    assert replies(study) == {"the other's"}
    study.set("models.mine.base_url", f"{server.address}/v1/")
    assert replies(study) == {"the first's"}
    assert len(server.requests) == len(other.requests) == 12


def test_other_weights_behind_one_name_are_asked_again(study, server):
    server.listed = [{"id": "default", "root": "/step-100"}]
    assert replies(study) == {"the first's"}
    server.listed, server.script = [{"id": "default", "root": "/step-200"}], lambda *_: "newer"
    before = study.snapshot("cache/replies/v1/servers", "results")
    assert study.planned(TARGET) == set()  # a dry run asks no server
    assert "1 ask_endpoint" in study.metar("check", TARGET)
    assert study.snapshot("cache/replies/v1/servers", "results") == before
    assert replies(study) == {"newer"}

    server.script = lambda *_: "unannounced"
    study.set("models.mine.revision", "step-300")
    assert replies(study) == {"unannounced"}

    study.set("models.mine.revision", None)
    server.shutdown()
    server.server_close()
    assert replies(study) == {"newer"}  # its last word


def test_a_paid_model_that_has_moved_stops_until_it_is_declared(study, server, other):
    put_a_price_on(study, 5)
    assert replies(study) == {"the first's"}
    study.set("models.mine.base_url", f"{other.address}/v1")
    said = study.run(TARGET, succeeds=False)
    assert f"came from {server.address}/v1, and this is {other.address}/v1" in said
    declared = re.search(r"`revision: (\S+)`", said)[1]

    study.set("models.mine.revision", declared[:-1])
    assert "has no replies that are same-as-" in study.run(TARGET, succeeds=False)
    study.set("models.mine.revision", declared)
    study.set("benchmarks.commonsenseqa.repeats", 2)
    assert (replies(study), other.requests) == ({"the first's"}, [])
    study.set("models.mine.revision", "another")
    assert replies(study) == {"the other's"}


def test_a_server_that_stops_saying_its_weights_is_not_asked(study, server):
    server.listed = [{"id": "default", "root": "/step-100"}]
    replies(study)
    server.listed = []
    assert "Nothing to be done" in study.run(TARGET)
    study.set("benchmarks.commonsenseqa.repeats", 4)
    assert "no longer says which weights it has" in study.run(TARGET, succeeds=False)


def test_two_servers_of_one_name_are_two_models(study, server, other):
    study.set("models.theirs", {"base_url": f"{other.address}/v1", "model": "default"})
    study.set("evaluation.models", ["mine", "theirs"])
    study.run(TARGET, theirs := TARGET.replace("mine", "theirs"))
    assert replies(study) == {"the first's"}
    assert set(pl.read_parquet(study.folder / theirs)["response"]) == {"the other's"}
