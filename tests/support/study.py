"""Running METAR as a user does, from a folder outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import polars as pl
import pytest
import yaml

from metar.step import Job, declared_steps
from metar.workflow.study import configure

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "metar/demo"
WATCHED = ROOT / "tests/support/watched"
SNAKEMAKE = Path(sys.executable).with_name("snakemake")


def sample(path):
    """A file of the real sample data, which is kept beside the checkout."""
    found = ROOT.parent / "shared/data" / path
    if not found.exists():
        pytest.skip(f"the real sample data is not in {found}")
    return found


def settings_with(**overrides):
    return configure(overrides, on_cluster=False)


class Study:
    def __init__(self, folder, server):
        self.folder, self.results = folder, folder / "results"
        folder.mkdir()
        # Users keep their environment in the study, so its path has the same spaces.
        (prefix := folder.with_name(f"{folder.name} venv")).symlink_to(sys.prefix)
        self.workflow = ROOT
        self.snakemake = [prefix / "bin/python", "-P", "-m", "snakemake"]
        self.environment = {k: v for k, v in os.environ.items() if not k.endswith("_API_KEY")}
        paths = [str(WATCHED), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.environment["PYTHONPATH"] = os.pathsep.join(paths)
        quiz = [
            {
                "id": f"q{number}",
                "question": f"Made-up question {number}?",
                "choices": {"label": ["A", "B", "C"], "text": ["one", "two", "three"]},
                "answerKey": key,
            }
            for number, key in enumerate("AAAB")
        ]
        (folder / "quiz.jsonl").write_text("\n".join(map(json.dumps, quiz)))
        self.config = {
            "compute": {"device": "cpu"},
            "wikidata": {"dump": str(DEMO / "dump.json"), "qrank": str(DEMO / "qrank.csv")},
            "answers": {"taxonomy": str(DEMO / "taxonomy.tsv"), "min_sitelinks": 2, "limit": 10},
            "models": {
                name: {"base_url": f"{server.address}/v1", "model": name, "retries": 0}
                for name in ("writer", "strong", "weak")
            },
            "riddles": {
                **dict.fromkeys(("generator", "reviewer", "reviser"), "writer"),
                "solvers": ["strong", "weak"],
                "max_rounds": 2,
                "holdout": 0.2,
            },
            "training": {"runs": []},
            "benchmarks": {"commonsenseqa": {"source": "quiz.jsonl"}},
            "evaluation": {
                "models": ["strong", "weak"],
                "benchmarks": ["commonsenseqa", "riddles"],
            },
        }

    def set(self, key, value):
        *sections, last = key.split(".")
        section = self.config
        for name in sections:
            section = section.setdefault(name, {})
        section[last] = value

    @property
    def settings(self):
        return settings_with(**self.config, results=self.results, cache=self.folder / "cache")

    def command(self, *arguments, cores=2):
        (self.folder / "mine.yaml").write_text(yaml.safe_dump(self.config))
        return [
            *(*self.snakemake, "-s", self.workflow / "Snakefile", "-d", self.folder),
            *("--configfile", self.folder / "mine.yaml", "--latency-wait=5", *arguments),
            *([f"--cores={cores}"] if cores else []),
        ]

    def use_a_copy_of_metar(self):
        """It gives the package, for the test to edit as an upgrade would."""
        self.workflow = self.folder.with_name("copy of metar")
        for part in ("metar", "rules", "scripts", "envs"):
            shutil.copytree(ROOT / part, self.workflow / part)
        for part in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / part, self.workflow)
        self.environment["PYTHONPATH"] = os.pathsep.join(map(str, [WATCHED, self.workflow]))
        return self.workflow / "metar"

    def metar(self, command, *arguments, succeeds=True):
        arguments = self.command(*arguments)[len(self.snakemake) :]
        return self._finish([SNAKEMAKE.with_name("metar"), command, *arguments], succeeds)

    def status(self, *options, prefix=()):
        """As a user sees it, or with `--json` as a program does. `prefix` chooses the host."""
        command = [*prefix, "env", "-C", self.folder, SNAKEMAKE.with_name("metar"), "status"]
        said = self._finish([*command, *options], succeeds=True)
        return json.loads(said) if "--json" in options else said

    def jobs(self, *options, prefix=()):
        return {job["name"]: job for job in self.status("--json", *options, prefix=prefix)["jobs"]}

    def hand_over(self, folder, server, *names):
        """A colleague's study with this config, the quiz, `cache/replies` and these files alone."""
        theirs = Study(folder, server)
        theirs.config = deepcopy(self.config)
        for name in ("cache/replies", *names):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).copy(folder / name)
        return theirs

    def run(self, *arguments, succeeds=True):
        return self._finish(self.command(*arguments), succeeds)

    def _finish(self, command, succeeds):
        done = subprocess.run(
            command,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        assert "Traceback" not in done.stdout or "The end of" in done.stdout, done.stdout
        assert not any(self.unannounced().values()), self.unannounced()
        return done.stdout

    def unannounced(self):
        """For each rule that has run, the settings that it read and did not declare."""
        found, file = {}, self.folder / "settings-read.txt"
        for rule, *names in map(str.split, file.read_text().splitlines() if file.exists() else []):
            found.setdefault(rule, set()).update(names)
        return found

    def planned(self, *targets):
        """The rules that a run would execute."""
        return set(re.findall(r"^(?:local)?rule (\w+):", self.run("-n", *targets), re.MULTILINE))

    def job(self, rule, *, pending=(), **others):
        """As the plan would have it. `others` are its wildcards, `resources` and `on_cluster`."""
        options = {key: others.pop(key) for key in {"resources", "on_cluster"} & others.keys()}
        settings = self.settings
        files = frozenset(path.at(settings) for path in pending)
        return Job(rule, declared_steps()[rule], settings, others, pending=files, **options)

    def snapshot(self, *folders):
        """Each file, with its content and its time."""
        files = (path for name in folders for path in (self.folder / name).rglob("*"))
        return {
            path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files if path.is_file()
        }

    def table(self, name):
        return pl.read_parquet(self.results / name)
