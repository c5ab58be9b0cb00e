import asyncio
from contextlib import aclosing

import pytest

from tests.client.wires import Relay
from tests.rig import free_port, make_certificate, thera
from thera_client import Client, TheraError, is_over
from thera_client.connection.addresses import parse_addresses
from thera_client.connection.tokens import SavedTokens


async def signed_in(address, **settings):
    async with Client(address, **settings) as client:
        return (await client.sign_in()).name, client.token


async def begin(one, other, **settings):
    match = (await one.create_match("santorini", **settings)).match
    return (await other.join_match(match.id)).match


async def test_a_player_comes_back_with_the_saved_token(server):
    first, second = await asyncio.gather(*(signed_in(server.address, name="ada") for _ in "12"))
    assert first == second == await signed_in(f"localhost:{server.port}", name="ADA")


async def test_a_saved_token_that_the_server_has_lost_registers_again(server):
    token = SavedTokens(parse_addresses(server.address)).first("wiped")
    async with Client(server.address, name="wiped") as client:
        assert [game.name async for game in client.list_games()]
        assert (await client.sign_in()).name == "wiped"
        assert client.token == token


async def test_a_taken_login_gets_a_suffix_but_a_chosen_name_does_not(server, monkeypatch):
    await signed_in(server.address, name="shared", remember=False)
    monkeypatch.setenv("LOGNAME", "shared")
    name, token = await signed_in(server.address)
    assert name.startswith("shared-")
    assert await signed_in(server.address) == await signed_in(server.address, name=name)
    async with Client(server.address, name=name) as client:
        replaced = await client.replace_token()
    assert await signed_in(server.address) == (name, replaced) != (name, token)
    with pytest.raises(TheraError, match="--name"):
        await signed_in(server.address, name="greedy")


async def test_a_token_from_the_environment_yields_only_to_another_name(server, monkeypatch):
    given = await signed_in(server.address, name="given", remember=False)
    monkeypatch.setenv("THERA_TOKEN", f" {given[1]}\r\n")
    assert await signed_in(server.address) == await signed_in(server.address, name="Given") == given
    assert (await signed_in(server.address, name="another"))[0] == "another"
    assert SavedTokens(parse_addresses(server.address)).find("given") == []
    for bad in ("x" * 40, "é\n!"):
        monkeypatch.setenv("THERA_TOKEN", bad)
        with pytest.raises(TheraError, match="THERA_TOKEN"):
            await signed_in(server.address)


async def test_a_replacement_that_was_cut_short_does_not_lose_the_name(server):
    async with Relay(server.port) as relay, Client(relay.address, name="crash") as client:
        await client.sign_in()
        old = client.token
        relay.lose_responses()
        replacing = asyncio.create_task(client.replace_token())
        with pytest.raises(TheraError, match="does not know"):  # noqa: PT012
            while True:
                await signed_in(server.address, token=old)
        replacing.cancel()
        name, token = await signed_in(relay.address, name="crash")
    assert name == "crash"
    assert token != old


async def test_calls_whose_answers_are_lost_take_effect_once(server, connect):
    other = await connect(server.address)
    async with Relay(server.port) as relay:
        client = await connect(relay.address)
        async with aclosing(other.watch_lobby()) as lobby:
            relay.lose_responses()
            creating = asyncio.create_task(
                client.create_match("santorini", [client.name, other.name])
            )
            while not (challenges := await anext(lobby)):
                pass
        relay.cut()
        assert (await creating).match.id == challenges[0].id

        match = (await other.join_match(challenges[0].id)).match
        relay.lose_responses()
        acting = asyncio.create_task(client.act(match.id, match.version, "b2"))
        async with aclosing(other.watch(match.id, after_version=match.version)) as updates:
            await anext(updates)
        relay.cut()
        assert await acting == (await other.get_match(match.id)).version == match.version + 1


async def test_a_watch_gives_each_update_once_across_breaks(server, connect):
    one, other = await connect(server.address), await connect(server.address)
    match = await begin(one, other)
    async with Relay(server.port) as relay, Client(relay.address) as spectator:
        seen = []
        async for update in spectator.watch(match.id):
            seen.append(update.version)
            if update.version == match.version and not is_over(update):
                relay.lose_responses()
                version = await one.act(match.id, update.version, "a1")
                await one.act(match.id, version, "a2")
                relay.cut()
            elif update.event.notation == "a2":
                relay.cut()
                await other.resign(match.id)
    assert seen == list(range(1, match.version + 4))


async def test_a_dead_address_is_passed_over(server, connect):
    client = await connect(f"127.0.0.1:{free_port()},{server.address}")
    assert (await client.get_player(client.name)).name == client.name


