"""What a test sets around the page: players who need no browser, and a line that can go dead."""

import contextlib
import json
import secrets
import socket
import threading
import urllib.request
from urllib.parse import urlsplit

from tests.rig.machine import PATIENCE_SECONDS

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Remote:
    """A registered player who makes calls without the page."""

    def __init__(self, server, name=None):
        self.url = server.web_url
        self.name = name or f"guest-{secrets.token_hex(3)}"
        self.token = None
        self.token = self.call("PlayerService/Register", name=self.name)["token"]

    def call(self, method, **fields):
        with self._post(method, "json", json.dumps(fields).encode()) as response:
            return json.load(response)

    def online(self):
        """They hold a stream, and so are online, until the answer is closed."""
        return self._post("LobbyService/WatchLobby", "connect+json", b"\0\0\0\0\2{}")

    def _post(self, method, kind, body):
        headers = {"content-type": f"application/{kind}"}
        if self.token:
            headers["authorization"] = f"Bearer {self.token}"
        request = urllib.request.Request(f"{self.url}/thera.v1.{method}", body, headers)
        return _DIRECT.open(request, timeout=PATIENCE_SECONDS)

    def tournament(self, its_id):
        return self.call("TournamentService/GetTournament", tournament_id=its_id)["tournament"]

    def challenge(self, *players, game="santorini", options=None, **fields):
        """Creates a match with these players in their seats, and returns its id."""
        rules = {"game": game, **({game: options} if options else {})}
        seats = [{"player": player.name} for player in players]
        made = self.call("MatchService/CreateMatch", rules=rules, seats=seats, **fields)
        return made["match"]["id"]

    def join(self, match_id):
        self.call("MatchService/JoinMatch", match_id=match_id)

    def resign(self, match_id):
        self.call("MatchService/Resign", match_id=match_id)

    def update(self, match_id):
        return self.call("MatchService/GetMatch", match_id=match_id)["update"]

    def act(self, match_id, *notations):
        for notation in notations:
            version = self.update(match_id)["version"]
            self.call("MatchService/Act", match_id=match_id, version=version, notation=notation)


def start(*players, **fields):
    """The id of a match under way."""
    match_id = players[0].challenge(*players, **fields)
    for player in players[1:]:
        player.join(match_id)
    return match_id


class Line:
    """A relay to the web port. While it is silent it passes nothing on, not even a close."""

    def __init__(self, server):
        self.target = server
        self._alive = threading.Event()
        self._alive.set()
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.web_url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def fall_silent(self):
        self._alive.clear()

    def recover(self):
        self._alive.set()

    def break_connections(self):
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            _end(each)

    def close(self):
        _end(self._listener)
        self.break_connections()
        self.recover()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", urlsplit(self.target.web_url).port))
                self._sockets += near, far
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self._alive.wait()
                sink.sendall(data)
        self._alive.wait()
        _end(sink)


def _end(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
