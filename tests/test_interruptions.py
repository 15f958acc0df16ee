"""Each rule is killed in mid-write, or finds the disk full. A rerun gives what a clean run does."""

import gzip
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.mirror import Mirror
from support.query_service import QueryService
from support.study import DEMO, ROOT
from support.tiny_model import riddles_about, train_tiny

pytestmark = [
    pytest.mark.faults,
    pytest.mark.skipif(os.geteuid() != 0, reason="mounts a small disk"),
]

# Python runs this at its start. It strikes each job once, and knows it by its log.
SITECUSTOMIZE = """
import os, pathlib, signal, sys
(script, log, _), fault = ["", "", *sys.orig_argv][-3:], os.environ.get("FAULT")
is_a_job = script.endswith("scripts/job.py")
struck = is_a_job and pathlib.Path(os.environ["STRUCK"], log.replace("/", " "))
if struck and fault == "full" and not struck.exists():
    struck.touch()
    os.system("cat /dev/zero > results/ballast 2> /dev/null")
if struck and fault == "kill" and not struck.exists():
    def die_half_way(scratch, path, replace=pathlib.Path.replace):
        if "results/" not in str(path) or "provenance/" in str(path):
            return replace(scratch, path)
        struck.touch()
        torn = next(scratch.glob("*.safetensors")) if scratch.is_dir() else scratch
        os.truncate(torn, torn.stat().st_size // 2)
        os.killpg(0, signal.SIGKILL)
    pathlib.Path.replace = die_half_way
"""


def contents(results):
    files = (path for path in results.rglob("[!.]*") if path.is_file())
    names = {str(path.relative_to(results)): path for path in files}
    unlike = ("logs/", "costs.csv", "report.html")  # these count what was spent
    unlike += ("provenance/",)  # a job marks its record as unfinished when it begins
    unlike += ("analysis/embeddings", "figures/embeddings")  # their last bits vary with the threads
    return {
        n: path.read_bytes()
        for n, path in names.items()
        if not n.startswith(unlike) and "/." not in n
    }


@pytest.fixture(params=["kill", "full"])
def strike(request, study, tmp_path):
    """Make the targets cleanly, then with a fault in each job."""
    fault = request.param
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)

    def empty_the_results():
        for path in study.results.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def make(*targets):
        arguments = [*(f"results/{target}" for target in targets), "--rerun-incomplete"]
        study.run(*arguments)
        clean, struck = contents(study.results), Path(tempfile.mkdtemp(dir=tmp_path))
        logs = {str(log.relative_to(study.folder)) for log in study.results.glob("logs/**/*.log")}
        empty_the_results()
        faulty = {"FAULT": fault, "STRUCK": str(struck), "PYTHONPATH": f"{tmp_path}:{ROOT}"}
        while True:
            before = set(struck.iterdir())
            done = subprocess.run(
                study.command(*arguments, "--nolock", cores=1),
                env=study.environment | faulty,
                capture_output=True,
                text=True,
                start_new_session=True,
            )
            (study.results / "ballast").unlink(missing_ok=True)
            if not done.returncode:
                break
            assert set(struck.iterdir()) > before, done.stderr
            assert fault == "kill" or "No space left" in done.stderr, done.stderr
            assert "Traceback" not in done.stderr or "The end of" in done.stderr, done.stderr
            assert contents(study.results).items() <= clean.items()
        assert contents(study.results) == clean
        empty_the_results()
        assert {path.name.replace(" ", "/") for path in struck.iterdir()} == logs

    study.results.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=30m", "none", study.results], check=True)
    yield make
    subprocess.run(["umount", study.results], check=True)


def test_from_a_dump_to_the_report(study, tiny_model, strike):
    train_tiny(study, tiny_model)
    (study.folder / "solve.yaml").write_text("- user: '{{ riddle }}'")
    study.set("prompts.solve", "solve.yaml")
    study.config["training"] |= {
        "dynamic_sampling": False,
        "runs": [{"name": "trained", "backbone": "tiny", "steps": 1}],
    }
    study.set("benchmarks.riddles.repeats", 2)
    study.set("analysis.embedder", str(tiny_model))
    targets = "report.html", "riddles/export", "literal/difficulty/tiny.csv", "paper_comparison.csv"
    strike(*targets)


def test_from_the_other_sources(study, server, strike):
    server.script = lambda *_: "<category><name>Home</name><seed>pome</seed></category>"
    with Mirror() as mirror, QueryService((DEMO / "dump.json").read_bytes()) as service:
        mirror.publish_qrank("20270110", gzip.compress((DEMO / "qrank.csv").read_bytes()))
        qrank = f"{mirror.address}/download/qrank.csv.gz"
        study.set("wikidata", {"sparql": service.address, "qrank": qrank})
        strike("answers.parquet", "taxonomy/proposal.csv")
    riddles_about(study, "cat")
    study.set("answers.file", "riddles.csv")
    strike("answers.parquet", "riddles/dataset.parquet", "costs.csv")
