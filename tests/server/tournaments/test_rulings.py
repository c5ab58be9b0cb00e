"""A referee's powers on real nodes, and the ladder that follows them."""

import asyncio
import io
import json
import threading
from datetime import datetime, timedelta

import pytest

from tests.rig import RedisProcess
from tests.server.tournaments.test_tournaments import Club, refusal, standing, thinker
from thera.v1 import match_pb2
from thera_client import Client
from thera_games.records import Record
from thera_server.admin import restore
from thera_server.admin.backup import back_up
from thera_server.matches import rerating
from thera_server.store import keys
from thera_server.store.backup import StoreContents
from thera_server.store.stale_ladders import Journal


@pytest.fixture
async def club(site):
    async with Club(site) as club:
        yield club


async def ladder(client, players):
    """Each player's rated matches and wins."""
    found = {
        each.player: (each.matches, each.wins) async for each in client.list_ratings("santorini")
    }
    return [found.get(each.name, (0, 0)) for each in players]


async def ladder_becomes(client, players, expected):
    async with asyncio.timeout(30):
        while await ladder(client, players) != expected:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


def win_for(player, pairing):
    return [1 if name == player.name else 2 for name in pairing.players]


async def test_an_overruled_result_is_public_and_the_matchs_own_record_stays(club):
    bots = [await club.bot(), await club.bot()]
    await club.hold(bots, matches_per_pair=1, rated=True)
    await club.until()
    boss, (played,) = club.organiser, await club.pairings()
    winner, loser = sorted(
        bots, key=lambda bot: -played.points[list(played.players).index(bot.name)]
    )
    sealed, ranks = await boss.export_match(played.match_id), win_for(loser, played)

    assert await boss.set_result(club.id, played.match_id, ranks, dry_run=True) == [played]
    assert await club.pairings() == [played]
    assert await boss.set_result(club.id, played.match_id, ranks, reason=" Wrong\nbot ") == [played]
    assert await boss.set_result(club.id, played.number, ranks) == []
    seen = await loser.get_tournament(club.id)
    assert seen.winners == [loser.name]
    assert [(each.referee, each.kind, each.reason) for each in seen.rulings] == [
        (boss.name, "set_result", "Wrong bot")
    ]
    (record,) = map(Record.from_json, await club.records())
    assert record.extra["points"] == [2 - rank for rank in ranks]
    assert record.extra["rulings"][0]["description"].endswith(f"a win for {loser.name}")
    assert record.actions == Record.from_json(sealed).actions
    assert await boss.export_match(played.match_id) == sealed
    await ladder_becomes(boss, [winner, loser], [(1, 0), (1, 1)])

    await boss.redo_match(club.id, played.match_id)
    ended = await club.until()
    assert "has taken its place" in await refusal(boss.redo_match(club.id, played.match_id))
    await ladder_becomes(boss, bots, [(1, standing(ended, each).wins) for each in bots])


async def test_a_latecomer_is_admitted_after_the_end_and_a_cheat_taken_out(club):
    cheat, ann, late = [await club.bot() for _ in range(3)]
    await club.hold([cheat, ann], matches_per_pair=1, rated=True)
    await club.until()
    boss = club.organiser
    await boss.join_tournament(club.id, late.name, reason="Was ill")
    assert (await club.until()).decided_count == 3
    assert len(await boss.disqualify(club.id, cheat.name.upper(), reason="Copied")) == 2
    ended = await club.until()
    assert (ended.standings[-1].player, ended.standings[-1].disqualified) == (cheat.name, True)
    (record,) = map(json.loads, await club.records())
    assert [each["reason"] for each in record["rulings"]] == ["Was ill", "Copied"]
    expected = [(0, 0), *((1, standing(ended, each).wins) for each in (ann, late))]
    await ladder_becomes(boss, [cheat, ann, late], expected)


async def test_a_result_by_hand_stops_a_match_under_way(club):
    ann, bob = [await club.bot(kind=thinker(asyncio.Event())) for _ in range(2)]
    await club.hold([ann, bob], matches_per_pair=1)
    (playing,) = (await club.until(lambda tournament: tournament.under_way)).under_way
    await club.organiser.set_result(club.id, playing.match_id, [1, 1])
    assert [each.points for each in (await club.until()).standings] == [0.5, 0.5]
    assert (await ann.get_match(playing.match_id)).status == match_pb2.MATCH_STATUS_ABORTED
    assert json.loads(*await club.records())["walkover"]


async def test_a_late_entry_annuls_a_knockouts_matches_only_when_told_to(club):
    *bots, late = [await club.bot() for _ in range(4)]
    await club.hold(bots, format="knockout", matches_per_pair=1)
    await club.until()
    boss, final = club.organiser, (await club.pairings())[-1]
    assert "would annul 1 match" in await refusal(boss.join_tournament(club.id, late.name))
    assert await boss.annulled_by_join(club.id, late.name) == [final]
    await boss.join_tournament(club.id, late.name, may_annul=True)
    assert (await club.until()).decided_count == 3


async def test_an_author_has_one_entrant_unless_the_organiser_allows_more(club):
    boss, ann = await club.player(), await club.player()

    async def bots_of(owner):
        names = [f"{owner.name}-{n}" for n in range(2)]
        for name in names:
            async with Client(
                club.site.address, name=name, throwaway_of=owner, remember=False
            ) as bot:
                await bot.sign_in()
        return names

    baselines, (first, second) = await bots_of(boss), await bots_of(ann)
    made = (await boss.create_tournament("santorini", baselines, open=True)).id
    await ann.join_tournament(made, first)
    for call in (
        ann.join_tournament(made, second),
        boss.create_tournament("santorini", [first, second]),
    ):
        assert f"{first} and {second} are of one author" in await refusal(call)
    await ann.leave_tournament(made, first)
    await ann.join_tournament(made, second)
    await boss.edit_tournament(made, entries_per_author=2)
    assert (await ann.join_tournament(made, first)).entrant_count == 4


