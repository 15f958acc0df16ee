"""Asking the scripted server through the model client."""

from metar.models import ModelClient, Request
from metar.models.ledger import Ledger
from metar.prompts import Message

KEY = "sk-test-0123456789"


def put_a_price_on(study, budget, **more):
    """Each reply costs $0.02, and could cost $0.05."""
    study.set("budget_usd", budget)
    for entry in study.config["models"].values():
        entry |= {"price": {"input": 0, "output": 1000}, "sampling": {"max_tokens": 50}} | more


def request(text, sample=0):
    return Request("test", "weak", (Message("user", text),), sample)


def ask(study, texts, sample=0):
    return ModelClient(study.settings, "test").ask_all([request(text, sample) for text in texts])


def texts(replies):
    return "".join(reply.text for reply in replies)


def counted(study):
    return Ledger(study.folder / "cache", "").total_usd()
