"""Stored tournaments, class lists, owned bots and matches of an added game still open."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.format1 import raw
from tests.rig import RedisProcess, thera
from tests.rig.games import EXAMPLES, installed
from tests.server.admin import sample_school

HERE = Path(__file__).with_name("format1") / "school"
SWISS = ("santorini", "greedy", "random", "random", "--format", "swiss", "--rounds", 2, "--json")
SECRETS, SEEN, ARENA = json.loads((HERE / "seen.json").read_text()).values()


def one_row_each(seen):
    """A student with two entrants is graded by the better one."""

    def best(rows):
        names = [row.split(",")[0] for row in rows]
        return [rows[names.index(name)] for name in dict.fromkeys(names)]

    return seen | {"tournaments": [t | {"grades": best(t["grades"])} for t in seen["tournaments"]]}


@pytest.mark.parametrize("source", ["store", pytest.param("backup", marks=pytest.mark.slow)])
async def test_school_opens_whole(source, start_server, tmp_path):
    games = installed(tmp_path, EXAMPLES)
    with RedisProcess(appendonly="no") as store:
        if source == "store":
            raw.load(store.client, json.loads((HERE / "keys.json").read_text()))
        else:
            done = thera("admin", "restore", HERE / "backup.gz", "--redis", store.url, env=games)
            assert done.returncode == 0, done.stderr
        server = start_server("--redis", store.url, "--registration", "invitation", env=games)
        assert await sample_school.survey(server.address, store.url, games) == one_row_each(SEEN)
        await sample_school.carry_on(server.address, SECRETS)


def test_arenas_swiss_is_resumed(tmp_path):
    out = shutil.copy(HERE / "arena.jsonl", tmp_path)
    done = thera("arena", *SWISS, "--out", out, "--resume")
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["standings"]
    assert [(row["label"], row["points"]) for row in rows] == [
        (row["label"], row["points"]) for row in ARENA
    ]
    assert (tmp_path / "arena.jsonl").read_text() == (HERE / "arena.jsonl").read_text()
