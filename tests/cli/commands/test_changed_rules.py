"""Records of an added game whose rules have changed or gone."""

import json
from contextlib import nullcontext

import pytest

from tests.arena.running import command
from tests.games.unruly import Cards
from tests.rig import thera
from thera_games.generic import ranked
from thera_games.generic.digests import first_check, packed_views, position_check
from thera_games.records import Record, outcome_to_json
from thera_games.registry import registered


def exported(*actions):
    with registered(Cards()) as game:
        check = first_check({})
        states = Record(game.rules(), {}, actions).states()
        for entry, state in zip(("", *actions), states, strict=True):
            legal = state.legal_notations()
            check = position_check(check, entry, state, packed_views(state), legal)
    return {
        "format": 1,
        "game": "cards",
        "actions": list(actions),
        "players": ["ann", "bob"],
        "outcome": outcome_to_json(state.outcome),
        "times_ms": list(range(len(actions))),
        "position_check": f"{check:08x}",
        "last_position": "<b>top</b>\x1b[2J\nbottom",
    }


WON, RESIGNED = exported("c8", "c1", "c7", "c2", "c6", "c3"), exported("c1", "resign:0")


class Later(Cards):
    version = 2


class LowerWins(Cards):
    def outcome(self, position):
        return (usual := super().outcome(position)) and ranked(usual.ranks, "total")


class EndsLater(Cards):
    def outcome(self, position):
        return None


class BansAnEight(Cards):
    def legal(self, position):
        return super().legal(position)[:-1]


class ShowsMore(Cards):
    def view(self, position, seat):
        return position | {"more": 1}


def file_of(folder, *records):
    (file := folder / "m.json").write_text(json.dumps(records))
    return file


@pytest.mark.parametrize("verb", ["replay", "analyse", "hint"])
@pytest.mark.parametrize(
    ("game", "cause"),
    [
        (None, "'cards' is not installed"),
        (Later, "version 1 of Cards, but version 2"),
        (LowerWins, "has another result"),
        (EndsLater, "does not reach the end"),
        (BansAnEight, "action 1, 'c8'"),
        (ShowsMore, "other positions"),
    ],
)
def test_refusal_gives_the_cause_and_the_recorded_result(tmp_path, verb, game, cause):
    with registered(game()) if game else nullcontext():
        run = command(verb, file_of(tmp_path, WON), "--at", 0)
    assert run.status == 1
    assert cause in run.output + run.errors
    assert "Its recorded result: won by ann (total)." in run.output + run.errors


def test_records_replay_whole_cut_short_or_in_capitals(tmp_path):
    cut = WON | {"actions": WON["actions"][:3]}
    capitals = RESIGNED | {"actions": ["C1", "Resign: 0"]}
    with registered(Cards()):
        run = command("replay", file_of(tmp_path, WON, RESIGNED, cut, capitals), "--json")
    assert (run.status, json.loads(run.output.splitlines()[2])["to_move"]) == (0, 1)


@pytest.mark.parametrize("changes", [{"times_ms": None}, {"outcome": None, "aborted": "by_host"}])
def test_replayed_winner_never_replaces_the_recorded_result(tmp_path, changes):
    with registered(LowerWins()):
        run = command("replay", file_of(tmp_path, WON | {"position_check": None} | changes))
    assert (run.status, run.output) == (1, "")


def test_plain_view_shows_what_was_recorded(tmp_path):
    file = file_of(tmp_path, WON, RESIGNED | {"actions": ["#3\x1b", "resign:0"]})
    flags = ("--plain", "--loser", "ann", "--forfeits")
    done = thera("view", file, *flags, input="n\nseat 1\nrecord 1\n")
    listing, resigned, won = done.stdout.split("\nRecord ")
    assert listing.startswith("   2  cards: ann vs bob, 2 actions. Won by bob (resign).")
    assert "#3?" in resigned
    for words in ("is not installed", "c8", "<b>top</b>?[2J\nbottom", "Won by ann (total)."):
        assert words in won
    assert (done.returncode, done.stderr, "\x1b" in done.stdout) == (0, "", False)


@pytest.mark.parametrize("junk", [7, "x", [[]], {"ranks": [1]}, {"ranks": [1, 2], "scores": "x"}])
def test_recorded_fields_may_hold_anything(tmp_path, junk):
    names = ("outcome", "last_position", "position_check", "times_ms", "players")
    file = file_of(tmp_path, WON | dict.fromkeys(names, junk))
    assert "is not installed" in command("replay", file).errors
    with registered(Cards()):
        assert command("replay", file).status in (0, 1)
