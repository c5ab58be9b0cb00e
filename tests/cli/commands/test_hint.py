import json

import pytest

from tests.games.test_akrotiri import CORNER, FARMS, HANDS, deal
from tests.rig import thera

START = "00000/00000/00000/00000/23000 a1,e5 c3,e1 0"
CLIMB = {"format": 1, "game": "santorini", "start": START, "actions": []}
LAST_GOAL = {
    "format": 1,
    "game": "akrotiri",
    "options": {"goals_to_end": 1},
    "deal": deal(*FARMS, "mountain-mountain-mountain"),
    "actions": [*CORNER, "tile", "e6/0"],
}


def hint(records, *flags):
    return thera("hint", "-", *flags, input="\n".join(map(json.dumps, records)))


def test_each_record_gets_one_line_even_if_it_has_no_answer():
    done = hint([CLIMB, CLIMB | {"actions": ["a1-b1#"]}, {}, LAST_GOAL], "--bot", "greedy")
    assert done.stdout.splitlines() == [
        "a1-b1#",
        "error: The match is over.",
        'error: The record has no "format", which is the number 1.',
        "stay+red-farm-corner",
    ]
    assert done.returncode == 1


@pytest.mark.slow
def test_search_is_the_default_and_json_adds_its_evaluation_and_line():
    done = hint([CLIMB, LAST_GOAL], "--json", "--think", 0.05)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(a["action"], a["line"], a["evaluation"], a["wins_in"]) for a in answers] == [
        ("a1-b1#", ["a1-b1#"], 1, 1),
        ("stay+red-farm-corner", ["stay+red-farm-corner"], 1, 1),
    ]


def test_a_bot_sees_only_its_seats_view_and_its_failure_costs_one_record(tmp_path):
    (tmp_path / "spy.py").write_text(
        "import sys\n"
        "from thera_client import Bot\n"
        "class Spy(Bot):\n"
        "    async def choose(self, turn):\n"
        "        print(vars(turn), file=sys.stderr)\n"
        "        return ' STAY ' if turn.view.hand else None\n"
    )
    done = hint([CLIMB, LAST_GOAL], "--bot", tmp_path / "spy.py:Spy")
    failure, answer = done.stdout.splitlines()
    assert failure.startswith("error: The bot failed with AttributeError at line 6")
    assert answer == "stay"
    assert [card in done.stderr for card in HANDS] == [True, True, False, False]
