"""What a job asks of the scheduler. It follows from the settings alone."""

from collections.abc import Iterable
from typing import NamedTuple

from metar.cluster.sbatch import gres
from metar.config import Endpoint, Run, Settings, Weights

REHEARSAL_HOURS = 1
EXPORT_HOURS = EMBEDDING_HOURS = 2


class Resources(NamedTuple):
    threads: int = 1
    mem_mb: int = 4000
    runtime: int = 15  # minutes
    gres: str = ""
    nodes: int = 1
    endpoints: int = 0
    """1 if the job calls endpoints. Such jobs take turns, since they share a budget and limits."""
    machine: int = 0
    """1 if the job runs weights. On one machine such jobs take turns at its memory and GPUs."""


def for_the_dump(settings: Settings) -> Resources:
    hours = min(12, settings.compute.generation_hours)
    return Resources(threads=2, mem_mb=2000, runtime=max(1, round(60 * hours)))


def of(settings: Settings, needs: Resources, spans_nodes: bool = False) -> dict[str, int | str]:
    """As Snakemake's resources. A name that the site leaves unset is left to the profile."""
    compute = settings.compute
    resources: dict[str, int | str] = needs._asdict()
    if spans_nodes:
        # Without `mpi` the job runs inside `srun -n1`, and `tasks` alone would count for each GPU.
        resources |= {"mpi": "", "tasks": needs.nodes, "tasks_per_gpu": 0}
    for name, usual, without_gpus in (
        ("slurm_partition", compute.partition, compute.cpu_partition),
        ("constraint", compute.constraint, compute.cpu_constraint),
    ):
        if usual or without_gpus:
            resources[name] = (usual if needs.gres else without_gpus or usual) or ""
    site = {"slurm_account": compute.account, "qos": compute.qos}
    return resources | {name: value for name, value in site.items() if value}


def gpu_count(requested: str | None) -> int:
    """On each node."""
    count = (requested or "").rpartition(":")[2]
    return int(count) if count.isdigit() else 0


def for_models(settings: Settings, names: Iterable[str]) -> Resources:
    """Weights run one after another, so the largest decides."""
    entries = [settings.model(name) for name in names]
    gpus = [entry.gpus * entry.replicas for entry in entries if isinstance(entry, Weights)]
    needs = (
        one_node(settings, max(gpus), settings.compute.generation_hours) if gpus else Resources()
    )
    return needs._replace(endpoints=int(any(isinstance(entry, Endpoint) for entry in entries)))


def for_training(settings: Settings, run: Run) -> Resources:
    needs = one_node(settings, run.gpus_per_node, settings.compute.training_hours)
    return needs._replace(nodes=run.nodes)


def rehearsal_gpus(run: Run) -> int:
    """With two, NCCL and both kinds of parallelism take part."""
    return min(2, run.gpus_per_node)


def for_embedding(settings: Settings) -> Resources:
    return one_node(settings, 1, min(EMBEDDING_HOURS, settings.compute.generation_hours))


def beside_training(settings: Settings, run: Run, gpus: int, hours: float) -> Resources:
    """With a training node's memory: the whole model is held there in float32."""
    needs = one_node(settings, gpus, min(hours, settings.compute.training_hours))
    return needs._replace(mem_mb=for_training(settings, run).mem_mb)


def one_node(settings: Settings, gpus: int, hours: float) -> Resources:
    compute = settings.compute
    needs = Resources(runtime=max(1, round(60 * hours)), machine=1)
    if compute.device == "cpu":
        return needs._replace(
            threads=compute.cpu_job_cores, mem_mb=1000 * compute.cpu_job_memory_gb
        )
    return needs._replace(
        threads=gpus * compute.cpus_per_gpu,
        mem_mb=1000 * gpus * compute.memory_gb_per_gpu,
        gres=gres(compute.gpu_type, gpus),
    )
