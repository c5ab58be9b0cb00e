from random import Random

import pytest

from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.scene import Scene
from thera_cli.terminal.full_screen.scene import game_ui as ui_of
from thera_cli.terminal.full_screen.steps import nearest
from thera_games import boards
from thera_games.parts import BUILT_IN
from thera_games.registry import find_game

RULE_SETS = [
    ("santorini", 2, {}),
    ("santorini", 3, {"domes": "top-only", "supply": "box"}),
    ("santorini", 4, {"teams": True}),
    ("akrotiri", 2, {}),
]


def turns(game_name, seats, options, seed=1):
    """The mover's view and legal actions, all through a random match."""
    game, rng = find_game(game_name), Random(seed)
    rules = game.rules(seats, options)
    state = game.start(rules, game.deal(rules, rng))
    while state.outcome is None:
        legal = state.legal_actions()
        yield state.view(state.to_move), legal
        state = state.play(rng.choice(legal))


def test_every_game_has_a_guide_that_fits_the_screen_and_a_front():
    for name in BUILT_IN:
        assert ui_of(name).first_step.__module__.startswith(f"thera_cli.terminal.{name}.")
        assert max(map(len, boards.guide(find_game(name)).splitlines())) <= 80


def test_santorini_shows_levels_domes_and_workers():
    game = find_game("santorini")
    state = game.start(game.rules(), {"start": "00000/01200/00x40/00003/00000 b2,c4 a1,e5 1"})
    rows = [line[:33] for line in boards.draw(state.view(0), ["ada", "bob"]).splitlines()[2::2]]
    assert rows == [
        "5 | .   | .   | .   | .   | . B |",
        "4 | .   | 1   | 2 A | .   | .   |",
        "3 | .   | .   | (^) | (^) | .   |",
        "2 | .   | . A | .   | .   | 3   |",
        "1 | . B | .   | .   | .   | .   |",
    ]


def test_akrotiri_shows_each_edge_and_only_the_viewers_hand():
    view, _ = next(turns("akrotiri", 2, {}))
    text = boards.draw(view, ["ada", "bob"])
    lines = text.splitlines()
    middle = next(number for number, line in enumerate(lines) if "d5" in line)
    tile = [line.split("|")[1] for line in lines[middle - 1 : middle + 2]]
    assert tile == ["^^^^^^^", "^ RED =", "==(XO)="]
    spectators = boards.draw(view._replace(seat=None, hand=()), ["ada", "bob"])
    assert all(goal.name in text and goal.name not in spectators for goal in view.hand)


@pytest.mark.parametrize("rule_set", RULE_SETS)
def test_plain_boards_are_ascii_and_fit_80_columns(rule_set):
    for view, legal in turns(*rule_set):
        text = boards.draw(view, ["\x1b[2Jada", "bob", "cy", "dee"][: view.rules.seats], legal)
        assert text.isascii()
        assert all(line.isprintable() and len(line) < 80 for line in text.splitlines())
        assert any(str(action) in boards.ask(view, legal) for action in legal)


def reachable(first):
    """Every step that picks lead to, and every action."""
    steps, actions, queue = {}, set(), [first]
    for step in queue:
        if (key := (step.prompt, step.chosen)) not in steps:
            steps[key] = step
            actions |= {offer for offer in step.offers.values() if not callable(offer)}
            queue += [offer() for offer in step.offers.values() if callable(offer)]
    return list(steps.values()), actions


@pytest.mark.parametrize("rule_set", RULE_SETS)
def test_the_screen_offers_exactly_the_legal_actions_and_has_room_for_them(rule_set):
    game_ui, rng = ui_of(rule_set[0]), Random(2)
    for view, legal in turns(*rule_set):
        steps, actions = reachable(game_ui.first_step(view, legal))
        assert actions == set(legal)
        step = rng.choice(steps)
        scene = Scene(view, ["x" * 32] * view.rules.seats, [], step, None, None, [])
        board, panel = Canvas(47, 20), Canvas(31, 20)  # their sizes in 80x24
        game_ui.paint_board(board, scene)
        game_ui.paint_panel(panel, scene)
        assert set(step.squares) <= set(board.targets.values())
        assert set(step.cards) <= set(panel.targets.values())
        assert (board.is_cut_off, panel.is_cut_off) == (False, False)


def test_an_arrow_keeps_to_its_line_if_it_can():
    a1, b2, c1 = 0, 6, 2
    assert nearest([b2, c1], a1, east=1, north=0, size=5) == c1
    assert nearest([b2, c1], a1, east=0, north=1, size=5) == b2
    assert nearest([b2, c1], a1, east=-1, north=0, size=5) is None
