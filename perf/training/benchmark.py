"""Accuracy and GPU hours of each training recipe: `perf/training/benchmark.py [FOLDER]`."""

import json
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import modelled
import polars as pl
import real
import torch
from workloads import SEEDS, STEPS, WORKLOADS

from metar.files import write_json
from metar.training.hardware import QWEN3_8B
from metar.training.timing import Plan, Responses

COLUMNS = ["kind", "workload", "recipe", "seed", "accuracy"]
COLUMNS += ["generated_tokens", "trained_tokens", "gpu_hours", "steps"]
SHIPPED_STEPS = 180  # in metar/configs/fast.yaml
SAVED = ["aborted_share", "resumed_share", "age"]


def kept(file, function, *arguments):
    if not file.exists():
        torch.set_num_threads(1)
        write_json(function(*arguments), file)
        print(f"Finished {file}", flush=True)
    return json.loads(file.read_text())


def run_all(pool, jobs):
    return [future.result() for future in [pool.submit(kept, *job) for job in jobs]]


def steps_needed(curves):
    """For each recipe, the fewest after which its mean is at plain's on both workloads."""
    means = curves.group_by("workload", "recipe", "steps").agg(pl.mean("accuracy"))
    plain = pl.col("accuracy").filter(pl.col("recipe") == "plain").first().over("workload")
    means = means.with_columns(is_enough=pl.col("accuracy") >= plain)
    enough = means.group_by("recipe", "steps").agg(pl.all("is_enough")).filter("is_enough")
    return real.MOST_STEPS | dict(enough.group_by("recipe").agg(pl.min("steps")).rows())


def accuracies(runs):
    """The standard error is of a difference of two means, from the spread between seeds."""
    table = runs.group_by("workload", "recipe", maintain_order=True).agg(
        pl.mean("steps", "accuracy", "generated_tokens", "trained_tokens", *SAVED),
        variance=pl.var("accuracy") / pl.len(),
    )

    def plains(name):
        return pl.col(name).filter(pl.col("recipe") == "plain").first().over("workload")

    return table.with_columns(
        *(pl.col(name) / plains(name) for name in ("generated_tokens", "trained_tokens")),
        difference=pl.col("accuracy") - plains("accuracy"),
        error=(pl.col("variance") + plains("variance")).sqrt(),
    ).drop("variance")


def shares_of_hours(hours):
    table = hours.pivot("workload", index=["recipe", "steps"], values="gpu_hours")
    lengths = list(map(str, modelled.MEAN_TOKENS))
    table = table.with_columns(mean=pl.mean_horizontal(lengths))
    return table.with_columns(
        (pl.col(*lengths, "mean") / pl.col(*lengths, "mean").first()).name.suffix(" of plain's")
    )


def errors_of_the_formula(hours):
    """`metar check` has a formula for the virtual clock."""
    for row in hours.filter(~pl.col("recipe").is_in(["plain", "greso"])).iter_rows(named=True):
        run = modelled.RUN.model_copy(update={"recipe": row["recipe"], "nodes": row["nodes"]})
        plan, responses = Plan.of(run, QWEN3_8B), Responses.assumed(run)
        seconds = plan.seconds(responses._replace(tokens=int(row["workload"])))
        yield plan.gpus * seconds * row["steps"] / 3600 / row["gpu_hours"] - 1


def measure(pool, folder):
    for future in [pool.submit(real.prepare, folder / name, name) for name in WORKLOADS]:
        future.result()
    jobs = [
        (folder / name / f"{recipe}-{seed}.json", real.curve, folder / name, name, recipe, seed)
        for name in reversed(WORKLOADS)  # the slower first
        for seed in SEEDS
        for recipe in real.MOST_STEPS
    ]
    curves = pl.DataFrame([row for rows in run_all(pool, jobs) for row in rows])
    needed = steps_needed(curves) | {"greso": STEPS}
    steps = {name: round(count * modelled.RUN.steps / STEPS) for name, count in needed.items()}
    cases = [(name, count, modelled.RUN.nodes) for name, count in steps.items()]
    cases += [("fast", SHIPPED_STEPS, modelled.RUN.nodes)] * (steps["fast"] != SHIPPED_STEPS)
    cases += [(name, 30, nodes) for name in ("paper", "async", "fast") for nodes in (2, 32)]
    jobs = [
        (folder / f"{'-'.join(map(str, (tokens, *case)))}.json", modelled.model, tokens, *case)
        for case in cases
        for tokens in modelled.MEAN_TOKENS
    ]
    runs = curves.filter(pl.col("steps") == pl.col("recipe").replace_strict(needed))
    hours = pl.DataFrame(run_all(pool, jobs))
    return runs, hours.with_columns(
        is_needed=pl.col("steps") == pl.col("recipe").replace_strict(steps)
    )


def main(folder="results/perf/training"):
    folder = Path(folder).absolute()
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        runs, all_hours = measure(pool, folder)
    hours = all_hours.filter(nodes=modelled.RUN.nodes)
    parts = {"real": runs, "modelled": hours.filter("is_needed")}
    parts = [part.with_columns(kind=pl.lit(kind)) for kind, part in parts.items()]
    table = pl.concat(parts, how="diagonal_relaxed").select(*COLUMNS, *SAVED)
    table.write_csv(folder.with_suffix(".csv"))
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=3):
        print(accuracies(runs), shares_of_hours(hours), sep="\n")
    print(f"On verl's benchmark the model saves {modelled.saving_on_verls_benchmark():.1%}.")
    errors = list(errors_of_the_formula(all_hours))
    print(f"The formula of `metar check` is off by {min(errors):+.0%} to {max(errors):+.0%}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
