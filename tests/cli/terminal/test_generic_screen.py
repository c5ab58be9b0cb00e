"""Whatever a generic game's picture, every legal action can be clicked in 80x24."""

import io
from random import Random

import pytest
from bluff import Bluff
from connect_four import ConnectFour
from rich.style import Style

import thera_openspiel
from tests.games.broken import MarkedUp
from thera_cli.streams import tolerate_any_text
from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.scene import Scene
from thera_cli.terminal.generic.screen import GAME_UI
from thera_games import boards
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
        assert not (view.picture.cells and board.is_cut_off)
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


def painted(view, width=47, paint=GAME_UI.paint_board):
    canvas, step = Canvas(width, 20), GAME_UI.first_step(view, view.legal)
    paint(canvas, Scene(view, ["ann", "bob"], [], step, None, None, []))
    rows = ("".join(each.text for each in canvas.segments(y, Style())) for y in range(20))
    return canvas, step, [row.strip() for row in rows if row.strip()]


def test_black_is_named_and_has_the_board_turned_round():
    with registered(thera_openspiel.chess()) as game:
        view = game.start(game.rules(), {}).view(0)
        *_, rows = painted(view)
        assert (rows[0][0], rows[-1].split()) == ("1", list("hgfedcba"))
        *_, rows = painted(view, 31, GAME_UI.paint_panel)
        assert rows == ["1  Black: ann (you)", "►  2  White: bob"]


def test_a_free_point_is_not_marked_with_what_looks_like_a_stone():
    with registered(thera_openspiel.go()) as game:
        *_, rows = painted(game.start(game.rules(), {}).view(0))
        assert ("".join(rows).count("+"), "".join(rows).count("●")) == (19 * 19, 0)


def test_a_board_can_be_read_in_an_encoding_that_lacks_its_pieces(monkeypatch):
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "latin-1"))
    tolerate_any_text()
    with registered(thera_openspiel.chess()) as game:
        print(boards.draw(game.start(game.rules(), {}).view(1), ["Zoë", "李"]), flush=True)
    shown = stream.buffer.getvalue().decode("latin-1")
    for text in ("8 r n b q k b n r", "1 R N B Q K B N R", "Black: Zoë", "White: ?"):
        assert text in shown


def test_a_click_anywhere_in_a_column_drops_a_disc_there():
    with registered(ConnectFour()) as game:
        canvas, step, _ = painted(game.start(game.rules(), {}).view(0))
        assert {str(step.squares[square]) for square in canvas.targets.values()} == set("abcdefg")
