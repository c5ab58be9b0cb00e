"""A small club with a little of everything in its store, and all that its members can see of it."""

import contextlib
import json

import pytest

from tests.server.hosting.playing import eventually, play_on, player, start_match
from thera.v1.match_pb2 import MATCH_STATUS_ACTIVE, MATCH_STATUS_FINISHED
from thera_client import TheraError, is_over
from thera_server.limits import Limits
from thera_server.node import Node

MEMBERS = ("Ann", "bob", "cy")


@contextlib.asynccontextmanager
async def members(address, tokens):
    async with contextlib.AsyncExitStack() as stack:
        yield [
            await stack.enter_async_context(player(address, name, token=tokens.get(name)))
            for name in MEMBERS
        ]


async def found(address, redis_url):
    """Fills an empty server. Returns its secrets: tokens by name, and an unused invitation."""
    async with (
        members(address, {}) as (ann, bob, cy),
        Node(Limits(), redis_url, serving=False) as host,
    ):

        async def rated(first, second):
            await play_on([first, second], await start_match(first, second, rated=True))
            await eventually(lambda: none_open(first))

        await rated(ann, bob)
        await eventually(lambda: retire_all(host, ann))
        for pair in [(bob, cy), (cy, ann), (bob, ann), (ann, cy)]:
            await rated(*pair)

        await play_on([ann, bob], await start_match(ann, bob, "akrotiri"))
        resigned = await start_match(ann, cy, invite_only=True)
        await play_on([ann, cy], resigned, actions=3)
        await cy.resign(resigned)
        await bob.decline_match((await ann.create_match("santorini", ["Ann", "bob"])).match.id)

        await play_on([ann, bob], await start_match(ann, bob, "akrotiri"), actions=9)
        await play_on(
            [ann, bob], await start_match(ann, bob, rated=True, clock="60m+3s"), actions=7
        )
        waiting = (await ann.create_match("santorini", ["Ann", None, None])).match.id
        await cy.join_match(waiting)
        await cy.leave_match(waiting)

        async with player(address, "dee") as dee:
            await dee.sign_in()
            await host.accounts.set_banned("dee", True)
        replaced = bob.token
        await bob.replace_token()
        tokens = {"Ann": ann.token, "bob": bob.token, "cy": cy.token, "dee": dee.token}
        return {**tokens, "replaced": replaced, "invitation": await host.accounts.invite()}


async def none_open(client):
    return all([is_over(match) async for match in client.list_matches()])


async def retire_all(host, client):
    await host.listings.retire(0)
    return not [match async for match in client.list_matches()]


async def survey(address, secrets):
    """What the members see, as plain data that later additions to the protocol do not change."""
    async with members(address, secrets) as clients:
        ann = clients[0]
        seen = {"players": {}, "lists": {}, "matches": {}}
        for client in clients:
            me = await client.sign_in()
            seen["players"][me.name] = me.create_time.ToMilliseconds()
            seen["lists"][me.name] = [m.id async for m in client.list_matches(player=me.name)]
        async for match in ann.list_matches():
            seen["matches"][match.id] = await _survey_match(ann, match)
        seen["ladder"] = [
            [rating.player, rating.matches, rating.wins, round(rating.rating, 6)]
            async for rating in ann.list_ratings("santorini")
        ]
    async with player(address) as stranger:
        seen["lists"][""] = [match.id async for match in stranger.list_matches()]
    return seen


async def _survey_match(client, listed):
    update = await client.get_match(listed.id)
    for seat in (*listed.seats, *update.match.seats):
        seat.ClearField("cause")  # A list has none for a match that the release stored.
    assert (listed.status, listed.seats) == (update.match.status, update.match.seats)
    seen = {
        "game": listed.rules.game,
        "status": listed.status,
        "version": update.version,
        "players": [seat.player for seat in listed.seats],
        "created": listed.create_time.ToMilliseconds(),
        "ranks": list(listed.outcome.ranks),
        "clocks": list(update.clocks_ms),
    }
    if listed.status == MATCH_STATUS_FINISHED:
        seen["actions"] = " ".join(json.loads(await client.export_match(listed.id))["actions"])
    return seen


async def carry_on(address, secrets):
    """Checks that bans, old tokens and the invitation hold, and finishes the matches under way."""
    for name, reason in [("dee", "BANNED"), ("replaced", "BAD_TOKEN")]:
        async with player(address, token=secrets[name]) as outsider:
            with pytest.raises(TheraError) as raised:
                await outsider.sign_in()
        assert raised.value.reason == reason
    async with player(address, "eve", invitation=secrets["invitation"]) as eve:
        await eve.sign_in()
    async with members(address, secrets) as (ann, bob, _):
        active = [m.id async for m in ann.list_matches(status=MATCH_STATUS_ACTIVE, player="Ann")]
        assert len(active) == 2
        for match_id in active:
            assert (await play_on([ann, bob], match_id)).status == MATCH_STATUS_FINISHED
