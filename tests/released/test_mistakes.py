"""A term of teachers' mistakes on 954bf99 opens with every result as it was played."""

import json

import pytest

from tests.released.format1 import raw
from tests.released.format1.mistakes import term
from tests.released.format1.mistakes.checks import (
    ADDED,
    GONE,
    MISTAKEN,
    SEEN,
    check_matches,
    check_matches_under_way,
    check_record,
    check_results,
    ended,
)
from tests.rig import RedisProcess, thera
from tests.rig.release import RELEASE
from tests.server.admin.sample_school import admin, played_out
from tests.server.hosting.playing import online, player

pytestmark = pytest.mark.slow

BACKUP = term.HERE / "backup.gz"


@pytest.fixture
def store():
    with RedisProcess(appendonly="no") as store:
        yield store


@pytest.fixture
def late(tmp_path):
    return term.games(tmp_path / "late", term.LATE)


async def test_store_opens_with_its_results_ladders_grades_and_records(store, late, start_server):
    raw.load(store.client, term.keys())
    server = start_server("--redis", store.url, env=late)
    await check_results(server, store.url, late, MISTAKEN | GONE)
    await check_matches_under_way(server, GONE)


async def test_backup_opens_with_its_results_ladders_grades_and_records(store, late, start_server):
    admin(store.url, "restore", BACKUP, env=late)
    server = start_server("--redis", store.url, env=late)
    # A backup of format 1 holds no match's result, except where a tournament has it.
    await check_results(server, store.url, late, MISTAKEN | GONE, unsure=MISTAKEN | GONE)
    await check_matches_under_way(server, GONE)


async def test_migrated_results_survive_two_backups_where_no_game_is_installed(
    store, late, start_server, tmp_path
):
    raw.load(store.client, term.keys())
    admin(store.url, "players", env=late)
    for name in ("first.gz", "second.gz"):
        admin(store.url, "backup", tmp_path / name)
        store.client.flushall()
        admin(store.url, "restore", tmp_path / name)
    await check_results(start_server("--redis", store.url), store.url, None, MISTAKEN | GONE)


@pytest.mark.parametrize("source", ["store", "backup"])
async def test_notations_come_back_when_absent_games_are_installed_again(
    source, store, start_server, tmp_path
):
    if source == "store":
        raw.load(store.client, term.keys())
    else:
        admin(store.url, "restore", BACKUP)
    server = start_server("--redis", store.url)
    if source == "store":
        await check_results(server, store.url, None, ADDED)
    server.stop()

    # No start has both versions of a game, so each version needs one.
    server.env = term.games(tmp_path / "second", {"versioned": term.LATE["versioned"]})
    server.start().stop()
    server.env = term.games(tmp_path / "early", term.EARLY)
    server.start()
    varying = {"from_a_set", "global_random"}
    unsure = varying if source == "backup" else frozenset()
    await check_results(server, store.url, server.env, varying, unsure)
    async with player(server.address) as client:
        for key in ended({"removed"}):
            if played := SEEN["records"].get(key):
                update = await client.get_match(key)
                assert list(update.view.generic["taken"]) == played["actions"]


async def test_paused_tournament_is_played_out_once_its_game_is_back(
    store, late, start_server, tmp_path
):
    raw.load(store.client, term.keys())
    server = start_server("--redis", store.url, env=late)
    await check_matches_under_way(server, GONE)
    server.stop()
    server.env = term.games(tmp_path / "early", term.EARLY)
    server.start()
    teacher, owl, fox = (player(server.address, token=each) for each in SEEN["tokens"].values())
    then = SEEN["tournaments"]["removed"]
    async with teacher, online(owl), online(fox):
        await teacher.resume_tournament(then["id"])
        standings = (await played_out(teacher, then["id"])).standings
        records = [json.loads(each) async for each in teacher.export_tournament(then["id"])]
    assert [(each.played, each.forfeits) for each in standings] == [(4, 0)] * 2
    by_id = {each["id"]: each for each in records}
    for played in then["records"]:
        check_record(by_id[played["id"]], played)


async def test_logs_that_an_old_restore_left_unlisted_are_listed(
    store, released, start_server, tmp_path
):
    done = thera("admin", "restore", BACKUP, "--redis", store.url, env=released(RELEASE))
    assert "neither listed nor rated" in done.stderr
    early = term.games(tmp_path / "early", term.EARLY)
    sound = {"santorini", "cards", "edited", "lengthened", "removed"}
    async with player(start_server("--redis", store.url, env=early).address) as client:
        await check_matches(client, ended(sound))
        # That restore dropped the retired matches of the other two for good.
        for game in sound - {"cards", "removed"}:
            assert await term.ladder(client, game, 1) == SEEN["ladders"][game], game
