from collections import Counter
from random import Random

import pytest

from tests.games.playing import after, legal, random_match, replay
from thera_games.akrotiri import Akrotiri
from thera_games.akrotiri.actions import Place
from thera_games.akrotiri.island import Island, placed
from thera_games.akrotiri.pieces import GOAL_NAMED, GOALS, START_TILE, TILE_NAMED, TILES
from thera_games.akrotiri.rules import Phase, Player
from thera_games.akrotiri.squares import NAMES
from thera_games.game import BadRules, GameError, IllegalAction, Outcome, UnreadableAction

ROW = ["blue-farm-line", "blue-farm-corner", "blue-forest-line"]
HANDS = ["red-farm-corner", "red-farm-line", "red-mountain-line", "green-forest-line"]
# Both fit east and south of the start tile, and with it they make a corner of farms.
FARMS = ["farm-fish-wetland", "farm-gold-wetland"]
CORNER = ["tile", "f5/0", "stay", "tile", "e4/0", "stay"]


def deal(*top_tiles):
    rest = [tile.name for tile in TILES if tile is not START_TILE and tile.name not in top_tiles]
    deck = [goal.name for goal in GOALS if goal.name not in ROW + HANDS]
    return {"tiles": [*top_tiles, *rest], "goals": ROW + HANDS + deck}


def akrotiri(*actions, tiles=(*FARMS, "farm-farm-farm"), **options):
    return replay("akrotiri", *actions, deal=deal(*tiles), options=options)


def names(pieces):
    return [piece.name for piece in pieces]


def holding(state, **fields):
    """The state with seat 0 changed."""
    return state._replace(players=(state.players[0]._replace(**fields), state.players[1]))


def test_the_box():
    assert len(TILE_NAMED) == 36
    assert Counter(tile.temple or tile.resource or "land" for tile in TILES) == {
        **dict.fromkeys(["red", "blue", "green", "yellow"], 3),
        **{"fish": 6, "gold": 6, "land": 12},
    }
    assert Counter(goal.points for goal in GOAL_NAMED.values()) == {3: 12, 5: 12}


def test_halves_turn_clockwise():
    firsts = {
        rotation: "".join(
            way
            for way, land in zip("NESW", START_TILE.edges(rotation), strict=True)
            if land == "mountain"
        )
        for rotation in START_TILE.rotations
    }
    assert firsts == {0: "NW", 90: "NE", 180: "ES", 270: "SW"}


def test_set_up():
    view = akrotiri().view(1)
    assert repr(view.board) == "(mountain-red-farm on e5/0,)"
    assert (names(view.row), names(view.hand)) == (ROW, HANDS[2:])
    assert (view.supply_size, view.deck_size, view.to_move) == (35, 17, 0)
    assert view.players == (Player(NAMES.index("e5"), 0, 0, (), 2, (), 0),) * 2


def test_taking_from_the_row_refills_its_place_and_is_seen():
    top = akrotiri().deck[0].name
    state = akrotiri(f"card:{ROW[1]}")
    assert (names(state.row), state.to_move) == ([ROW[0], top, ROW[2]], 1)
    assert names(state.view(0).hand) == [*HANDS[:2], ROW[1]]
    assert names(state.view(1).players[0].seen_in_hand) == [ROW[1]]


def test_taking_from_the_deck_is_seen_by_its_taker_alone():
    top, state = akrotiri().deck[0].name, akrotiri("card")
    assert top in repr(state.view(0))
    assert top not in repr(state.view(1)) + repr(state.view(None))
    assert state.view(None).players[0].hand_size == 3


def test_the_deck_and_then_the_row_run_out():
    state = akrotiri(*["card"] * 17)
    assert legal(state) == {"tile", *(f"card:{name}" for name in ROW)}
    with pytest.raises(IllegalAction, match="the deck is empty"):
        after(state, "card")
    assert legal(after(state, *(f"card:{name}" for name in ROW))) == {"tile"}


