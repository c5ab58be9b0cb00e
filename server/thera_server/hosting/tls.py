"""Reads the certificate and key, and checks them before any port is opened."""

import base64
import re
import ssl
from pathlib import Path
from typing import NoReturn

from thera_server.errors import StartupError
from thera_server.settings import Settings

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----(.+?)-----END", re.DOTALL)
# The object identifiers of rsaEncryption, P-256 and P-384, as DER writes them.
_KEYS_FOR_GRPC = [
    bytes.fromhex(der)
    for der in ("06092a864886f70d010101", "06082a8648ce3d030107", "06052b81040022")
]


def pem_pair(settings: Settings) -> tuple[bytes, bytes] | None:
    """The certificate chain and the key, for gRPC."""
    if settings.tls_cert is None or settings.tls_key is None:
        return None
    return _read(settings.tls_cert, "--tls-cert"), _read(settings.tls_key, "--tls-key")


def ssl_context(settings: Settings) -> ssl.SSLContext | None:
    """The same, for the web port. Raises StartupError unless they make a pair."""
    if settings.tls_cert is None or pem_pair(settings) is None:
        return None

    def refuse_passphrase() -> NoReturn:
        raise StartupError(f"The key {settings.tls_key} has a passphrase: give one without.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, refuse_passphrase)
    except ssl.SSLError:
        raise StartupError(
            f"The files {settings.tls_cert} and {settings.tls_key} are not a PEM certificate "
            "and its key."
        ) from None
    leaf = _CERTIFICATE.search(_read(settings.tls_cert, "--tls-cert"))
    if leaf and not any(kind in base64.b64decode(leaf[1]) for kind in _KEYS_FOR_GRPC):
        raise StartupError(
            f"The certificate {settings.tls_cert} has a kind of key that gRPC clients refuse: "
            "use RSA, or ECDSA on P-256 or P-384."
        )
    return context


def _read(path: Path, flag: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise StartupError(f"Cannot read {path} ({flag}): {error.strerror}.") from None
