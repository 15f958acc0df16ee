"""Each recipe in real verl, on responses of any length up to hundreds of tokens."""

import json
import subprocess
from contextlib import suppress

import psutil
import pytest
from support import tiny_model
from support.pretend_gpus import use_pretend_gpus
from support.slurm_cluster import wait_until

from metar.training.accounting import GROUP_KINDS
from metar.training.checkpoints import Checkpoints
from metar.training.metrics import read_metrics
from metar.training.sampling import SAVED_AS

pytestmark = pytest.mark.xdist_group("ray")

METRICS = "results/training/trained/metrics.parquet"
STEPS, BATCH, GROUP, MAX_TOKENS = 10, 4, 8, 300


@pytest.fixture
def study(study):
    """A model of random weights, which stops by chance. It is right if it stops early enough."""
    model = tiny_model.untrained()
    model.lm_head.weight.data[model.config.eos_token_id] = 0  # about one token in a hundred
    model.save_pretrained(backbone := study.folder / "backbone")
    tiny_model.new_tokenizer().save_pretrained(backbone)
    tiny_model.train_tiny(study, backbone)
    rows = [f"{letter} c d,{60 * (n % 3 > 0)}" for n, letter in enumerate("efghijklmnop")]
    (study.folder / "sums.csv").write_text("\n".join(["question,answer", *rows]))
    (study.folder / "short.py").write_text(
        "def check(response, row):\n    return len(response.split()) < int(row['answer'])\n"
    )
    data = {"source": "sums.csv", "checker": "short.py"}
    study.config["training"] |= {
        "learning_rate": 1e-5,
        "batch_size": BATCH,
        "group_size": GROUP,
        "max_prompt_tokens": 128,
        "max_response_tokens": MAX_TOKENS,
        "save_every": 1,
        "runs": [{"name": "trained", "backbone": "tiny", "steps": STEPS, "data": data}],
    }
    return study


def total(metrics, unit):
    return metrics.select(f"{kind}_{unit}" for kind in GROUP_KINDS).sum_horizontal()


def check_the_account(metrics, recipe):
    """The servers count tokens as they write them, and the sampler as their groups are used."""
    size = GROUP // 4 if recipe == "fast" else GROUP
    assert metrics["step"].to_list() == list(range(1, STEPS + 1))
    assert set(metrics["trained_rollouts"]) == {BATCH * size}
    assert (total(metrics, "rollouts") == metrics["rollouts"]).all()
    unused = metrics["generated_tokens"].cum_sum() - total(metrics, "tokens").cum_sum()
    assert unused.to_list() == metrics["carried_tokens"].to_list()
    assert unused.min() >= 0 and metrics["aborted_tokens"].min() >= 0
    assert (metrics["aborted_tokens"] <= MAX_TOKENS * metrics["aborted_rollouts"]).all()
    assert metrics["entropy"].min() > 0 and metrics["seconds_generating"].min() > 0
    # A resumed response that had lost its place would be far from the trainer's probabilities.
    assert 0 < metrics["mismatch"].max() < 0.01
    if recipe == "paper":
        assert metrics["max_age", "resumed_rollouts", "carried_tokens"].max().row(0) == (0, 0, 0)
    else:
        assert metrics["max_age"].max() > 0 and metrics["resumed_rollouts"].sum() > 0
        assert metrics["surplus_rollouts"].sum() == 0


@pytest.mark.parametrize(
    "recipe", ["fast", *(pytest.param(name, marks=pytest.mark.slow) for name in ("paper", "async"))]
)
def test_a_killed_run_resumes_and_every_token_is_counted_once(study, recipe):
    study.set("training.recipe", recipe)

    def saved():
        folders = study.folder.glob("cache/checkpoints/trained/*")
        return next((each for each in map(Checkpoints, folders) if each.latest()), None)

    def state(step):
        return json.loads((saved().at(step) / SAVED_AS).read_text())

    def has_work_to_lose():
        if not (saved() and (step := saved().latest()) > 1):
            return False
        tries = [number for (_, number), _ in state(step).get("in_flight", {}).values()]
        return max(tries, default=0) >= {"paper": 0, "async": 1, "fast": 2}[recipe]

    with subprocess.Popen(study.command(METRICS), env=study.environment) as snakemake:
        wait_until(lambda: snakemake.poll() is not None or has_work_to_lose(), 600, pause=0.05)
        step = saved().latest()
        wait_until(lambda: len(read_metrics(saved().folder)) >= step, pause=0.05)
        for process in [*psutil.Process(snakemake.pid).children(recursive=True), snakemake]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    step = saved().latest()
    unfinished = len(state(step).get("in_flight", {}))
    study.run("--unlock")
    assert f"starting verl at step {step}" in study.run(METRICS, "--rerun-incomplete")
    assert step < STEPS

    metrics = study.table("training/trained/metrics.parquet")
    check_the_account(metrics, recipe)
    after, aborted = state(STEPS), metrics["aborted_rollouts"]
    size = after["options"]["group_size"]
    settled = after["drawn"] - len(after.get("in_flight", {})) - len(after.get("finished", {}))
    begun_again = 0 if recipe == "paper" else aborted.sum()
    assert metrics["rollouts"].sum() == size * settled + begun_again
    assert begun_again in (0, aborted[step]) and begun_again <= size * unfinished
    if recipe == "fast":  # no response is short enough for these riddles
        assert after["retries"]["last_rest"].keys() >= {"0", "3", "6", "9"}


@pytest.mark.parametrize(
    "recipe",
    [pytest.param("fast", marks=pytest.mark.vllm), pytest.param("paper", marks=pytest.mark.slow)],
)
def test_vllm_aborts_responses_and_resumes_them(study, recipe):
    use_pretend_gpus(study)
    study.set("compute.rehearse", False)
    if recipe == "paper":  # so the groups drawn last are unfinished when the batch is decided
        study.config["training"]["verl"] |= {"actor_rollout_ref.rollout.max_num_seqs": 3 * GROUP}
    study.set("training.recipe", recipe)
    study.run(METRICS)
    metrics = study.table("training/trained/metrics.parquet")
    check_the_account(metrics, recipe)
    assert (metrics["aborted_tokens"].sum() > 0) == (recipe == "paper")
    (log,) = study.folder.glob("cache/checkpoints/trained/*/verl.log")
    assert "AbortedError" not in log.read_text()  # it is no fault, and would bury those that are
