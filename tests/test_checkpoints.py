"""Which checkpoints a run takes for its own, and which it keeps."""

import polars as pl
import pytest
from support.tiny_model import train_tiny

from metar import paths
from metar.errors import MetarError
from metar.files import digest
from metar.models.weights import fetch_weights, read_manifest
from metar.training.checkpoints import (
    Checkpoints,
    check_kept_steps,
    checkpoints_of,
    is_finished,
    link_older_name,
)

ROWS = [{"prompt": "a"}]


@pytest.fixture
def study(study, tiny_model):
    train_tiny(study, tiny_model)
    fetch_weights(study.settings, "tiny")
    study.data = study.results / "training/trained/data.parquet"
    study.data.parent.mkdir(parents=True)
    pl.DataFrame(ROWS).write_parquet(study.data)
    return study


def own(study):
    return checkpoints_of(study.settings, study.settings.runs["trained"], study.data)


def save(checkpoints, *steps):
    for step in steps:
        (actor := checkpoints.at(step) / "actor").mkdir(parents=True)
        for file in (actor / "model_0.pt", actor / "optim_0.pt", actor.parent / "data.pt"):
            file.touch()
    (checkpoints.folder / "latest_checkpointed_iteration.txt").write_text(str(steps[-1]))


@pytest.mark.parametrize(
    ("key", "value", "is_same"),
    [
        ("sequence_parallel", 8, True),
        ("loggers", ["wandb"], True),
        ("test_every", 1, True),
        ("seed", 1, False),
        ("recipe", "async", False),
        ("recipe", "fast", False),
        ("verl", {"a": 1}, False),
        ("verl", {"trainer": {"rollout_data_dir": "dumps"}}, True),
        ("verl", {"actor_rollout_ref.rollout.gpu_memory_utilization": 0.6}, True),
        ("verl", {"actor_rollout_ref.rollout": {"enforce_eager": True, "top_p": 0.9}}, False),
    ],
)
def test_only_what_shapes_the_weights_starts_anew(study, key, value, is_same):
    save(own(study), 6)
    study.set(f"training.{key}", value)
    assert is_finished(study.settings, study.settings.runs["trained"]) == is_same


def test_the_same_rows_written_again_are_the_same_run_and_other_rows_are_not(study):
    before = own(study)
    pl.DataFrame(ROWS).write_parquet(study.data, compression="gzip")
    assert own(study) == before
    pl.DataFrame([{"prompt": "b"}]).write_parquet(study.data)
    assert own(study) != before


def test_a_renamed_run_goes_on_but_two_of_one_recipe_never_share_a_folder(study):
    save(first := own(study), 4)
    runs = [
        {"name": name, "backbone": "tiny", "steps": n}
        for name, n in zip("abc", (6, 8, 4), strict=True)
    ]
    study.set("training.runs", runs)
    a, b, c = (
        checkpoints_of(study.settings, run, study.data) for run in study.settings.runs.values()
    )
    assert a == c == first and b.latest() == 0


def test_a_step_that_was_once_the_end_keeps_its_weights(study):
    save(checkpoints := own(study), 5, 6)
    checkpoints.mark_as_an_end(6)
    save(checkpoints, 8)
    checkpoints.prune(keep=[])
    assert own(study) == checkpoints
    assert [checkpoints.has(step) for step in (5, 6, 8)] == [False, True, True]


def test_thinking_or_not_is_another_run(study):
    save(own(study), 6)
    study.set("models.tiny.chat_template_kwargs", {"enable_thinking": False})
    assert own(study).latest() == 0


def stored_by_0_2_1(study, verl):
    recipe = study.settings.runs["trained"].fingerprint() | {"verl": verl}
    name = digest(
        [[recipe, "cpu", "normalised", read_manifest(study.settings, "tiny").identity], ROWS]
    )
    save(Checkpoints(study.settings.cache / "checkpoints/trained" / name), 6)
    study.set("training.verl", verl)


