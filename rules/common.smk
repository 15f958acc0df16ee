import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

from metar.errors import MetarError
from metar.workflow import study
from metar.workflow.plan import Planned

# Snakemake reveals its executor only after reading this file, so the profile says it with a resource.
ON_CLUSTER = "on_cluster" in workflow.resource_settings.resources.keys()


@contextmanager
def plain_errors():
    try:
        yield
    except MetarError as error:
        logger.error(str(error))
        raise SystemExit(1) from None


def quote_the_interpreter():
    """Snakemake starts each job by giving a shell this path as it is, spaces and all."""
    sys.executable = shlex.quote(sys.executable)


if workflow.is_main_process:
    with plain_errors():
        settings = study.configure(
            *Path(workflow.basedir).glob("config.yaml"),
            *map(Path, workflow.config_settings.configfiles),
            workflow.config_settings.config,
            on_cluster=ON_CLUSTER,
        )
else:
    settings = study.frozen_settings()
    quote_the_interpreter()


pathvars:
    results=str(settings.results),


workflow.register_resource("endpoints", 1)
if not ON_CLUSTER:
    workflow.register_resource("machine", 1)


def jobs_to_run():
    return [
        Planned(job.rule.name, job.wildcards_dict, dict(job.resources.items()), job.is_local)
        for job in workflow.dag.needrun_jobs()
    ]


onstart:
    from metar.workflow import opening
    from metar.workflow.site import Site

    with plain_errors():
        opening.begin(
            settings,
            jobs_to_run(),
            Site(
                on_cluster=ON_CLUSTER,
                submits_jobs=workflow.non_local_exec,
                executor_settings=workflow.executor_settings,
                has_conda=bool(workflow.deployment_settings.deployment_method),
            ),
        )
    quote_the_interpreter()


onsuccess:
    from metar.workflow import closing

    closing.update_costs(settings)


onerror:
    from metar.workflow import closing

    for words in closing.last_words(settings, jobs_to_run()):
        logger.error(f"\n{words}\n")
    closing.update_costs(settings)
