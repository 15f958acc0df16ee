"""The files of a finished study of any size, as its models would have left them. All is made up,
but for KOR-Bench's and Enigmata's questions and final answers, which are real samples."""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np
import polars as pl

from metar import paths
from metar.analysis.catalogue import analysed_run
from metar.answers import taxonomy
from metar.evaluation.questions import write_questions
from metar.evaluation.responses import ROW_GROUP_SIZE, with_repeats
from metar.files import write_parquet
from metar.journal import Journal
from metar.models.ledger import Ledger
from metar.models.messages import Reply, Request
from metar.riddles.history import read_trials
from metar.riddles.rounds import TRIAL_COLUMNS
from metar.training.accounting import GROUP_KINDS
from metar.workflow.study import configure

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.benchmarks import write_made_up

# Questions, and the characters of reasoning before each answer.
BENCHMARKS = {
    "aime2024": (30, 40_000),
    "gpqa": (198, 25_000),
    "commonsenseqa": (1221, 2500),
    "hellaswag": (10042, 3000),
    "enigmata": (4758, 30_000),
    "korbench": (1250, 10_000),
    "riddlesense": (1021, 4000),
    "riddles": (0, 8000),
}
HOSTED = [f"hosted-{number}" for number in range(8)]
OUTCOMES = {"PASS": 10, "EASY": 35, "MULTI": 25, "UNSOLV": 25, "LEAK": 5}  # 65% pass in ten rounds
dice = random.Random(0)


class Prose:
    def __init__(self, samples):
        text = "".join(path.read_text() for path in samples.glob("korbench/data/*/rule.jsonl"))
        self.text = " ".join(dice.choices(re.findall("[A-Za-z]{2,}", text), k=4_000_000))

    def __call__(self, length):
        start = dice.randrange(len(self.text) - length)
        return self.text[start : start + length]


def configuration(folder, samples, scale):
    """At a scale above 1 the repeats grow, and below 1 the questions shrink."""
    folder.mkdir(parents=True)
    benchmarks = write_made_up(folder, rows=10042)
    for name, (count, _) in BENCHMARKS.items():
        entry = benchmarks.setdefault(name, {})
        entry["limit"] = max(2, round(count * min(scale, 1))) if count else None
        entry["repeats"] = {"aime2024": 32, "gpqa": 16}.get(name, 3) * round(max(scale, 1))
    puzzles = pl.concat([pl.read_parquet(samples / "enigmata/rows.parquet")] * 9)
    puzzles.write_parquet(benchmarks["enigmata"]["source"])
    benchmarks["korbench"]["source"] = str(samples / "korbench")
    return {
        "compute": {"device": "cpu"},
        "answers": {"file": "answers.csv"},
        "models": {name: {"base_url": "http://127.0.0.1:9", "model": name} for name in HOSTED},
        "benchmarks": benchmarks,
        "evaluation": {"models": HOSTED},
    }


def write_rounds(settings, prose):
    table = pl.read_parquet(settings.results / "answers.parquet").with_columns(sitelinks=50)
    for number in range(settings.riddles.max_rounds):
        rows = []
        for answer in table["answer"]:
            (outcome,) = dice.choices(list(OUTCOMES), OUTCOMES.values())
            rights = [
                outcome == "EASY" or (outcome != "UNSOLV" and dice.random() < (6 - n) / 5.5)
                for n in range(5)
            ]
            rights.append(outcome == "EASY")
            reasons = prose(150), prose(150)
            attempts = [
                {
                    "solver": solver,
                    "guess": answer if right else "moon",
                    "matches": right,
                    "accepted": right or outcome == "MULTI",
                    "analysis": reasons[right],
                }
                for solver, right in zip(settings.riddles.solvers, rights, strict=True)
                if outcome != "LEAK"
            ]
            rows.append((number, prose(450), outcome, sum(rights) / 6, attempts))
        table = table.with_columns(pl.DataFrame(rows, schema=TRIAL_COLUMNS, orient="row"))
        write_parquet(table, settings.results / f"riddles/round_{number:02}.parquet")
        table = table.remove(outcome="PASS")


def write_answers(folder, count):
    seeds = pl.read_csv(taxonomy.SHIPPED, separator="\t", comment_prefix="#")["h1", "h2", "h3"]
    rows = seeds[dice.choices(range(len(seeds)), [1 + n % 5 for n in range(len(seeds))], k=count)]
    rows.with_columns(answer=pl.format("thing {}", pl.int_range(count))).write_csv(
        folder / "answers.csv"
    )


