import pytest

from tests.bots.llm.stand_in import KEY, StandIn


@pytest.fixture
def model(monkeypatch):
    """A chat server on loopback, to which this test's bots send all their requests."""
    with StandIn() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
