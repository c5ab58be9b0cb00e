"""Tournaments on real nodes, with bots on Play streams."""

import asyncio
import io
import json
import secrets
from collections import Counter
from contextlib import AsyncExitStack, aclosing
from datetime import datetime, timedelta

import pytest
from bluff import Bluff
from prometheus_client import REGISTRY

from tests.faults.tournaments import Dice, check
from tests.rig import RedisProcess
from tests.rig.games import hosted
from thera.v1 import tournament_pb2 as pb
from thera_client import Client, Runner, Terms, TheraError
from thera_games.records import Record
from thera_games.registry import find_game
from thera_server.admin import restore
from thera_server.admin.backup import back_up
from thera_server.store import keys
from thera_server.tournaments import attendance, matches, setup


@pytest.fixture(scope="module", autouse=True)
def _games():
    with hosted(Bluff):
        yield


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(attendance, "_SETTLE_SECONDS", 0.5)
    monkeypatch.setattr(matches, "_AUDIT_SECONDS", 0.5)


class Club(AsyncExitStack):
    def __init__(self, site):
        super().__init__()
        self.site, self.running = site, {}

    async def player(self, site=None, name=None, token=None):
        name = name or f"p-{secrets.token_hex(4)}"
        client = Client((site or self.site).address, name=name, token=token, remember=False)
        await self.enter_async_context(client)
        client.name = (await client.sign_in()).name
        return client

    async def bot(self, client=None, kind=Dice, **terms):
        client = client or await self.player()
        runner = Runner(client, kind, terms=Terms(**terms))
        self.running[client.name] = task = asyncio.create_task(runner.run())
        self.callback(task.cancel)
        await runner.online.wait()
        return client

    async def person(self):
        client = await self.player()
        client.lobby = await self.enter_async_context(aclosing(client.watch_lobby()))
        await anext(client.lobby)
        return client

    async def hold(self, entrants, rules="santorini", **options):
        self.organiser = await self.player()
        made = await self.organiser.create_tournament(rules, [e.name for e in entrants], **options)
        self.id = made.id
        return await self.organiser.start_tournament(made.id)

    async def until(self, condition=lambda tournament: tournament.HasField("end_time")):
        async with asyncio.timeout(90):
            while not condition(tournament := await self.organiser.get_tournament(self.id)):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        return tournament

    async def pairings(self, **filters):
        return [each async for each in self.organiser.list_pairings(self.id, **filters)]

    async def records(self):
        return [each async for each in self.organiser.export_tournament(self.id)]

    async def causes(self):
        pairings = await self.pairings(forfeited=True)
        return Counter((p.players[f.seat], f.cause) for p in pairings for f in p.forfeits)

    async def faults(self):
        return list(check(await self.until(), await self.pairings(), await self.records()))


@pytest.fixture
async def club(site):
    async with Club(site) as club:
        yield club


def standing(tournament, player):
    return next(each for each in tournament.standings if each.player == player.name)


async def refusal(call):
    with pytest.raises(TheraError) as caught:
        await call
    return f"{caught.value.reason}: {caught.value}"


def thinker(go):
    class Thinker(Dice):
        async def choose(self, turn):
            await go.wait()
            return await super().choose(turn)

    return Thinker


@pytest.mark.parametrize(
    ("form", "seats", "matches"),
    [("round-robin", 2, 6), ("swiss", 2, 4), ("knockout", 2, 3), ("swiss", 3, 2)],
)
async def test_each_format_is_played_out_across_nodes(club, other_site, form, seats, matches):
    bots = [await club.bot(await club.player(where)) for where in (club.site, other_site) * 2]
    await club.hold(bots, find_game("santorini").rules(seats), format=form, matches_per_pair=1)
    assert await club.faults() == []
    tournament = await club.until()
    assert tournament.decided_count == matches
    played = [match async for match in bots[0].list_matches(player=club.organiser.name)]
    assert [match.tournament_id for match in played] == [club.id] * matches
    assert not (
        await bots[0].rematch((await club.pairings(player=bots[0].name))[0].match_id)
    ).tournament_id
    (listed,) = [each async for each in bots[0].list_tournaments(player=bots[1].name)]
    assert listed.id == club.id

    tournament.standings[0].points += 1
    assert list(check(tournament, await club.pairings(), await club.records()))


