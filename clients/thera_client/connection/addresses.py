"""Where servers are: `HOST:PORT`, or `grpcs://HOST:PORT` for TLS."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from thera_client.errors import TheraError

DEFAULT_PORT = 50051
DEFAULT_SERVER = f"127.0.0.1:{DEFAULT_PORT}"

_USES_TLS = {"grpc": False, "http": False, "grpcs": True, "https": True}
_HOST = re.compile(r"[a-z0-9._:-]{1,253}")


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    port: int
    tls: bool

    @property
    def target(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_local(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host.rstrip(".").rpartition(".")[2] == "localhost"
        return address.is_loopback or address.is_unspecified

    def __str__(self) -> str:
        return f"grpcs://{self.target}" if self.tls else self.target


def parse_addresses(text: str) -> tuple[Address, ...]:
    """Read one address, or several with commas between."""
    parts = [part.strip() for part in text.split(",") if part.strip()] or [text]
    return tuple(dict.fromkeys(map(_parse, parts)))


def _parse(text: str) -> Address:
    try:
        url = urlsplit(text if "://" in text else f"grpc://{text}")
        port = url.port
        host = (url.hostname or ("127.0.0.1" if port else "")).encode("idna").decode()
        extras = url.path.strip("/") or url.query or url.fragment or "@" in url.netloc
        if url.scheme in _USES_TLS and _HOST.fullmatch(host) and port != 0 and not extras:
            usual_port = 443 if url.scheme == "https" else DEFAULT_PORT
            if not host.isdigit():
                return Address(host, port or usual_port, _USES_TLS[url.scheme])
    except ValueError:
        pass
    raise TheraError(
        "BAD_SETTING",
        f"A server's address is HOST:PORT, or grpcs://HOST:PORT for TLS, not {text[:80]!r}.",
    )
