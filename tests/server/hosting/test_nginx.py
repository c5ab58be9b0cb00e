"""deploy/nginx.conf in real nginx, with TLS, before two nodes."""

import asyncio
import itertools
import json
import re
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest

from tests.rig import RedisProcess, free_port, make_certificate, require_tool, wait_until
from tests.server.hosting.http_calls import call, frames, open_stream, send
from tests.server.hosting.playing import Hasty, online, player, updates_of
from thera.v1 import (
    match_pb2,
    match_service_pb2,
    match_service_pb2_grpc,
    player_pb2,
    player_pb2_grpc,
)
from thera_client import Terms

pytestmark = pytest.mark.slow

SHIPPED = Path(__file__).parents[3] / "deploy" / "nginx.conf"
NGINX_DEFAULT_TIMEOUT = 60
REGISTRATIONS = 10


def localise(folder, port, nodes, nginx):
    """The shipped configuration, with only its addresses and paths changed."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    changes = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "listen [::]:443": f"listen [::1]:{port}",
        "/etc/nginx/tls": str(folder),
        "http {": "http {" + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds),
    }
    version = subprocess.run([nginx, "-v"], capture_output=True, text=True).stderr
    if tuple(map(int, re.findall(r"\d+", version)[:3])) < (1, 25, 1):  # as its comment says
        changes |= {"http2 on;": "", " ssl so_": " ssl http2 so_"}
    for number, node in enumerate(nodes, 1):
        changes[f"node{number}:50051"] = node.address
        changes[f"node{number}:50052"] = node.web_url.removeprefix("http://")
    text = SHIPPED.read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    (folder / "nginx.conf").write_text(text)
    return folder / "nginx.conf"


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def site(start_server, tmp_path):
    nginx, port, ca = require_tool("nginx"), free_port(), make_certificate(tmp_path).cert
    with RedisProcess() as store:
        flags = ("--trusted-proxies", "127.0.0.1", "--registrations-per-minute", REGISTRATIONS)
        nodes = [start_server("--redis", store.url, *flags) for _ in range(2)]
        own = f"daemon off; pid {tmp_path}/pid;"
        command = [nginx, "-e", "stderr", "-c", localise(tmp_path, port, nodes, nginx), "-g", own]
        with subprocess.Popen(command) as proxy:
            try:
                wait_until(lambda: proxy.poll() is not None or accepts(port))
                assert proxy.poll() is None
                yield SimpleNamespace(
                    url=f"https://localhost:{port}", port=port, ca=ca, nodes=nodes
                )
            finally:
                proxy.terminate()
                for node in nodes:
                    node.stop()


class Steady(Hasty):
    async def choose(self, turn):
        await asyncio.sleep(0.1)
        return super().choose(turn)


async def test_bots_play_through_a_rolling_restart_and_nobody_loses_on_time(site):
    def restart_each():
        for node in site.nodes:
            assert node.stop() == 0
            node.start()

    async def keep_playing(game):
        played = []
        while not played or not restarts.done():
            created = await host.create_match(game, ["ann", "bob"], clock=clock)
            started.release()
            played.append(await updates_of(host, created.match.id))
        return played

    async def restart_once_under_way():
        for _ in games:
            await started.acquire()
        await asyncio.to_thread(restart_each)

    clock, games = match_pb2.TimeControl(per_turn_ms=10_000), ["santorini", "akrotiri"] * 2
    started = asyncio.Semaphore(0)
    async with (
        online(player(site.url, "ann", ca=site.ca), Steady, terms=Terms(max_matches=8)),
        online(player(site.url, "bob", ca=site.ca), Steady, terms=Terms(max_matches=8)),
        player(site.url, "host", ca=site.ca) as host,
    ):
        restarts = asyncio.create_task(restart_once_under_way())
        *tables, _ = await asyncio.gather(*map(keep_playing, games), restarts)
    for updates in itertools.chain(*tables):
        assert [update.version for update in updates] == list(range(1, len(updates) + 1))
        assert updates[-1].status == match_pb2.MATCH_STATUS_FINISHED
        assert updates[-1].event.kind == match_pb2.EVENT_KIND_ACTED


async def test_quiet_and_long_streams_outlive_the_defaults_of_nginx(site):
    """On bare stubs, which would not hide a broken stream by reconnecting."""
    credentials = grpc.ssl_channel_credentials(site.ca.read_bytes())
    async with (
        player(site.url, "ann", ca=site.ca) as ann,
        player(site.url, "bob", ca=site.ca) as bob,
        grpc.aio.secure_channel(f"localhost:{site.port}", credentials) as channel,
    ):
        match_id = (await ann.create_match("santorini")).match.id
        matches = match_service_pb2_grpc.MatchServiceStub(channel)
        watch = matches.WatchMatch(match_service_pb2.WatchMatchRequest(match_id=match_id))
        play = matches.Play(metadata=[("authorization", f"Bearer {ann.token}")])
        # Over the megabyte that nginx allows a request by default.
        terms = Terms(challengers=[f"{number:032}" for number in range(100)])
        for _ in range(400):
            await play.write(match_service_pb2.PlayRequest(terms=terms))
        page = open_stream(site.url, "MatchService/WatchMatch", {"matchId": match_id}, ca=site.ca)
        with page:
            await asyncio.sleep(NGINX_DEFAULT_TIMEOUT + 5)  # the silence is what is tested
            await bob.join_match(match_id)
            seen = (json.loads(data)["update"]["status"] for _, data in frames(page))
            assert "MATCH_STATUS_ACTIVE" in seen
        while (await watch.read()).update.status != match_pb2.MATCH_STATUS_ACTIVE:
            pass
        while not any(update.legal.ids for update in (await play.read()).updates):
            pass


def test_the_page_is_served_and_limits_count_the_real_client(site):
    def register(number, source):
        claimed = {"x-forwarded-for": f"127.0.1.{number % 250}"}
        request = {"name": f"{source}-{number}"}
        url = f"https://127.0.0.1:{site.port}"
        return call(
            url, "PlayerService/Register", request, headers=claimed, ca=site.ca, source=source
        )

    with send(site.url, "/", ca=site.ca) as page:
        assert page.status == 200
        assert page.getheader("content-security-policy")
    statuses = [register(number, "127.0.0.2").status for number in range(8 * REGISTRATIONS)]
    assert statuses[0] == 200
    assert statuses.count(429) > REGISTRATIONS, "the client's claim was believed"
    assert [register(number, "127.0.0.3").status for number in range(10)] == [200] * 10

    credentials = grpc.ssl_channel_credentials(site.ca.read_bytes())
    with grpc.secure_channel(f"127.0.0.1:{site.port}", credentials) as channel:
        over_grpc = player_pb2_grpc.PlayerServiceStub(channel).Register.future
        codes = [
            over_grpc(
                player_pb2.RegisterRequest(name=f"grpc-{number}"),
                metadata=[("x-forwarded-for", f"127.0.1.{number}")],
            ).code()
            for number in range(8 * REGISTRATIONS)
        ]
    assert codes[0] == grpc.StatusCode.OK
    assert codes.count(grpc.StatusCode.RESOURCE_EXHAUSTED) > REGISTRATIONS
