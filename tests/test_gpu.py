"""What needs a real GPU: the attention kernel, and verl's update with it."""

import pytest
import torch
import transformers

pytestmark = pytest.mark.gpu

# The attention of Qwen3-8B, of Qwen3-14B and QwQ-32B, and of SmolLM2-135M with a window.
HEADS = [(32, 8, 128, None), (40, 8, 128, None), (9, 3, 64, 4096)]


@pytest.mark.parametrize(("heads", "shared", "width", "window"), HEADS)
def test_the_kernel_agrees_with_plain_attention(capsys, heads, shared, width, window):
    from metar.training.plugins import gpu_check

    shape = {"num_attention_heads": heads, "num_key_value_heads": shared, "head_dim": width}
    gpu_check.check_attention(transformers.MistralConfig(**shape, sliding_window=window))
    assert capsys.readouterr().out.count("differs from plain attention's by 0.") == 4


def test_verls_update_follows_the_plain_policy_gradient(tmp_path, tiny_model, monkeypatch):
    alone = {"RANK": 0, "WORLD_SIZE": 1, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": 0}
    for name, value in (alone | {"METAR_HEARTBEAT": tmp_path / "heartbeat"}).items():
        monkeypatch.setenv(name, str(value))
    from support.actor import PROMPT_TOKENS, actor_for, update

    torch.manual_seed(0)
    shape = {"vocab_size": 2000, "hidden_size": 512, "intermediate_size": 1024}
    heads = {"num_hidden_layers": 2, "num_attention_heads": 8, "num_key_value_heads": 2}
    plain = transformers.Qwen3ForCausalLM(transformers.Qwen3Config(**shape, **heads))
    plain.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_model).save_pretrained(tmp_path)
    sequences = [torch.randint(2000, (length,)) for length in (17, 900, 300, 1500, 40)]
    advantages = [0.5, -0.25, 0.75, 0.5, -1.5]

    worker = actor_for(tmp_path, tokens_a_gpu=2048)
    ours, metrics = update(worker, sequences, advantages)

    right = [
        plain(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])[:, 0]
        for ids in sequences
    ]
    right = [each[PROMPT_TOKENS - 1 :] for each in right]
    torch.testing.assert_close(torch.cat(ours), torch.cat(right), atol=0.03, rtol=0)
    (-torch.cat([a * each for a, each in zip(advantages, right, strict=True)]).mean()).backward()
    norm = torch.nn.utils.get_total_norm(weight.grad for weight in plain.parameters())
    assert metrics["grad_norm"] == pytest.approx(float(norm), rel=0.01)
    trained = dict(worker.engine.get_per_tensor_param()[0])  # as vLLM would get them
    for name, weight in plain.named_parameters():
        if "proj" in name:  # Adam's first step is the sign of the gradient
            step = trained[name].float().cpu() - weight.detach().to(trained[name].dtype)
            assert (step * weight.grad).clamp(max=0).sum() < -20 * (step * weight.grad).relu().sum()
    assert (tmp_path / "heartbeat").exists()
