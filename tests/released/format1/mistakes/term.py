"""Which games the school has installed, and what it can see of its server."""

import asyncio
import json
from pathlib import Path

from tests.rig.games import installed
from tests.server.admin.sample_school import admin
from thera.v1 import lobby_pb2
from thera.v1.match_pb2 import MATCH_STATUS_FINISHED, AbortReason, MatchStatus

HERE = Path(__file__).parent
_ALL_TERM = ("cards", "from_a_set", "global_random", "raising")
_CHANGED = ("edited", "lengthened", "versioned")


def _entries(module, names):
    return {name: f"{__package__}.{module}:{name.title().replace('_', '')}" for name in names}


EARLY = _entries("cards", _ALL_TERM) | _entries("early", (*_CHANGED, "removed"))
LATE = _entries("cards", _ALL_TERM) | _entries("late", _CHANGED)


def keys():
    return json.loads((HERE / "keys.json").read_text())


def seen():
    return json.loads((HERE / "seen.json").read_text())


def games(folder, entries):
    """The environment of a process that has these games. Each call needs a new folder."""
    return installed(folder, **entries)


async def listed_matches(client):
    return {match.id: _summary(match) async for match in client.list_matches()}


def _summary(match):
    return {
        "game": match.rules.game,
        "players": [seat.player for seat in match.seats],
        "rated": match.rated,
        "status": MatchStatus.Name(match.status),
        "abort": AbortReason.Name(match.abort_reason) if match.abort_reason else None,
        "outcome": [list(match.outcome.ranks), match.outcome.reason, list(match.outcome.scores)],
        "ended": match.end_time.ToMilliseconds(),
    }


async def records(client):
    finished = client.list_matches(status=MATCH_STATUS_FINISHED)
    return {match.id: json.loads(await client.export_match(match.id)) async for match in finished}


async def ladder(client, game, version=0):
    """Each player's matches, wins, draws and rating."""
    request = lobby_pb2.ListRatingsRequest(rules={"game": game, "game_version": version})
    request.rules.seat_count = 2
    page = await client._read(lambda node: node.lobby.ListRatings, request)
    return {r.player: [r.matches, r.wins, r.draws, round(r.rating, 6)] for r in page.ratings}


async def tournament(client, tournament_id, url, env):
    grades = await asyncio.to_thread(admin, url, "grades", tournament_id, env=env)
    columns = ("Name", "Year", "rank", "player", "points", "played", "forfeits")
    return {
        "id": tournament_id,
        "status": (await client.get_tournament(tournament_id)).status,
        "grades": [",".join(map(row.get, columns)) for row in grades],
        "records": [json.loads(each) async for each in client.export_tournament(tournament_id)],
    }
