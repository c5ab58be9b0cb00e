"""The bridge, judged by OpenSpiel itself."""

import asyncio
import json
import re
import tomllib
from contextlib import contextmanager
from random import Random
from types import SimpleNamespace

import pyspiel
import pytest

import thera_openspiel
from tests.rig.games import OPENSPIEL, installed
from thera.v1.match_pb2 import MATCH_STATUS_FINISHED
from thera_client import Bot, Client, Runner, Terms, read_rules
from thera_games.game import Outcome, Rules
from thera_games.generic import Caption
from thera_games.kit import check_game
from thera_games.kit.trials import find_problems
from thera_games.records import Record
from thera_games.registry import registered
from thera_openspiel.boards import BOARDS
from thera_openspiel.bridge import load
from thera_openspiel.catalogue import GAMES, LEFT_OUT
from thera_openspiel.picks import cursor

QUICK = ("chess", "connect_four", "einstein_wurfelt_nicht")
EVERY_GAME = [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in GAMES]


def bridged(name):
    return getattr(thera_openspiel, name)()


def test_every_game_of_the_kind_is_offered_or_left_out_by_name():
    kind = pyspiel.GameType
    wanted = {
        each.short_name
        for each in pyspiel.registered_games()
        if (each.dynamics, each.information)
        == (kind.Dynamics.SEQUENTIAL, kind.Information.PERFECT_INFORMATION)
    }
    assert wanted == {*GAMES, *LEFT_OUT}
    project = tomllib.loads((OPENSPIEL / "pyproject.toml").read_text())["project"]
    entries = project["entry-points"]["thera.games"]
    assert entries == {f"openspiel_{name}": f"thera_openspiel:{name}" for name in GAMES}
    assert len(entries) == 37


@pytest.mark.parametrize("name", EVERY_GAME)
def test_game_passes_the_kit(name):
    """Comparing processes triples the cost, so only the quick games have that here."""
    check = check_game if name in QUICK else find_problems
    assert check(bridged(name), 1, 0) == []


@pytest.mark.parametrize("name", GAMES)
def test_no_number_of_a_tensor_is_cut_off(name):
    entry, rng = GAMES[name], Random(0)
    state = pyspiel.load_game(name, dict(entry.fixed)).new_initial_state()
    while not state.is_terminal() and state.move_number() < 300:
        state.apply_action(rng.choice(state.legal_actions()))
        if not state.is_chance_node() and (state.move_number() % 20 == 0 or state.is_terminal()):
            counts = state.observation_tensor(0)[: -1 if entry.ends_in_move_number else None]
            assert 0 <= min(counts) <= max(counts) <= entry.largest_count


def test_mancala_tells_late_moves_apart():
    game, rules = bridged("mancala"), Rules("openspiel_mancala", 2, ())

    def move_feature(history):
        view = SimpleNamespace(seat=0, rules=rules, data={"history": " ".join(map(str, history))})
        return game.features(view)[-1]

    rng, history = Random(0), []
    while len(history) < 60:
        state = pyspiel.load_game("mancala").new_initial_state()
        while not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))
        history = state.history()
    assert move_feature(history[:50]) < move_feature(history[:55]) < 1


@pytest.mark.parametrize("name", sorted(set(BOARDS) - {"dots_and_boxes"}))
def test_picture_changes_where_the_action_was_clicked(name):
    """And in no other place, in a game where an action moves or adds one piece."""
    far_reaching = {"checkers", "chess", "crazyhouse", "antichess", "othello", "go"}
    far_reaching |= {"amazons", "shogi", "cursor_go"}
    with registered(bridged(name)) as game:
        rules, rng = game.rules(), Random(name)
        state, changes = game.start(rules, game.deal(rules, rng)), 0
        for _ in range(40):
            if state.outcome:
                break
            action = game.describe(state.position, rng.choice(state.legal_ids()))
            after = state.play(action)
            cells = [each.view(None).picture.cells for each in (state, after)]
            pairs = zip(*cells, strict=False)
            changed = {
                old.name
                for old, new in pairs
                if old.piece != new.piece or (old.piece and old.label != new.label)
            }
            changes += len(changed)
            if name == "pentago":  # The new marble turns with its quarter of the board.
                assert action.cells[0] in {cell.name for cell in cells[0] if not cell.piece}
            elif action.notation.startswith(("Choose", "Up", "Down", "Left", "Right")):
                assert [cell.piece for cell in cells[0]] == [cell.piece for cell in cells[1]]
            elif name in far_reaching:
                assert not changed or not action.cells or changed & set(action.cells), action
            elif action.cells:
                assert changed == set(action.cells), action
            state = after
        assert changes


