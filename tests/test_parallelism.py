import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.shapes import SHAPES, write_shape
from support.study import ROOT, settings_with

from metar.cluster.resources import for_training
from metar.errors import MetarError
from metar.models.shape import Shape, read_shape
from metar.training.feasibility import host_bytes, infeasible_settings
from metar.training.parallelism import choose_parallelism
from metar.workflow.study import configure

SETTINGS = settings_with(compute={"device": "cuda"})
RUN = SETTINGS.training.runs[0]


def shape(name, folder, **changes):
    return read_shape(write_shape(name, folder, **changes))


@pytest.mark.parametrize(
    ("config", "run", "billions", "parallelism"),
    [
        ("config.yaml", "qwen3-8b-metar", 8.2, (4, 2, 8704)),
        ("config.yaml", "qwen3-14b-metar", 14.8, (4, 2, 8704)),
        ("config.yaml", "qwq-32b-metar", 32.8, (4, 4, 8704)),
        ("metar/configs/four-nodes.yaml", "qwen3-8b-metar", 8.2, (4, 2, 4608)),
        ("metar/configs/trial.yaml", "trial", 8.2, (4, 2, 8704)),
        ("metar/configs/trial-two-nodes.yaml", "trial-two-nodes", 8.2, (4, 2, 8704)),
        ("metar/configs/one-gpu.yaml", "qwen3-0.6b-metar", 0.6, (1, 1, 4096)),
    ],
)
def test_the_shipped_runs(tmp_path, config, run, billions, parallelism):
    settings = configure(ROOT / config, on_cluster=True)
    model = shape(settings.runs[run].backbone, tmp_path)
    assert round(model.weights / 1e9, 1) == billions
    memory = {"qwen3-0.6b-metar": 24}.get(run, settings.compute.gpu_memory_gb or 80)
    assert choose_parallelism(model, settings.runs[run], memory) == parallelism
    asked = for_training(settings, settings.runs[run]).mem_mb * 2**20
    assert host_bytes(settings, settings.runs[run], model) < asked


def test_experts_and_a_nested_config_count_in_full(tmp_path):
    assert round(shape("qwen3-30b-a3b", tmp_path).weights / 1e9, 1) == 30.5
    (tmp_path / "config.json").write_text(json.dumps({"text_config": SHAPES["qwen3-30b-a3b"]}))
    assert (read_shape(tmp_path).heads, read_shape(tmp_path).key_value_heads) == (32, 4)


@pytest.mark.parametrize(("name", "pinned_gb"), [("qwen3-8b", 131), ("qwen3-14b", 259)])
def test_offloading_pins_blocks_of_powers_of_two(tmp_path, name, pinned_gb):
    needed = host_bytes(SETTINGS, RUN.model_copy(update={"nodes": 1}), shape(name, tmp_path))
    assert needed / 1e9 == pytest.approx(pinned_gb + 8 * (5 + 1.2), abs=1)


def test_key_value_heads_rule_out_a_split(tmp_path):
    run = RUN.model_copy(update={"nodes": 5, "gpus_per_node": 4, "sequence_parallel": 5})
    with pytest.raises(MetarError, match=r"8 key-value heads .* can be 1, 2, 4$"):
        choose_parallelism(shape("qwq-32b", tmp_path), run, 80)
    assert (
        choose_parallelism(
            shape("qwq-32b", tmp_path), run.model_copy(update={"sequence_parallel": None}), 80
        )[0]
        == 4
    )


ATTENTION = "+actor_rollout_ref.model.override_config.attn_implementation"


@pytest.mark.parametrize(
    ("run", "config", "message"),
    [
        (
            {"verl": {ATTENTION: "sdpa"}},
            {},
            "4 GPUs share each sequence, and with the attention 'sdpa'",
        ),
        ({"verl": {"actor_rollout_ref.model": {"use_remove_padding": False}}}, {}, "padding off"),
        ({"verl": {ATTENTION: "sdpa"}, "sequence_parallel": 1}, {}, ""),
        ({"verl": {ATTENTION: "flash_attention_2"}}, {}, ""),
        ({}, {"attn_logit_softcapping": 50}, "which torch's attention kernel lacks"),
        ({}, {"quantization_config": {"quant_method": "fp8"}}, "evaluated but not trained"),
    ],
)
def test_attention_that_would_be_wrong_is_refused(tmp_path, run, config, message):
    found = list(
        infeasible_settings(
            SETTINGS, RUN.model_copy(update=run), shape("qwen3-8b", tmp_path, **config)
        )
    )
    assert [message in problem for problem in found] == [True] * bool(message)


def test_what_cannot_fit_is_refused_unless_the_user_insists(tmp_path):
    run, model = (
        RUN.model_copy(update={"nodes": 1, "gpus_per_node": 1}),
        shape("qwen3-8b", tmp_path),
    )
    with pytest.raises(MetarError, match="will not fit on 1 GPUs of 80 GB"):
        choose_parallelism(model, run, 80)
    assert choose_parallelism(model, run.model_copy(update={"sequence_parallel": 4}), 80) == (
        1,
        1,
        34816,
    )


@given(*(st.integers(1, most) for most in (32, 8, 12, 8)), st.sampled_from([24, 40, 80]))
def test_any_layout_is_one_that_verl_can_use(nodes, gpus, shared, group, memory):
    run = RUN.model_copy(
        update={"nodes": nodes, "gpus_per_node": gpus, "max_response_tokens": 4096}
    )
    model = Shape((10**8,), 2 * 10**8, 40, 768, shared * group, shared, 128, 150000, 40960, {})
    parallelism = choose_parallelism(model, run, memory)
    for size in parallelism[:2]:
        assert model.heads % size == nodes * gpus % size == 0
        assert shared % size == 0 or size % shared == 0
    assert gpus % parallelism.tensor_parallel == 0 or parallelism.tensor_parallel % gpus == 0
    assert parallelism.sequence_parallel * parallelism.tokens_a_gpu >= 2048 + 4096
