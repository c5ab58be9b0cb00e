"""The bridge, judged by OpenSpiel itself."""

import asyncio
import json
import tomllib
from random import Random
from types import SimpleNamespace

import pyspiel
import pytest

import thera_openspiel
from tests.rig.games import OPENSPIEL, installed
from thera.v1.match_pb2 import MATCH_STATUS_FINISHED
from thera_client import Bot, Client, Runner, Terms, read_rules
from thera_games.game import Rules
from thera_games.kit import check_game
from thera_games.kit.trials import find_problems
from thera_games.records import Record
from thera_games.registry import registered
from thera_openspiel.boards import BOARDS
from thera_openspiel.bridge import load
from thera_openspiel.catalogue import GAMES, LEFT_OUT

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
    far_reaching |= {"einstein_wurfelt_nicht", "amazons"}
    with registered(bridged(name)) as game:
        rules, rng = game.rules(), Random(name)
        state, changes = game.start(rules, game.deal(rules, rng)), 0
        for _ in range(40):
            if state.outcome:
                break
            action = game.describe(state.position, rng.choice(state.legal_ids()))
            after = state.play(action)
            cells = [each.view(None).picture.cells for each in (state, after)]
            changed = {old.name for old, new in zip(*cells, strict=True) if old != new}
            changes += len(changed)
            if name == "pentago":  # The new marble turns with its quarter of the board.
                assert action.cells[0] in {cell.name for cell in cells[0] if not cell.piece}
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
            drawn = {cell.name for cell in state.view(None).picture.cells if cell.piece == "grey"}
            assert action.cells[0] in drawn
            assert len(drawn) == state.played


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
