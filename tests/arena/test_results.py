import json
from dataclasses import replace

import pytest

from thera_arena.contest import Contest
from thera_arena.plan import ArenaError, Plan
from thera_arena.results import ResultsFile, conclude
from thera_contests.causes import Cause
from thera_contests.tallies import Fixture, Tallies
from thera_games.records import Record
from thera_games.registry import find_game

SANTORINI = find_game("santorini")
TOURNAMENT = Plan(SANTORINI.rules(), ("greedy", "böt.py:B"), seed=7, think=0.1)


def record(number):
    pairing = Fixture(number, (number + 1) // 2, TOURNAMENT.cycles.line_up(number))
    played = Record(TOURNAMENT.rules, TOURNAMENT.opening(pairing.round), ("resign:0",))
    return conclude(TOURNAMENT, pairing, played, {0: Cause.CRASHED})[1]


def lines(*numbers):
    return "".join(record(number).to_json() + "\n" for number in numbers)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "results.jsonl"


def resume(path, tournament=TOURNAMENT):
    """The match numbers that the file had. Adds match 9."""
    with ResultsFile(path, resume=True) as file:
        file.resume(tournament, Contest(tournament, tallies := Tallies(2, 2), 20))
        file.write(record(9))
    firsts = sum(number % 2 for number in tallies.played)
    assert (tallies.tally(0).losses, tallies.forfeits[0]["crashed"]) == (firsts, firsts)
    return sorted(tallies.played)


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: (text + lines(4)[:90]).encode("utf-16")[:-1],
        lambda text: text.encode() + b"\0" * 50,
        lambda text: "\n".join(
            json.dumps(json.loads(x), indent=2) for x in text.splitlines()
        ).encode(),
    ],
    ids=["clean", "no newline", "notepad", "utf-16", "utf-16 cut", "power cut", "pretty"],
)
def test_file_is_resumed_however_it_was_saved(path, save):
    path.write_bytes(save(lines(2, 1, 3)))
    assert resume(path) == [1, 2, 3]
    assert path.read_text() == lines(2, 1, 3, 9)


@pytest.mark.parametrize("before", [(), (1,)])
def test_file_cut_anywhere_in_a_line_loses_only_that_line(path, before):
    for length in [*range(1, 12), *range(12, len(lines(2)) - 1, 17)]:
        path.write_text(lines(*before) + lines(2)[:length])
        assert resume(path) == list(before)
        assert path.read_text() == lines(*before, 9)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 8}, "seed 7 and not 8"),
        ({"bots": ("böt.py:B", "greedy")}, "bots"),
        ({"think": 1}, "think 0.1 and not 1"),
        ({"clock": "5m"}, "clock"),
        ({"gauntlet": True}, "gauntlet"),
        ({"rules": SANTORINI.rules(3)}, "seats 2 and not 3"),
        ({"rules": SANTORINI.rules(2, {"domes": "top-only"})}, "domes"),
        ({"rules": find_game("akrotiri").rules()}, "game"),
    ],
)
def test_file_of_another_tournament_is_refused_untouched(path, change, named):
    path.write_text(lines(1) + "{")
    with pytest.raises(ArenaError, match=f"another tournament, with {named}"):
        resume(path, replace(TOURNAMENT, **change))
    assert path.read_text() == lines(1) + "{"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("my notes", "record 1: line 1"),
        (lines(1)[:50] + "\n" + lines(2), "record 1"),
        (lines(1) + lines(2).replace("}\n", ",}\n"), "record 2"),
        (lines(1, 1), "twice"),
        (lines(1).replace('"arena"', '"other"'), "did not write"),
        (lines(1).replace('"match":1', '"match":"one"'), "damaged"),
        (lines(1).replace('"match":1', '"match":2'), "seats"),
        (lines(1).replace('"resign:0"', ""), "not over"),
        (lines(1).replace('"format":1', '"format":2'), "newer"),
    ],
    ids=range(9),
)
def test_damaged_file_is_refused_untouched(path, text, why):
    path.write_text(text)
    with pytest.raises(ArenaError, match=why):
        resume(path)
    assert path.read_text() == text


def test_existing_file_is_lost_only_on_request_and_for_a_result(path):
    path.write_text("precious")
    with pytest.raises(ArenaError, match=r"--resume.*--overwrite"):
        ResultsFile(path)
    with ResultsFile(path, overwrite=True) as file:
        assert path.read_text() == "precious"
        file.write(record(1))
        assert path.read_text() == lines(1)


def test_two_arenas_cannot_share_a_file_and_no_empty_one_is_left(path):
    with ResultsFile(path), pytest.raises(ArenaError, match="Another arena"):
        ResultsFile(path, resume=True)
    assert not path.exists()
