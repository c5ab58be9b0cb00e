"""In a tournament, nobody gets a result that they did not earn."""

import asyncio
import json
from collections import Counter
from datetime import datetime, timedelta

import pytest

from tests.faults.tournaments import Dice
from tests.server.tournaments.test_tournaments import Club, standing, thinker
from thera.v1 import match_pb2 as pb
from thera_server.bots import practice
from thera_server.tournaments import attendance, matches, setup


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(attendance, "_SETTLE_SECONDS", 0)
    monkeypatch.setattr(setup, "_SHORTEST_FILL_MS", 0)


@pytest.fixture
async def club(site):
    async with Club(site) as club:
        yield club


def logged(turns, kind=Dice):
    class Logged(kind):
        async def choose(self, turn):
            turns.append(turn.match_id)
            return await super().choose(turn)

    return Logged


async def until(client, match_id, condition):
    async with asyncio.timeout(60):
        while not condition(update := await client.get_match(match_id)):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return update


async def practise(person, bot, **options):
    """A match under way, in which the person has the first turn."""
    made = await person.create_match("santorini", [person.name, bot.name], **options)
    return await until(person, made.match.id, lambda update: update.HasField("legal"))


async def most_at_once(client, *tournaments):
    """The most of these tournaments' matches that the player had, or was offered, at once."""
    played = [m async for m in client.list_matches(player=client.name)]
    spans = [
        (match.create_time.ToMilliseconds(), match.end_time.ToMilliseconds())
        for match in played
        if match.tournament_id in tournaments
    ]
    return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)


async def test_practice_matches_neither_keep_a_bot_out_nor_reach_it_meanwhile(club, monkeypatch):
    monkeypatch.setattr(practice, "_PART_TO_WAIT", 0.01)
    turns, go = [], asyncio.Event()
    bot, classmate = await club.bot(kind=logged(turns), max_matches=3), await club.player()
    _, untimed = await practise(classmate, bot), await practise(classmate, bot)
    timed = await practise(classmate, bot, clock="30s/turn")
    await club.hold([bot, await club.bot(kind=thinker(go))], matches_per_pair=1)
    (called,) = (await club.until(lambda tournament: tournament.under_way)).under_way
    await until(bot, called.match_id, lambda update: update.status == pb.MATCH_STATUS_ACTIVE)

    for update in (untimed, timed):
        while update.HasField("legal"):
            await classmate.act(update.match_id, update.version, update.legal.ids[0])
            update = await classmate.get_match(update.match_id)
    ended = await until(bot, timed.match_id, lambda update: update.match.HasField("end_time"))
    assert ended.match.abort_reason == pb.ABORT_REASON_CALLED_AWAY
    assert set(turns) <= {called.match_id}

    go.set()
    assert await club.faults() == []
    await until(classmate, untimed.match_id, lambda update: update.HasField("legal"))


async def test_a_bot_is_seated_once_it_has_answered_the_practice_turns_in_hand(club):
    go, turns = asyncio.Event(), []
    bot, classmate = await club.bot(kind=logged(turns, thinker(go))), await club.player()
    made = await classmate.create_match("santorini", [bot.name, classmate.name])
    await until(bot, made.match.id, lambda _: turns)
    await club.hold([bot, await club.bot()], matches_per_pair=1, grace=1)
    (first,) = (await club.until(lambda tournament: tournament.under_way)).under_way
    lapsed = await until(bot, first.match_id, lambda update: update.match.HasField("end_time"))
    assert lapsed.match.abort_reason == pb.ABORT_REASON_NEVER_FILLED
    go.set()
    assert await club.faults() == []


def steady(seconds):
    """A bot with one core, which takes so long for each of its first turns, and then resigns."""
    core = asyncio.Lock()

    class Steady(Dice):
        turns = 0

        async def choose(self, turn):
            self.turns += 1
            if self.turns > 4:
                raise RuntimeError("That is enough.")
            async with core:
                await asyncio.sleep(seconds)
            return await super().choose(turn)

    return Steady


@pytest.mark.slow
async def test_a_bot_that_makes_its_clock_in_one_match_makes_it_in_two_tournaments(
    club, other_site
):
    bot = await club.bot(await club.player(other_site), kind=steady(0.2))
    async with Club(other_site) as other:
        for each in (club, other):
            await each.hold([bot, await each.bot()], matches_per_pair=4, clock="1s/turn")
        for each in (club, other):
            await each.until()
            assert await each.causes() == {(bot.name, "crashed"): 4}
        assert await most_at_once(bot, club.id, other.id) == 1


async def test_bots_that_have_proved_quick_play_many_matches_at_once_within_their_terms(club):
    bots = [await club.bot(max_matches=4), await club.bot()]
    await club.hold(bots, matches_per_pair=2)
    await club.until()
    await club.hold(bots, matches_per_pair=6)
    assert await club.faults() == []
    assert await most_at_once(bots[0], club.id) in (2, 3, 4)


