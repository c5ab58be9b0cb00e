"""Every setting of a server, defined once: flags, variables, the file and the docs follow."""

import re
from dataclasses import dataclass
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    field_validator,
    model_validator,
)

from thera_server.limits import LIST, Limits
from thera_server.store.connection.location import SCHEMES

MAX_PORT = 65535


@dataclass(frozen=True)
class Address:
    """Where to listen. Port 0 stands for any free one."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: object) -> "Address":
        if isinstance(text, Address):
            return text
        host, _, port = str(text).strip().rpartition(":")
        if host.startswith("[") and host.endswith("]"):
            host = host[1:-1]
        elif ":" in host:
            host = ""
        if not host or not (port.isascii() and port.isdigit()) or int(port) > MAX_PORT:
            raise ValueError("write it as HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051")
        return cls(host, int(port))

    def reachable(self) -> "Address":
        """Where this machine's own clients find a server that listens here."""
        return Address({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host), self.port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _address_or(*words: str) -> BeforeValidator:
    def parse(value: object) -> object:
        word = "off" if value is False else str(value).strip().lower()
        return word if word in words else Address.parse(value)

    return BeforeValidator(parse)


def _network(text: str) -> str:
    try:
        return str(ip_network(text, strict=False))
    except ValueError:
        raise ValueError("give an IP address or a network, such as 10.0.0.0/8") from None


def _origin(text: str) -> str:
    """The origin as a browser would send it."""
    if text == "*":
        return text
    url = urlsplit(text.lower())
    if url.scheme not in ("http", "https") or not url.hostname or url.path not in ("", "/"):
        raise ValueError("give * or an origin, such as https://club.example")
    default_port = ":443" if url.scheme == "https" else ":80"
    return f"{url.scheme}://{url.netloc.removesuffix(default_port)}"


def _frame_ancestor(text: str) -> str:
    """An origin that is safe to write into a Content-Security-Policy."""
    origin = _origin(text)
    if not re.fullmatch(r"\*|https?://(\*\.)?[a-z0-9.-]+(:[0-9]{1,5})?", origin):
        raise ValueError("give * or a site's name in ASCII, such as https://*.school.example")
    return origin


def _redis_url(text: str) -> str:
    if not text.startswith(SCHEMES):
        raise ValueError(
            "give a URL that starts with redis://, rediss://, redis+sentinel:// or unix://"
        )
    return text


def _possible_path(path: Path | None) -> Path | None:
    if "\0" in str(path):
        raise ValueError("a path cannot hold that character")
    return path


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


DEFAULT_LISTEN = Address("127.0.0.1", 50051)

_AS_TEXT = PlainSerializer(str)


class Settings(Limits):
    """How to host, and the limits to hold players to."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    listen: Annotated[Address, _address_or(), _AS_TEXT] = Field(
        DEFAULT_LISTEN, description="Where to serve gRPC. Port 0 picks a free one."
    )
    web: Annotated[Address | Literal["next", "off"], _address_or("next", "off"), _AS_TEXT] = Field(
        "next",
        description="Where to serve the page, Connect and gRPC-Web: an address, next (the port "
        "after gRPC's) or off.",
    )
    data: Path = Field(
        Path("thera-data"), description="The folder of the embedded store, when there is no Redis."
    )
    redis: Annotated[str, AfterValidator(_redis_url)] | None = Field(
        None,
        repr=False,
        description="The URL of a Redis, Valkey or Redis Cluster to use in place of the embedded "
        "store: redis://, rediss:// or unix://. Put commas between a Cluster's addresses. For "
        "Sentinel, write redis+sentinel://HOST:PORT,HOST:PORT/MASTER-NAME.",
    )
    store_memory_mb: int = Field(
        0,
        ge=0,
        le=1 << 24,
        description="MiB that the embedded store may take. 0 is a third of the machine's memory, "
        "or of the container's.",
    )
    download: bool = Field(
        True, description="Install Valkey in the user's cache if the embedded store needs it."
    )
    house_bots: bool = Field(False, description="Keep the reference bots online.")
    workers: int = Field(1, ge=1, le=256, description="How many processes serve calls.")
    tls_cert: Path | None = Field(
        None, description="A PEM certificate chain. Turns on TLS for gRPC and the page."
    )
    tls_key: Path | None = Field(None, description="The certificate's PEM private key.")
    insecure: bool = Field(False, description="Allow listening beyond loopback without TLS.")
    trusted_proxies: Annotated[tuple[Annotated[str, AfterValidator(_network)], ...], LIST] = Field(
        (), description="Addresses or networks of proxies whose X-Forwarded-For is believed."
    )
    allowed_origins: Annotated[tuple[Annotated[str, AfterValidator(_origin)], ...], LIST] = Field(
        (), description="Other sites whose pages may call this server, or * for any."
    )
    frame_ancestors: Annotated[
        tuple[Annotated[str, AfterValidator(_frame_ancestor)], ...], LIST
    ] = Field((), description="Sites whose pages may show this server's in a frame, or * for any.")
    metrics: Annotated[Address | Literal["off"], _address_or("off"), _AS_TEXT] = Field(
        "off", description="Where to serve Prometheus metrics, with no TLS or password, or off."
    )
    log_format: Literal["text", "json"] = Field(
        "text", description="The form of the log on standard error: text or json."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least grave to log: debug, info, warning or error."
    )

    _any_case = field_validator("registration", "log_format", "log_level", mode="before")(_lower)
    _check_paths = field_validator("data", "tls_cert", "tls_key")(_possible_path)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("TLS needs both --tls-cert and --tls-key")
        if self.replicas and not self.redis:
            raise ValueError("The embedded store has no replicas: --replicas needs --redis")
        if self.store_memory_mb and self.redis:
            raise ValueError("--store-memory-mb is for the embedded store: set Redis's maxmemory")
        if self.web == "next" and self.listen.port == MAX_PORT:
            raise ValueError(f"There is no port after {MAX_PORT} for the page: set --web")
        return self

    @property
    def web_address(self) -> Address | None:
        if self.web == "next":
            return Address(self.listen.host, self.listen.port and self.listen.port + 1)
        return None if self.web == "off" else self.web

    @property
    def others_can_reach(self) -> bool:
        """No server listens beyond loopback, or works behind a proxy, without one of these."""
        return bool(self.tls_cert or self.insecure or self.trusted_proxies or self.allowed_origins)

    @property
    def file_store(self) -> str:
        return self.files or str(self.data / "files")
