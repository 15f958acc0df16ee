"""Which models the page has, and which stands beside each."""

from metar.analysis.catalogue import reported_models
from metar.config import Settings


def baselines(settings: Settings) -> dict[str, str | None]:
    """For every model of the tables. Runs come first, and then others that have a baseline."""
    models = reported_models(settings)
    found = {model: settings.baseline_of(model) for model in models}
    models.sort(key=lambda model: (model not in settings.runs, found[model] not in found))
    return {model: found[model] if found[model] in found else None for model in models}
