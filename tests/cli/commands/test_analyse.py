"""`thera analyse`. The positions are so small that any time proves them."""

import json

import pytest

from tests.arena.running import command
from tests.cli.commands.test_hint import LAST_GOAL
from thera_cli.commands.records import analyse

# Each side has a worker beside a third floor, and the first to move walks away from its own.
SPOILED = {
    "format": 1,
    "game": "santorini",
    "start": "00032/00000/00000/00000/23000 a1,a5 e5,e1 0",
    "actions": ["a5-a4+a5", "e5-d5#"],
    "players": ["<b>ann</b>", "[red]bob\x1b[2J"],
}


@pytest.fixture
def run(tmp_path):
    def run(records, *flags):
        (tmp_path / "m.json").write_text(json.dumps(records))
        return command("analyse", tmp_path / "m.json", "--think", 0.01, "--bot", "mcts", *flags)

    return run


def test_the_table_names_the_losing_action_and_prints_names_as_text(run):
    done = run([SPOILED])
    rows = [line.split() for line in done.output.splitlines()]
    assert ["0", "100%", "0%", "<b>ann</b>", "a5-a4+a5", "a1-b1#", "100%", "??"] in rows
    assert ["1", "0%", "100%", "[red]bob?[2J", "e5-d5#"] in rows
    assert done.output.endswith(
        "Where it was lost:\n"
        "  At 0, <b>ann</b> played a5-a4+a5: its chance fell from 100% to 0%. Best was a1-b1#.\n"
    )
    assert (done.status, done.errors) == (0, "")


def test_an_unfinished_match_is_not_called_lost(run):
    output = run([SPOILED | {"actions": ["a5-a4+a5"]}]).output
    assert "The worst actions:\n  At 0" in output
    assert "lost" not in output


def test_json_has_a_line_for_each_record_and_progress_stays_out_of_it(run, monkeypatch):
    monkeypatch.setattr(analyse, "_LOG_SECONDS", 0)
    done = run([{}, SPOILED], "--json")
    bad, good = map(json.loads, done.output.splitlines())
    assert (done.status, bad["record"], list(bad)) == (1, 1, ["record", "error"])
    assert (good["sides"], good["last_chances"], good["lost_at"]) == ([[0], [1]], [0, 1], [0])
    first = {"at": 0, "seat": 0, "action": "a5-a4+a5", "best": "a1-b1#", "chances": [1, 0]}
    assert good["actions"][0] == first | {"loss": 1}
    assert "Record 2 of 2: " in done.errors


def test_at_chooses_one_action(run):
    (step,) = json.loads(run([SPOILED], "--at", -1, "--json").output)["actions"]
    assert (step["at"], step["loss"]) == (1, 0)


@pytest.mark.slow
def test_search_judges_an_akrotiri_action_that_misses_a_win(run):
    missed = LAST_GOAL | {"actions": [*LAST_GOAL["actions"], "stay"]}
    found = json.loads(run([missed], "--bot", "search", "--at", -1, "--json").output)
    (step,) = found["actions"]
    assert (step["best"], step["chances"][step["seat"]]) == ("stay+red-farm-corner", 1)
    assert step["loss"] > 0


@pytest.mark.parametrize(
    ("actions", "flags", "complaint"),
    [
        ([], "", "no action to analyse"),
        (["a1-a1"], "", "Record 1: action 1"),
        (["a1-b1#"], "--at 1", "the last is --at -1"),
        (["a1-b1#"], "--think 0", "seconds above 0"),
        (["a1-b1#"], "--think nan", "seconds above 0"),
        (["a1-b1#"], "--bot greedy", "search and mcts, not 'greedy'"),
    ],
)
def test_a_mistake_is_one_sentence(run, actions, flags, complaint):
    done = run([SPOILED | {"actions": actions}], *flags.split())
    assert (done.status, done.output, done.errors.count("\n")) == (1, "", 1)
    assert complaint in done.errors


def test_losses_sums_up_one_players_by_rival_seat_and_cause(tmp_path):
    ann, bob = SPOILED["players"]
    crash = {"actions": ["a5-a4+a5", "resign:1"], "forfeits": {"1": "crashed"}}
    records = [
        SPOILED,
        SPOILED | {"players": [bob, ann]},
        SPOILED | {"players": ["cat", ann]} | crash,
        SPOILED | {"actions": []},
        SPOILED,
    ]
    (file := tmp_path / "m.json").write_text(json.dumps(records))
    done = command("analyse", file, "--losses", ann)
    rows = [line.split() for line in done.output.splitlines()]
    assert done.output.startswith("<b>ann</b> lost 3 of 4 matches.\n")
    assert ["[red]bob?[2J", "2", "of", "3", "1", "5"] in rows
    assert ["2nd", "seat", "1", "of", "2", "3"] in rows
    found = json.loads(command("analyse", file, "--losses", ann, "--json").output)
    assert found["by_cause"]["crashed"] == {"played": 4, "lost": 1, "records": [3]}
    stranger = command("analyse", file, "--losses", "dan")
    assert (stranger.status, "'cat'" in stranger.errors) == (1, True)
