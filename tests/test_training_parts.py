"""What surrounds verl, without starting it."""

import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import verl.trainer
from hydra import compose, initialize_config_dir
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf
from support.shapes import write_shape
from support.study import settings_with
from verl.trainer.ppo import core_algos
from verl.trainer.ppo.rollout_corr_helper import compute_rollout_correction_and_rejection_mask
from verl.utils.config import omega_conf_to_dataclass, validate_config

from metar.config import verl_keys
from metar.training.accounting import Group
from metar.training.checkpoints import Checkpoints
from metar.training.launch import Launch
from metar.training.metrics import COLUMNS, gauge_of, next_log, read_metrics
from metar.training.overrides import overrides
from metar.training.parallelism import Parallelism
from metar.training.plugins import one_pass  # noqa: F401  (it registers the losses)
from metar.training.plugins import validate_config as config_check
from metar.training.plugins.reward import reward
from metar.training.rehearsal import small_run
from metar.training.rollouts import GroupKeeper, KeptGroup, read_kept_groups

SETTINGS = settings_with(compute={"device": "cuda"})
RUNS = SETTINGS.training.runs
TWO_UPDATES = {"actor_rollout_ref.actor.ppo_mini_batch_size": 128}


@pytest.fixture
def composed(tmp_path):
    def compose_for(run):
        awkward = tmp_path / "my étude/a,b=[c] 'd' \"e\""
        write_shape(run.backbone, awkward)
        launch = Launch(
            SETTINGS, run, awkward, awkward / "data", None, Checkpoints(awkward / "run")
        )
        with initialize_config_dir(
            str(Path(verl.trainer.__path__[0], "config")), version_base=None
        ):
            config = compose("ppo_trainer", overrides(launch, {"address": "auto"}))
        assert config.actor_rollout_ref.model.path == str(awkward)
        return config

    return compose_for


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_verl_accepts_the_papers_runs_and_reads_them_as_table_11(composed, run):
    config = composed(run)
    validate_config(config, use_reference_policy=False, use_critic=False)
    actor, rollout = config.actor_rollout_ref.actor, config.actor_rollout_ref.rollout
    assert (config.data.train_batch_size, actor.ppo_mini_batch_size, rollout.n) == (256, 256, 16)
    assert (rollout.prompt_length, rollout.response_length) == (2048, 32768)
    assert (actor.optim.lr, actor.clip_ratio_low, actor.clip_ratio_high) == (1e-6, 0.2, 0.28)
    assert (actor.use_kl_loss, config.algorithm.use_kl_in_reward) == (False, False)
    assert config.algorithm.norm_adv_by_std_in_grpo is False
    assert config.algorithm.filter_groups.enable != run.name.endswith("no-ds")
    assert config.trainer.use_v1
    parallel = actor.fsdp_config.ulysses_sequence_parallel_size
    assert parallel * actor.ppo_max_token_len_per_gpu >= 2048 + 32768


def test_a_runs_own_keys_reach_verl_and_the_sampler(composed):
    own = {
        "actor_rollout_ref.actor": {"optim.lr": 0.5},
        "+actor_rollout_ref.rollout.engine_kwargs.vllm.x": [1],
        "algorithm.filter_groups.max_inflight_gen_batches": 3,
    }
    config = composed(RUNS[0].model_copy(update={"verl": own, "loggers": ["wandb"]}))
    assert config.actor_rollout_ref.actor.optim.lr == 0.5
    engine = config.actor_rollout_ref.rollout.engine_kwargs.vllm
    assert (engine.x, engine.compilation_config.pass_config.fuse_allreduce_rms) == ([1], False)
    assert config.trainer.v1.sampler.sampler_kwargs.sampler.options.max_in_flight == 3 * 256
    assert config.trainer.logger == ["console", "file", "wandb"]


