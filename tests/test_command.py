"""The `metar` command, from a wheel that is unpacked outside the checkout."""

import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from support.server import Raw
from support.study import ROOT, SNAKEMAKE
from uv import find_uv_bin

METAR = SNAKEMAKE.with_name("metar")
LOCAL = [".git", ".mypy_cache", ".snakemake", ".venv", "cache", "results"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site packages")
    clone = tmp_path_factory.mktemp("used") / "clone"
    shutil.copytree(
        ROOT, clone, symlinks=True, ignore=lambda at, _: LOCAL if at == str(ROOT) else []
    )
    (clone / "cache/environments").mkdir(parents=True)
    (clone / "cache/environments/metar").symlink_to(clone / "metar")  # as training leaves it
    subprocess.run(
        [find_uv_bin(), "build", "--quiet", f"--python={sys.executable}", "-o", folder, clone],
        check=True,
    )
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    assert (folder / "metar/step.py").exists()
    return folder


@pytest.fixture
def run(study, installed):
    def in_the_study(*command, succeeds=True):
        (study.folder / "mine.yaml").write_text(yaml.safe_dump(study.config))
        environment = study.environment | {"PYTHONPATH": str(installed)}
        done = subprocess.run(
            command, cwd=study.folder, env=environment, capture_output=True, text=True
        )
        said = done.stdout + done.stderr
        assert (done.returncode == 0) == succeeds and "Traceback" not in said, said
        return said

    return in_the_study


def test_init_makes_a_study_that_works_as_a_clone_and_overwrites_nothing(run, study, installed):
    assert "`metar init` makes it one" in run(METAR, "check", succeeds=False)
    assert "Wrote Snakefile, config.yaml, slurm/, metar/." in run(METAR, "init")
    plan = run(
        SNAKEMAKE, "--profile", "slurm", "-n", "--configfile", "metar/configs/four-nodes.yaml"
    )
    assert "gres=gpu:4, nodes=4" in plan
    assert str(installed) in run(SNAKEMAKE, "--profile", "slurm", "results/table2.csv", "-np")

    own = {
        "results": "out",
        "models": {"weak": {"base_url": "http://127.0.0.1:9", "api_key_env": "NOT_SET"}},
    }
    (study.folder / "config.yaml").write_text(yaml.safe_dump(own))
    assert "Wrote nothing. Kept your config.yaml." in run(METAR, "init")
    run(SNAKEMAKE, "--cores=2", "out/table2.csv", "--configfile", "mine.yaml")
    assert (study.folder / "out/table2.csv").read_text().splitlines()[
        1
    ] == "strong,75.00,100.00,75.00"


def test_check_lists_every_problem_at_once_and_spends_nothing(run, study, server):
    run(METAR, "init")
    study.environment["SOME_API_KEY"] = "made-up"
    server.listed = [{"id": "writer"}, {"id": "strong"}]
    paid = {"api_key_env": "SOME_API_KEY", "price": {"input": 1, "output": 1}}
    for entry in study.config["models"].values():
        entry |= paid
    study.config["models"]["strong"]["api_key_env"] = "NO_API_KEY"
    study.set("wikidata.dump", "nowhere.json.gz")
    study.set("benchmarks.commonsenseqa.source", "nowhere.jsonl")
    study.set("models.own", {"weights": "./no folder"})
    study.set("training.runs", [{"name": "run", "backbone": "own", "steps": 2, "nodes": 2}])
    study.set("compute", {"device": "cuda", "gpu_python": sys.executable})
    said = run(METAR, "check", "--configfile", "mine.yaml", succeeds=False)
    for expected in (
        "1 train",
        "paid calls and $",
        "modelled for the `paper` recipe on 16 A100s",
        "NO_API_KEY is not set",
        "`budget_usd` is not set",
        "unknown model 'weak'",
        "no file nowhere.json.gz",
        "nowhere.jsonl",
        "no file no folder/config.json",
        "several nodes",
        "no NVIDIA driver",
        "lacks vllm",
    ):
        assert expected in said
    assert server.requests == server.probes == []
    assert not study.results.exists()


def test_check_goes_by_a_pilots_measured_use(run, study, server):
    run(METAR, "init")
    study.config["models"]["writer"]["price"] = {"input": 0, "output": 500}  # a cent a call
    study.config["models"]["writer"]["sampling"] = {"max_tokens": 100}
    study.set("budget_usd", 10)
    study.set("riddles.max_rounds", 1)
    (study.folder / "words.txt").write_text("\n".join(f"word {n}" for n in range(60)))
    study.set("answers.file", "words.txt")
    target = "results/riddles/dataset.parquet"
    study.run(target)
    study.set("answers.limit", None)
    server.script = lambda *_: Raw(500, {})
    said = run(METAR, "check", target, "--configfile", "mine.yaml")
    assert "about 100 paid calls and $1.00, going by the calls so far.\n" in said
    assert "Nothing is missing." in said
    study.set("budget_usd", 1)
    said = run(METAR, "check", target, "--configfile", "mine.yaml", succeeds=False)
    assert "budget_usd has $0.79 left" in said


def test_a_studys_own_prompt_config_file_and_hooks_are_used(run, study, server):
    run(METAR, "init")
    draft, snakefile = study.folder / "metar/prompts/draft.yaml", study.folder / "Snakefile"
    draft.write_text(yaml.safe_dump([{"user": "In my own words.\nThe answer: {{ answer }}"}]))
    made, directive = snakefile.read_text(), 'configfile: "mine.yaml"\n'
    hook = 'onstart:\n    Path("started").touch()\n'
    target = "results/riddles/round_00.parquet"

    snakefile.write_text(made + directive)
    assert "Put `configfile:` above" in run(SNAKEMAKE, "-n", target, succeeds=False)

    snakefile.write_text(directive + made + hook)
    assert "Will run 3 jobs" in run(METAR, "check", target)
    assert not study.results.exists() and not (study.folder / "started").exists()
    run(SNAKEMAKE, "--cores=2", target)
    assert (study.folder / "started").exists()
    assert server.prompts("writer")[0].startswith("In my own words.")

    snakefile.write_text('rule mine:\n    output: touch("made")\n')
    assert "does not include METAR's" in run(METAR, "check", succeeds=False)
    assert not (study.folder / "made").exists()
