"""Who a call comes from, whatever its transport."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network


@dataclass(frozen=True, slots=True)
class Caller:
    token: str | None = field(repr=False)
    """None if the call has no authorization. One that is malformed gives the empty token."""
    address: str
    """What rate limits count by: an IPv4 address, or an IPv6 /64."""


def identify(
    authorization: str | None,
    peer_ip: str,
    forwarded_for: str | None = None,
    trusted_proxies: Iterable[str] = (),
) -> Caller:
    """X-Forwarded-For is believed from the right, for as long as trusted proxies wrote it."""
    token = None
    if authorization is not None:
        scheme, _, rest = authorization.strip().partition(" ")
        token = rest.strip() if scheme.lower() == "bearer" else ""
    address = _parse(peer_ip)
    if address is None:
        return Caller(token, peer_ip)
    if forwarded_for:
        networks = [ip_network(proxy, strict=False) for proxy in trusted_proxies]
        for hop in map(_parse, reversed(forwarded_for.split(","))):
            if hop is None or not any(address in network for network in networks):
                break
            address = hop
    if address.version == 6:
        return Caller(token, str(IPv6Network((int(address), 64), strict=False)))
    return Caller(token, str(address))


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