@pytest.mark.parametrize(("gpus", "helpers"), [(2, 2), (64, 8)])
def test_helper_processes_follow_the_gpus(composed, gpus, helpers):
    config = composed(
        RUNS[0].model_copy(update={"nodes": gpus // 2, "gpus_per_node": 2, "sequence_parallel": 2})
    )
    assert (
        config.reward.num_workers == config.actor_rollout_ref.rollout.agent.num_workers == helpers
    )


def test_the_rehearsal_keeps_the_runs_keys_and_verl_accepts_it(composed):
    actor = {"ppo_mini_batch_size": 64, "optim.weight_decay": 0.3, "fsdp_config.fsdp_size": 8}
    own = {"actor_rollout_ref.actor": actor, "trainer.rollout_data_dir": "dumps"}
    run = RUNS[0].model_copy(update={"verl": own})
    config = composed(small_run(run, Parallelism(4, 2, 8704)))
    validate_config(config, use_reference_policy=False, use_critic=False)
    actor, rollout = config.actor_rollout_ref.actor, config.actor_rollout_ref.rollout
    assert (actor.optim.weight_decay, config.trainer.rollout_data_dir) == (0.3, None)
    assert (actor.fsdp_config.ulysses_sequence_parallel_size, actor.fsdp_config.fsdp_size) == (
        2,
        -1,
    )
    assert (rollout.tensor_model_parallel_size, actor.ppo_max_token_len_per_gpu) == (2, 8704)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("actor_rollout_ref.actor.use_kl_loss", "no", "is true or false, not 'no'"),
        ("actor_rollout_ref.actor.optim.weight_decay", "1e-2", "is a number"),
        (
            "actor_rollout_ref.actor.optim.lr_scheduler_type",
            "linear",
            "assert self.lr_scheduler_type in",
        ),
        ("actor_rollout_ref.rollout.gpu_memory_utilization", 80, "from 0 to 1"),
        ("+actor_rollout_ref.rollout.temprature", 1, "unexpected keyword argument 'temprature'"),
        ("+actor_rollout_ref.model.use_ligre", True, "verl has no .*use_ligre"),
        ("algorithm.adv_estimator", "grpoo", "grpoo"),
        ("algorithm.adv_estimator", "gae", "critic"),
    ],
)
def test_a_value_that_verl_would_misread_is_refused(tmp_path, key, value, message):
    run, backbone = (
        RUNS[0].model_copy(update={"verl": {key: value}}),
        write_shape("qwen3-8b", tmp_path),
    )
    given = overrides(Launch(SETTINGS, run, backbone, tmp_path, None, Checkpoints(tmp_path)), {})
    with pytest.raises(SystemExit, match=message):
        config_check.composed(given)


def test_an_update_is_rounded_up_to_what_three_nodes_can_share(composed):
    actor = composed(RUNS[0].model_copy(update={"nodes": 3})).actor_rollout_ref.actor
    assert (actor.fsdp_config.ulysses_sequence_parallel_size, actor.ppo_mini_batch_size) == (4, 258)


def test_every_pattern_of_keys_names_one_that_verl_has(composed):
    keys = verl_keys.values(OmegaConf.to_container(composed(RUNS[0])))
    keys |= {"hydra": 1, "actor_rollout_ref.model.override_config.rope_theta": 1}
    tables = (
        verl_keys.LOGGING,
        verl_keys.SPEED_AND_MEMORY,
        verl_keys.NEEDING_OLD_LOG_PROBS,
        verl_keys.SETTING_FOR,
        verl_keys.REASON_AGAINST,
    )
    for pattern in (pattern for table in tables for pattern in table):
        assert any(verl_keys.matches(key, pattern) for key in keys), pattern


def test_verls_advantage_and_loss_are_the_papers_equation_6(composed):
    config = composed(RUNS[0].model_copy(update={"verl": TWO_UPDATES}))
    random = torch.Generator().manual_seed(0)
    actor, rewards, groups = config.actor_rollout_ref.actor, [1, 0, 0, 0, 1, 1, 0, 1], "aaaabbbb"
    lengths = torch.tensor([3, 6, 1, 4, 2, 5, 6, 2])
    mask = (torch.arange(6) < lengths[:, None]).float()
    old = -torch.rand(8, 6, generator=random)
    new = old + torch.rand(8, 6, generator=random) - 0.5  # ratios on both sides of both clips
    scores = torch.zeros(8, 6).index_put(
        (torch.arange(8), lengths - 1), torch.tensor(rewards).float()
    )
    advantages, _ = core_algos.get_adv_estimator_fn(config.algorithm.adv_estimator)(
        scores,
        mask,
        np.array(list(groups)),
        norm_adv_by_std_in_grpo=config.algorithm.norm_adv_by_std_in_grpo,
    )
    loss, _ = core_algos.get_policy_loss_fn(actor.policy_loss.loss_mode)(
        old, new, advantages, mask, actor.loss_agg_mode, omega_conf_to_dataclass(actor)
    )
    objective = 0
    for i, length in enumerate(lengths):
        advantage = rewards[i] - {"a": 1 / 4, "b": 3 / 4}[groups[i]]
        assert advantages[i, :length].tolist() == [advantage] * length
        for ratio in (new - old)[i, :length].exp().tolist():
            objective += min(ratio * advantage, min(max(ratio, 1 - 0.2), 1 + 0.28) * advantage)
    assert -loss.item() == pytest.approx(objective / lengths.sum().item(), abs=1e-6)


@pytest.mark.parametrize("recipe", ["paper", "async", "fast"])
def test_one_pass_has_the_gradient_of_verls_two(composed, recipe):
    one, two = (
        composed(RUNS[0].model_copy(update={"recipe": recipe, "verl": keys}))
        for keys in ({}, TWO_UPDATES)
    )
    corrections = [config.algorithm.rollout_correction for config in (one, two)]
    assert [correction.bypass_mode for correction in corrections] == [True, False]
    assert one.actor_rollout_ref.rollout.n == (4 if recipe == "fast" else 16)
    random = torch.Generator().manual_seed(0)
    sampled, now, advantages = -3 * torch.rand(3, 8, 6, generator=random)
    mask = torch.arange(6) < torch.tensor([3, 6, 1, 4, 2, 5, 6, 2])[:, None]
    weights, _, _ = compute_rollout_correction_and_rejection_mask(
        now, sampled, mask.float(), corrections[1].rollout_is, corrections[1].rollout_is_threshold
    )
    assert (weights is None) == (recipe == "paper")

    def gradient(config, old, weights):
        actor, log_prob = config.actor_rollout_ref.actor, now.clone().requires_grad_()
        loss, _ = core_algos.get_policy_loss_fn(actor.policy_loss.loss_mode)(
            old_log_prob=old,
            log_prob=log_prob,
            advantages=advantages + 1.5,
            response_mask=mask,
            loss_agg_mode=actor.loss_agg_mode,
            config=omega_conf_to_dataclass(actor),
            rollout_is_weights=None if weights is None else weights.batch["rollout_is_weights"],
        )
        return torch.autograd.grad(loss, log_prob)[0]

    torch.testing.assert_close(gradient(one, sampled, None), gradient(two, now, weights))


