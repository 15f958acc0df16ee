"""Packed sequences and sequence parallelism, held against plain attention on each sequence.

Only the two kernels under torch's `varlen_attn` are stand-ins. The rehearsal tries the real ones.
"""

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from verl.utils import ulysses
from vllm_on_cpu import flash_attention  # noqa: F401

from metar.training.plugins import attention, gpu_check, log_probs

SMALL = {
    "vocab_size": 50,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "head_dim": 8,
    "initializer_range": 0.3,
    "use_cache": False,
}
WINDOW = {"use_sliding_window": True, "sliding_window": 3, "max_window_layers": 1}
CONFIGS = [
    transformers.LlamaConfig(**SMALL, num_key_value_heads=4),
    transformers.Qwen2Config(**SMALL, num_key_value_heads=1),  # fewer than the processes
    transformers.Qwen3Config(**SMALL, num_key_value_heads=2, **WINDOW),
]


torch.set_num_threads(1)  # on busy cores, two threads take a hundred times as long


def model_with(config, implementation):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(
        config, attn_implementation=implementation
    )
    model.gradient_checkpointing_enable({"use_reentrant": False})
    return model.train()


def gradients(model, logits):
    return torch.autograd.grad(logits.sin().sum(), list(model.parameters()))


def assert_as_plain(config, lengths, parts=1):
    """As verl does it: pad the row to a multiple of the processes, and give each its share."""
    ids = torch.randint(50, (1, sum(lengths)), generator=torch.Generator().manual_seed(1))
    plain = model_with(config, "eager")
    right = torch.cat([plain(each).logits for each in ids.split(lengths, 1)], 1)
    right_gradients = gradients(plain, right)

    positions = torch.cat([torch.arange(length) for length in lengths])[None]
    if parts > 1:
        ids, positions, padding = ulysses.ulysses_pad_and_slice_inputs(ids, positions, parts)
    packed = model_with(config, "packed")
    logits = packed(ids, position_ids=positions).logits
    if parts > 1:
        logits = ulysses.gather_outputs_and_unpad(logits, 1, 1, padding, grad_scaler=False)
    torch.testing.assert_close(logits, right, atol=1e-4, rtol=1e-4)
    for ours, expected in zip(gradients(packed, logits), right_gradients, strict=True):
        if parts > 1:
            torch.distributed.all_reduce(ours)
        torch.testing.assert_close(ours, expected, atol=2e-3, rtol=2e-3)


@settings(max_examples=20)
@given(st.sampled_from(CONFIGS), st.lists(st.integers(1, 9), min_size=1, max_size=4))
def test_packed_sequences_do_not_see_each_other(config, lengths):
    assert_as_plain(config, lengths)


def test_padded_rows_need_no_mask():
    ids, positions = torch.tensor([[3, 4, 5], [6, 0, 0]]), torch.tensor([[0, 1, 2], [0, 0, 0]])
    mask = ids > 0
    packed, plain = (
        model_with(CONFIGS[0], name)(ids, attention_mask=mask, position_ids=positions).logits[mask]
        for name in ("packed", "eager")
    )
    torch.testing.assert_close(packed, plain)


def one_of_two(rank, folder):
    torch.distributed.init_process_group("gloo", f"file://{folder}/meet", world_size=2, rank=rank)
    ulysses.set_ulysses_sequence_parallel_group(torch.distributed.group.WORLD)
    for config in CONFIGS:
        for lengths in ([12], [5, 1, 9], [4, 4]):
            assert_as_plain(config, lengths, parts=2)
    (folder / f"passed-{rank}").touch()


def test_two_processes_share_the_sequences(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(one_of_two, (tmp_path,), nprocs=2)
    assert len(list(tmp_path.glob("passed-*"))) == 2


@pytest.mark.parametrize(
    ("fault", "seen_in"),
    [
        (
            lambda real, q, k, v, *a, **o: real(q, k, v, *a, **o | {"window_size": (-1, -1)}),
            "output",
        ),
        (lambda real, q, k, v, *a, **o: real(q, 2 * k - k.detach(), v, *a, **o), "of the keys"),
        (lambda real, *a, **o: real(*a, **o) * torch.nan, "output"),
    ],
)
def test_the_rehearsal_stops_at_a_wrong_kernel(monkeypatch, capsys, fault, seen_in):
    monkeypatch.setattr(gpu_check, "get_device_name", lambda: "cpu")
    gpu_check.check_attention(CONFIGS[2])
    real = attention.varlen_attn
    monkeypatch.setattr(attention, "varlen_attn", lambda *a, **o: fault(real, *a, **o))
    with pytest.raises(SystemExit, match="would learn wrongly"):
        gpu_check.check_attention(CONFIGS[2])
    assert seen_in in capsys.readouterr().out.splitlines()[-1]


def test_the_rehearsals_copy_has_each_kind_of_layer_and_its_own_output_layer(tmp_path, tiny_model):
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
    layers = {"num_hidden_layers": 6, "decoder_sparse_step": 2, "num_key_value_heads": 2}
    config = transformers.Qwen3MoeConfig(**SMALL | experts | layers, tie_word_embeddings=False)
    transformers.Qwen3MoeForCausalLM(config).save_pretrained(tmp_path / "real")
    transformers.AutoTokenizer.from_pretrained(tiny_model).save_pretrained(tmp_path / "real")
    gpu_check.shrink(tmp_path / "real", tmp_path / "copy")
    copy = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "copy")
    assert [hasattr(layer.mlp, "experts") for layer in copy.model.layers] == [False, True]
    assert copy.lm_head.weight is not copy.model.embed_tokens.weight


def test_log_probabilities_in_chunks_are_exact(monkeypatch):
    monkeypatch.setattr(log_probs, "CHUNK_TOKENS", 4)
    logits, labels = (
        (5 * torch.randn(2, 7, 50)).bfloat16().requires_grad_(),
        torch.randint(50, (2, 7)),
    )
    ours = log_probs.log_probabilities(logits, labels)
    right = logits.float().log_softmax(-1).gather(-1, labels[..., None])[..., 0]
    torch.testing.assert_close(ours, right)
    torch.testing.assert_close(*(torch.autograd.grad(x.exp().sum(), logits) for x in (ours, right)))
