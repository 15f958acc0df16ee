"""The step for the page of responses."""

from collections.abc import Iterator

from metar.evaluation.steps import benchmark_modules, benchmark_params
from metar.inspection.pairs import baselines
from metar.step import Job, Params, Step


def _params(job: Job) -> Params:
    runs = [(run.name, run.steps, run.max_response_tokens) for run in job.settings.runs.values()]
    models = list(baselines(job.settings).items())
    return {"models and their baselines": models, "runs": runs} | benchmark_params(job.settings)


def _problems(job: Job) -> Iterator[str]:
    if not baselines(job.settings):
        yield "there are no responses to show: evaluation.models and training.runs are empty"


STEPS = {
    "responses_page": Step(
        run="metar.inspection.page:write_page",
        loads=benchmark_modules,
        params=_params,
        problems=_problems,
    )
}