@pytest.mark.parametrize(
    ("response", "prompt_opens_reasoning", "expected"),
    [
        ("<think>hmm</think><answer>The Bikes</answer>", False, 1),
        ("hmm</think><answer>bicycle</answer>", True, 1),
        ("perhaps <answer>bicycle</answer>, or", True, 0),
        ("<think>perhaps <answer>bicycle</answer>, or", False, 0),
        ("<answer>bicycle</answer><answer>car</answer>", False, 0),
        ("<answer>car</answer> or <answer>bicycle</answer>", False, 0),
        ("<answer>bicycle</answer> between <answer> and </answer> as asked", False, 1),
        ("bicycle", False, 0),
    ],
)
def test_reward(tiny_model, tmp_path, response, prompt_opens_reasoning, expected):
    backbone = shutil.copytree(tiny_model, tmp_path / "backbone")
    with (backbone / "chat_template.jinja").open("a") as template:
        template.write("<think>\n" * prompt_opens_reasoning)
    extra = {"aliases": ["bike"]}
    given = response, "bicycle", extra, "normalised", str(backbone)
    assert reward(*given, format_only=False) == {"score": expected, "acc": expected}
    is_well_formed = expected or "car" in response
    assert reward(*given, format_only=True) == {"score": is_well_formed, "acc": expected}


def test_the_backbones_template_arguments_reach_the_prompts_and_the_reward(tiny_model, tmp_path):
    backbone = write_shape("qwen3-8b", shutil.copytree(tiny_model, tmp_path / "backbone"))
    settings = settings_with(
        compute={"device": "cuda"}, models={"qwen3-8b": {"chat_template_kwargs": {"quick": True}}}
    )
    given = overrides(
        Launch(settings, RUNS[0], backbone, tmp_path, None, Checkpoints(tmp_path)), {}
    )
    assert "+data.apply_chat_template_kwargs.quick=true" in given
    assert "+reward.custom_reward_function.reward_kwargs.chat_template_kwargs.quick=true" in given
    shutil.copy(tiny_model / "config.json", backbone)
    with (backbone / "chat_template.jinja").open("a") as template:
        template.write("{% if not quick %}<think>{% endif %}")
    response = "<answer>cat</answer>", "cat", {"aliases": []}, "exact", str(backbone), False
    assert (reward(*response)["acc"], reward(*response, {"quick": True})["acc"]) == (0, 1)


def test_the_later_attempt_at_a_step_counts_and_a_torn_line_does_not(tmp_path):
    for value, steps in enumerate([(1, 2, 3), (3, 5)]):
        lines = [
            json.dumps({"step": s, "data": dict.fromkeys(COLUMNS.values(), value)}) for s in steps
        ]
        next_log(tmp_path).write_text("\n".join([*lines, '{"step": 6, "da']))
    assert read_metrics(tmp_path)["step", "rollouts"].rows() == [(1, 0), (2, 0), (3, 1), (5, 1)]


def test_a_step_with_no_accuracy_shows_the_last_one(tmp_path):
    rows = [{"step": 1, "data": {"metar/accuracy": 0.25}}, {"step": 2, "data": {}}]
    next_log(tmp_path).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    assert gauge_of(tmp_path, RUNS[0], 2).accuracy == 0.25


@given(st.permutations(range(12)), st.integers(1, 12))
def test_the_groups_kept_do_not_depend_on_which_finish_first(tmp_path_factory, order, at_once):
    folder = tmp_path_factory.getbasetemp() / "kept groups"  # each example runs step 2 again
    keeper = GroupKeeper(lambda name, kind: KeptGroup(kind, [], name, []))
    for numbers in itertools.batched(order, at_once, strict=False):
        keeper.offer_dropped({f"{n:02}": Group(2, n % 3, n % 3, 10) for n in numbers})
    keeper.offer("trained", [f"{n:02}" for n in order if n % 3 == 1])
    keeper.save(folder, 2)
    kept = [(step, group.kind, group.answer) for step, group in read_kept_groups(folder, 3)]
    assert kept == [
        (2, "trained", "01"),
        (2, "trained", "04"),
        (2, "all_right", "02"),
        (2, "all_wrong", "00"),
    ]
    assert not list(read_kept_groups(folder, 1))  # as when `steps` is lowered
