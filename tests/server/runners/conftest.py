"""The queue is the whole store's, so each test has an empty one."""

import pytest
from bluff import Bluff

from tests.rig.games import hosted
from tests.server.runners.scripted import ScriptedRunner


@pytest.fixture
def host(new_site, store, tmp_path):
    """`host(**limits)` starts a node that takes handed-in bots."""
    for server in getattr(store, "nodes", [store]):
        server.client.flushall()
    usual = {"runners": 0, "files": str(tmp_path), "games": ["santorini", "akrotiri"]}
    return lambda store=store, **limits: new_site(store, **usual | limits)


@pytest.fixture
def site(host):
    return host()


@pytest.fixture
def runner(site):
    return ScriptedRunner(site)


@pytest.fixture
def bluff():
    with hosted(Bluff):
        yield
