"""Asks a server on this machine whether it is well."""

import http.client
import ssl

from thera_games.text import with_stop
from thera_server.errors import StartupError
from thera_server.settings import Settings

_TIMEOUT_SECONDS = 5


def check_health(settings: Settings) -> None:
    """Raises StartupError unless the server can serve."""
    if settings.web_address is None:
        raise StartupError("Health is asked on the web port, which is off.")
    address = settings.web_address.reachable()
    connection = http.client.HTTPConnection(address.host, address.port, _TIMEOUT_SECONDS)
    if settings.tls_cert:
        # The certificate is for the server's public name, and nothing secret is sent.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(
            address.host, address.port, timeout=_TIMEOUT_SECONDS, context=context
        )
    try:
        connection.request("GET", "/healthz")
        response = connection.getresponse()
        said = response.read(200).decode(errors="replace").strip()
    except (OSError, http.client.HTTPException) as error:
        raise StartupError(f"No server answers at {address}: {error}.") from None
    finally:
        connection.close()
    if response.status != http.HTTPStatus.OK:
        raise StartupError(with_stop(f"The server at {address} is not well: {said}"))
