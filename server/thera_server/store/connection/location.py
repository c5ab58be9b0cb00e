"""Reads `--redis`: which servers to ask first, and how to connect to them."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from redis.asyncio.connection import Connection, parse_url

SCHEMES = ("redis://", "rediss://", "unix://", "redis+sentinel://", "rediss+sentinel://")

_REDIS_PORT, _SENTINEL_PORT = 6379, 26379
# A URL that is shared with other programs may set these, but Thera depends on its own values.
_OVERRULED = (
    *("protocol", "decode_responses", "legacy_responses", "encoding", "encoding_errors"),
    *("health_check_interval", "retry_on_timeout", "retry_on_error", "max_connections"),
    *("timeout", "socket_timeout", "socket_connect_timeout"),
)


@dataclass(frozen=True)
class Location:
    addresses: list[tuple[str, int]]
    """Of Redis itself, or of its Sentinels. None for a Unix socket."""
    connection_class: type[Any]
    options: dict[str, Any] = field(repr=False)
    """For that class, all but the address."""
    master_name: str = ""
    """What the Sentinels call the master, if there are Sentinels."""
    sentinel_login: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, url: str) -> "Location":
        """Raises ValueError, whose text may quote the password."""
        scheme, _, rest = url.partition("://")
        scheme, _, sentinel = scheme.partition("+")
        login, hosts, tail = _split(rest)
        master_name = ""
        if sentinel:
            path, mark, query = tail.partition("?")
            master_name, _, database = path.strip("/").partition("/")
            tail = f"/{database}{mark}{query}"
            if not master_name:
                raise ValueError("no master is named")
        addresses, options = [], dict[str, Any]()
        for host in hosts.split(","):
            options = dict(parse_url(f"{scheme}://{login}{host.strip()}{tail}"))
            if scheme != "unix":
                port = options.pop("port", _SENTINEL_PORT if sentinel else _REDIS_PORT)
                addresses.append((options.pop("host", "localhost"), port))
        for name in _OVERRULED:
            options.pop(name, None)
        sentinel_login = {
            name: options.pop(f"sentinel_{name}")
            for name in ("username", "password")
            if sentinel and f"sentinel_{name}" in options
        }
        connection_class = options.pop("connection_class", Connection)
        return cls(addresses, connection_class, options, unquote(master_name), sentinel_login)


def without_password(url: str) -> str:
    _, hosts, tail = _split(url.partition("://")[2])
    return hosts or urlsplit(tail).path


def _split(rest: str) -> tuple[str, str, str]:
    """The login with its @, the hosts, and what follows. `urlsplit` takes only one host."""
    end = min((rest.index(mark) for mark in "/?#" if mark in rest), default=len(rest))
    login, at, hosts = rest[:end].rpartition("@")
    return login + at, hosts, rest[end:]
