import pytest

from tests.games.playing import after, legal, replay
from thera_games.game import BadRules, GameError, Outcome, UnreadableAction
from thera_games.santorini import Santorini
from thera_games.santorini.notation import parse_position

BARE = "00000/00000/00000/00000/00000"
# From b2, on the ground: a1 is level 1, c3 level 2, b3 level 3, a2 domed, and b1 has a worker.
TOWN = "00000/00000/03200/x0000/10000 b2,e5 b1,e1 0"
# Seat 0, on a1 and e5, has no move.
STUCK = "00020/00022/00000/22000/02000 a1,e5"


def santorini(start=None, *actions, seats=2, **options):
    return replay("santorini", *actions, start=start, seats=seats, options=options)


def movers(state, *texts):
    """The seat to move at first, and after each action."""
    return [after(state, *texts[:count]).to_move for count in range(len(texts) + 1)]


def test_each_seat_places_twice_running():
    assert movers(santorini(seats=3), "a1", "a2", "c1", "c2", "e1", "e2") == [0, 0, 1, 1, 2, 2, 0]


def test_partners_place_one_worker_each_and_share_them():
    state = santorini(seats=4, teams=True)
    turns = ["a1", "e1", "a5", "e5", "a5-a4+a5", "e1-e2+e1", "a4-a3+a4", "e2-e3+e2"]
    assert movers(state, *turns) == [0, 1, 2, 3, 0, 1, 2, 3, 0]


def test_teams_need_four_seats():
    assert Santorini().rules(None, {"teams": True}).seats == 4
    with pytest.raises(BadRules, match="teams need 4 seats"):
        santorini(teams=True)


@pytest.mark.parametrize(
    ("action", "rule"),
    [
        ("b2-c3+c4", "c3 is two levels above b2"),
        ("b2-b3#", "b3 is three levels above b2"),
        ("b2-a2+a3", "a2 has a dome on it"),
        ("b2-b1+c1", "b1 has a worker on it"),
        ("b1-c1+c2", "you have no worker on b1"),
        ("c1-c2+c1", "you have no worker on c1"),
        ("b2-a1+b1", "b1 has a worker on it"),
        ("b2-a1^a2", "a2 has a dome on it"),
        ("b2-c2+b3", "b3 is on level 3, which takes a dome"),
        ("b2-c2#", "c2 is not on level 3, so the worker must also build"),
        ("b2-d2+d3", "d2 is not next to b2"),
        ("b2-b2+b3", "b2 is not next to b2"),
        ("b2-c2+e2", "e2 is not next to c2"),
        ("b2-c2+c2", "c2 is not next to c2"),
        ("b2-b6+c2", "'b6' is not on the board"),
        ("d4", "the workers are all placed"),
    ],
)
def test_a_refusal_names_the_rule(action, rule):
    with pytest.raises(GameError, match=rule):
        santorini(TOWN, action)


def test_a_worker_is_placed_on_an_empty_square_and_not_moved_yet():
    with pytest.raises(GameError, match="a1 has a worker on it"):
        santorini(None, "a1", "a1")
    with pytest.raises(GameError, match="still being placed"):
        santorini(None, "a1", "a1-a2+a1")


def test_a_worker_climbs_one_level_drops_any_and_builds_where_it_stood():
    assert "b2-a1+b2" in legal(santorini(TOWN))
    assert "a1-a2+a1" in legal(santorini("00000/00000/00000/00000/20000 a1,e5 c3,e1 0"))


def test_a_dome_goes_on_any_level_unless_top_only():
    start = "00000/00000/03200/00000/10000 b2,e5 b1,e1 0"
    assert {"b2-c2^c1", "b2-c2^c3", "b2-c2^b3"} <= legal(santorini(start))
    assert {a[-2:] for a in legal(santorini(start, domes="top-only")) if "^" in a} == {"b3"}
    with pytest.raises(GameError, match="c3 is on level 2, and domes go on level 3 only"):
        santorini(start, "b2-c2^c3", domes="top-only")


