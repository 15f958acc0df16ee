"""The real, pinned GPU stack, as far as it works without a GPU. It takes 10 GB under `cache`."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support.study import ROOT, settings_with
from support.tiny_model import riddles_about, train_tiny

from metar.cluster.environment import python, variables
from metar.cluster.installation import build_gpu_stack
from metar.cluster.network import IN_NETWORK_NAMESPACE
from metar.config import Endpoint
from metar.models import Request, vllm_server
from metar.models.endpoint import EndpointClient
from metar.prompts import Message
from metar.training.checks import check_run

pytestmark = pytest.mark.gpu_stack

VLLMS_READING = """
import json, sys
from vllm.platforms import current_platform
current_platform.device_type = "cuda"  # the parser's defaults ask for it
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.entrypoints.common.cli_args import make_arg_parser, validate_parsed_serve_args
from vllm.utils.argparse_utils import FlexibleArgumentParser
import vllm.entrypoints.cli.main
arguments, body = json.loads(sys.argv[1])
parsed = make_arg_parser(FlexibleArgumentParser()).parse_args(arguments)
validate_parsed_serve_args(parsed)
request = ChatCompletionRequest(**body)
print(json.dumps([vars(parsed), request.model_dump(), request.model_extra], default=str))
"""


@pytest.fixture(scope="module")
def settings():
    settings = settings_with(cache=ROOT / "cache", compute={"device": "cuda"})
    with pytest.MonkeyPatch.context() as patch:
        paths = os.environ["PATH"].split(os.pathsep)
        patch.setenv("PATH", os.pathsep.join(p for p in paths if not Path(p, "nvcc").exists()))
        patch.setenv("CUDA_HOME", "/nowhere")
        build_gpu_stack(settings)
    return settings


def run(settings, *arguments):
    command = [*IN_NETWORK_NAMESPACE, python(settings), "-P", "-c", *arguments]
    environment = variables(settings) | {"METAR_CLUSTER_ID": "test"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def test_vllm_reads_our_arguments_and_requests_as_we_mean_them(settings):
    entry = settings.models["qwq-32b"].model_copy(update={"replicas": 2, "max_model_len": 9000})
    command = vllm_server.command(Path("python"), "qwq", entry, Path("/my étude/model"), Path("/s"))
    endpoint = Endpoint(base_url="http://127.0.0.1:8123/v1", model="qwq", sampling=entry.sampling)
    request = Request("test", "qwq", (Message("user", "a"), Message("assistant", "b")))
    body = EndpointClient("qwq", endpoint, None, type("Budget", (), {"stop": None}))._body(
        request, 7
    )
    given = json.dumps([command[command.index("serve") + 1 :], body])
    parsed, read, unknown_fields = json.loads(run(settings, VLLMS_READING, given))
    assert (parsed["model_tag"], parsed["served_model_name"]) == ("/my étude/model", ["qwq"])
    assert (parsed["uds"], parsed["max_model_len"]) == ("/s", 9000)
    assert "'fuse_allreduce_rms': False" in parsed["compilation_config"]
    assert (parsed["tensor_parallel_size"], parsed["data_parallel_size"]) == (4, 2)
    assert parsed["override_generation_config"] == {"max_new_tokens": 32768}
    assert (read["temperature"], read["top_p"], read["top_k"], read["seed"]) == (0.6, 0.95, 20, 7)
    assert read["continue_final_message"]
    assert not unknown_fields


def test_vllms_gpu_worker_loads_without_flashinfer(settings):
    modules = "vllm.v1.worker.gpu_worker, vllm.v1.worker.gpu.model_runner"
    program = f"import {modules}; from vllm.utils.flashinfer import has_flashinfer as h; print(h())"
    assert run(settings, program) == "False"


def test_this_torch_takes_our_call_of_its_kernel(settings):
    program = f"""
import sys, transformers
sys.path.append({str(ROOT / "tests/vllm_on_cpu")!r})
from metar.training.plugins import gpu_check
from vllm_on_cpu import flash_attention
gpu_check.get_device_name = lambda: "cpu"
gpu_check.check_attention(transformers.Qwen3Config(num_key_value_heads=8))
"""
    assert "gradient of the values differs from plain attention's by 0." in run(settings, program)


def test_the_plugins_load_there_and_verl_accepts_a_run(settings, study, tiny_model):
    modules = (
        "metar.training.plugins.sampler, metar.training.plugins.reward, metar.analysis.embedder, "
        "metar.training.plugins.gpu, metar.training.plugins.vllm_rollout, metar.cluster.ray_node"
    )
    assert run(settings, f"import submitit, {modules}; print('loaded')") == "loaded"
    train_tiny(study, tiny_model)
    riddles_about(study, "cat")
    data = study.results / "training/trained/data.parquet"
    study.run("results/training/trained/data.parquet", "results/weights/tiny.json")
    study.set("compute", {"device": "cuda", "gpu_python": str(python(settings))})
    check_run(study.settings, "trained", data, study.folder / "checked.json")
    assert 'actor_rollout_ref.rollout.name="vllm"' in json.loads(
        (study.folder / "checked.json").read_text()
    )
