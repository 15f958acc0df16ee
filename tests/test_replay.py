"""A study that is handed over is made again with no key and no server.

That of a trained model is in `test_upgrade.py`, which has one at hand.
"""

import shutil

import polars as pl
import pytest
from support.calls import KEY, put_a_price_on
from support.server import Raw, ScriptedServer, play_along
from support.study import Study

from metar import paths
from metar.errors import MetarError
from metar.files import write_parquet
from metar.models.weights import fetch_weights, read_manifest
from metar.replay.weights import recall_weights

TABLE = "results/table2.csv"
DATASET = "results/riddles/dataset.parquet"


def refuses_one(model, prompt):
    if model == "strong" and "question 2" in prompt:
        return Raw(400, {"error": {"code": "content_filter"}})
    return play_along(model, prompt)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Two paid models with keys, and a keyless one. Their server is gone afterwards."""
    with ScriptedServer() as server:
        study = Study(tmp_path_factory.mktemp("original") / "study", server)
        server.script, server.listed = refuses_one, [{"id": "weak", "root": "/step-100"}]
        study.set("riddles.max_rounds", 1)
        study.set("evaluation.models", ["strong"])
        free = dict(study.config["models"]["weak"])
        put_a_price_on(study, 50, api_key_env="MADE_UP_API_KEY")
        study.set("models.weak", free)
        study.environment["MADE_UP_API_KEY"] = KEY
        study.run(TABLE)
    return study


@pytest.fixture
def theirs(original, tmp_path, server):
    return original.hand_over(tmp_path / "theirs", server)


def with_a_new_model(study, server):
    price = {"input": 1, "output": 1}
    study.set("models.new", {"base_url": f"{server.address}/v1", "model": "new", "price": price})
    study.config["evaluation"]["models"].append("new")


def test_the_replies_alone_give_the_same_riddles_and_scores(original, theirs):
    theirs.set("budget_usd", None)
    before = theirs.snapshot("cache/replies")
    assert "Only the stored replies of" in theirs.run(TABLE)
    assert theirs.table("riddles/dataset.parquet").equals(original.table("riddles/dataset.parquet"))
    for name in ("table2.csv", "table2.md", "statistics.csv"):
        assert (theirs.results / name).read_text() == (original.results / name).read_text()
    assert "refused" in theirs.table("evaluation/strong/commonsenseqa/scores.parquet")["outcome"]
    assert theirs.snapshot("cache/replies") == before


def test_a_missing_key_is_found_before_anything_else_is_paid_for(theirs, server):
    with_a_new_model(theirs, server)
    theirs.set("answers.limit", 11)
    # The scan of the dump hides the requests, so this start finds out only as it runs.
    said = theirs.run(DATASET, succeeds=False)
    assert "nothing is spent while" in said and "MADE_UP_API_KEY is not set" in said
    said = theirs.run(TABLE, succeeds=False)
    assert "Nothing was run" in said and "MADE_UP_API_KEY is not set" in said
    assert "lacks a reply of writer" in theirs.metar("replay", DATASET, succeeds=False)
    assert server.requests == []


def test_handed_results_stand_in_for_downloads_and_a_new_model_is_asked(original, tmp_path, server):
    files = ["results/answers.parquet", "results/benchmarks", "results/provenance"]
    theirs = original.hand_over(tmp_path / "theirs", server, *files)
    with_a_new_model(theirs, server)
    theirs.run(DATASET, "results/evaluation/new/riddles/responses.parquet")
    ran = {name for name, job in theirs.jobs().items() if job["seconds"]}
    assert ran == {"riddle_round riddles 00", "dataset", "questions riddles", "ask_endpoint new"}
    assert {request["model"] for request in server.requests} == {"new"}


def test_weights_are_recalled_only_with_proof(study):
    def put(content):
        (study.folder / "best").mkdir(exist_ok=True)
        for name in ("config.json", "model.safetensors"):
            (study.folder / "best" / name).write_text(content)

    def identity(find):
        find(study.settings, "mine")
        return read_manifest(study.settings, "mine").identity

    study.set("models.mine", {"weights": str(study.folder / "best")})
    put("first")
    first = identity(fetch_weights)
    put("second")
    with pytest.raises(MetarError, match="has no replies"):
        identity(recall_weights)
    assert identity(fetch_weights) == identity(recall_weights) != first

    shutil.rmtree(study.folder / "best")
    with pytest.raises(MetarError, match="several sets of weights"):
        identity(recall_weights)
    responses = paths.RESPONSES.at(study.settings, model="mine", benchmark="quiz")
    write_parquet(pl.DataFrame({"id": ["1"]}), responses, {"model_revision": first})
    assert identity(recall_weights) == first