def fails_in_mid_match(fail):
    class Failing(Dice):
        async def choose(self, turn):
            return await (fail() if turn.version > 7 else super().choose(turn))

    return Failing


async def crash():
    raise RuntimeError("A bug.")


async def choose_illegally():
    return "no such action"


async def think_for_ever():
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("fail", "cause"), [(crash, "crashed"), (choose_illegally, "illegal"), (think_for_ever, "slow")]
)
async def test_a_loss_off_the_board_says_why_and_is_not_played_again(club, fail, cause):
    bot = await club.bot(kind=fails_in_mid_match(fail))
    await club.hold([bot, await club.bot()], matches_per_pair=1, clock="1s/turn")
    assert standing(await club.until(), bot).causes == {cause: 1}
    (record,) = map(json.loads, await club.records())
    assert record["forfeits"] == {str(record["players"].index(bot.name)): cause}
    assert await club.organiser.redo_forfeits(club.id) == 0


async def test_a_bot_that_exits_in_mid_match_loses_it_for_good(club):
    async def leave():
        club.running[quitter.name].cancel()
        await think_for_ever()

    quitter = await club.bot(kind=fails_in_mid_match(leave))
    await club.hold([quitter, await club.bot()], matches_per_pair=1, grace=1)
    line = standing(await club.until(), quitter)
    assert (line.points, line.causes) == (0, {"disconnected": 1})
    assert await club.organiser.redo_forfeits(club.id) == 0
    outage = datetime.now() - timedelta(minutes=5)
    assert await club.organiser.annulled_by_redo(club.id, since=outage) == await club.pairings()


async def test_a_frozen_bot_loses_one_match_as_frozen_and_plays_on_when_it_stirs(club, monkeypatch):
    monkeypatch.setattr(matches, "_SILENCE_SECONDS", 0.5)
    frozen = club.site.person()
    stream = frozen.play()
    await club.hold([frozen, await club.bot()], matches_per_pair=2, clock="1s/turn")
    tournament = await club.until(lambda tournament: tournament.decided_count)
    assert (standing(tournament, frozen).causes, tournament.under_way) == ({"frozen": 1}, [])
    stream.close_sending()
    await club.bot(await club.player(name=frozen.name, token=frozen.token))
    assert standing(await club.until(), frozen).causes == {"frozen": 1}


async def offers(person):
    seen = set()
    async for news in person.lobby:
        for match in news:
            if match.status == pb.MATCH_STATUS_WAITING and match.id not in seen:
                seen.add(match.id)
                yield match


async def test_a_person_who_lets_a_challenge_lapse_loses_it_and_is_offered_the_next(club):
    person = await club.person()
    await club.hold([person, await club.bot()], matches_per_pair=3, grace=1)
    offered = offers(person)
    await anext(offered)
    for _ in range(2):
        await person.decline_match((await anext(offered)).id)
    await club.until()
    assert await club.causes() == {(person.name, "unanswered"): 1, (person.name, "declined"): 2}


async def test_two_tournaments_offer_a_person_one_match_at_a_time(club, other_site):
    person = await club.person()
    async with Club(other_site) as other:
        for each in (club, other):
            await each.hold([person, await each.bot()], matches_per_pair=2)
        offered, order = offers(person), []
        for _ in range(4):
            order.append((match := await anext(offered)).tournament_id)
            await person.join_match(match.id)
            await until(person, match.id, lambda update: update.status == pb.MATCH_STATUS_ACTIVE)
            await person.resign(match.id)
        for each in (club, other):
            assert standing(await each.until(), person).causes == {"resigned": 2}
    assert Counter(order) == {club.id: 2, other.id: 2}
    assert await most_at_once(person, club.id, other.id) == 1


async def test_a_tournament_of_its_own_gets_a_bot_out_of_no_rated_match(club):
    bot, rival = await club.bot(), await club.player()
    update = await practise(rival, bot, rated=True, clock="30s/turn")
    slow = await club.bot(kind=thinker(asyncio.Event()))
    made = await bot.create_tournament("santorini", [bot.name, slow.name], matches_per_pair=1)
    club.organiser, club.id = bot, (await bot.start_tournament(made.id)).id
    (called,) = (await club.until(lambda tournament: tournament.under_way)).under_way
    await until(bot, called.match_id, lambda update: update.status == pb.MATCH_STATUS_ACTIVE)
    async for each in rival.watch(update.match_id):
        if each.HasField("legal"):
            await rival.act(each.match_id, each.version, each.legal.ids[0])
    assert each.status == pb.MATCH_STATUS_FINISHED
