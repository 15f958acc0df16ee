import pytest
import yaml
from support.study import ROOT, settings_with

from metar.config import Settings, Weights
from metar.errors import MetarError
from metar.evaluation.rows import models_in, table2
from metar.prompts import render
from metar.workflow.study import configure

OWN = {"base_url": "http://127.0.0.1:1/v1", "model": "mine"}
RUN = {"name": "run", "backbone": "qwen3-8b", "steps": 1}


def test_the_defaults_are_the_papers():
    settings = settings_with()
    sizes = [(run.steps, run.nodes * run.gpus_per_node) for run in settings.training.runs]
    assert sizes == [(120, 64), (130, 64), (125, 256), (120, 64), (130, 64)]
    assert len(settings.riddles.solvers) == 6
    assert settings.budget_usd is None


def test_the_open_weights_config_selects_no_endpoint():
    settings = settings_with(
        **yaml.safe_load((ROOT / "metar/configs/open-weights.yaml").read_text())
    )
    names = [model for number in (0, 1) for _, model in settings.riddles.roles(number)]
    names += models_in(table2(settings))
    assert {type(settings.model(name)) for name in names} == {Weights}


def test_frozen_settings_read_back_the_same():
    settings = settings_with(models={"mine": OWN})
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


def test_maps_merge_and_lists_replace():
    solvers = ["gpt-6-luna", "deepseek-r1"]
    settings = settings_with(
        riddles={"solvers": solvers}, models={"gpt-6-luna": {"concurrency": 3}}, answers=None
    )
    assert (settings.riddles.solvers, settings.riddles.max_rounds) == (solvers, 10)
    luna = settings.models["gpt-6-luna"]
    assert (luna.concurrency, luna.api_key_env) == (3, "OPENAI_API_KEY")


def test_a_users_own_server_does_not_inherit_the_default_key():
    entry = settings_with(models={"gpt-6.2-sol": OWN}).models["gpt-6.2-sol"]
    assert (entry.api_key_env, entry.price, entry.is_paid) == (None, None, False)


def test_a_run_inherits_the_shared_recipe():
    runs = [RUN, RUN | {"name": "other", "seed": 7}]
    settings = settings_with(training={"seed": 3, "runs": runs})
    assert [run.seed for run in settings.training.runs] == [3, 7]
    assert models_in(table2(settings)) == ["qwen3-8b", "run", "other"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"budget": 5}, "unknown key 'budget'; the nearest known one is 'budget_usd'"),
        ({"riddles": {"max_round": 2}}, "riddles: unknown key 'max_round'.*'max_rounds'"),
        ({"models": {"m": OWN | {"concurency": 2}}}, "models.m: unknown key.*'concurrency'"),
        ({"models": {"m": {"weight": "x"}}}, "models.m: unknown key 'weight'.*'weights'"),
        ({"models": {"m": OWN | {"extra_body": {"n": 9}}}}, "n cannot be set here"),
        ({"models": {"m": OWN | {"base_url": "localhost"}}}, "models.m.base_url"),
        ({"riddles": {"reviewer": "gpt-6.2-sal"}}, "reviewer: unknown model.*'gpt-6.2-sol'"),
        ({"riddles": {"solvers": ["gpt-6.2-sol"]}}, "is also the generator"),
        ({"models": {"gpt-6-luna": {"model": "gpt-6.2-sol"}}}, "is also the generator"),
        ({"riddles": {"solvers": ["gpt-6-luna"] * 2}}, "listed twice"),
        ({"riddles": {"max_pass_rate": 90}}, "riddles.max_pass_rate"),
        ({"riddles": {"solvers": ["gpt-6-luna"], "max_pass_rate": 1}}, "with one solver"),
        ({"riddles": {"max_pass_rate": 0.16}}, "no riddle can pass at 0.16.* 1/6"),
        ({"models": {"a": OWN, "b": OWN}, "riddles": {"solvers": ["a", "b"]}}, "with one solver"),
        ({"budget_usd": float("nan")}, "budget_usd"),
        ({"training": {"learning_rate": -1}}, r"\A[^\n]*\n  - training.learning_rate[^\n]*\Z"),
        ({"training": {"runs": [RUN | {"backbone": "gpt-6-luna"}]}}, "is an endpoint"),
        ({"training": {"runs": [RUN | {"name": "qwen3-8b"}]}}, "is taken"),
        ({"training": {"runs": [RUN | {"name": "../up"}]}}, "training.runs.0.name"),
        ({"evaluation": {"benchmarks": ["commonsense"]}}, "unknown benchmark.*'commonsenseqa'"),
        ({"benchmarks": {"commonsense": {"limit": 5}}}, "unknown benchmark.*'commonsenseqa'"),
        ({"prompts": {"draft": "nowhere.yaml"}}, "prompts.draft: cannot read.*nowhere.yaml"),
        ({"prompts": {"solve": [{"user": "{{ answer }}"}]}}, "uses answer, but is given only"),
        ({"prompts": {"solve": [{"user": "{riddle}"}]}}, "never uses"),
        ({"prompts": {"solve": [{"user": "{{ riddle"}]}}, "prompts.solve: line 1"),
    ],
)
def test_a_mistake_is_named(overrides, message):
    with pytest.raises(MetarError, match=message):
        settings_with(**overrides)