def test_dots_and_boxes_draws_the_edge_that_was_clicked():
    with registered(bridged("dots_and_boxes")) as game:
        state = game.start(game.rules(), {})
        while not state.outcome:
            action = state.legal_actions()[0]
            state = state.play(action)
            ends = ([end.split(",") for end in line] for line in state.view(None).picture.lines)
            drawn = {
                f"{(int(a) + int(c)) // 2},{(int(b) + int(d)) // 2}" for (a, b), (c, d) in ends
            }
            assert action.cells[0] in drawn
            assert len(drawn) == state.played


@contextmanager
def after(name, actions="", **options):
    """The state after these actions, typed as a person would."""
    with registered(bridged(name)) as game:
        yield Record(game.rules(options=options), {}, tuple(actions.split())).replay()


def cells_of(view):
    return {cell.name: cell for cell in view.picture.cells}


def test_chess_names_its_seats_and_each_sees_its_own_men_at_the_bottom():
    with after("chess") as state:
        assert state.game.starting_seat == state.to_move == 1
        assert [label.name for label in state.view(0).picture.seat_labels] == ["Black", "White"]
        for seat, corner in [(0, "h8"), (1, "a1"), (None, "a1")]:
            view = state.view(seat)
            assert cells_of(view)[corner][1:3] == (0, 7)
            assert {Caption(corner[0], 0, 8), Caption(corner[1], -1, 7)} <= {*view.picture.captions}


CASTLING = "e4 e5 Nf3 Nc6 Bc4 Bc5"


@pytest.mark.parametrize(
    ("name", "played", "typed", "meant"),
    [
        ("chess", CASTLING, "0-0", "O-O"),
        ("chess", CASTLING, "e1g1", "O-O"),
        ("chess", "f3 e5 g4", "Qh4", "Qh4#"),
        ("chess", "f3 e5 g4", "qh4+", "Qh4#"),
        ("chess", "e3 f5 b3 c5 a3 Kf7 a4 c4", "Bxc4", "Bxc4+"),
        ("chess", "a4 b5 axb5 a6 bxa6 Bb7 axb7 h6", "bxa8Q", "bxa8=Q"),
        ("crazyhouse", "e4 d5 exd5 Qxd5", "@g3", "P@g3"),
        ("go", "", "D4", "B d4"),
        ("go", "d4", "pass", "W PASS"),
    ],
)
def test_usual_notation_is_read(name, played, typed, meant):
    with after(name, played) as state:
        assert str(state.view(state.to_move).parse(typed)) == meant


def test_backgammon_takes_moves_in_either_order_and_plays_just_those():
    with registered(bridged("backgammon")) as game:
        rng, state, read = Random(0), game.start(game.rules(), {"deal": {"seed": "x"}}), set()
        while not state.outcome:
            view = state.view(state.to_move)
            action = rng.choice(view.legal)
            moves = (
                action.notation.rpartition(" - ")[2].replace("*", "").replace(" Pass", "").split()
            )
            for typed in (moves, moves[::-1]):
                meant, played = (
                    str(state.position.child(each.id))
                    for each in (action, view.parse(" ".join(typed)))
                )
                assert meant == played, action
                read.add(" ".join(typed))
            state = state.play(action)
        assert all(any(word in text for text in read) for word in ("Bar", "Off", "(2)"))


@pytest.mark.parametrize(
    ("name", "played", "reason"),
    [
        ("chess", "f3 e5 g4 Qh4", "checkmate"),
        ("chess", "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", "threefold repetition"),
        (
            "chess",
            "e3 a5 Qh5 Ra6 Qxa5 h5 h4 Rah6 Qxc7 f6 Qxd7 Kf7 Qxb7 Qd3 Qxb8 Qh7 Qxc8 Kg6 Qe6",
            "stalemate",
        ),
        ("go", "a2 t19 b1 pass pass", "Black has 3 points, White 1 + 7.5 komi"),
    ],
)
def test_ending_says_why(name, played, reason):
    with after(name, played) as state:
        assert state.outcome.reason == reason


def test_count_in_go_agrees_with_openspiels_result():
    with registered(bridged("go")) as game:
        rng = Random(0)
        for _ in range(10):
            state = game.start(game.rules(options={"board_size": 9}), {})
            while not state.outcome:
                state = state.play(game.actions[rng.choice(state.legal_ids())])
            black, white, komi = map(float, re.findall(r"[\d.]+", state.outcome.reason))
            assert state.outcome.ranks == ((1, 2) if black > white + komi else (2, 1))


