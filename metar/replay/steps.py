"""The step that stands in for a model's weights."""

from metar.config import Weights
from metar.models.known_weights import known_weights
from metar.models.weights import model_files
from metar.step import Job, Params, Step, language_params
from metar.training.checkpoints import shaping_settings


def _params(job: Job) -> Params:
    settings, name = job.settings, job["model"]
    known: Params = {"the cache's weights": sorted(map(repr, known_weights(settings.cache)))}
    if name in settings.trained:
        run, step = settings.trained[name]
        known |= language_params(settings)
        return known | {"run": [shaping_settings(settings, run), run.verl, settings.matching, step]}
    entry = settings.models[name]
    assert isinstance(entry, Weights)
    files = model_files(entry.folder) if entry.folder else []
    return known | {f"models.{name}": [entry.weights, entry.revision], "its files": files}


STEPS = {"recall_weights": Step(run="metar.replay.weights:recall_weights", params=_params)}
