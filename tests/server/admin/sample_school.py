"""A school's store: a class list, owned bots, tournaments and an added game."""

import csv
import json

from tests.rig import thera
from tests.server.hosting.playing import online, play_on, player, start_match
from thera.v1.match_pb2 import MATCH_STATUS_ACTIVE, MATCH_STATUS_FINISHED

CLASS_LIST = "Name,Year\nStudent Öne,9\nStudent Two,10\nStudent Three,9\n"


def admin(url, *words, env=None):
    done = thera("admin", *words, "--redis", url, env=env)
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(done.stdout.removeprefix("\ufeff").splitlines()))


async def played_out(client, tournament_id):
    *_, ended = [each async for each in client.watch_tournament(tournament_id)]
    return ended


async def found(address, url, folder):
    """Fills an empty server. Returns its secrets: tokens by name, and an unused invitation."""
    (folder / "class.csv").write_text(CLASS_LIST)
    codes = [row["code"] for row in admin(url, "invite", "--roster", folder / "class.csv")]
    async with (
        player(address, "teacher") as teacher,
        player(address, "owl", invitation=codes[0]) as owl,
    ):
        await play_on([teacher, owl], await start_match(teacher, owl, "bluff"))
        await play_on([teacher, owl], await start_match(teacher, owl, "bluff"), actions=2)
        fox = player(address, "fox", invitation=codes[1])
        elk = player(address, "elk", throwaway_of=owl)
        async with online(fox), online(elk):
            for format in ("round-robin", "swiss", "knockout"):
                # The owl has no bot online, and so forfeits.
                entrants = ["fox", "elk", "owl"] if format == "swiss" else ["fox", "elk"]
                made = await teacher.create_tournament(
                    "santorini", entrants, format=format, random_openings=True, grace=1
                )
                await teacher.start_tournament(made.id)
                await played_out(teacher, made.id)
        made = await teacher.create_tournament("bluff", ["fox", "elk"], title="Paused")
        await teacher.start_tournament(made.id)
        await teacher.pause_tournament(made.id)
        tokens = {"teacher": teacher.token, "owl": owl.token, "fox": fox.token, "elk": elk.token}
        return {**tokens, "invitation": codes[2]}


async def survey(address, url, env):
    """What the school sees, as plain data that later additions to the protocol do not change."""
    async with player(address) as client:
        seen = {"owner": (await client.get_player("elk")).owner, "matches": {}, "tournaments": []}
        async for match in client.list_matches(status=MATCH_STATUS_FINISHED):
            seen["matches"][match.id] = _actions(await client.export_match(match.id))
        async for listed in client.list_tournaments():
            seen["tournaments"].append(await _survey_tournament(client, listed.id, url, env))
    return seen


def _actions(record):
    return " ".join(json.loads(record)["actions"])


async def _survey_tournament(client, tournament_id, url, env):
    tournament = await client.get_tournament(tournament_id)
    grades = admin(url, "grades", tournament_id, env=env)
    columns = ("Name", "Year", "rank", "player", "points", "played", "forfeits")
    return {
        "id": tournament.id,
        "title": tournament.setup.title,
        "status": tournament.status,
        "grades": [",".join(map(row.get, columns)) for row in grades],
        "records": [_actions(each) async for each in client.export_tournament(tournament.id)],
    }


async def carry_on(address, secrets):
    """Uses the last invitation, and finishes the match and the tournament that are under way."""
    teacher, owl, fox, elk = (
        player(address, token=secrets[name]) for name in ("teacher", "owl", "fox", "elk")
    )
    async with teacher, owl, player(address, "bee", invitation=secrets["invitation"]) as bee:
        await bee.sign_in()
        (match,) = [each async for each in owl.list_matches(status=MATCH_STATUS_ACTIVE)]
        assert (await play_on([teacher, owl], match.id)).status == MATCH_STATUS_FINISHED
        (paused,) = [each async for each in teacher.list_tournaments(limit=1)]
        async with online(fox), online(elk):
            await teacher.resume_tournament(paused.id)
            ended = await played_out(teacher, paused.id)
        assert [(each.played, each.forfeits) for each in ended.standings] == [(2, 0)] * 2