@pytest.mark.parametrize(("game", "deals"), [("santorini", 2), ("akrotiri", 4)])
async def test_an_opening_is_played_from_each_seat_unless_it_is_secret(club, game, deals):
    await club.hold(
        [await club.bot(), await club.bot()], game, matches_per_pair=4, random_openings=True
    )
    await club.until()
    records = list(map(Record.from_json, await club.records()))
    assert len({json.dumps(record.deal) for record in records}) == deals
    assert sorted(Counter(record.extra["players"][0] for record in records).values()) == [2, 2]


async def test_an_added_game_of_four_seats_is_played_and_counted_in_the_metrics(club):
    def results():
        return REGISTRY.get_sample_value("thera_tournament_results_total", {"how": "played"}) or 0

    before = results()
    bots = [await club.bot(games=["bluff"]) for _ in range(4)]
    await club.hold(bots, find_game("bluff").rules(4), random_openings=True)
    ended = await club.until()
    records = list(map(Record.from_json, await club.records()))
    assert all(record.replay().outcome for record in records)
    assert len({json.dumps(record.deal) for record in records}) == 4
    assert sum(each.points for each in ended.standings) == pytest.approx(4 * 2)
    assert results() - before == 4


async def test_the_absent_are_put_off_then_forfeit_and_can_play_again(club):
    go = asyncio.Event()
    here = [await club.bot(kind=thinker(go)), await club.bot()]
    away, fussy = await club.player(), await club.bot(games=["akrotiri"])
    started = await club.hold([*here, away, fussy], grace=1, matches_per_pair=1)
    kinds = [standing(started, each).readiness for each in (here[0], away, fussy)]
    assert kinds == [pb.READINESS_BOT, pb.READINESS_OFFLINE, pb.READINESS_MISFIT]
    assert standing(started, fussy).misfit == "It does not accept santorini."
    (playing,) = (await club.until(lambda tournament: tournament.under_way)).under_way
    assert set(playing.players) == {each.name for each in here}
    go.set()

    ended = await club.until()
    assert await club.causes() == {(away.name, "offline"): 3, (fussy.name, "terms"): 3}
    assert [standing(ended, each).points for each in (away, fussy)] == [0, 0]
    assert sum(standing(ended, each).points for each in here) == 5
    pairings = await club.pairings()
    played_ms = pairings[playing.number - 1].change_time.ToMilliseconds()
    assert min(p.change_time.ToMilliseconds() for p in pairings if p.forfeits) >= played_ms
    exported = Counter()
    for record in map(Record.from_json, await club.records()):
        exported.update(dict(zip(record.extra["players"], record.extra["points"], strict=True)))
        assert (record.replay().outcome is None) == (not any(record.extra["points"]))
    assert dict(exported) == {each.player: each.points for each in ended.standings}

    redo, later = club.organiser.redo_forfeits, datetime.now() + timedelta(hours=1)
    assert await redo(club.id, since=later) == await redo(club.id, player=here[0].name) == 0
    club.running[fussy.name].cancel()
    await club.bot(away), await club.bot(fussy)
    assert await redo(club.id, player=away.name) == 3
    assert await redo(club.id) == 2
    assert await club.faults() == []


async def test_a_person_gets_one_challenge_at_a_time_and_may_decline_or_miss_it(club, monkeypatch):
    person, bot = await club.person(), await club.bot()
    await club.hold([person, bot], matches_per_pair=2, grace=1)
    while not (offered := await anext(person.lobby)):
        pass
    assert [(match.creator, match.tournament_id) for match in offered] == [
        (club.organiser.name, club.id)
    ]
    assert len((await club.organiser.get_tournament(club.id)).under_way) == 1
    monkeypatch.setattr(setup, "_SHORTEST_FILL_MS", 0)
    await person.decline_match(offered[0].id)
    await club.until()
    assert await club.causes() == {(person.name, "declined"): 1, (person.name, "unanswered"): 1}

    its_pairing = person.list_pairings(club.id, player=bot.name, match_id=offered[0].id)
    assert [each.forfeits[0].cause async for each in its_pairing] == ["declined"]
    with pytest.raises(TheraError, match="name one of its players"):
        await anext(person.list_pairings(club.id, match_id=offered[0].id))


