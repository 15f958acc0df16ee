"""Weights in the process, held against transformers' own generation."""

import shutil
from collections import Counter

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rounds import outcomes, play
from support.tiny_model import untrained

from metar.errors import MetarError
from metar.models import ModelClient, Request, decoding
from metar.models.decoding import Task, generate
from metar.models.weights import fetch_weights, read_manifest
from metar.progress import Progress
from metar.prompts import Message
from metar.riddles.review import review

MODEL = untrained().double()
HELLO = (Message("user", "a b c"),)


@settings(max_examples=40)
@given(
    prompts=st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=9), min_size=1, max_size=9),
    limits=st.tuples(*(st.integers(1, 12) for _ in range(4))),
)
def test_packed_replies_equal_those_made_one_by_one(prompts, limits):
    with pytest.MonkeyPatch.context() as patch:
        names = ("MAX_ROWS", "PROMPT_SLOTS", "REPLY_SLOTS", "PREFILL_CHUNK")
        for name, limit in zip(names, limits, strict=True):
            patch.setattr(decoding, name, limit)
        replies = dict(generate(MODEL, [Task(prompt, 6, temperature=0) for prompt in prompts], {0}))
    for index, prompt in enumerate(prompts):
        alone = MODEL.generate(torch.tensor([prompt]), max_new_tokens=6, do_sample=False)
        assert replies[index] == alone[0, len(prompt) :].tolist()


def test_a_shared_prefix_is_computed_once_even_across_batches():
    fed = []
    embedding = MODEL.get_input_embeddings()
    tasks = [Task([5] * 100 + [a, b], 1) for a in range(10) for b in range(20)]
    with embedding.register_forward_hook(lambda _, inputs, __: fed.append(inputs[0].numel())):
        assert len(list(generate(MODEL, tasks, {0}))) == 200
    assert sum(fed) <= 100 + 10 + 200 + 3  # three batches begin inside a branch


@pytest.mark.parametrize("limits", [{}, {"top_k": 3}, {"top_p": 0.6}])
def test_samples_follow_the_models_distribution(limits):
    scores = MODEL(torch.tensor([[1, 2]])).logits[:, -1].detach() / 1.5
    if "top_k" in limits:
        scores = transformers.TopKLogitsWarper(3)(None, scores)
    if "top_p" in limits:
        scores = transformers.TopPLogitsWarper(0.6)(None, scores)
    tasks = [Task([1, 2], 1, temperature=1.5, seed=seed, **limits) for seed in range(4000)]
    drawn = Counter(reply[0] for _, reply in generate(MODEL, tasks, {0}))
    for token, probability in enumerate(scores.softmax(-1)[0].tolist()):
        assert drawn[token] / 4000 == pytest.approx(probability, abs=0.025 if probability else 0)


def test_a_sample_does_not_depend_on_its_batch():
    tasks = [Task([1, 2, seed % 3], 8, seed=seed) for seed in range(10)]
    together = dict(generate(MODEL, tasks, {0}))
    assert [together[i] for i in range(10)] == [next(generate(MODEL, [t], {0}))[1] for t in tasks]


def client(study, folder, **sampling):
    study.set("models.tiny", {"weights": str(folder), "sampling": sampling})
    fetch_weights(study.settings, "tiny")
    return ModelClient(study.settings, "test")


def test_repeats_differ_and_a_reply_can_be_begun_or_cut_off(study, tiny_model):
    replies = client(study, tiny_model).ask_all(
        [Request("test", "tiny", HELLO, n) for n in range(16)]
    )
    assert {reply.text for reply in replies} == {"<answer> cat </answer>", "<answer> dog </answer>"}
    begun = Request("test", "tiny", (*HELLO, Message("assistant", "<answer> dog")))
    assert client(study, tiny_model).ask_all([begun])[0].text == "<answer> dog</answer>"
    (short,) = client(study, tiny_model, max_tokens=2).ask_all([Request("test", "tiny", HELLO)])
    assert (short.finish_reason, short.input_tokens, short.output_tokens) == ("length", 6, 2)


def test_the_context_and_the_templates_arguments_shape_a_reply(study, tiny_model):
    copy = shutil.copytree(tiny_model, study.folder / "copy")
    with (copy / "chat_template.jinja").open("a") as template:
        template.write("{% if begun %}<answer> dog {% endif %}")

    def reply(**keys):
        study.set("models.tiny", {"weights": str(copy), **keys})
        fetch_weights(study.settings, "tiny")
        return ModelClient(study.settings, "test").ask_all([Request("test", "tiny", HELLO)])[0]

    assert reply().output_tokens == 4
    assert reply(max_model_len=8).output_tokens == 2
    assert reply(chat_template_kwargs={"begun": True}).text == "</answer>"


def test_replies_follow_the_weights_and_not_their_path(study, tiny_model, monkeypatch):
    loaded, load = [], decoding.load_model
    monkeypatch.setattr(
        decoding, "load_model", lambda folder: loaded.append(folder) or load(folder)
    )
    copy = shutil.copytree(tiny_model, study.folder / "copy")
    for folder in (tiny_model, copy):
        client(study, folder, max_tokens=4).ask_all([Request("test", "tiny", HELLO)])
    assert loaded == [tiny_model]
    untrained().save_pretrained(copy)
    client(study, copy, max_tokens=4).ask_all([Request("test", "tiny", HELLO)])
    assert loaded == [tiny_model, copy]


@pytest.mark.parametrize(("margin", "accepted"), [(-100, True), (100, False)])
def test_the_review_margin_decides(study, tiny_model, margin, accepted):
    study.config["riddles"] |= {"reviewer": "tiny", "review_margin": margin}
    opened = client(study, tiny_model)
    (verdicts,) = opened.run(
        lambda r: review(opened, r, ["cat", "dog"]), ["a b"], Progress("", 1, "")
    )
    assert [verdict.accepted for verdict in verdicts] == [accepted] * 2


def test_a_hub_model_stays_at_the_commit_of_its_first_use(study, tiny_model, monkeypatch):
    newest = ["first"]

    def snapshot_download(revision, **options):
        return shutil.copytree(
            tiny_model, study.folder / (revision or newest[0]), dirs_exist_ok=True
        )

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    client(study, "some/model")
    newest[0] = "second"
    assert read_manifest(client(study, "some/model").settings, "tiny").identity == "first"
    study.set("models.tiny.revision", "second")
    fetch_weights(study.settings, "tiny")
    assert read_manifest(study.settings, "tiny").identity == "second"


def test_what_cannot_run_is_named(study, tiny_model):
    with pytest.raises(MetarError, match=r"models\.tiny: .*nowhere is not a folder"):
        client(study, study.folder / "nowhere")
    with pytest.raises(MetarError, match="reads 512 tokens"):
        client(study, tiny_model).ask_all([Request("test", "tiny", (Message("user", "a " * 600),))])
    transformers.T5Config().save_pretrained(study.folder / "t5")
    with pytest.raises(MetarError, match="only decoder models"):
        decoding.load_model(study.folder / "t5")


def test_weights_mix_with_endpoints_and_each_takes_one_batch_a_stage(study, tiny_model, caplog):
    caplog.set_level("INFO")
    client(study, tiny_model, max_tokens=6, temperature=0)
    study.set("riddles.solvers", ["strong", "tiny"])
    study.set("prompts.solve", [{"user": "{{ riddle }}"}])
    (path,) = play(study, [f"thing {number}" for number in range(30)])
    assert set(outcomes(path).values()) == {"PASS"}
    assert [m for m in caplog.messages if m.startswith("tiny")] == ["tiny: 30 new requests, on cpu"]