async def test_a_call_gives_up_when_its_patience_ends(server, connect):
    async with Relay(server.port) as relay:
        client = await connect(relay.address, patience=0.1)
        relay.refusing = True
        relay.cut()
        with pytest.raises(TheraError, match="stopped answering"):
            await client.get_player(client.name)
        assert not client.connected


async def test_a_refusal_has_its_reason_and_names_the_rule(server, connect):
    one, other = await connect(server.address), await connect(server.address)
    match = await begin(one, other)
    version = await one.act(match.id, match.version, "b2")
    with pytest.raises(TheraError, match="b2") as raised:
        await one.act(match.id, version, "B2")
    assert raised.value.reason == "ILLEGAL_ACTION"


async def test_lists_are_fetched_page_by_page(server, connect, monkeypatch):
    monkeypatch.setattr("thera_client.calls.base._PAGE_SIZE", 2)
    client = await connect(server.address)
    made = {(await client.create_match("akrotiri")).match.id for _ in range(5)}
    while {match.id async for match in client.list_matches(player=client.name)} != made:
        pass  # a list may lag its matches
    assert len([match async for match in client.list_matches(player=client.name, limit=3)]) == 3


async def test_seekers_are_paired(server, connect):
    clients = [await connect(server.address) for _ in "12"]
    first, second = await asyncio.gather(*(c.seek("akrotiri", clock="9m+9s") for c in clients))
    assert first.id == second.id
    assert first.time_control.increment_ms == 9000


async def test_a_private_server_needs_its_certificate_and_an_invitation(
    start_server, tmp_path, monkeypatch
):
    certificate = make_certificate(tmp_path)
    server = start_server("--web", "off", "--registration", "invitation", *certificate.flags)
    address = f"grpcs://localhost:{server.port}"
    with pytest.raises(TheraError, match="THERA_CA"):
        await signed_in(address)
    with pytest.raises(TheraError, match="grpcs://"):
        await signed_in(f"localhost:{server.port}")
    with pytest.raises(TheraError, match="no PEM certificate"):
        await signed_in(address, ca=certificate.key)
    monkeypatch.setenv("THERA_CA", str(certificate.cert))
    with pytest.raises(TheraError, match="THERA_INVITATION"):
        await signed_in(address, name="guest")
    monkeypatch.setenv("THERA_INVITATION", thera("admin", "invite", "--data", server.data).stdout)
    assert (await signed_in(address, name="guest"))[0] == "guest"


async def test_tls_to_a_plain_server_says_so(server):
    with pytest.raises(TheraError, match="does not speak TLS"):
        await signed_in(f"grpcs://{server.address}")


@pytest.mark.parametrize("is_cut", [False, True])
async def test_run_match_reports_each_event_once_and_then_the_record(server, connect, is_cut):
    ann, bob = await connect(server.address), await connect(server.address)
    async with Relay(server.port) as relay:
        organiser = await connect(relay.address)

        async def run():
            reports = []
            async for report in organiser.run_match("santorini", [ann.name, bob.name]):
                reports.append(report)
                match_id, version = report.update.match_id, report.update.version
                if is_cut and version == 2:
                    relay.cut()
                if version < 3:
                    await (ann, bob)[version - 1].join_match(match_id)
                elif version == 3:
                    await ann.act(match_id, 3, "b2")
                    await bob.resign(match_id)
            assert [each.update.version for each in reports] == [1, 2, 3, 5]
            assert reports[-1].record == await ann.export_match(match_id)
            return match_id

        assert len(set(await asyncio.gather(*(run() for _ in range(5))))) == 5
        with pytest.raises(TheraError, match="nobody") as refusal:
            await anext(organiser.run_match("santorini", [ann.name, "nobody"]))
    assert refusal.value.reason == "PLAYER_NOT_FOUND"
    assert len([match async for match in ann.list_matches(player=ann.name)]) == 5


@pytest.mark.slow
async def test_own_updates_go_on_through_a_killed_server(start_server, connect):
    server = start_server("--web", "off")
    ada, bob = await connect(server.address), await connect(server.address)
    async with aclosing(ada.watch_updates(text=True)) as responses:
        await anext(responses)
        updates = (each.update async for each in responses if each.HasField("update"))
        match = await begin(ada, bob)
        assert (await anext(updates)).version == 1
        await asyncio.to_thread(server.kill)
        await asyncio.to_thread(server.start)
        await bob.resign(match.id)
        started, last = await anext(updates), await anext(updates)
    assert (started.version, last.version) == (2, 3)
    assert last.ending.sentence == f"{ada.name} wins by resignation."
