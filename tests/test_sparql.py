"""The query-service source, against a real SPARQL engine that holds the same items as a dump."""

import gzip
import re

import polars as pl
import pytest
from support.query_service import QueryService
from support.study import DEMO, sample

from metar import web
from metar.answers.sources import query_service, sparql
from metar.errors import MetarError


@pytest.fixture
def service(study, monkeypatch):
    monkeypatch.setattr(query_service, "SECONDS_AFTER_FAILURE", 0)
    monkeypatch.setattr(web, "BACKOFF_SECONDS", 0)
    with QueryService((DEMO / "dump.json").read_bytes()) as running:
        study.set("wikidata.sparql", running.address)
        yield running


def classes(study, taxonomy=DEMO / "taxonomy.tsv"):
    study.set("answers.taxonomy", str(taxonomy))
    sparql.query_classes(study.settings, study.folder / "classes")
    return pl.read_parquet(study.folder / "classes")


def forget(study):
    study.set("wikidata.snapshot", "afresh")


def test_both_sources_give_the_same_answers_on_the_real_sample(study, service):
    dump = sample("wikidata/classes.json.gz")
    service.load(gzip.decompress(dump.read_bytes()))
    study.config["wikidata"] |= {"dump": str(dump), "qrank": str(sample("wikidata/qrank.csv.gz"))}
    del study.config["answers"]
    results = []
    for source in (service.address, None):
        study.set("wikidata.sparql", source)
        study.run("results/answers.parquet")
        tables = [study.table(f"{name}.parquet") for name in ("answers", "wikidata/candidates")]
        results.append([*tables, pl.read_csv(study.results / "wikidata/seeds.csv")])
    assert len(results[0][0]) > 900
    assert all(one.equals(other) for one, other in zip(*results, strict=True))
    assert len(service.requests) < 40


@pytest.mark.parametrize("status", [200, 500, 504])
def test_a_query_that_times_out_is_split_and_its_part_result_never_kept(study, service, status):
    expected = classes(study)
    assert len(expected) == 67

    def script(query, body):
        too_many = body.count(b'"item"') > 9
        return (
            (status, body[:300] + b"java.util.concurrent.TimeoutException")
            if too_many
            else (200, body)
        )

    service.script = script
    forget(study)
    assert classes(study).equals(expected)
    assert any("STRENDS" in query for query in service.requests)


def test_a_rate_limit_is_waited_out(study, service):
    limits = [(429, b"<html>Too many</html>")] * 3
    service.script = lambda query, body: limits.pop() if limits else (200, body)
    assert len(classes(study)) == 67


@pytest.mark.parametrize(
    ("status", "sent", "cause"),
    [
        (500, b"", "the service failed with status 500"),
        (504, b"<html>", "the query timed out"),
        (200, b'{"head": {java.util.concurrent.TimeoutException', "the query timed out"),
        (200, b'{"head": {"vars": ["it', "the answer broke off"),
        (200, b"<html>Query builder</html>", "it sent '<html>.* Check wikidata.sparql"),
    ],
)
def test_a_service_that_always_fails_gets_few_queries(study, service, status, sent, cause):
    service.script = lambda query, body: (status, sent)
    with pytest.raises(MetarError, match=f"no whole answer, even to a small query: {cause}"):
        classes(study)
    assert len(service.requests) < 10


def test_a_restart_or_a_greater_depth_asks_about_no_item_twice(study, service, monkeypatch):
    monkeypatch.setattr(sparql, "ITEMS_PER_QUERY", 7)
    service.script = lambda query, body: (403, b"") if len(service.requests) == 5 else (200, body)
    study.set("answers.max_depth", 1)
    with pytest.raises(MetarError, match="403"):
        classes(study)
    service.requests.pop()
    service.script = lambda query, body: (200, body)
    assert len(classes(study)) == 65
    study.set("answers.max_depth", 3)
    assert len(classes(study)) == 67
    asked = [
        ("?child" in query, qid)
        for query in service.requests
        for qid in re.findall(r"wd:Q\d+", query)
    ]
    assert len(asked) == len(set(asked))
