"""Serves the page's viewer and one file's records, to this machine alone."""

import json
import mimetypes
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import parse_qsl, urlsplit

from thera_cli.commands.records.reviewing import Analyst
from thera_cli.commands.records.viewer.collection import Entry
from thera_cli.commands.records.viewer.reviews import Reviews
from thera_cli.commands.records.viewer.updates import as_recorded, in_full, summary
from thera_games.game import GameError

_PAGE_FILE = re.compile(r"(?!node_modules)(?:[\w-]+/)*[\w-]+\.(?:html|css|js|svg|png)", re.ASCII)
_RECORD = re.compile(r"viewer/records/([0-9]{1,9})")
_REVIEW = re.compile(r"viewer/reviews/([0-9]{1,9})")
_TYPES = mimetypes.MimeTypes()  # Python's own: the system's may call a script plain text.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class ViewerServer(ThreadingHTTPServer):
    """Its address has a secret in it, which keeps out other users and other sites."""

    request_queue_size = 64

    def __init__(
        self,
        port: int,
        file: str,
        entries: Mapping[int, Entry],
        errors: list[str],
        analyst: Analyst | None,
    ) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.entries = entries
        self.reviews = analyst and Reviews(analyst, entries)
        self.secret = secrets.token_urlsafe(12)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.secret}/viewer/"
        rows = [summary(entry) for entry in entries.values()]
        listing = {"file": file, "records": rows, "errors": errors, "analyses": bool(analyst)}
        self.listing = json.dumps(listing).encode()


class _Handler(BaseHTTPRequestHandler):
    server: ViewerServer
    timeout = 30

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        secret, _, path = url.path.removeprefix("/").partition("/")
        try:
            if not secrets.compare_digest(secret.encode(), self.server.secret.encode()):
                raise LookupError
            self._send(HTTPStatus.OK, *self._find(path, dict(parse_qsl(url.query))))
        except GameError as error:
            self._send(HTTPStatus.UNPROCESSABLE_ENTITY, "text/plain", str(error).encode())
        except LookupError:
            advice = b"There is nothing here. Open the address that `thera view` printed."
            self._send(HTTPStatus.NOT_FOUND, "text/plain", advice)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are no news to the one person who makes them."""

    def _find(self, path: str, query: Mapping[str, str]) -> tuple[str, bytes]:
        if path == "viewer/records":
            return "application/json", self.server.listing
        if asked := _RECORD.fullmatch(path):
            entry = self.server.entries[int(asked[1])]
            if not entry.last:
                return "application/json", json.dumps(as_recorded(entry)).encode()
            seats = {str(seat): seat for seat in range(len(entry.details.names))}
            record = in_full(entry, seats.get(query.get("seat", "")), query.get("loser"))
            return "application/json", json.dumps(record).encode()
        if (asked := _REVIEW.fullmatch(path)) and self.server.reviews:
            return "application/json", json.dumps(self.server.reviews.ask(int(asked[1]))).encode()
        path += "index.html" if path.endswith("/") else ""
        if _PAGE_FILE.fullmatch(path) and (file := files("thera") / "web" / path).is_file():
            return _TYPES.guess_type(path)[0] or "text/plain", file.read_bytes()
        raise LookupError

    def _send(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        with suppress(ConnectionError):  # The browser has moved on.
            self.send_response(status)
            kind = {"Content-Type": f"{content_type}; charset=utf-8"}
            for name, value in (_HEADERS | kind | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
