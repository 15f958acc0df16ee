# What the rules share: which files and resources a job needs, given its wildcards.
import re

from metar.answers.sources.web import is_url
from metar.cluster import resources
from metar.config import Endpoint, Weights
from metar.evaluation.benchmarks import is_held_out
from metar.evaluation.rows import TABLES, models_in
from metar.hub import DATASET_URL
from metar.models.weights import model_files
from metar.training.checkpoints import is_finished
from metar.workflow import reruns

BENCHMARKS = settings.evaluation.benchmarks
DATA_FILES = (".jsonl", ".parquet")
BASE_ENV = "../envs/base.yaml"
WEIGHTS_ENV = "../envs/gpu.yaml" if settings.compute.device == "cuda" else BASE_ENV


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def models_of_kind(kind):
    names = [*settings.models, *settings.trained]
    return [name for name in names if isinstance(settings.model(name), kind)]


def under_results(files):
    return [f"<results>/{file}" for file in files]


def supplied(source):
    """A user's file or folder as inputs. `metar check` lists a missing one with all else."""
    if not source or str(source).startswith(DATASET_URL):
        return []
    if Path(source).is_dir():
        return sorted(path for path in Path(source).rglob("*.*") if path.suffix in DATA_FILES)
    return [] if study.is_only_a_check() and not Path(source).exists() else [source]


def as_resources(needs_of):
    """`resources:` from a function of the wildcards that gives a job's needs."""
    return {
        name: lambda wildcards, name=name: resources.of(settings, needs_of(wildcards))[name]
        for name in resources.of(settings, resources.Needs())
    }


def weights_of(names):
    return [f"<results>/weights/{name}.json" for name in names if name in models_of_kind(Weights)]


def own_weights(wildcards):
    if wildcards.model in settings.trained:
        return "<results>/training/{model}/model"
    folder = settings.model(wildcards.model).folder
    return model_files(folder) if folder else []


def model_needs(wildcards):
    return resources.for_models(settings, [wildcards.model])


def taxonomist_needs(wildcards):
    return resources.for_models(settings, [settings.taxonomist])


def local_or_downloaded(name):
    source = getattr(settings.wikidata, name)
    return [f"<results>/wikidata/{name}.json"] if is_url(source) else supplied(source)


def round_models(wildcards):
    return reruns.round_models(settings, int(wildcards.number))


def round_needs(wildcards):
    return resources.for_models(settings, round_models(wildcards))


def round_before(wildcards):
    if number := int(wildcards.number):
        return f"<results>/{wildcards.kind}/round_{number - 1:02}.parquet"
    return "<results>/{}answers.parquet".format("literal/" if wildcards.kind == "literal" else "")


def riddles_of(run):
    if run.data:
        return f"<results>/training/{run.name}/riddles.parquet"
    return "<results>/{}/dataset.parquet".format(
        "literal" if run.control == "literal" else "riddles"
    )


def dataset_to_export(wildcards):
    from metar.riddles.export import check_export

    with plain_errors():
        check_export(settings)
    return "<results>/riddles/dataset.parquet"


def training_needs(wildcards):
    """Snakemake asks again as it submits. A finished run has only to say so, and waits for no GPU."""
    run = settings.runs[wildcards.run]
    return (
        resources.Needs() if is_finished(settings, run) else resources.for_training(settings, run)
    )


def rehearsal_needs(wildcards):
    run = settings.runs[wildcards.run]
    if not settings.compute.rehearse or is_finished(settings, run):
        return resources.Needs()
    gpus = resources.rehearsal_gpus(run)
    return resources.beside_training(settings, run, gpus, resources.REHEARSAL_HOURS)


def export_needs(wildcards):
    run = settings.trained[wildcards.model].run
    return resources.beside_training(settings, run, 1, resources.EXPORT_HOURS)


def benchmark_source(wildcards):
    if is_held_out(settings, wildcards.benchmark):
        return "<results>/riddles/dataset.parquet"
    return supplied(settings.benchmark(wildcards.benchmark).source)


def own_training_data(wildcards):
    runs = settings.training.runs if is_held_out(settings, wildcards.benchmark) else []
    return [riddles_of(run) for run in runs if run.data]


def for_each_benchmark(file):
    return [f"<results>/evaluation/{{model}}/{name}/{file}" for name in BENCHMARKS]


def scores_for(table):
    models = models_in(TABLES[table](settings))
    files = [*for_each_benchmark("scores.parquet"), *for_each_benchmark("record.json")]
    return expand(files, model=models)