def test_moving_to_level_three_wins_and_building_it_does_not():
    start = "00000/00000/00000/20000/23000 a1,e5 c3,e1 0"
    assert santorini(start, "a1-b1#").outcome == Outcome((1, 2), "climb")
    assert santorini(start, "a1-a2+a1").outcome is None
    with pytest.raises(GameError, match="with no build: play a1-b1#"):
        santorini(start, "a1-b1+c1")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("b2 c2 d2", "b2-c2+d2"),
        ("B2C2D2", "b2-c2+d2"),
        (" b2 - c2 + d2 ", "b2-c2+d2"),
        ("b2\u2013c2\u00a0d2", "b2-c2+d2"),
        ("b2 c2 d2 DOME", "b2-c2^d2"),
        ("b2 c2 b3", "b2-c2^b3"),
        ("b2-c2+b3", "b2-c2+b3"),
        ("b2 b3", "b2-b3#"),
        ("b2-b3", "b2-b3#"),
    ],
)
def test_actions_are_read_as_people_type_them(typed, meant):
    assert str(santorini(TOWN).view(0).parse(typed)) == meant


@pytest.mark.parametrize("typed", ["", "b", "b2#", "b2-c2+", "b2-c2+d2 dome", "b2-c2+d2#", "b٢"])
def test_other_text_is_unreadable(typed):
    with pytest.raises(UnreadableAction, match="not a Santorini action"):
        santorini(TOWN).view(0).parse(typed)


@pytest.mark.parametrize(
    ("rows", "gone", "rule"),
    [
        ("11111/11111/11111/11111/01001", "b1-a1+a2", None),
        ("11111/11111/11111/11111/01001", "b1-c1+d1", "no block left for level 1"),
        ("22222/22222/22222/12220/00000", "b1-a1+a2", "no block left for level 2"),
        ("33333/33333/33330/20000/00000", "b1-a1+a2", "no block left for level 3"),
        ("xxxxx/xxxxx/xxxxx/00xx0/000x0", "b1-a1^a2", "no dome left"),
    ],
)
def test_a_piece_that_has_run_out_cannot_be_built(rows, gone, rule):
    start = f"{rows} b1,e1 b2,e2 0"
    assert gone in legal(santorini(start))
    assert (gone in legal(santorini(start, supply="box"))) == (rule is None)
    if rule:
        with pytest.raises(GameError, match=rule):
            santorini(start, gone, supply="box")


def test_a_seat_that_can_move_but_not_build_is_blocked():
    # Seat 0 can move only among squares of level 2, and no third block or dome is left.
    start = "44444/44444/4444x/22xx0/22x00 a1,b1 e1,e2 0"
    assert santorini(start).to_move == 0
    assert santorini(start, supply="box").outcome == Outcome((2, 1), "blocked")


def test_a_blocked_seat_is_out_when_its_turn_comes_and_not_before():
    assert santorini(f"{STUCK} c3,e1 0").outcome == Outcome((2, 1), "blocked")
    assert santorini(f"{STUCK} c3,e1 1").to_move == 1
    assert santorini(f"{STUCK} c3,e1 1", "e1-d1+e1").outcome == Outcome((2, 1), "blocked")


def test_with_more_seats_a_blocked_seats_workers_leave_and_play_goes_on():
    view = santorini(f"{STUCK} c3,e1 a5,b5 0", seats=3).view(None)
    assert (view.to_move, view.sides[0]) == (1, ((), True))


def test_a_seat_can_be_blocked_by_the_placement():
    assert santorini(None, "a1", "a2", "b1", "b2", "a3", "b3", seats=3).to_move == 1


def test_partners_are_blocked_together():
    state = santorini(f"{STUCK} c3,e1 2", seats=4, teams=True)
    assert state.outcome == Outcome((2, 1, 2, 1), "blocked")


