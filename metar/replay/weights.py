"""Finding whose stored replies are a model's, without its weights."""

from metar import paths
from metar.config import Settings, Weights
from metar.errors import MetarError
from metar.files import read_record, write_json
from metar.models.known_weights import Known, known_weights, named_origin, trained_origin
from metar.models.weights import Manifest, identity_of_files, model_files
from metar.training.checkpoints import folder_for


def recall_weights(settings: Settings, model: str) -> None:
    is_trained = model in settings.trained
    found = _of_run(settings, model) if is_trained else _of_entry(settings, model)
    identities = {each.identity for each in [k for k in found if k.model == model] or found}
    if not identities:
        differs = "config, base model and data" if is_trained else "`weights` and `revision`"
        raise MetarError(
            f"{model}: {settings.cache} has no replies of a model with this {differs}. A replay "
            "needs the config and the inputs that the study was run with."
        )
    if len(identities) > 1:  # it was trained twice, or its folder was overwritten
        identities &= _named_by_responses(settings, model)
    if len(identities) != 1:
        folder = paths.RESPONSES.at(settings, model=model, benchmark="any").parents[1]
        raise MetarError(
            f"{model}: several sets of weights have had these settings. Copy the study's "
            f"{folder} too, whose responses say which it used."
        )
    write_json(Manifest("", identities.pop()), paths.WEIGHTS.at(settings, model=model))


def _of_entry(settings: Settings, model: str) -> list[Known]:
    entry = settings.models[model]
    assert isinstance(entry, Weights)
    known = known_weights(settings.cache)
    if entry.folder and model_files(entry.folder):  # what is there counts, and not its name
        files = identity_of_files(entry.folder)
        return [each for each in known if each.files == files]
    return [each for each in known if each.origin == named_origin(entry)]


def _of_run(settings: Settings, model: str) -> list[Known]:
    """On whichever device it was trained, and under the hash of 0.2.1 too."""
    run, step = settings.trained[model]
    data, origins = paths.TRAINING_DATA.as_input(settings, run=run.name), set()
    for device in ("cpu", "cuda"):
        compute = settings.compute.model_copy(update={"device": device})
        there = settings.model_copy(update={"compute": compute})
        for more in ({}, {"verl": run.verl}):
            origins.add(trained_origin(folder_for(there, run, data, **more), step))
    return [each for each in known_weights(settings.cache) if each.origin in origins]


def _named_by_responses(settings: Settings, model: str) -> set[str]:
    pattern = paths.RESPONSES.fill(model=model, benchmark="*").removeprefix(paths.ROOT)
    return {read_record(file).get("model_revision", "") for file in settings.results.glob(pattern)}
