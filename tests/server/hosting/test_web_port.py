import base64
import json
import secrets
from importlib.resources import files
from urllib.parse import quote

import pytest
from google.rpc.error_details_pb2 import ErrorInfo

from tests.rig import make_certificate, thera, wait_until
from tests.server.hosting.http_calls import call, frame, frames, open_stream, send
from tests.server.hosting.playing import metric, player
from thera.v1 import player_pb2

FRIEND = "https://club.example"
GET_PLAYER = "/thera.v1.PlayerService/GetPlayer"
GRPC_WEB = {"content-type": "application/grpc-web+proto"}
END_OF_STREAM, TRAILERS = 2, 128


@pytest.fixture(scope="module")
def server(start_module_server):
    flags = ("--allowed-origins", FRIEND, "--max-message-kb", 4, "--metrics", "127.0.0.1:0")
    server = start_module_server(*flags)
    yield server
    assert "Traceback" not in server.log


def register(url, **options):
    name = secrets.token_hex(4)
    return name, call(url, "PlayerService/Register", {"name": name}, **options).json["token"]


def create_match(url, token, **options):
    request = {"requestId": secrets.token_hex(8), "rules": {"game": "santorini"}}
    created = call(url, "MatchService/CreateMatch", request, token=token, **options)
    return {"matchId": created.json["match"]["id"]}


def grpc_web_trailers(response):
    """Whether they come in the last frame or, with no body, as headers."""
    found = {name.lower(): value for name, value in response.getheaders()}
    for flags, data in frames(response):
        if flags & TRAILERS:
            found |= dict(line.split(": ", 1) for line in data.decode().splitlines())
    return found


async def test_a_token_from_the_web_port_works_over_grpc_and_grpc_web(server):
    name, token = register(server.web_url)
    async with player(server.address, token=token) as client:
        assert (await client.sign_in()).name == name
    headers = {**GRPC_WEB, "authorization": f"Bearer {token}"}
    with send(server.web_url, GET_PLAYER, frame(b""), headers) as response:
        (_, message), (_, trailers) = frames(response)
    assert player_pb2.GetPlayerResponse.FromString(message).player.name == name
    assert b"grpc-status: 0" in trailers


def test_only_calls_without_side_effects_take_get(server):
    query = "?encoding=json&message=" + quote('{"name":"x"}')
    with send(server.web_url, "/thera.v1.GameService/ListGames" + query) as response:
        assert b"santorini" in response.read()
        assert response.getheader("cache-control") == "no-store"
    with send(server.web_url, "/thera.v1.PlayerService/Register" + query) as response:
        assert response.status == 405


def test_the_reason_reaches_browsers_in_every_protocol(server):
    refused = call(server.web_url, "PlayerService/GetPlayer", {"name": "nobody"})
    assert (refused.status, refused.json["code"]) == (404, "not_found")
    assert refused.getheader("trailer-thera-reason") == "PLAYER_NOT_FOUND"
    (detail,) = refused.json["details"]
    info = ErrorInfo.FromString(base64.b64decode(detail["value"] + "=="))
    assert detail["type"] == "google.rpc.ErrorInfo"
    assert (info.reason, info.domain) == ("PLAYER_NOT_FOUND", "thera")

    with open_stream(server.web_url, "LobbyService/WatchLobby", {}, token="x" * 40) as response:
        ((flags, end),) = frames(response)
    assert flags == END_OF_STREAM
    assert json.loads(end)["metadata"]["thera-reason"] == ["BAD_TOKEN"]

    with send(server.web_url, GET_PLAYER, frame(b""), GRPC_WEB) as response:
        trailers = grpc_web_trailers(response)
    assert (trailers["grpc-status"], trailers["thera-reason"]) == ("16", "BAD_TOKEN")
    assert b"BAD_TOKEN" in base64.b64decode(trailers["grpc-status-details-bin"] + "==")


