"""Takes the server's ports before anything else starts, so that a refusal leaves nothing behind."""

import errno
import socket
import sys
from ipaddress import ip_address

from thera_server.errors import StartupError
from thera_server.settings import Address

_BACKLOG = 4096


def resolve(address: Address, flag: str) -> Address:
    """The one numeric address to bind. Given a name, gRPC would settle for any of its addresses."""
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise StartupError(f"There is no host called {address.host!r}: check {flag}.") from None
    ipv4_first = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return Address(str(ipv4_first[4][0]), address.port)


def is_loopback(address: Address) -> bool:
    return ip_address(address.host).is_loopback


def bound_address(holder: socket.socket, wanted: Address) -> Address:
    return Address(wanted.host, holder.getsockname()[1])


def bind(address: Address, flag: str, *, listen: bool = False) -> socket.socket:
    """A socket bound to a numeric address on which nobody else listens."""
    # gRPC takes 0.0.0.0 for IPv6 too, so the other ports do the same.
    host = "::" if address.host == "0.0.0.0" and socket.has_dualstack_ipv6() else address.host
    ipv6 = ":" in host
    holder = socket.socket(socket.AF_INET6 if ipv6 else socket.AF_INET)
    try:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if ipv6:
            holder.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        holder.bind((host, address.port))
        if listen:
            holder.listen(_BACKLOG)
    except OSError as error:
        holder.close()
        raise _refusal(address, flag, error) from None
    return holder


def share(holder: socket.socket) -> None:
    """Lets sockets that ask for SO_REUSEPORT join a bound port, and keeps all others out.

    A second server's `bind` does not ask, so it is refused even while no worker is listening.
    Only Linux passes over a socket that does not listen. Elsewhere it would be given the
    connections, so it lets go of the port.
    """
    if sys.platform != "linux":
        holder.close()
        return
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)


def _refusal(address: Address, flag: str, error: OSError) -> StartupError:
    if error.errno == errno.EADDRINUSE:
        return StartupError(
            f"The port {address} is already in use: stop what holds it, or choose another "
            f"with {flag}."
        )
    return StartupError(f"Cannot listen on {address} ({flag}): {error.strerror}.")