@pytest.mark.slow
async def test_people_who_ignore_their_challenges_do_not_keep_it_going(club, monkeypatch):
    monkeypatch.setattr(setup, "_SHORTEST_FILL_MS", 0)
    bot, people = await club.bot(max_matches=1), [await club.person() for _ in range(3)]
    await club.hold([bot, *people], matches_per_pair=1, grace=1)
    assert standing(await club.until(), bot).points == 3
    assert await club.causes() == {(each.name, "unanswered"): 3 for each in people}


async def test_pause_late_entry_and_withdrawal_keep_to_each_bots_terms(club):
    go = asyncio.Event()
    slow = await club.bot(kind=thinker(go), max_matches=1)
    others, late, quitter = [await club.bot()], await club.bot(), await club.player()
    await club.hold([slow, *others, quitter])
    (playing,) = (await club.until(lambda tournament: tournament.under_way)).under_way
    await club.organiser.pause_tournament(club.id)
    await club.organiser.join_tournament(club.id, late.name)
    await quitter.leave_tournament(club.id)
    go.set()
    paused = await club.until(lambda tournament: not tournament.under_way)
    assert paused.status == pb.TOURNAMENT_STATUS_PAUSED
    assert [p.number for p in await club.pairings() if p.points] in ([], [playing.number])
    await club.organiser.resume_tournament(club.id)
    ended = await club.until()
    assert {each.played for each in ended.standings} == {6}
    assert await club.causes() == {(quitter.name, "withdrew"): 6}
    assert await club.organiser.redo_forfeits(club.id) == 0


async def test_it_starts_on_time_once_enough_have_signed_up(club):
    club.organiser = await club.player()
    made = await club.organiser.create_tournament("santorini", open=True, start=datetime.now())
    club.id = made.id
    first, second, gone = await club.bot(), await club.bot(), await club.player()
    await gone.join_tournament(club.id)
    assert not (await gone.leave_tournament(club.id)).standings
    assert [each async for each in gone.list_tournaments(player=gone.name)] == []
    assert (await first.join_tournament(club.id)).status == pb.TOURNAMENT_STATUS_OPEN
    await second.join_tournament(club.id)
    seen = [each.status async for each in gone.watch_tournament(club.id)]
    assert seen[-1] == pb.TOURNAMENT_STATUS_FINISHED
    assert (
        await refusal(gone.join_tournament(club.id))
        == "TOURNAMENT_STATUS: The tournament has finished."
    )


async def test_mistakes_are_refused_with_their_cause(club, new_site, store):
    strict = new_site(
        store,
        organisers="Boss,deputy",
        max_entrants=4,
        max_open_tournaments=1,
        max_tournament_matches=6,
    )
    boss, ann, bob, cat = [await club.player(strict, name) for name in ("boss", None, None, None)]
    create, names = boss.create_tournament, [each.name for each in (boss, ann, bob, cat)]
    for call, words in [
        (ann.create_tournament("santorini"), "NOT_ORGANISER: The host has not made"),
        (
            create("santorini", ["nobody", ann.name, "no one"]),
            "no players named nobody or 'no one'",
        ),
        (create("santorini", list("abcde")), "(max_entrants)"),
        (create("santorini", names), "makes 12 matches"),
        (create("santorini", rounds=3), "Only a Swiss"),
        (create("santorini", title="\x1b[2J"), "control characters"),
        (create("santorini", grace=0.1), "The grace"),
        (create(find_game("santorini").rules(3), format="knockout"), "two seats"),
        (boss.get_tournament("0" * 14), "TOURNAMENT_NOT_FOUND"),
    ]:
        assert words in await refusal(call)
    made = (await create("santorini", [ann.name], format="knockout")).id
    for call, words in [
        (create("santorini"), "(max_open_tournaments)"),
        (boss.start_tournament(made), "needs 2 entrants, and has 1"),
        (boss.pause_tournament(made), "has not started"),
        (bob.join_tournament(made), "not open to all"),
        (bob.leave_tournament(made, ann.name), "NOT_ORGANISER"),
        (ann.cancel_tournament(made), "NOT_ORGANISER"),
        (ann.redo_forfeits(made), "NOT_ORGANISER"),
    ]:
        assert words in await refusal(call)
    await boss.join_tournament(made, bob.name.upper())
    await boss.start_tournament(made)
    assert "0 free places" in await refusal(boss.join_tournament(made, cat.name))
    await boss.cancel_tournament(made)
    await create("santorini")