@pytest.mark.parametrize(
    ("actions", "rule"),
    [
        (["stay"], "a turn begins with a choice"),
        (["card:red-farm-line"], "red-farm-line is not in the face-up row"),
        (["card:red-forest-line"], "there is no card 'red-forest-line'"),
        (["tile", "card"], "must be placed first"),
        (["tile", "e5/0"], "e5 has a tile already"),
        (["tile", "f6/0"], "f6 is not beside any tile"),
        (["tile", "f5/90"], "the tile's west edge is wetland and meets farm on e5"),
        (["tile", "f5/45"], "a rotation is 0, 90, 180 or 270, not 45"),
        (["tile", "j5/0"], "'j5' is not on the board"),
        (["tile", "swap:fish,gold"], "you have 0 fish and 0 gold"),
        (["tile", "swap:fish"], "a swap costs two resources"),
        (["tile", "f5/0", "tile"], "the turn ends with the explorer"),
        (["tile", "f5/0", "go:e6"], "e6 has no tile"),
        (["tile", "f5/0", "go:f6"], "f6 is not beside the explorer"),
        (["tile", "f5/0", "go:e5"], "on e5 already"),
        (["tile", "f5/0", "stay+red-mountain-line"], "not in your hand"),
        (["tile", "f5/0", "go:f5+red-farm-line"], "on a red temple, and f5 has none"),
        (["tile", "f5/0", "stay+red-farm-corner"], "has no corner of three tiles that show farm"),
    ],
)
def test_a_refusal_names_the_rule(actions, rule):
    with pytest.raises(GameError, match=f"Action {len(actions)}, .*{rule}"):
        akrotiri(*actions)


def test_equal_halves_have_one_rotation_and_any_typed_is_read_as_it():
    state = akrotiri("tile", tiles=["farm-farm-farm"])
    assert legal(state) == {"f5/0", "e4/0"}
    assert after(state, "f5/270") == after(state, "f5/0")
    with pytest.raises(IllegalAction, match="equal halves"):
        state.play(Place(NAMES.index("f5"), 270))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" TILE ", "tile"),
        ("Card : Red-Farm-Line", "card:red-farm-line"),
        ("card red farm line", "card:red-farm-line"),
        ("swap:gold,fish", "swap:fish,gold"),
        ("swap gold gold", "swap:gold,gold"),
        ("E6 / 90", "e6/90"),
        ("e6 90", "e6/90"),
        ("go e6", "go:e6"),
        ("go: E6 + red-farm-line", "go:e6+red-farm-line"),
        ("stay red-farm-line", "stay+red-farm-line"),
    ],
)
def test_actions_are_read_as_people_type_them(typed, meant):
    assert str(akrotiri().view(0).parse(typed)) == meant


@pytest.mark.parametrize("typed", ["", "e6", "card:", "stay+", "go:", "swap:fish,wood", "e6/-90"])
def test_other_text_is_unreadable(typed):
    with pytest.raises(UnreadableAction):
        akrotiri().view(0).parse(typed)


def test_a_tile_that_fits_nowhere_is_discarded_for_free():
    view = akrotiri("tile", tiles=["forest-forest-forest", "forest-blue-wetland", *FARMS]).view(1)
    assert names(view.discarded) == ["forest-forest-forest", "forest-blue-wetland"]
    assert (view.drawn.name, view.swapped, view.supply_size) == (FARMS[0], False, 32)


def test_a_swap_costs_two_resources_and_is_allowed_once_a_turn():
    state = holding(akrotiri("tile"), fish=3, gold=1, score=4)
    assert {a for a in legal(state) if "swap" in a} == {"swap:fish,fish", "swap:fish,gold"}
    swapped = after(state, "swap:fish,gold")
    assert (swapped.drawn.name, names(swapped.discarded)) == (FARMS[1], FARMS[:1])
    assert swapped.players[0] == Player(fish=2, gold=0, score=2)
    with pytest.raises(IllegalAction, match="one swap"):
        after(swapped, "swap:fish,fish")
    assert after(swapped, "f5/0").phase is Phase.EXPLORE
    assert not after(swapped, "f5/0", "stay").swapped


def test_the_last_tile_cannot_be_swapped_and_its_turn_is_played_out():
    state = holding(akrotiri("tile"), fish=2)._replace(supply=())
    with pytest.raises(IllegalAction, match="no tile to swap for"):
        after(state, "swap:fish,fish")
    assert after(state, "f5/0", "go:f5").outcome == Outcome((1, 2), "tiles", (3, 0))


def test_the_match_ends_at_once_if_the_last_tile_fits_nowhere():
    misfit = (TILE_NAMED["forest-forest-forest"],)
    assert after(akrotiri()._replace(supply=misfit), "tile").outcome == Outcome(
        (1, 1), "tiles", (0, 0)
    )
    drawn = holding(akrotiri("tile"), fish=3)._replace(supply=misfit)
    assert after(drawn, "swap:fish,fish").outcome == Outcome((1, 2), "tiles", (1, 0))


def test_every_arrival_gives_a_resource_and_staying_gives_none():
    state = akrotiri("tile", "f5/0", "go:f5", "tile", "e4/0", "go:f5", "tile")
    assert [player.fish for player in state.players] == [1, 1]
    assert after(state, min(legal(state)), "stay").players[0].fish == 1


