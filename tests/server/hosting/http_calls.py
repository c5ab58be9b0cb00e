"""Connect and gRPC-Web by hand, so that tests see the very bytes that a browser would."""

import http.client
import json
import ssl
import struct
from urllib.parse import urlsplit

from tests.rig.machine import PATIENCE_SECONDS


def send(url, path, body=None, headers=None, *, method=None, ca=None, source=None):
    """The response, still open. Closing it closes the connection."""
    address = urlsplit(url).netloc
    options = {"timeout": PATIENCE_SECONDS, "source_address": source and (source, 0)}
    if ca:
        context = ssl.create_default_context(cafile=ca)
        connection = http.client.HTTPSConnection(address, context=context, **options)
    else:
        connection = http.client.HTTPConnection(address, **options)
    method = method or ("GET" if body is None else "POST")
    connection.request(method, path, body, {"connection": "close", **(headers or {})})
    return connection.getresponse()


def call(url, method, request, *, token=None, headers=None, **options):
    """A Connect call in JSON. Returns the closed response, with its body as `json`."""
    headers = {"content-type": "application/json", **(headers or {})}
    if token:
        headers["authorization"] = f"Bearer {token}"
    body = request if isinstance(request, bytes) else json.dumps(request)
    with send(url, f"/thera.v1.{method}", body, headers, **options) as response:
        response.json = json.load(response)
    return response


def open_stream(url, method, request, *, token=None, **options):
    headers = {"content-type": "application/connect+json"}
    if token:
        headers["authorization"] = f"Bearer {token}"
    body = frame(json.dumps(request).encode())
    return send(url, f"/thera.v1.{method}", body, headers, **options)


def frame(data, flags=0):
    return struct.pack(">BI", flags, len(data)) + data


def frames(response):
    """The flags and data of each frame, as it comes."""
    while head := response.read(5):
        flags, size = struct.unpack(">BI", head)
        yield flags, response.read(size)