async def test_it_recovers_from_a_lost_match_and_from_lost_results(own_redis, new_site):
    async with Club(new_site(own_redis)) as club:
        person, bot = await club.person(), await club.bot()
        await club.hold([person, bot])
        (lost,) = (await club.until(lambda tournament: tournament.under_way)).under_way
        while not await anext(person.lobby):
            pass
        own_redis.client.delete(keys.log(lost.match_id))
        await club.until(lambda now: now.under_way and now.under_way[0].match_id != lost.match_id)
        await club.bot(person)
        assert await club.faults() == []

        before = await club.pairings()
        log = keys.tournament(club.id)
        entries = own_redis.client.lrange(log, 0, -1)
        first_result = next(n for n, entry in enumerate(entries) if b"Decided" in entry)
        own_redis.client.pipeline().ltrim(log, 0, first_result - 1).zadd(
            keys.AGENDA, {club.id: 0}
        ).hdel(keys.SUMMARIES, *(each.match_id for each in before)).execute()
        assert await club.faults() == []
        after = await club.pairings()
        assert [(p.match_id, p.points) for p in after] == [(p.match_id, p.points) for p in before]


@pytest.mark.slow
async def test_an_outage_longer_than_the_grace_forfeits_nothing(own_redis, new_site):
    async with Club(new_site(own_redis)) as club:
        go = asyncio.Event()
        bots = [await club.bot(kind=thinker(go), max_matches=1) for _ in range(3)]
        await club.hold(bots, grace=2, matches_per_pair=1)
        await club.until(lambda tournament: tournament.under_way)
        own_redis.kill()
        await asyncio.sleep(2.5)  # The outage.
        await asyncio.to_thread(own_redis.start)
        go.set()
        assert await club.faults() == []


@pytest.mark.slow
async def test_a_tournament_goes_on_from_a_backup_and_is_deleted_in_time(club, own_redis, new_site):
    club.site = source = new_site(own_redis)
    ann, bob, cat = await club.bot(), await club.bot(), await club.player()
    await club.hold([ann, bob, cat], title="Kept")
    await club.until(lambda tournament: tournament.decided_count == 2)
    file = io.BytesIO()
    assert "1 tournament" in str(await asyncio.to_thread(source.run, back_up(source.node, file)))
    with RedisProcess(appendfsync="no") as empty:
        async with Club(target := new_site(empty)) as again:
            work = restore.restore(target.node, restore.Backup.check(file, "It"))
            await asyncio.to_thread(target.run, work)
            again.id, again.organiser = club.id, await again.player()
            assert [each.setup.title async for each in again.organiser.list_tournaments()] == [
                "Kept"
            ]
            for each in (ann, bob, cat):
                await again.bot(await again.player(name=each.name, token=each.token))
            assert await again.faults() == []

            new_site(empty, retention_days=1e-7)
            async with asyncio.timeout(30):
                while empty.client.keys("*tournament*") + empty.client.keys("*agenda"):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
            assert "TOURNAMENT_NOT_FOUND" in await refusal(again.organiser.get_tournament(club.id))