def test_a_run_that_was_hashed_with_a_logging_key_is_found_with_it_and_then_without(study):
    stored_by_0_2_1(study, {"trainer.rollout_data_dir": "dumps", "data": {"shuffle": False}})
    assert own(study).latest() == 6
    link_older_name(study.settings, study.settings.runs["trained"], study.data)
    study.set("training.verl", {"data": {"shuffle": False}})
    assert own(study).latest() == 6


def test_a_run_that_was_finished_with_skipping_is_found_but_not_trained_on(study):
    recipe = study.settings.runs["trained"].fingerprint() | {"skipping": True}
    identity = read_manifest(study.settings, "tiny").identity
    name = digest([[recipe, "cpu", "normalised", identity], ROWS])
    save(Checkpoints(study.settings.cache / "checkpoints/trained" / name), 6)
    study.set("training.recipe", "skipping")

    def problems():
        job = study.job("train", run="trained")
        return "\n".join(job.step.problems(job))

    assert own(study).latest() == 6 and not problems()
    study.config["training"]["runs"][0]["steps"] = 7
    assert "Set `steps: 6`, the last one saved" in problems()


def test_the_estimate_says_when_it_cannot_yet_find_a_runs_checkpoints(study):
    def notes(*pending):
        job = study.job("train", run="trained", pending=pending)
        return "".join(job.step.notes(job))

    data = paths.TRAINING_DATA.fill(run="trained")
    assert not notes(data)
    save(own(study), 6)
    assert "estimated from its first step" in notes(data) and not notes()


def test_a_finished_run_keeps_a_key_that_is_now_refused_unless_it_is_lora(study):
    stored_by_0_2_1(study, {"trainer.v1.trainer_mode": "colocate_async"})
    assert own(study).latest() == 6
    study.set("training.verl", {})
    stored_by_0_2_1(study, {"actor_rollout_ref.model.lora_rank": 8})
    with pytest.raises(MetarError, match="set `lora` instead"):
        own(study)


@pytest.mark.parametrize(
    ("verl", "reason"),
    [
        ({"actor_rollout_ref": {"model": {"lora_rank": 8}}}, "set `lora` instead"),
        ({"++actor_rollout_ref.model.lora": {"rank": 8}}, "set `lora` instead"),
        ({"trainer.v1.trainer_mode": "colocate_async"}, "set `recipe` instead"),
        ({"actor_rollout_ref.model.use_fused_kernels": True}, "long update has not hung"),
        ({"trainer.use_v1": False}, "own sampler"),
        ({"trainer.total_training_steps": 2}, "set the run's `steps` instead"),
        ({"data.train_batch_size": 2}, "set `batch_size` instead"),
        ({"custom_reward_function.path": "mine.py"}, "verl ignores it"),
        ({"+trainer.sav_freq": 1}, "would read no new key"),
        ({"~data.seed": 1}, "names joined by dots"),
        ({"+actor_rollout_ref.model.override_config.rope_theta": 1}, "vLLM would not get"),
    ],
)
def test_a_key_that_would_do_harm_or_nothing_is_refused(study, verl, reason):
    study.set("training.verl", verl)
    with pytest.raises(MetarError, match=f"training.verl: .* is refused: .*{reason}"):
        own(study)


def test_pruning_keeps_the_latest_whole_and_the_chosen_weights(study):
    save(checkpoints := own(study), 1, 2, 3, 4)
    (checkpoints.at(5) / "actor").mkdir(parents=True)  # being written
    (checkpoints.folder / "latest_checkpointed_iteration.txt").write_text(
        ""
    )  # as a full disk leaves it
    checkpoints.prune(keep=[2])
    left = {
        str(path.relative_to(checkpoints.folder))[12:]
        for path in checkpoints.folder.glob("*/actor/*")
    }
    assert left == {"2/actor/model_0.pt", "4/actor/model_0.pt", "4/actor/optim_0.pt"}
    assert [checkpoints.has(step) for step in range(1, 6)] == [False, True, False, True, False]
    with pytest.raises(MetarError, match=r"steps \[3\] were pruned"):
        check_kept_steps(
            study.settings.runs["trained"].model_copy(update={"keep_steps": [2, 3, 5]}), checkpoints
        )
