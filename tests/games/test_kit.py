"""The kit passes sound games, and finds each mistake in a game that makes it."""

import pytest
from bluff import Bluff
from connect_four import ConnectFour

from tests.games import broken
from thera_games.kit import check_game
from thera_games.kit.trials import find_problems
from thera_games.registry import find_game, registered


@pytest.mark.parametrize(
    "game",
    [Bluff(), ConnectFour(), broken.Race(), find_game("akrotiri"), find_game("santorini")],
    ids=lambda game: game.name,
)
def test_sound_game_passes(game):
    assert check_game(game, 3) == []


@pytest.mark.parametrize(
    ("game", "kind", "words"),
    [
        (broken.ChangesInPlace, "mutation", "changed the position"),
        (broken.NeverEnds, "endless", "has not ended after 10 actions"),
        (broken.RollsItsOwnDice, "replay", "another match the second time"),
        (broken.ForgetsToDeclareChance, "fault", "has_chance = True"),
        (broken.WritesTwoActionsAlike, "notation", "'step' does not read back"),
        (broken.CallsAnActionResign, "notation", "cannot stand in a record"),
        (broken.MisreadsAnAction, "notation", "notation of another legal action"),
        (broken.NamesAnotherStarter, "turn", "Seat 0 starts"),
        (broken.PicksNoCell, "picture", "'two', which is no cell"),
        (broken.PaintsWithMarkup, "picture", "A colour is"),
        (broken.KeepsTheTurn, "turn", "longest_turn is 1"),
        (broken.ViewsASet, "fault", "set"),
        (broken.ListsNoAction, "fault", "lists no action"),
        (broken.SkipsARank, "fault", "no gap"),
        (broken.ForgetsToDeclareSecrets, "leak", "has_secrets = True"),
        (broken.ShowsSecretActions, "leak", "tells them apart"),
        (broken.ShowsTheSumOfAllDice, "leak", "(in 'sum')"),
        (broken.ShowsAllDice, "leak", "gives the whole position away"),
        (broken.OffersOnlyTrueBids, "leak", "depends on what `sample` draws"),
        (broken.SamplesAnotherBid, "sample", "(in 'bid')"),
        (broken.SamplesNothing, "sample", "must have a `sample`"),
        (broken.KeepsASeatThatLeft, "withdrawal", "go out twice"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_mistake_is_found(game, kind, words):
    found = {problem.kind: problem.message for problem in find_problems(game(), 6, 0)}
    assert words in found.get(kind, ""), found


def test_problem_comes_with_a_record_that_reaches_it():
    with registered(broken.SamplesAnotherBid()) as game:
        (problem,) = check_game(game, 2)
        assert problem.record.replay().position["bid"]