def test_two_resources_for_a_point_round_down():
    one = akrotiri("tile", "f5/0", "go:f5", resources_per_point=2)
    assert one.players[0].score == 0
    two = after(holding(akrotiri("tile", "f5/0", resources_per_point=2), gold=1), "go:f5")
    assert two.players[0].score == 1


@pytest.mark.parametrize(
    ("squares", "corner", "line"),
    [
        ("d5 f5", False, True),
        ("e4 e6", False, True),
        ("f5 e4", True, False),
        ("f5 f6", True, False),
        ("d4 f6", False, False),
        ("f5 g5", False, False),
        ("f4 f6", False, False),
        ("d5 f6", False, False),
    ],
)
def test_shapes(squares, corner, line):
    # The second shows farm in its centre only.
    farms = TILE_NAMED["farm-farm-farm"], TILE_NAMED["mountain-farm-forest"]
    laid = [placed(t, NAMES.index(s), 0) for t, s in zip(farms, squares.split(), strict=True)]
    island = Island.of([*akrotiri().island.tiles, *laid])
    met = {goal.name for goal in GOALS if island.meets(goal, NAMES.index("e5"))}
    assert met == {*["red-farm-corner"] * corner, *["red-farm-line"] * line}


def ready_to_score(*first, **options):
    state = akrotiri(
        *first, *CORNER, "tile", tiles=[*FARMS, "mountain-mountain-mountain"], **options
    )
    return after(state, "e6/0")


def test_scoring_is_optional_and_refills_the_hand_to_two():
    state = ready_to_score()
    assert {"stay", "stay+red-farm-corner"} <= legal(state)
    scored = after(state, "stay+red-farm-corner")
    assert names(scored.hands[0]) == ["red-farm-line", state.deck[0].name]
    assert (scored.players[0].score, names(scored.players[0].scored)) == (3, ["red-farm-corner"])


def test_a_larger_hand_draws_nothing():
    state = ready_to_score("card", "card")
    assert after(state, "stay+red-farm-corner").deck == state.deck


def test_the_last_goal_ends_the_match_also_on_the_last_tile():
    state = ready_to_score(goals_to_end=1)._replace(supply=())
    assert after(state, "stay+red-farm-corner").outcome == Outcome((1, 2), "goals", (3, 0))


@pytest.mark.parametrize(("rival", "ranks"), [(2, (1, 2)), (3, (1, 2)), (4, (2, 1))])
def test_the_higher_score_wins_and_then_more_cards(rival, ranks):
    state = ready_to_score(goals_to_end=1)
    state = state._replace(players=(state.players[0], Player(fish=rival, score=rival)))
    assert after(state, "stay+red-farm-corner").outcome.ranks == ranks


def test_resigning_loses_whatever_the_score():
    assert akrotiri("tile", "f5/0", "go:f5", "resign:0").outcome == Outcome(
        (2, 1), "resign", (1, 0)
    )


def test_a_view_shows_no_hidden_piece_and_a_sample_deals_each_once():
    rng = Random(0)
    for state in random_match(Akrotiri().rules(), 0)[1][:-1]:
        for seat in (None, 0, 1):
            hidden = [*state.supply, *state.deck]
            for other, player in enumerate(state.players):
                if other != seat:
                    hidden += [g for g in state.hands[other] if g not in player.seen_in_hand]
            view = state.view(seat)
            assert not any(piece.name in repr(view) for piece in hidden[::3])
            sample = view.sample(rng)
            assert Counter(sample.supply) == Counter(state.supply)
            assert Counter(sum(sample.hands, sample.deck)) == Counter(sum(state.hands, state.deck))
            for player, hand in zip(state.players, sample.hands, strict=True):
                assert set(player.seen_in_hand) <= set(hand)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda d: None, "needs a deal"),
        (lambda d: {"tiles": d["tiles"]}, 'needs "goals"'),
        (lambda d: d | {"tiles": d["tiles"][1:]}, "35 tiles, not 34"),
        (lambda d: d | {"tiles": ["mountain-red-farm", *d["tiles"][1:]]}, "not one of the 35"),
        (lambda d: d | {"goals": [[], *d["goals"][1:]]}, "a list is not one of the 24"),
        (lambda d: d | {"goals": [ROW[1], *d["goals"][1:]]}, f"{ROW[1]} twice"),
    ],
)
def test_a_bad_deal_is_refused(change, reason):
    with pytest.raises(BadRules, match=reason):
        replay("akrotiri", deal=change(deal()))