def test_ranks_are_the_winner_those_still_in_then_the_latest_out():
    start = "00000/00000/00000/00000/23000 a1,e5 c3,e1 a5,b5 d4,d5 0"
    assert santorini(start, "a1-b1#", seats=4).outcome.ranks == (1, 2, 2, 2)
    assert santorini(start, "resign:2", "a1-b1#", seats=4).outcome.ranks == (1, 2, 3, 2)
    ended = santorini(start, "resign:2", "resign:0", "timeout:3", seats=4)
    assert ended.outcome == Outcome((3, 1, 4, 2), "timeout")


def test_the_last_seat_to_go_out_gives_the_reason():
    state = santorini(f"{STUCK} c3,e1 a5,b5 2", "resign:2", seats=3)
    assert state.outcome == Outcome((2, 1, 3), "blocked")


def test_withdrawing_off_turn_frees_the_squares_and_keeps_the_turn():
    state = santorini(f"{BARE} a1,e5 b1,e1 c3,c4 0", "resign:1", seats=3)
    assert "a1-b1+a1" in legal(state)
    assert after(state, "a1-b1+a1").to_move == 2


def test_placements_of_a_seat_that_is_out_are_skipped_and_the_lowest_seat_starts():
    state = santorini(None, "a1", "resign:0", seats=3)
    assert movers(state, "a1", "a2", "e1", "e2") == [1, 1, 2, 2, 1]
    last = santorini(None, "a1", "a2", "c1", "c2", "e1", "timeout:2", seats=3)
    assert (last.to_move, last.view(0).placing) == (0, False)


def test_a_position_is_read_from_rank_five_down():
    text = "00000/01200/00x40/0y0z0/30000 a2,c4 a5,e5 1"
    view = santorini(text).view(None)
    assert (view.levels[0], view.levels[17], view.domes) == (3, 2, (6, 8, 12, 13))
    assert [view.levels[square] for square in view.domes] == [1, 2, 0, 3]
    assert str(parse_position(f"  {text.upper().replace(',', ', ')}\n")) == text


@pytest.mark.parametrize(
    ("start", "settings", "reason"),
    [
        (f"{BARE} a1,a2 b1,b2 0", {"seats": 3}, "needs 3 pairs"),
        (f"{BARE} a1,a2 b1,b2 c1,c2 d1,d2 0", {"seats": 4, "teams": True}, "one for each team"),
        (f"{BARE} a1,a2 b1,b2 2", {}, "seat 2 to move"),
        (f"{BARE} a1,a2 b1,a1 0", {}, "two workers on a1"),
        (f"{BARE} a1,a1 b1,b2 0", {}, "two workers on a1"),
        (f"{BARE} a1 b1,b2 0", {}, "in pairs"),
        (f"{BARE} a1,f1 b1,b2 0", {}, "'f1' is not on the board"),
        (f"{BARE} a1,a2 b1,b2", {}, "ends with the seat to move"),
        ("00000/00000/00000/00000 a1,a2 b1,b2 0", {}, "five rows of five"),
        ("00000/00000/00000/00000/00005 a1,a2 b1,b2 0", {}, "not '5'"),
        ("00000/00000/00000/00000/x0000 a1,a2 b1,b2 0", {}, "on the dome on a1"),
        ("00000/00000/00000/00000/30000 a1,a2 b1,b2 0", {}, "on level 3, on a1"),
        ("z0000/00000/00000/00000/00000 a1,a2 b1,b2 0", {"domes": "top-only"}, "below level 3"),
        ("11111/11111/11111/11111/11y00 a1,a2 b1,b2 0", {"supply": "box"}, "23 level 1 blocks"),
        ("44444/33333/33333/00000/00000 a1,a2 b1,b2 0", {"supply": "box"}, "15 level 3 blocks"),
        ("xxxxx/xxxxx/xxxxx/00xxx/00x00 a1,a2 b1,b2 0", {"supply": "box"}, "19 domes"),
        ("", {}, "not a position"),
        (7, {}, "as text"),
    ],
)
def test_an_impossible_position_is_refused(start, settings, reason):
    with pytest.raises(BadRules, match=reason):
        santorini(start, **settings)
