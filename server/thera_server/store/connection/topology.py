"""Which Redis servers are masters: a fixed one, the one that Sentinel names, or a Cluster's.

redis-py does the finding. Commands do not go through it: see `pipelined_connection.py`.
"""

from typing import Any

from redis.asyncio import RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.connection import AbstractConnection, SSLConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from thera_server.errors import StartupError
from thera_server.store.connection.location import Location

_CONNECT_SECONDS = 3.0
_DISCOVERY_SECONDS = 1.5
"""Short, since the machine that has just been lost may be the first that is asked."""


class Topology:
    """One server at a fixed address. A server's name is HOST:PORT."""

    clustered = False
    has_sentinels = False

    def __init__(self, location: Location, address: tuple[str, int] | None = None) -> None:
        self._location = location
        self._master = _name(address) if address else ""

    def servers(self) -> set[str]:
        return {self._master}

    def server_of(self, key: str) -> str:
        """The server that has a key or a sharded channel."""
        return self._master

    def connection_to(self, server: str) -> AbstractConnection:
        host, _, port = server.rpartition(":")
        address = {"host": host, "port": int(port)} if server else {}
        options = self._location.options | _fixed_options(_CONNECT_SECONDS) | address
        connection: AbstractConnection = self._location.connection_class(**options)
        return connection

    async def refresh(self, *, suspect: str | None = None) -> None:
        """Ask again who the masters are. The `suspect` server has failed, and is asked last."""

    async def close(self) -> None:
        pass


class _Sentinels(Topology):
    has_sentinels = True

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        options = {name: v for name, v in _client_options(location).items() if "ssl" in name}
        options |= location.sentinel_login | _fixed_options(_DISCOVERY_SECONDS)
        self._sentinels = Sentinel(location.addresses, sentinel_kwargs=options)

    async def refresh(self, *, suspect: str | None = None) -> None:
        self._master = _name(await self._sentinels.discover_master(self._location.master_name))

    async def close(self) -> None:
        await self._sentinels.aclose()


class _Cluster(Topology):
    clustered = True

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self._client: Any = RedisCluster(
            startup_nodes=[ClusterNode(*address) for address in location.addresses],
            **_client_options(location) | _fixed_options(_DISCOVERY_SECONDS),
        )

    def servers(self) -> set[str]:
        return {node.name for node in self._client.get_primaries()}

    def server_of(self, key: str) -> str:
        return str(self._client.get_node_from_key(key).name)

    async def refresh(self, *, suspect: str | None = None) -> None:
        # The URL's names may lead to the Cluster when none of the addresses learnt since does.
        await self._client.nodes_manager.initialize(list(self._location.addresses), suspect)

    async def close(self) -> None:
        await self._client.aclose()


async def discover(location: Location) -> Topology:
    """Raises what redis-py raises, or `StartupError`."""
    if location.master_name:
        topology: Topology = _Sentinels(location)
    elif len(location.addresses) > 1:
        topology = _Cluster(location)
    else:
        topology = Topology(location, *location.addresses)
        mode = await _mode_of(topology)
        if mode == "sentinel":
            raise StartupError(
                "That address is a Sentinel's: write it as redis+sentinel://HOST:PORT/MASTER-NAME."
            )
        if mode == "cluster":
            topology = _Cluster(location)
    try:
        await topology.refresh()
    except BaseException:
        await topology.close()
        raise
    return topology


def read_info(reply: bytes) -> dict[str, str]:
    """The fields of a reply to INFO."""
    lines = reply.decode(errors="replace").splitlines()
    return dict(line.split(":", 1) for line in lines if ":" in line)


async def _mode_of(topology: Topology) -> str | None:
    connection = topology.connection_to(topology.server_of(""))
    try:
        await connection.send_command("INFO", "server")
        info = read_info(await connection.read_response())
    finally:
        await connection.disconnect(nowait=True)
    return info.get("redis_mode") or info.get("server_mode")  # The second is Valkey's.


def _name(address: tuple[str, int]) -> str:
    return "{}:{}".format(*address)


def _client_options(location: Location) -> dict[str, Any]:
    return location.options | {"ssl": location.connection_class is SSLConnection}


def _fixed_options(seconds: float) -> dict[str, Any]:
    return {
        "protocol": 2,
        "socket_timeout": seconds,
        "socket_connect_timeout": seconds,
        "retry": Retry(NoBackoff(), 0),  # A store that is away must be noticed at once.
    }
