"""The typed configuration. `config.yaml` holds the defaults and says how to choose each value."""

from metar.config.loading import load_settings
from metar.config.models import Endpoint, Model, Sampling, Weights
from metar.config.settings import Device, Run, Settings

__all__ = ["Device", "Endpoint", "Model", "Run", "Sampling", "Settings", "Weights", "load_settings"]