def test_a_stream_is_live_and_ends_when_its_tab_is_closed(server):
    url = server.web_url
    (_, first), (second_name, second) = register(url), register(url)
    match = create_match(url, first)
    with open_stream(url, "MatchService/WatchMatch", match) as response:
        updates = (json.loads(data)["update"] for _, data in frames(response))
        assert next(updates)["version"] == 1
        assert metric(server, "thera_streams") == 1
        call(url, "MatchService/JoinMatch", match, token=second)
        assert any(update["event"].get("player") == second_name for update in updates)
    wait_until(lambda: metric(server, "thera_streams") == 0)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[1]",
        b"7",
        b"null",
        b"\xff",
        b'{"name": 3}',
        b'{"name": "\\ud800"}',
        b"[" * 3000,
    ],
    ids=lambda body: repr(body[:20]),
)
def test_malformed_json_is_a_bad_request(server, body):
    refused = call(server.web_url, "PlayerService/GetPlayer", body)
    assert (refused.status, refused.getheader("trailer-thera-reason")) == (400, "BAD_REQUEST")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\0\0",
        frame(b"\xff\xff"),
        frame(b"abc")[:-1],
        frame(b"", 1),
        frame(b"", 4),
        frame(b"") * 2,
    ],
    ids=repr,
)
def test_malformed_framing_is_a_bad_request(server, body):
    with send(server.web_url, GET_PLAYER, body, GRPC_WEB) as response:
        trailers = grpc_web_trailers(response)
    assert (trailers["grpc-status"], trailers["thera-reason"]) == ("3", "BAD_REQUEST")


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("POST", GET_PLAYER, {"content-type": "text/plain"}, 415),
        ("POST", GET_PLAYER, {"content-type": "application/grpc"}, 415),
        ("POST", GET_PLAYER, {"content-type": "application/grpc+proto"}, 415),
        ("POST", GET_PLAYER, {"connect-timeout-ms": "soon"}, 400),
        ("POST", GET_PLAYER, {"connect-protocol-version": "9"}, 400),
        ("POST", GET_PLAYER, {"authorization": "Bearer \xff\xfe"}, 401),
        ("POST", GET_PLAYER, {"content-encoding": "br"}, 400),
        ("PUT", GET_PLAYER, {}, 405),
        ("GET", GET_PLAYER + "?encoding=json", {}, 400),
        ("POST", "/thera.v1.MatchService/Play", {}, 404),
        ("POST", "/thera.v1.PlayerService/Nothing", {}, 404),
        ("POST", "/", {}, 405),
        ("GET", "/../pyproject.toml", {}, 404),
        ("GET", "/%2e%2e/__init__.py", {}, 404),
        ("GET", "/metrics", {}, 404),
    ],
)
def test_a_wrong_request_gets_a_fitting_status(server, method, path, headers, status):
    headers = {"content-type": "application/json", **headers}
    with send(server.web_url, path, b"{}", headers, method=method) as response:
        assert response.status == status


def test_the_limit_on_message_size_holds(server):
    refused = call(server.web_url, "PlayerService/GetPlayer", {"name": "x" * 4096})
    assert (refused.status, refused.getheader("trailer-thera-reason")) == (429, "LIMIT_REACHED")
    assert "4 KiB" in refused.json["message"]
    with send(server.web_url, GET_PLAYER, frame(bytes(4097)), GRPC_WEB) as response:
        assert grpc_web_trailers(response)["thera-reason"] == "LIMIT_REACHED"


@pytest.mark.parametrize("origin", [FRIEND, FRIEND + ".example", "http://club.example", "null"])
def test_only_allowed_origins_may_call(server, origin):
    allowed = origin if origin == FRIEND else None
    with send(server.web_url, GET_PLAYER, None, {"origin": origin}, method="OPTIONS") as preflight:
        assert preflight.status == (204 if allowed else 403)
        assert preflight.getheader("access-control-allow-origin") == allowed
    response = call(server.web_url, "GameService/ListGames", {}, headers={"origin": origin})
    assert response.getheader("access-control-allow-origin") == allowed
    exposed = response.getheader("access-control-expose-headers", "")
    assert ("thera-reason" in exposed) == bool(allowed)


def test_the_page_is_served_under_a_strict_policy_and_revalidated(server):
    with send(server.web_url, "/?match=x") as page:
        assert page.read() == (files("thera") / "web" / "index.html").read_bytes()
    policy = page.getheader("content-security-policy")
    assert policy.startswith("default-src 'self';")
    assert "unsafe" not in policy
    assert page.getheader("content-type") == "text/html; charset=utf-8"
    with send(server.web_url, "/", None, {"if-none-match": page.getheader("etag")}) as again:
        assert again.status == 304


def test_the_web_port_has_tls_health_and_a_drain(start_server, tmp_path):
    certificate = make_certificate(tmp_path)
    server = start_server(*certificate.flags)
    url, ca = server.web_url, certificate.cert
    health = ("admin", "health", "--web", url.removeprefix("https://"), *certificate.flags)
    assert thera(*health).returncode == 0
    match = create_match(url, register(url, ca=ca)[1], ca=ca)
    with open_stream(url, "MatchService/WatchMatch", match, ca=ca) as response:
        assert server.stop() == 0
        *_, (_, end) = frames(response)
    assert json.loads(end)["metadata"]["thera-reason"] == ["NODE_DRAINING"]
    assert thera(*health).returncode == 1
