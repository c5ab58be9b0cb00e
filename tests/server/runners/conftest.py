"""The queue is the whole store's, so each test begins with an empty one."""

import pytest

from tests.rig import RedisProcess
from tests.server.runners.scripted import ScriptedRunner


@pytest.fixture(scope="module")
def store():
    with RedisProcess(appendonly="no") as store:
        yield store


@pytest.fixture
def host(new_site, store, tmp_path):
    """`host(**limits)` starts a node that takes handed-in bots."""
    store.client.flushall()
    usual = {"runners": 0, "files": str(tmp_path)}
    return lambda store=store, **limits: new_site(store, **usual | limits)


@pytest.fixture
def site(host):
    return host()


@pytest.fixture
def runner(site):
    return ScriptedRunner(site)
