import logging
import secrets

import pytest
from google.rpc import error_details_pb2
from grpc import RpcError
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_status import rpc_status

from tests.rig import wait_until
from tests.server.sites import SERVICES, Person, reason_of, refused, start
from thera.v1.error_pb2 import ErrorReason
from thera.v1.match_service_pb2 import ResignRequest
from thera_bot_host.loading.registry import HOUSE_BOTS
from thera_server.errors import Refused
from thera_server.players.accounts import HOUSE_NAMES


def test_registering_with_ones_own_token_can_be_repeated(stranger):
    token = secrets.token_urlsafe(32)
    first = stranger.Register(name="Repeater", token=token)
    assert stranger.Register(name="Repeater", token=token) == first
    assert first.token == token
    with refused("ALREADY_EXISTS", "NAME_TAKEN"):
        stranger.Register(name="repeater")
    with refused("ALREADY_EXISTS", "TOKEN_TAKEN"):
        stranger.Register(name="another", token=token)
    assert stranger.GetPlayer(name="REPEATER").player.name == "Repeater"


@pytest.mark.parametrize(
    "name", ["", "<b>x</b>", "a\x1b[2J", "a\n", "a b", "[red]", "{d}", "-x", "x" * 33, "\u202eab"]
)
def test_names_carry_no_markup_or_control_characters(stranger, name):
    with refused("INVALID_ARGUMENT", "BAD_NAME"):
        stranger.Register(name=name)


@pytest.mark.parametrize("token", ["short", "a" * 40, "has spaces " * 5, "0123456789" * 26])
def test_weak_tokens_are_refused(stranger, token):
    with refused("INVALID_ARGUMENT", "BAD_REQUEST"):
        stranger.Register(name="weak", token=token)


def test_house_bots_names_are_reserved(site, stranger):
    assert set(HOUSE_BOTS) == HOUSE_NAMES | {"mcts"}
    with refused("ALREADY_EXISTS", "NAME_TAKEN", "house bot"):
        stranger.Register(name="Greedy")
    old, new = (site.run(site.node.accounts.house_token("greedy")) for _ in range(2))
    assert Person(site.channel, token=new).GetPlayer().player.house
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        Person(site.channel, token=old).GetPlayer()


def test_house_bot_does_not_take_over_the_player_who_had_its_name(site, stranger):
    token = stranger.Register(name="MCTS").token
    with pytest.raises(Refused, match="is a player's"):
        site.run(site.node.accounts.house_token("mcts"))
    assert not Person(site.channel, token=token).GetPlayer().player.house


def test_replaced_token_stops_working_on_every_node_and_ends_its_streams(ann, other_site):
    elsewhere = ann.at(other_site).play()
    new = secrets.token_hex(20)
    assert ann.ReplaceToken(token=new).token == new
    assert ann.ReplaceToken(token=new).token == new
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        ann.GetPlayer()
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        ann.ReplaceToken()
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        elsewhere.update()
    ann.token = new
    assert ann.at(other_site).GetPlayer().player.name == ann.name


def test_ban_ends_streams_and_can_be_lifted(site, ann):
    stream = ann.play()
    site.run(site.node.accounts.set_banned(ann.name, True))
    with refused("PERMISSION_DENIED", "BANNED"):
        stream.update()
    with refused("PERMISSION_DENIED", "BANNED"):
        ann.create()
    site.run(site.node.accounts.set_banned(ann.name, False))
    assert ann.create()


def test_invitation_admits_as_many_as_it_was_made_for(new_site, store):
    site = new_site(store, registration="invitation")
    guest, token = site.stranger(), secrets.token_hex(20)
    with refused("PERMISSION_DENIED", "INVITATION_NEEDED"):
        guest.Register(name="guest-0")
    code = site.run(site.node.accounts.invite(2))
    for _ in range(3):
        guest.Register(name="guest-1", token=token, invitation_code=code)
    guest.Register(name="guest-2", invitation_code=f" {code.upper()}\n")
    with refused("PERMISSION_DENIED", "INVITATION_NEEDED", "used up"):
        guest.Register(name="guest-3", invitation_code=code)


def test_tokens_reach_neither_the_store_nor_the_log(own_redis, new_site, caplog):
    caplog.set_level(logging.DEBUG)
    site = new_site(own_redis)
    ann, bob = site.person("ann"), site.person()
    ann.Resign(match_id=start(ann, bob))
    new = ann.ReplaceToken().token
    written = b"".join(f.read_bytes() for f in own_redis.folder.rglob("*.aof"))
    assert b"ann" in written
    for token in (ann.token, bob.token, new):
        assert token.encode() not in written
        assert token not in caplog.text


def test_error_has_its_reason_in_the_standard_details(grpc_stub):
    with pytest.raises(RpcError) as caught:
        grpc_stub.Resign(ResignRequest(match_id="x"))
    info = error_details_pb2.ErrorInfo()
    rpc_status.from_call(caught.value).details[0].Unpack(info)
    assert (info.domain, info.reason, reason_of(caught.value)) == ("thera", *["BAD_TOKEN"] * 2)


def test_every_reason_has_a_status_code():
    codes = {Refused(reason, "").code.name for reason in ErrorReason.values()[1:]}
    assert not codes & {"OK", "UNKNOWN", "INTERNAL"}


def test_health_and_reflection_are_on(grpc_channel):
    health = health_pb2_grpc.HealthStub(grpc_channel)
    serving = health_pb2.HealthCheckResponse.SERVING
    wait_until(lambda: health.Check(health_pb2.HealthCheckRequest()).status == serving)
    listed = ProtoReflectionDescriptorDatabase(grpc_channel).get_services()
    assert {each.full_name for each in SERVICES} < set(listed)


def test_games_are_listed_in_pages(stranger):
    first = stranger.ListGames(page_size=1)
    second = stranger.ListGames(page_token=first.next_page_token)
    assert [game.name for game in (*first.games, *second.games)] == ["akrotiri", "santorini"]
    assert not second.next_page_token
