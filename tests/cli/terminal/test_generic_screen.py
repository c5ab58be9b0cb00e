"""Whatever a generic game's picture, every legal action can be clicked in 80x24."""

from random import Random

import pytest
from bluff import Bluff

import thera_openspiel
from tests.games.broken import MarkedUp
from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.scene import Scene
from thera_cli.terminal.generic.screen import GAME_UI
from thera_games.registry import registered
from thera_openspiel.catalogue import GAMES


def clickable(view):
    """The actions that clicks lead to, on the board and in the panel as they are painted."""
    actions, seen, queue = set(), set(), [GAME_UI.first_step(view, view.legal)]
    for step in queue:
        if (key := (step.chosen, tuple(step.cards))) in seen:
            continue
        seen.add(key)
        scene = Scene(view, ["x" * 32] * view.rules.seats, [], step, None, None, [])
        board, panel = Canvas(47, 20), Canvas(31, 20)
        GAME_UI.paint_board(board, scene)
        GAME_UI.paint_panel(panel, scene)
        for target in {*board.targets.values(), *panel.targets.values(), *step.buttons}:
            if callable(offer := step.offers.get(target)):
                queue.append(offer())
            elif offer:
                actions.add(offer)
    return actions


@pytest.mark.parametrize(
    "kind",
    [
        *(Bluff, MarkedUp, "chess", "hive", "go"),
        *(
            pytest.param(n, marks=pytest.mark.slow)
            for n in GAMES
            if n not in ("chess", "hive", "go")
        ),
    ],
)
def test_every_legal_action_can_be_clicked(kind):
    kind = getattr(thera_openspiel, kind) if isinstance(kind, str) else kind
    with registered(kind()) as game:
        rules, rng = game.rules(max(game.seat_counts)), Random(0)
        state = game.start(rules, game.deal(rules, rng))
        while not state.outcome and state.played <= 16:
            if state.played % 8 == 0:
                view = state.view(state.to_move)
                assert clickable(view) == set(view.legal)
            state = state.play(game.actions[rng.choice(state.legal_ids())])
