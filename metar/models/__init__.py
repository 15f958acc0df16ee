"""The one client for models: endpoints and local weights, behind one cache and one budget."""

from metar.models.client import ModelClient, PromptRefused
from metar.models.messages import Reply, Request

__all__ = ["ModelClient", "PromptRefused", "Reply", "Request"]