BEFORE_REPETITION = "a2 c2 b2 d1 e5 b1 pass a1 c1"


def test_go_forbids_a_stone_that_repeats_a_position():
    with after("go", BEFORE_REPETITION, board_size=9) as state:
        for each in (state, state.view(1).sample()):
            assert "W b1" not in each.legal_notations()
            assert "W a1" in each.legal_notations()
    with after("go", f"{BEFORE_REPETITION} b1", board_size=9, repetition="draws") as state:
        assert state.outcome == Outcome((1, 1), "repeated position")


def test_cursor_go_forbids_it_too():
    with after("cursor_go") as state:
        for point in [*BEFORE_REPETITION.split(), "b1"]:
            while point != "pass" and (at := cursor(str(state.position))) != point:
                if at[0] != point[0]:
                    way = "Left" if at[0] > point[0] else "Right"
                else:
                    way = "Down" if int(at[1:]) > int(point[1:]) else "Up"
                state = state.play(state.view(state.to_move).parse(way))
            if "Place Stone" not in state.legal_notations() and point != "pass":
                break
            action = state.view(state.to_move).parse("Pass" if point == "pass" else "Place Stone")
            state = state.play(action)
        assert (state.outcome, at, state.to_move) == (None, "b1", 1)


def test_a_drop_is_picked_from_the_hand():
    with after("crazyhouse", "e4 d5 exd5 Qxd5") as state:
        view = state.view(1)
        assert view.parse("P@g3").cells == ("P in hand", "g3")
        held = {name: cell.label for name, cell in cells_of(view).items() if "hand" in name}
        assert {name: label for name, label in held.items() if label} == {
            "P in hand": "♙",
            "p in hand": "♟",
        }


def test_the_die_that_is_shown_is_the_cube_that_moves():
    with registered(bridged("einstein_wurfelt_nicht")) as game:
        for seed in "abcdef":
            view = game.start(game.rules(), {"deal": {"seed": seed}}).view(1)
            assert {action.notation[1] for action in view.legal} == {cells_of(view)["die"].label}


def test_hex_is_won_between_the_edges_of_ones_colour():
    with after("hex", "a1 b1 a2 b2 a3 b3 a4 b4 a5 b5 a6 b6 a7", board_size=7) as state:
        picture = state.view(None).picture
        assert state.outcome.ranks == (1, 2)
        colour = picture.seat_labels[0].colour
        assert {each.y for each in picture.captions if each.ground == colour} == {-1, 7}


class Seeded(Bot):
    async def choose(self, turn):
        return Random(f"{turn.rules.game} {turn.version}").choice(turn.legal_ids)


@pytest.mark.slow
async def test_matches_through_a_server_end_as_openspiel_says(start_server, tmp_path):
    """The bots lack the games. OpenSpiel replays each match from the last view's history."""
    server = start_server("--web", "off", env=installed(tmp_path, OPENSPIEL))
    ended, terms = asyncio.Queue(), Terms(max_matches=100)
    async with (
        Client(server.address, name="ann") as ann,
        Client(server.address, name="bob") as bob,
        asyncio.TaskGroup() as group,
    ):
        runners = [Runner(ann, Seeded, terms=terms, on_end=ended.put_nowait)]
        runners.append(Runner(bob, Seeded, terms=terms))
        tasks = [group.create_task(runner.run()) for runner in runners]
        for runner in runners:
            await runner.online.wait()
        for name in GAMES:
            await ann.create_match(f"openspiel_{name}", ["ann", "bob"])
        lasts = [await ended.get() for _ in GAMES]
        records = [await ann.export_match(last.match_id) for last in lasts]
        for task in tasks:
            task.cancel()
    for last, text in zip(lasts, records, strict=True):
        rules = read_rules(last.match)
        name = rules.game.removeprefix("openspiel_")
        assert last.status == MATCH_STATUS_FINISHED, name
        state, notations = load(name, rules.seats, rules.options).new_initial_state(), []
        for action in map(int, last.view.generic["history"].split()):
            assert action in state.legal_actions(), name
            if not state.is_chance_node():
                notations.append(state.action_to_string(action).strip())
            state.apply_action(action)
        first, second = state.returns()
        assert state.is_terminal(), name
        assert list(last.outcome.ranks) == [1 + (second > first), 1 + (first > second)], name
        assert json.loads(text)["actions"] == notations, name
        if name in QUICK:
            with registered(bridged(name)):
                assert Record.from_json(text).replay().position.history() == state.history()
