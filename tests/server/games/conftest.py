import pytest

from tests.rig import RedisProcess
from tests.server.games.cards import Package


@pytest.fixture
def package(tmp_path, monkeypatch):
    return Package(tmp_path, monkeypatch)


@pytest.fixture
def redis():
    with RedisProcess(appendonly="no") as redis:
        yield redis
