"""What a server must show of the term, once its store or backup has been migrated."""

import re

from tests.released.format1.mistakes import term
from tests.server.hosting.playing import eventually, play_on, player
from thera.v1.match_pb2 import MATCH_STATUS_FINISHED

SEEN = term.seen()
ACTIVE = "MATCH_STATUS_ACTIVE"
MISTAKEN = {"from_a_set", "global_random", "edited", "lengthened"}
"""Games whose matches replay otherwise than they were played, under the same version."""
GONE = {"versioned", "removed"}
"""Games whose first version `term.LATE` lacks."""
ADDED = set(term.EARLY)


def check_record(record, played, unreadable=(), unsure=()):
    """It may have gained fields. See `check_results` for what it may lack."""
    played = dict(played)
    if played["outcome"]:
        # The release replayed a match to export it, so only its lists have the true outcome.
        ranks, reason, scores = SEEN["matches"][played["id"]]["outcome"]
        played["outcome"] = played["outcome"] | {"ranks": ranks, "reason": reason}
        if scores:
            played["outcome"]["scores"] = scores
        if played["game"] in unsure and not record["outcome"].get("scores"):
            record["outcome"]["scores"] = scores
    if played["game"] in unreadable:
        pairs = zip(record["actions"], played["actions"], strict=True)
        played["actions"] = [new if re.fullmatch("#[0-7]", new) else old for new, old in pairs]
    assert {name: record.get(name) for name in played} == played


async def check_matches(client, ids, unreadable=(), unsure=()):
    listed, records = await term.listed_matches(client), await term.records(client)
    assert list(listed) == list(SEEN["matches"])
    assert [key for key in ended(ADDED) if listed[key]["status"] == ACTIVE] == []
    for key in ids:
        now, then = listed[key], SEEN["matches"][key]
        if then["game"] in unsure and not now["outcome"][2]:
            now["outcome"][2] = then["outcome"][2]
        assert now == then, key
        if key in SEEN["records"]:
            check_record(records[key], SEEN["records"][key], unreadable, unsure)


async def check_ladders(client, games):
    for game in games:
        assert await term.ladder(client, game, 1) == SEEN["ladders"][game], game
    second = [SEEN["matches"][key] for key in SEEN["second version"]]
    winners = [each["players"][each["outcome"][0].index(1)] for each in second]
    rows = await term.ladder(client, "versioned", 2)
    assert {name: row[:2] for name, row in rows.items()} == {
        name: [2, winners.count(name)] for name in ("owl", "fox")
    }


async def check_tournaments(client, url, env, unreadable, unsure):
    for game, then in SEEN["tournaments"].items():
        now = await term.tournament(client, then["id"], url, env)
        assert (now["status"], now["grades"]) == (then["status"], then["grades"]), game
        for record, played in zip(now["records"], then["records"], strict=True):
            check_record(record, played, unreadable, unsure)


def ended(games):
    matches = SEEN["matches"].items()
    return [key for key, each in matches if each["status"] != ACTIVE and each["game"] in games]


async def check_results(server, url, env, unreadable, unsure=frozenset()):
    """Matches of the `unreadable` games may have an action's id in place of its notation.

    Of the `unsure` games only the tournaments' matches are checked, and they may lack scores.
    """
    games = {"santorini", *ADDED} - unsure
    in_tournaments = [each["id"] for t in SEEN["tournaments"].values() for each in t["records"]]
    async with player(server.address) as client:
        await check_matches(client, [*ended(games), *in_tournaments], unreadable, unsure)
        await check_ladders(client, games & set(SEEN["ladders"]))
        await check_tournaments(client, url, env, unreadable, unsure)


async def check_matches_under_way(server, lacking):
    """Those of a game that is `lacking` are aborted, and the others are played to their end."""
    owl, fox = (player(server.address, token=SEEN["tokens"][name]) for name in ("owl", "fox"))
    under_way = {key: each for key, each in SEEN["matches"].items() if each["status"] == ACTIVE}
    doomed = [key for key, each in under_way.items() if each["game"] in lacking]

    async def all_are_aborted():
        listed = await term.listed_matches(owl)
        return all(listed[key]["abort"] == "ABORT_REASON_RULES_CHANGED" for key in doomed)

    async with owl, fox:
        await eventually(all_are_aborted)
        for key in under_way.keys() - doomed:
            seats = [{"owl": owl, "fox": fox}[name] for name in under_way[key]["players"]]
            assert (await play_on(seats, key)).status == MATCH_STATUS_FINISHED
