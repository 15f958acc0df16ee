"""Asking SLURM, from the login host, whether a study's jobs can run."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from metar.cluster import sbatch
from metar.cluster.queue import ask
from metar.cluster.resources import gpu_count
from metar.errors import MetarError


class Node(NamedTuple):
    name: str
    partition: str
    cores: int
    memory_mb: int
    gres: str
    features: str
    minutes: float
    """The partition's time limit."""


def job_field(job: str, code: str) -> str:
    return ask("squeue", "--noheader", "--states=all", f"--jobs={job}", f"--format={code}")


def hosts_of(job: str) -> Iterator[str]:
    yield from ask("scontrol", "show", "hostnames", job_field(job, "%N")).split()


def jobs_of_this_study() -> list[str]:
    """Those that log under this folder: SLURM's working directory ignores `-d`."""
    rows = ask("squeue", "--me", "--noheader", "--Format=JobID:|,StdOut:").splitlines()
    ours = f"|{Path('.snakemake').resolve()}{os.sep}"
    return [row.partition("|")[0] for row in rows if ours in row]


def unmet_needs(job: str, resources: Mapping[str, Any], executor_settings: object) -> Iterator[str]:
    """SLURM may accept a job that no nodes can ever run, and let it wait for ever."""
    nodes, count = _partition(resources), resources.get("nodes") or 1
    if not nodes:
        names = ", ".join(sorted({node.partition.removesuffix("*") for node in _nodes()}))
        wanted = resources.get("slurm_partition") or "that is the default"
        yield f"SLURM has no partition {wanted}. Set compute.partition to one of: {names}"
    elif len(fitting := _fitting(resources)) < count:
        constraint = resources.get("constraint")
        kinds = {
            f"{n.cores} cores, {n.memory_mb:,} MB, {n.gres}" + f", {n.features}" * bool(constraint)
            for n in nodes
        }
        yield (
            f"{job} needs {count} nodes with {resources['_cores']} cores, {resources['mem_mb']:,} "
            f"MB{f', {constraint}' if constraint else ''} and {resources.get('gres') or 'no GPU'}, "
            f"but the partition {resources.get('slurm_partition') or '(default)'} has "
            f"{len(fitting)}. Its nodes have: {'; '.join(sorted(kinds))}. "
            "See `compute`"
        )
    elif resources["runtime"] > (minutes := max(node.minutes for node in nodes)):
        yield (
            f"{job} asks for {resources['runtime'] / 60:g} hours, but its partition's time limit "
            f"is {minutes / 60:g}. Lower it under `compute`: jobs requeue themselves as needed"
        )
    elif refusal := _trial(*sbatch.options(resources, executor_settings)):
        yield f"SLURM would refuse {job}: {refusal}"


def gpus_for(resources: Mapping[str, Any]) -> int:
    """All that jobs like this one could have at once, on an empty cluster."""
    return sum(gpus_of_type(node.gres, resources["gres"]) for node in _fitting(resources))


def gpus_of_type(offered: str, wanted: str) -> int:
    """Of a node's "gpu:a100:8(S:0-1),shard:16", for a job's "gpu:a100:4" or "gpu:4"."""
    kind = wanted.split(":")[1:-1]
    present = re.findall(r"\bgpu:(?:([^:,(]+):)?(\d+)(?=[,(]|$)", offered)
    return sum(int(n) for name, n in present if kind in ([], [name]))


def has_gpus(offered: str, wanted: str) -> bool:
    return gpus_of_type(offered, wanted) >= gpu_count(wanted)


def has_features(offered: str, constraint: str) -> bool:
    """A constraint with counts, brackets, or both "and" and "or" is left for SLURM to judge."""
    present = set(offered.split(","))
    if re.fullmatch(r"[\w.=&,-]+", constraint):
        return set(re.split("[&,]", constraint)) <= present
    return not re.fullmatch(r"[\w.=|-]+", constraint) or bool(present & set(constraint.split("|")))


def minutes_in(limit: str) -> float:
    """SLURM prints [[days-]hours:]minutes:seconds, or a word if there is no limit."""
    fields = [int(field) for field in re.findall(r"\d+", limit)]
    units = zip(reversed(fields), (1 / 60, 1, 60, 24 * 60), strict=False)
    return sum(count * minutes for count, minutes in units) if fields else math.inf


def _partition(resources: Mapping[str, Any]) -> list[Node]:
    if wanted := str(resources.get("slurm_partition") or ""):
        return [node for node in _nodes() if node.partition.removesuffix("*") in wanted.split(",")]
    return [node for node in _nodes() if node.partition.endswith("*")]


def _fitting(resources: Mapping[str, Any]) -> list[Node]:
    by_name = {
        node.name: node
        for node in _partition(resources)
        if node.cores >= resources["_cores"]
        and node.memory_mb >= resources["mem_mb"]
        and has_gpus(node.gres, resources.get("gres") or "")
        and has_features(node.features, str(resources.get("constraint") or ""))
    }
    return list(by_name.values())


@cache
def _nodes() -> list[Node]:
    rows = ask("sinfo", "--Node", "--noheader", "--format=%N|%P|%c|%m|%G|%f|%l").splitlines()
    return [
        Node(name, partition, int(cores), int(mb), gres, features, minutes_in(limit))
        for name, partition, cores, mb, gres, features, limit in (row.split("|") for row in rows)
    ]


@cache
def _trial(*options: str) -> str | None:
    """`--test-only` applies the site's limits and rules, and queues nothing."""
    try:
        ask("sbatch", "--test-only", *options, "--wrap=true")
    except MetarError as error:
        # Nodes that are down or reserved today may be back before the job's turn.
        return None if "not available" in str(error) else str(error)
    return None
