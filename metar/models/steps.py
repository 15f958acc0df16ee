"""The steps for weights and costs, and what every step that asks a model shares."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from metar import hub, paths, prompts
from metar.cluster import resources
from metar.config import Endpoint, Settings, Weights
from metar.errors import MetarError
from metar.models.budget import NO_BUDGET
from metar.models.cache_only import CacheOnlyClient
from metar.models.folders import endpoint_folder
from metar.models.identity import Servers
from metar.models.ledger import ledger_files
from metar.models.preview import Preview, preview, serving_problems
from metar.models.shape import Shape
from metar.models.weights import MODEL_FILES, base_of_adapter, model_files, real_folder
from metar.step import Job, Params, Role, Step

GUESSED_WEIGHTS = 8.2e9  # guesses of GPU time are for Qwen3-8B, and grow with the size
MIN_RELATIVE_SIZE = 0.25  # of that, since a small model does not fill its GPU


def role_params(job: Job) -> Params:
    """Weights count through their file under `results/weights`."""
    settings, params = job.settings, {}
    for role in job.roles:
        entry = settings.model(role.model)
        revision = entry.revision if isinstance(entry, Endpoint) else None
        source = None if role.model in settings.trained else entry.source
        params[f"models.{role.model}"] = [source, revision, entry.fingerprint()]
        params |= prompt_params(settings, *role.prompts)
    return params


def prompt_params(settings: Settings, *names: str) -> Params:
    return {f"prompts.{n}": prompts.as_param(n, getattr(settings.prompts, n)) for n in names}


def role_resources(job: Job) -> resources.Resources:
    return resources.for_models(job.settings, [role.model for role in job.roles])


def is_endpoint(settings: Settings, name: str) -> bool:
    return isinstance(settings.model(name), Endpoint)


def is_paid(settings: Settings, name: str) -> bool:
    return isinstance(entry := settings.model(name), Endpoint) and entry.is_paid


def bought_bytes(job: Job) -> dict[str, int]:
    """Of the replies of each model that the job pays, and of the ledger."""
    cache, entries = job.settings.cache, (job.settings.model(role.model) for role in job.roles)
    paid = (entry for entry in entries if isinstance(entry, Endpoint) and entry.is_paid)
    identities = [Servers(cache).identity(entry) for entry in paid]
    files = {name: list(endpoint_folder(cache, name).glob("*.jsonl")) for name in identities}
    files |= {"ledger": ledger_files(cache)} if files else {}
    return {name: sum(file.stat().st_size for file in each) for name, each in files.items()}


def cache_only_client(job: Job, settings: Settings | None = None) -> CacheOnlyClient:
    names = [role.model for role in job.roles if not is_endpoint(job.settings, role.model)]
    new_weights = {name for name in names if not job.has(paths.WEIGHTS, model=name)}
    return CacheOnlyClient(settings or job.settings, new_weights)


def preview_of(job: Job, name: str) -> Preview | None:
    return preview(job.settings, name, is_to_fetch=not job.has(paths.WEIGHTS, model=name))


def known_shape(job: Job, name: str) -> Shape | None:
    with suppress(MetarError):  # the checks say why it cannot be read
        if model := preview_of(job, name):
            return model.shape
    return None


def relative_size(job: Job, name: str) -> float:
    shape = known_shape(job, job.settings.base_of(name))
    return max(MIN_RELATIVE_SIZE, shape.weights / GUESSED_WEIGHTS) if shape else 1


def role_problems(job: Job, role: Role) -> Iterator[str]:
    settings, name, entry = job.settings, role.model, job.settings.model(role.model)
    if isinstance(entry, Weights):
        with suppress(MetarError):  # vLLM serves more kinds of model than METAR can size
            if model := preview_of(job, base := settings.base_of(name)):
                yield from serving_problems(settings, base, model, is_served=True)
        return
    if entry.api_key_env and not entry.key():
        yield f"the API key {entry.api_key_env} is not set in the environment"
    if entry.is_paid and entry.price is None:
        yield f"models.{name} has a key but no price; give `price: {{input: X, output: Y}}`"
    if entry.is_paid and settings.budget_usd is None:
        yield NO_BUDGET
    for prompt in role.prompts:
        if "assistant" in getattr(settings.prompts, prompt)[-1]:
            yield f"prompts.{prompt} ends with an assistant turn, which only weights can continue"


def role_packages(job: Job) -> Sequence[str]:
    if all(is_endpoint(job.settings, role.model) for role in job.roles):
        return []
    return ["vllm" if job.settings.compute.device == "cuda" else "torch"]


def hub_sizes(settings: Settings, key: str, source: str, revision: str | None) -> tuple[int, int]:
    try:
        return hub.sizes(settings, source, revision, MODEL_FILES)
    except (OSError, ValueError) as error:
        raise MetarError(f"{key}: {hub.explain(source, error)}") from error


def weights_bytes(settings: Settings, name: str) -> tuple[int, int]:
    """In all, and still to be fetched."""
    entry = settings.model(name)
    assert isinstance(entry, Weights)
    entry = base_of_adapter(entry, entry.folder) or entry
    if entry.folder:
        return sum(path.stat().st_size for path in model_files(entry.folder)), 0
    return hub_sizes(settings, f"models.{name}", entry.weights, entry.revision)


def _weights_params(job: Job) -> Params:
    name, entry = job["model"], job.settings.model(job["model"])
    assert isinstance(entry, Weights)
    if name in job.settings.trained:
        return {}
    params = _source_params(f"models.{name}", entry)
    with suppress(MetarError):  # an unreadable adapter is reported in its own place
        if base := base_of_adapter(entry, entry.folder):
            params |= _source_params(f"the base of models.{name}", base)
    return params


def _source_params(key: str, entry: Weights) -> Params:
    if not entry.folder:
        return {key: [entry.weights, entry.revision]}
    files: list[Path] = model_files(entry.folder) or [entry.folder / "config.json"]
    return {key: files, f"the place of {key}": str(real_folder(entry.folder))}


STEPS = {
    "weights": Step(
        run="metar.models.weights:fetch_weights",
        params=_weights_params,
        disk_bytes=lambda job: weights_bytes(job.settings, job["model"])[1],
        is_slow=True,
    ),
    "costs": Step(run="metar.models.ledger:write_costs"),
}