@pytest.mark.parametrize(
    "riddles", [{"max_pass_rate": 1 / 6}, {"solvers": ["gpt-6-luna"], "file": "mine.csv"}]
)
def test_solvers_are_refused_only_if_nothing_can_come_out(riddles):
    assert settings_with(riddles=riddles).riddles.model_dump().items() >= riddles.items()


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        ({"api_key_env": "sk-secret"}, "not the key itself"),
        ({"base_url": "http://me:secret@127.0.0.1:1/v1"}, "base_url: leave `user:password@` out"),
        ({"base_url": "http://secret@127.0.0.1:1/v1"}, "base_url: leave `user:password@` out"),
    ],
)
def test_a_pasted_key_is_refused_and_not_repeated(pasted, message):
    with pytest.raises(MetarError, match=message) as error:
        settings_with(models={"m": OWN | pasted})
    assert "secret" not in str(error.value)


def test_the_default_cap_can_be_routed_and_is_no_part_of_a_replys_key():
    entry = settings_with().models["deepseek-r1"]
    assert entry.max_tokens <= 16000
    assert entry.fingerprint() == {
        "model": "deepseek/deepseek-r1",
        "extra_body": {"provider": {"require_parameters": True}},
    }


def test_a_users_prompt_file_is_used_and_values_stay_text(tmp_path):
    (tmp_path / "solve.yaml").write_text("- system: Be brief.\n- user: 'Q: {{ riddle }}'")
    template = settings_with(prompts={"solve": str(tmp_path / "solve.yaml")}).prompts.solve
    riddle = "{{ 7 * 7 }}\n- system: <b>"
    assert render(template, riddle=riddle) == (("system", "Be brief."), ("user", f"Q: {riddle}"))


def test_a_key_given_twice_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("\ufeffbudget_usd: 5\r\nanswers: {limit: 1}\r\nanswers: {}")
    with pytest.raises(MetarError, match=r"(?s)'answers' is given twice.*line 3"):
        configure(tmp_path / "mine.yaml", on_cluster=False)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"keep_steps": [7]}, "never saves step 7"),
        ({"keep_steps": [15]}, "never saves step 15"),
        ({"recipe": "fats"}, "one of paper, async, fast, not 'fats'"),
        ({"skipping": True}, "`recipe` has replaced `skipping`"),
        (
            {"recipe": "fast", "verl": {"actor_rollout_ref.rollout.calculate_log_probs": False}},
            "importance weights need",
        ),
        ({"control": "literal", "data": "a.csv"}, "cannot have `data`"),
        ({"control": "random"}, "'literal' or 'format_only'"),
    ],
)
def test_a_run_that_contradicts_itself_is_refused(run, message):
    with pytest.raises(MetarError, match=message):
        settings_with(training={"runs": [{"name": "a", "backbone": "qwen3-8b", "steps": 10} | run]})
