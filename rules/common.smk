import re
import sys
from pathlib import Path

from metar import interpreter, paths
from metar.config import Weights
from metar.home import WORKFLOW
from metar.models.offline import is_replay
from metar.step import Job, declared_steps
from metar.workflow import hooks, invocation, study
from metar.workflow.rules import declare

# Snakemake reveals its executor only after reading this file, so the profile says it with a resource.
ON_CLUSTER = "on_cluster" in workflow.resource_settings.resources.keys()
JOB = [sys.executable, "-P", str(WORKFLOW / "scripts/job.py")]
RUN_STEP = "{JOB:q} {log:q} {threads}"

interpreter.collect_garbage_seldom()

if workflow.is_main_process:
    given = [Path(file) for file in workflow.config_settings.configfiles]
    with hooks.plain_errors():
        settings = study.configure(
            *Path(workflow.basedir).glob("config.yaml"),
            *map(Path, workflow.configfiles[len(given) :]),  # those of a study's own Snakefile
            *given,
            workflow.config_settings.config,
            on_cluster=ON_CLUSTER,
        )
    hooks.Hooks(workflow, settings, ON_CLUSTER)
else:
    settings = invocation.frozen_settings()
    hooks.quote_the_interpreter()


pathvars:
    results=str(settings.results),


workflow.register_resource("endpoints", 1)
if not ON_CLUSTER:
    workflow.register_resource("machine", 1)

ALL_MODELS = [*settings.models, *settings.trained]
LOCAL_MODELS = [name for name in ALL_MODELS if isinstance(settings.model(name), Weights)]


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def weights_asked_by(rule):
    def files(wildcards):
        job = Job(rule, declared_steps()[rule], settings, dict(wildcards.items()))
        models = [role.model for role in job.roles if role.model in LOCAL_MODELS]
        return [paths.WEIGHTS.fill(model=name) for name in models]

    return files


def for_each_benchmark(path):
    return paths.for_each_benchmark(settings, path)
