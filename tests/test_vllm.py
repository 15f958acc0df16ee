"""The GPU path with the real vLLM, which runs on the CPU here. test_cluster.py has it on SLURM."""

import asyncio
import json
import shutil
import stat
from pathlib import Path

import polars as pl
import psutil
import pytest
from support.pretend_gpus import use_pretend_gpus, verls_metrics
from support.slurm_cluster import wait_until
from support.tiny_model import riddles_about, train_tiny

from metar.errors import MetarError
from metar.models import ModelClient, Request
from metar.models.ledger import Ledger
from metar.models.messages import PendingRequest
from metar.models.vllm import Vllm
from metar.models.weights import fetch_weights
from metar.progress import Progress
from metar.prompts import Message

HELLO = (Message("user", "a b"),)
ANSWERS = {"<answer> cat </answer>", "<answer> dog </answer>"}


@pytest.fixture
def study(study, tiny_model, monkeypatch, quick_retries):
    train_tiny(study, tiny_model)
    use_pretend_gpus(study)
    for name, value in study.environment.items():
        monkeypatch.setenv(name, value)
    return study


def ask(study, *requests):
    fetch_weights(study.settings, "tiny")
    return ModelClient(study.settings, "test").ask_all(requests)


def samples(count):
    return [Request("test", "tiny", HELLO, number) for number in range(count)]


def engines():
    return [p for p in psutil.Process().children(recursive=True) if "EngineCor" in p.name()]


@pytest.mark.vllm
def test_replicas_share_one_batch_with_the_entrys_settings_and_no_proxy(
    study, server, tiny_model, monkeypatch, caplog
):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, server.address)
    monkeypatch.setattr("metar.models.client.MAX_CONCURRENT_ITEMS", 2)
    copy = shutil.copytree(tiny_model, study.folder / "copy")
    with (copy / "chat_template.jinja").open("a") as template:
        template.write("{% if begun %}<answer> {% endif %}")
    entry = {"weights": str(copy), "replicas": 2, "chat_template_kwargs": {"begun": True}}
    study.set("models.tiny", entry | {"max_model_len": 20, "gpu_memory_utilization": 0.3})
    full = Request("test", "tiny", (Message("user", "a " * 15),))
    before = psutil.Process().children(recursive=True)
    with caplog.at_level("INFO"):
        *replies, cut_off = ask(study, *samples(24), full)

    assert {reply.text.strip() for reply in replies} == {"cat </answer>", "dog </answer>"}
    assert (cut_off.finish_reason, cut_off.input_tokens, cut_off.output_tokens) == ("length", 19, 1)
    assert server.requests == []
    assert "tiny: 25 new requests" in caplog.text
    assert psutil.Process().children(recursive=True) == before
    assert ask(study, *samples(24)) == replies
    (log,) = study.results.glob("logs/vllm-*.log")
    assert "EngineCore_DP1" in log.read_text()
    assert "'gpu_memory_utilization': 0.3" in log.read_text()


@pytest.mark.vllm
def test_a_server_is_private_and_is_started_again_once(study, tiny_model, caplog):
    study.set("compute.stall_minutes", 0.2)
    settings, kept = study.settings, []
    jobs = [
        PendingRequest(f"{n:07x}", request, kept.append) for n, request in enumerate(samples(16))
    ]

    async def serve():
        ledger = Ledger(settings.cache, "test")
        async with Vllm(settings, "tiny", settings.models["tiny"], tiny_model, ledger) as vllm:
            first = await vllm(jobs, Progress("", 16, ""))
            (engine,) = engines()
            (socket,) = (a[6:] for a in engine.parent().cmdline() if a.startswith("--uds="))
            assert stat.S_IMODE(Path(socket).parent.stat().st_mode) == 0o700
            if "No network namespace" not in caplog.text:
                assert not Path(f"/proc/{engine.pid}/ns/net").samefile("/proc/self/ns/net")

            engine.kill()
            assert await vllm(jobs, Progress("", 16, "")) == first  # the seeds are the requests'
            assert {reply.text.strip() for reply in first} == ANSWERS
            assert "tiny: vLLM died" in caplog.text

            study.hang.touch()
            with pytest.raises(MetarError, match=r"second time, vLLM hung: .* 0\.2 minutes"):
                await vllm(jobs, Progress("", 16, ""))
            return engines()

    with caplog.at_level("INFO"):
        (hung,) = asyncio.run(serve())
    assert len(kept) == 32
    assert not psutil.wait_procs([hung], timeout=10)[1]


@pytest.mark.vllm
def test_a_start_that_fails_gives_the_engines_own_cause(study, tiny_model):
    copy = shutil.copytree(tiny_model, study.folder / "copy")
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 10**7}))
    study.set("models.tiny.weights", str(copy))
    with pytest.raises(MetarError, match=r"says:\n  ValueError: .*KV cache") as failure:
        ask(study, *samples(1))
    assert "can set `max_model_len`" in str(failure.value)


@pytest.mark.vllm
def test_two_gpus_rehearse_and_then_train_an_adapter_on_what_vllm_sampled(study):
    """vLLM starts with random weights and loses them as it sleeps, so each sync is needed."""
    riddles_about(study, "cats")
    study.config["training"] |= {"gpus_per_node": 2, "sequence_parallel": 2, "tensor_parallel": 2}
    study.config["training"]["runs"][0]["steps"] = 5
    study.config["training"] |= {"lora": {"rank": 4}, "learning_rate": 0.01}
    study.config["training"]["verl"] |= {"trainer.rollout_data_dir": "dumps"}
    said = study.run("results/table2.csv")

    assert "gradient of the keys differs from plain attention's by 0." in said
    assert said.count("starting verl at step 0") == 2
    assert sorted(path.stem for path in study.folder.glob("dumps/*")) == list("12345")
    differences = verls_metrics(study, "training/rollout_probs_diff_mean")
    assert len(differences) == 5 and max(differences) < 0.005
    accuracy = study.table("training/trained/metrics.parquet")["accuracy"]
    assert accuracy[-1] > accuracy[0]
    backbone, trained = pl.read_csv(study.results / "table2.csv")["riddles"]
    assert trained > backbone + 5


@pytest.mark.faults
def test_a_rollout_that_never_returns_ends_the_run_and_all_its_processes(study):
    riddles_about(study, "cats")
    study.config["compute"] |= {"stall_minutes": 0.3, "rehearse": False}
    study.hang.touch()
    said = study.run("results/training/trained/metrics.parquet", succeeds=False)
    assert "verl hung in step 1, and was ended: nothing was finished in 0.3 minutes" in said

    def survivors():
        processes = psutil.process_iter(["cwd"])
        return [process for process in processes if process.info["cwd"] == str(study.folder)]

    wait_until(lambda: not survivors())