async def test_an_edited_start_takes_effect_and_mistakes_are_refused(club):
    ann, bob = await club.bot(), await club.bot()
    boss = club.organiser = await club.player()
    past, later = (datetime.now() + timedelta(hours=hours) for hours in (-1, 1))
    assert "has passed" in await refusal(boss.create_tournament("santorini", start=past))
    made = club.id = (
        await boss.create_tournament("santorini", [ann.name, bob.name], start=later)
    ).id
    assert "has passed" in await refusal(boss.edit_tournament(made, start=past))
    assert "has not started" in await refusal(boss.disqualify(made, ann.name))
    assert not (await boss.edit_tournament(made, start_by_hand=True)).setup.HasField("start_time")
    await boss.edit_tournament(made, title="Week 2", grace=30, start=datetime.now())
    assert (await club.until()).setup.grace_ms == 30_000
    assert [each.setup.title async for each in boss.list_tournaments(player=boss.name)] == [
        "Week 2"
    ]
    for call, words in [
        (ann.edit_tournament(made, title="Mine"), "NOT_ORGANISER"),
        (ann.set_result(made, 1, [1, 2], dry_run=True), "NOT_ORGANISER"),
        (ann.redo_match(made, 1), "NOT_ORGANISER"),
        (ann.disqualify(made, bob.name), "NOT_ORGANISER"),
        (boss.edit_tournament(made, start=later), "too late"),
        (boss.edit_tournament(made, title=" "), "cannot be empty"),
        (boss.redo_match(made, 9), "no match or pairing '9'"),
        (boss.redo_match(made, 1, reason="\x1b[2J"), "control characters"),
        (boss.set_result(made, 1, []), "a rank from 1 to 2"),
        (boss.set_result(made, 1, [2, 2]), "a rank from 1 to 2"),
        (boss.disqualify(made, boss.name), "no entrant named"),
    ]:
        assert words in await refusal(call)
    assert len((await boss.get_tournament(made)).rulings) == 2


async def test_a_match_that_was_annulled_before_it_was_listed_rates_nobody(club, site):
    ann, bob = [await club.bot() for _ in range(2)]
    await club.hold([ann, bob], matches_per_pair=1, rated=True)
    await club.until()
    (played,) = await club.pairings()
    match = (await ann.get_match(played.match_id)).match
    before = await ladder(ann, [ann, bob])
    annulled, counted = (match_pb2.Match.FromString(match.SerializeToString()) for _ in range(2))
    annulled.id, counted.id = (keys.match_id(f"{club.id} {n}".encode()) for n in range(2))

    async def list_both():
        await StoreContents(site.node.store).add_overruled({annulled.id: []})
        await site.node.listings.apply([(annulled, ()), (counted, ())])

    await asyncio.to_thread(site.run, list_both())
    assert await ladder(ann, [ann, bob]) == [(2 * played, 2 * won) for played, won in before]


@pytest.mark.slow
async def test_a_ladder_keeps_a_ruling_through_retention_and_a_restore(club, own_redis, new_site):
    club.site = source = new_site(own_redis)
    bots = [await club.bot() for _ in range(3)]
    await club.hold(bots, rated=True)
    await club.until()
    boss = club.organiser
    await boss.disqualify(club.id, bots[0].name)
    kept = next(each for each in await club.pairings() if each.points)
    await boss.set_result(club.id, kept.number, [1, 1])
    ended = await club.until()
    await ladder_becomes(boss, bots, [(0, 0), *((2, standing(ended, b).wins) for b in bots[1:])])
    expected = [each async for each in boss.list_ratings("santorini")]

    new_site(own_redis, retention_days=1e-7)
    async with asyncio.timeout(30):
        while own_redis.client.exists(keys.tournament(club.id), keys.SUMMARIES):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    file = io.BytesIO()
    await asyncio.to_thread(source.run, back_up(source.node, file))
    with RedisProcess(appendfsync="no") as empty:
        async with Club(target := new_site(empty)) as again:
            work = restore.restore(target.node, restore.Backup.check(file, "It"))
            await asyncio.to_thread(target.run, work)
            assert [
                each async for each in (await again.player()).list_ratings("santorini")
            ] == expected


async def test_a_match_that_ends_while_the_ladder_is_rated_anew_counts(club, monkeypatch):
    ann, bob, cheat = [await club.bot() for _ in range(3)]
    await club.hold([ann, cheat], matches_per_pair=1, rated=True)
    await club.until()
    first, boss, scanned, go_on = club.id, club.organiser, threading.Event(), threading.Event()

    class HeldUp(Journal):
        async def finish(self, ratings):
            scanned.set()
            await asyncio.to_thread(go_on.wait, 30)
            return await super().finish(ratings)

    monkeypatch.setattr(rerating, "Journal", HeldUp)
    await boss.disqualify(first, cheat.name)
    assert await asyncio.to_thread(scanned.wait, 30)
    await club.hold([ann, bob], matches_per_pair=1, rated=True)
    ended = await club.until()
    go_on.set()
    expected = [(0, 0), *((1, standing(ended, each).wins) for each in (ann, bob))]
    await ladder_becomes(boss, [cheat, ann, bob], expected)
