"""What the release stored of OpenSpiel's games and the examples opens whole in today's packages."""

import json
from pathlib import Path

import pytest
from bluff import Bluff
from connect_four import ConnectFour

import thera_openspiel
from tests.released.format1 import raw
from tests.rig import RedisProcess
from tests.rig.games import EXAMPLES, OPENSPIEL, installed
from tests.server.hosting.playing import player
from thera_games.record_results import check_replay
from thera_games.records import Record
from thera_games.registry import registered

HERE = Path(__file__).with_name("format1") / "added"
SEEN = json.loads((HERE / "seen.json").read_text())
KINDS = {"bluff": Bluff, "connect_four": ConnectFour}


def check_record(fields):
    name = fields["game"].removeprefix("openspiel_")
    with registered((KINDS.get(name) or getattr(thera_openspiel, name))()):
        check_replay(record := Record.from_json(json.dumps(fields)))
        assert list(record.replay().outcome.ranks) == fields["outcome"]["ranks"]


def test_records_replay_to_their_results():
    for fields in SEEN["finished"].values():
        check_record(fields)


@pytest.mark.slow
async def test_matches_can_be_stepped_through_and_played_on(start_server, tmp_path):
    games = installed(tmp_path, EXAMPLES, OPENSPIEL)
    with RedisProcess(appendonly="no") as store:
        raw.load(store.client, json.loads((HERE / "keys.json").read_text()))
        server = start_server("--redis", store.url, "--games", "openspiel_go", env=games)
        async with player(server.address, token=SEEN["token_of_bob"]) as bob:
            for match_id, before in SEEN["finished"].items():
                now = json.loads(await bob.export_match(match_id))
                assert {name: now[name] for name in before} == before
                check_record(now)
                updates = [update async for update in bob.watch(match_id, after_version=1)]
                assert len(updates) == len(before["actions"]) + 1
                assert all(each.picture.ByteSize() and not each.why_no_view for each in updates)

            # This match of Go began when a repeated position drew, and it keeps that rule.
            update = await bob.get_match(SEEN["under_way"])
            await bob.act(SEEN["under_way"], update.version, "b1")
            outcome = (await bob.get_match(SEEN["under_way"])).outcome
            assert (outcome.ranks, outcome.reason) == ([1, 1], "repeated position")
