"""`thera view --plain`, and going back to a moment with `replay`."""

import json

import pytest

from tests.arena.running import command
from tests.rig import thera

BASE = {"format": 1, "game": "santorini"}
START = "00000/00000/00000/00000/23000 a1,e5 c3,e1 1"
RECORDS = [
    BASE | {"start": START, "actions": ["c3-c4+c5", "a1-b1#"], "players": ["rival", "mine"]},
    BASE
    | {
        "actions": ["b2", "d4", "b4", "resign:1"],
        "players": ["rival", "mine"],
        "notes": [None, "<i>far</i> corner\x1b[2J", None, None],
        "think_ms": [None, 12.5, None, 1],
        "faults": [{"seat": 1, "at": 3, "cause": "crashed", "message": "KeyError: <b>7</b>"}],
        "arena": {"entrants": [1, 0], "bots": ["mine=bot.py:Mine", "rival=random"], "seed": 4},
    },
    BASE | {"actions": [], "players": ["mine", "rival"], "aborted": "no_first_action"},
]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(RECORDS, indent=1))
    return tmp_path / "m.json"


def test_plain_opens_at_the_losers_last_turn_and_steps(file):
    typed = "record 2\np\np\nactions\n99\nseat 1\nwhat\nq\nlist\n"
    done = thera("view", file, "--plain", "--loser", "MIN", input=typed)
    listing, first, second, *rest = done.stdout.split("\nRecord ")
    assert [line.split()[0] for line in listing.splitlines()] == ["1", "2"]
    assert first.startswith("1: Santorini, after 0 of 2 actions")
    assert "Next: c3-c4+c5." in first
    assert "mine crashed. KeyError: <b>7</b>" in second
    assert f"hint {file} --record 2 --at 3 --bot bot.py:Mine --from-start --seed 4" in second
    assert "Next: d4, after 12.5 ms.\n  | <i>far</i> corner?[2J" in rest[1]
    assert "The positions are 0 to 4." in rest[1]
    assert "There is no command 'what'" in rest[2]
    assert "\x1b" not in done.stdout
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("view --loser nobody", "is no player in these records: try mine or rival"),
        ("view --loser i", "could be several players"),
        ("view --loser rival --forfeits", "No record has a forfeit by rival."),
        ("view --record 9", "no record 9"),
        ("view --record 2 --at 5", "--at is from -4 to 4"),
        ("replay --record 9", "holds 3 records"),
        ("replay --record 1 --at -3", "--at is from -2 to 2"),
    ],
)
def test_a_mistake_is_one_sentence(file, arguments, complaint):
    run = command(*arguments.split(), file)
    assert (run.status, run.output, run.errors.count("\n")) == (1, "", 1)
    assert complaint in run.errors


def test_replay_goes_back_to_a_moment(file):
    for at in (1, -1):
        run = command("replay", file, "--record", 1, "--at", at, "--json")
        assert "a1-b1#" in json.loads(run.output)["legal"]


def test_an_aborted_match_has_nobody_to_move(file):
    text = command("replay", file, "--record", 3).output
    assert "Aborted (no first action)." in text
    assert "To move" not in text


@pytest.mark.parametrize("junk", [7, "x", [[]], [{"seat": 9, "at": 0, "cause": "slow"}], {"a": 1}])
def test_fields_for_people_may_hold_anything(tmp_path, junk):
    names = ("notes", "think_ms", "times_ms", "faults", "players", "arena", "first_version", "id")
    (tmp_path / "r").write_text(json.dumps(RECORDS[0] | dict.fromkeys(names, junk)))
    assert "Next: a1-b1#." in command("replay", tmp_path / "r", "--at", 1).output


def test_replay_gives_the_cause_that_the_server_recorded(tmp_path):
    record = BASE | {"actions": ["resign:0"], "players": ["fox", "owl"]}
    (tmp_path / "m.json").write_text(json.dumps(record | {"forfeits": {"0": "offline"}}))
    assert "fox was offline." in thera("replay", tmp_path / "m.json").stdout
