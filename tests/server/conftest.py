"""Service tests run through pytest-grpc, on a real Redis and again on a real Redis Cluster."""

import pytest

from tests.rig import RedisCluster, RedisProcess, free_port
from tests.server.sites import Loop, Person, Site
from thera.v1.match_service_pb2_grpc import MatchServiceStub

# Syncing makes no difference to a Redis that is not killed, and slows the tests.
_UNSYNCED = {"appendfsync": "no"}


def pytest_collection_modifyitems(items):
    def is_needless(item):
        params = item.callspec.params if hasattr(item, "callspec") else {}
        return params.get("store") == "cluster" and item.get_closest_marker("any_store")

    items[:] = [item for item in items if not is_needless(item)]


@pytest.fixture(scope="module", params=["single", pytest.param("cluster", marks=pytest.mark.slow)])
def store(request):
    with (RedisProcess if request.param == "single" else RedisCluster)(**_UNSYNCED) as store:
        yield store


@pytest.fixture(scope="module")
def loop():
    loop = Loop()
    yield loop
    loop.close()


@pytest.fixture(scope="module")
def grpc_addr(store):
    return f"127.0.0.1:{free_port()}"


@pytest.fixture(scope="module")
def grpc_server(loop, store, grpc_addr):
    """In place of pytest-grpc's synchronous server."""
    site = Site(loop, store.url, grpc_addr, buckets=8, refusals_per_minute=1_000_000)
    yield site
    site.stop()


@pytest.fixture(scope="module")
def grpc_stub_cls():
    return MatchServiceStub


@pytest.fixture(scope="module")
def site(grpc_server):
    return grpc_server


@pytest.fixture(scope="module")
def other_site(loop, store, site):
    other = Site(loop, store.url)
    yield other
    other.stop()


@pytest.fixture
def new_site(loop):
    """`new_site(store, **limits)` starts a node that ends with the test."""
    sites = []

    def start(store, **limits):
        sites.append(Site(loop, store.url, **limits))
        return sites[-1]

    yield start
    for each in sites:
        each.stop()


@pytest.fixture
def own_redis():
    """A durable Redis that the test may harm."""
    with RedisProcess() as redis:
        yield redis


@pytest.fixture
def stranger(grpc_channel):
    return Person(grpc_channel)


@pytest.fixture
def ann(grpc_channel):
    return Person(grpc_channel).register()


@pytest.fixture
def bob(grpc_channel):
    return Person(grpc_channel).register()


@pytest.fixture
def cat(grpc_channel):
    return Person(grpc_channel).register()