def write_training(settings):
    noise = np.random.default_rng(0).normal
    for run in settings.training.runs:
        steps, batch, dropped = (
            np.arange(1, run.steps + 1),
            run.batch_size * run.group_size,
            run.dynamic_sampling,
        )
        shares = [
            1 + 0 * steps,
            dropped * (0.5 + steps / 90),
            dropped * (0.9 - steps / 400),
            dropped * abs(noise(0.1, 0.05, run.steps)),
            dropped * abs(noise(0.2, 0.1, run.steps)),
        ]
        counts = {
            f"{kind}_rollouts": (batch * share).astype(int)
            for kind, share in zip(GROUP_KINDS, shares, strict=True)
        }
        metrics = {
            "step": steps,
            "accuracy": 0.4 + steps / (500 - 100 * dropped) + noise(0, 0.02, run.steps),
            "entropy": 0.5 + (dropped - 0.7) * steps / 800 + noise(0, 0.01, run.steps),
            **counts,
            **{name.replace("rollouts", "tokens"): 3000 * count for name, count in counts.items()},
        }
        tested = {
            "step": steps[::10] - 1,
            "accuracy": metrics["accuracy"][::10],
            "response_length": 3000 + steps[::10] * (9 - 6.0 * dropped),
        }
        for name, table in (("metrics", metrics), ("held_out", tested)):
            write_parquet(
                pl.DataFrame(table), settings.results / f"training/{run.name}/{name}.parquet"
            )


def write_costs(settings):
    """As many lines as the paper's rounds would leave in the ledger. A few calls are lost."""
    ledger = Ledger(settings.cache, "made up")
    for number in read_trials(path.at(settings) for path in paths.rounds(settings))["round"]:
        for stage, model in settings.riddles.roles(number):
            request = Request(stage, model, ())
            ledger.hold(request, 0.05)
            if dice.random() > 0.001:
                ledger.settle(request, Reply("", "stop", 400, 2000, cost_usd=0.004), 0.05)
    usage = Journal(settings.cache / "usage/v1", dict)
    for run in settings.training.runs:
        usage.append({"rule": "train", "subject": run.name, "gpu_seconds": 150_000 * run.steps})


def write_responses(settings, samples, prose, scale):
    """Only the analysed run and its backbone reason at length: above scale 1, in as many bytes."""
    run, endings, vectors = settings.runs[analysed_run(settings)], _real_endings(samples), []
    for name, (_, length) in BENCHMARKS.items():
        write_questions(
            settings, name, questions := settings.results / f"benchmarks/{name}.parquet"
        )
        asked = with_repeats(settings, name, questions)
        keys = [json.loads(key) for key in asked["key"]]
        for model in dict.fromkeys(
            [*HOSTED, *(n for r in settings.training.runs for n in (r.backbone, r.name))]
        ):
            size, skill = (
                round(length / max(scale, 1)) if model in (run.name, run.backbone) else 0,
                0.6 + 0.03 * (model in settings.runs),
            )
            texts = [
                f"<think>{prose(size)}</think>{_ending(name, id, key, skill, endings)}"
                for id, key in zip(asked["id"], keys, strict=True)
            ]
            table = asked.select(
                "id",
                "repeat",
                response=pl.Series(texts),
                reasoning=pl.lit(None, pl.String),
                finish_reason=pl.lit("stop"),
            )
            record = dict.fromkeys(
                ["model_source", "model_revision", "source", "content_hash"], "made up"
            )
            write_parquet(
                table,
                settings.results / f"evaluation/{model}/{name}/responses.parquet",
                record,
                ROW_GROUP_SIZE,
            )
        centre = np.random.default_rng(length).normal(0, 0.3, 768)
        vectors += [
            (run.name, name, id, (centre + np.random.default_rng().normal(size=768)).tolist())
            for id in asked["id"].unique()[:300]
        ]
    table = pl.DataFrame(vectors, ["model", "benchmark", "id", "embedding"], orient="row")
    write_parquet(table, settings.results / "analysis/embeddings.parquet")


def _real_endings(samples):
    endings, ids = (
        {},
        [
            json.loads(meta)["id"]
            for meta in pl.read_parquet(samples / "enigmata/rows.parquet")["meta"]
        ],
    )
    for name in ("korbench", "enigmata"):
        for row in pl.read_ndjson(
            samples / name / "verdicts.jsonl.gz", infer_schema_length=None
        ).to_dicts():
            id = ids[row["row"]] if name == "enigmata" else f"{row['category']}-{row['idx']}"
            endings.setdefault(id, []).append(row["response"])
    return endings


def _ending(name, id, key, skill, endings):
    if name in ("korbench", "enigmata"):
        return dice.choice(endings[key["meta"]["id"] if name == "enigmata" else id])
    right = key if name == "aime2024" else key.get("right") or key["answer"]
    wrong = dice.choice("ABCD") if name not in ("aime2024", "riddles") else dice.randrange(1000)
    return (
        f"So it must be that one.\n\n<answer>{right if dice.random() < skill else wrong}</answer>"
    )


def settings_of(folder, overrides):
    return configure(
        overrides, {"results": folder / "results", "cache": folder / "cache"}, on_cluster=False
    )
