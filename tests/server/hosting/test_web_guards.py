"""The web port with clients that are slow, mistaken, or built on another library."""

import base64
import resource
import socket
import ssl

import psutil
import pytest

from tests.rig import make_certificate, thera
from tests.server.hosting.http_calls import call, frame, frames, open_stream, send
from tests.server.hosting.playing import player
from thera.v1 import match_service_pb2, player_pb2

IMPATIENT = """
from thera_server.api.transports import web_connections, web_server
web_connections.REQUEST_SECONDS = web_server._HANDSHAKE_SECONDS = 1
"""
HALVES = [b"", b"GET / HT", b"POST /thera.v1.GameService/ListGames HTTP/1.1\r\nhost: a\r\n"]
HALVES += [HALVES[2] + b"content-type: application/json\r\ncontent-length: 9\r\n\r\n{"]
HALVES += [b"GET /healthz HTTP/1.1\r\nhost: a\r\n\r\nGET / HT"]


@pytest.fixture(scope="module")
def server(start_module_server):
    # Every address of the machine, which is the case under test. Only loopback is called.
    return start_module_server("--insecure", "--listen", "0.0.0.0:0", "--web", "0.0.0.0:0")


@pytest.fixture(scope="module")
def token(server):
    return call(server.web_url, "PlayerService/Register", {"name": "ann"}).json["token"]


def connect(server):
    return socket.create_connection(("127.0.0.1", int(server.web_url.rpartition(":")[2])), 30)


def is_closed_by_server(connection):
    try:
        while connection.recv(4096):
            pass
    except (ConnectionError, ssl.SSLError):
        pass
    except TimeoutError:
        return False
    return True


def test_half_a_request_is_given_up_and_an_open_stream_is_not(start_server, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(IMPATIENT)
    made = make_certificate(tmp_path)
    server = start_server(*made.flags, env={"PYTHONPATH": str(tmp_path)})
    url, options = server.web_url, {"ca": made.cert}
    token = call(url, "PlayerService/Register", {"name": "ann"}, **options).json["token"]
    with open_stream(url, "LobbyService/WatchLobby", {}, token=token, **options) as stream:
        updates = frames(stream)
        next(updates)
        tls = ssl.create_default_context(cafile=made.cert)
        slow = [tls.wrap_socket(connect(server), server_hostname="localhost") for _ in HALVES]
        for connection, half in zip(slow, HALVES, strict=True):
            connection.sendall(half)
        slow.append(connect(server))  # It never begins its handshake.
        assert [is_closed_by_server(each) for each in slow] == [True] * len(slow)
        request = {"rules": {"game": "santorini"}}
        call(url, "MatchService/CreateMatch", request, token=token, **options)
        assert b"santorini" in next(updates)[1]


def test_waiting_connections_leave_files_for_others(server):
    process = psutil.Process(server.pid)
    usual = process.rlimit(resource.RLIMIT_NOFILE)
    process.rlimit(resource.RLIMIT_NOFILE, (200, usual[1]))
    try:
        waiting = []
        for _ in range(25):
            waiting += [connect(server) for _ in range(10)]
            assert call(server.web_url, "GameService/ListGames", {}).status == 200
        assert process.num_fds() < 120
    finally:
        process.rlimit(resource.RLIMIT_NOFILE, usual)
        for connection in waiting:
            connection.close()


@pytest.mark.parametrize(
    ("method", "request_", "right"),
    [
        (
            "CreateMatch",
            {"rules": {"game": "santorini", "santorini": {"domes": "top-only"}}},
            "TOP_ONLY",
        ),
        ("ListMatches", {"status": "active"}, "MATCH_STATUS_ACTIVE"),
    ],
)
def test_unknown_enum_name_is_refused_with_the_right_ones(server, token, method, request_, right):
    response = call(server.web_url, f"MatchService/{method}", request_, token=token)
    assert response.status == 400
    assert right in response.json["message"]


@pytest.mark.parametrize("status", ["MATCH_STATUS_ACTIVE", 2, "2", None])
def test_enum_by_name_or_number_and_unknown_fields_pass(server, status):
    request = {"status": status, "fieldOfANewerClient": "x"}
    assert call(server.web_url, "MatchService/ListMatches", request).status == 200


def test_grpc_web_in_text_serves_calls_and_streams(server, token):
    headers = {"content-type": "application/grpc-web-text", "authorization": f"Bearer {token}"}

    def ask(method, request, size=None):
        body = base64.b64encode(frame(request.SerializeToString()))
        with send(server.web_url, f"/thera.v1.{method}", body, headers) as response:
            assert response.getheader("content-type").startswith("application/grpc-web-text")
            text = response.read1() if size else response.read()
        data = b"".join(base64.b64decode(text[at : at + 4]) for at in range(0, len(text), 4))
        end = 5 + int.from_bytes(data[1:5])
        return data[5:end], data[end:]

    message, trailers = ask("PlayerService/GetPlayer", player_pb2.GetPlayerRequest(name="ANN"))
    assert player_pb2.GetPlayerResponse.FromString(message).player.name == "ann"
    assert b"grpc-status: 0" in trailers
    created = call(
        server.web_url, "MatchService/CreateMatch", {"rules": {"game": "akrotiri"}}, token=token
    )
    watch = match_service_pb2.WatchMatchRequest(match_id=created.json["match"]["id"])
    message, _ = ask("MatchService/WatchMatch", watch, size=1)
    assert match_service_pb2.WatchMatchResponse.FromString(message).update.version == 1


def test_stream_asked_for_as_plain_json_is_told_what_to_send(server):
    headers = {"content-type": "application/json"}
    with send(server.web_url, "/thera.v1.MatchService/WatchMatch", "{}", headers) as response:
        assert response.status == 415
        assert b"application/connect+json" in response.read()


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this machine has no IPv6")
async def test_both_ports_take_ipv6_on_the_wildcard_address(server):
    web_port = server.web_url.rpartition(":")[2]
    assert call(f"http://[::1]:{web_port}", "GameService/ListGames", {}).status == 200
    async with player(f"[::1]:{server.port}") as client:
        assert [game async for game in client.list_games()]


@pytest.mark.parametrize("key", ["ed25519", "ec -pkeyopt ec_paramgen_curve:P-521"])
def test_certificate_that_grpc_cannot_use_is_refused(tmp_path, key):
    flags = ("--listen", "127.0.0.1:0", "--web", "off", "--data", tmp_path / "data")
    done = thera("serve", *flags, *make_certificate(tmp_path, key=key).flags)
    assert (done.returncode, "P-256" in done.stderr) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize("curve", ["P-256", "P-384"])
async def test_certificate_that_is_advised_works(start_server, tmp_path, curve):
    made = make_certificate(tmp_path, key=f"ec -pkeyopt ec_paramgen_curve:{curve}")
    async with player(f"grpcs://{start_server(*made.flags).address}", ca=made.cert) as client:
        assert [game async for game in client.list_games()]
