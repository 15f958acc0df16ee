import pytest
from hypothesis import settings as hypothesis_settings
from support.server import ScriptedServer
from support.study import Study

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def study(tmp_path, server):
    """A study in a folder of its own, whose models are all on the scripted server."""
    return Study(tmp_path / "my étude", server)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("metar.models.endpoint.FIRST_BACKOFF_SECONDS", 0.02)


@pytest.fixture(scope="module")
def browser():
    from support.browser import DRIVER, chromium

    if not DRIVER:
        pytest.skip("needs Chromium and its driver")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from support.tiny_model import build

    return build(tmp_path_factory.mktemp("tiny"))
