"""Files that users saved with the release still open. The store's own are in test_backup.py."""

import json
import shutil
from pathlib import Path

from tests.arena.running import arena, records
from tests.rig import thera

FORMAT_1 = Path(__file__).with_name("format1")


def test_arena_file_is_resumed(tmp_path):
    out = Path(shutil.copy(FORMAT_1 / "arena.jsonl", tmp_path))
    before = out.read_text()
    flags = ("--matches", 6, "--out", out, "--resume", "--json")
    run = arena("santorini", "greedy", "random", *flags)
    assert "has 4 results" in run.errors
    assert [row["matches"] for row in run.standings] == [6, 6]
    assert out.read_text().startswith(before)
    assert [each["arena"]["match"] for each in records(out)] == [1, 2, 3, 4, 5, 6]


def test_round_robin_that_was_stopped_in_mid_cycle_is_completed(tmp_path):
    """The file has matches 1 to 3, 6 and 9 of the release's order of pairs."""
    out = Path(shutil.copy(FORMAT_1 / "arena-of-four.jsonl", tmp_path))
    before = list(map(json.loads, out.read_text().splitlines()))
    run = arena("santorini", *["random"] * 4, "--matches", 12, "--out", out, "--resume", "--json")
    assert [row["matches"] for row in run.standings] == [6] * 4
    played = records(out)
    assert all(each in played for each in before)
    assert len({tuple(each["arena"]["entrants"]) for each in played}) == 12
    for first, second in zip(played[::2], played[1::2], strict=True):
        assert first["start"] == second["start"]
        assert first["arena"]["entrants"] == second["arena"]["entrants"][::-1]


def test_saved_token_is_used(start_server, tmp_path):
    server = start_server()
    folder = tmp_path / "thera" / "tokens" / f"localhost_{server.port}"
    folder.mkdir(parents=True)
    shutil.copy(FORMAT_1 / "token.json", folder / "ann.json")
    env = {"XDG_CONFIG_HOME": str(tmp_path)}
    done = thera("token", "--name", "Ann", "--server", server.address, env=env)
    assert done.stdout.strip() == json.loads((FORMAT_1 / "token.json").read_text())["token"]
