"""Playing sampled deals forward, to see what a plan comes to."""

import math

from thera_bots.akrotiri_search.compiled_rules import play, score
from thera_bots.akrotiri_search.layout import (
    ACTION_PARTS,
    NONE,
    OVER,
    SWAP,
    TAKE,
    WALK,
    Array,
    Position,
    as_int64,
)
from thera_bots.akrotiri_search.rollout_policy import (
    WORST,
    finish_turn,
    prospects,
    take_worth,
    walk_worth,
)
from thera_bots.compiling import called, compiled

_MARGIN_SPREAD = 1.6
"""How far a margin may still swing, in points, by the square root of the tiles that are left."""
_MARGIN_SHARE = 0.1
"""The part of a result that depends on the margin, so that a decided match is still played well."""


@called
def evaluate(position: Position, weights: Array, seat: int) -> float:
    """From -1, a sure loss for the seat, to 1."""
    margin = float(score(position, seat) - score(position, 1 - seat))
    if position.phase == OVER:
        lead = margin if margin else position.scored[seat] - position.scored[1 - seat]
        result = 1.0 if lead > 0 else -1.0 if lead < 0 else 0.0
    else:
        for side in range(2):
            here = as_int64(position.tile_at[position.explorer[side]])
            turns = (position.supply_size + (side == position.seat)) // 2
            expected = prospects(position, weights, side, here, turns, NONE)
            margin += expected if side == seat else -expected
        result = math.tanh(margin / (_MARGIN_SPREAD * math.sqrt(position.supply_size)))
    return (1 - _MARGIN_SHARE) * result + _MARGIN_SHARE * math.tanh(margin / 20)


@compiled()
def rate_plans(positions: Array, weights: Array, plans: Array, worths: Array) -> None:
    """Fill in the rollout policy's worth of each plan. `positions` is the root, then a spare."""
    for number in range(len(plans)):
        positions[1] = positions[0]
        position, last = positions[1], plans[number, 0]
        if plans[number, 1] != NONE:
            play(position, last)
            last = plans[number, 1]
        kind = ACTION_PARTS[last, 0]
        square, goal = as_int64(ACTION_PARTS[last, 1]), as_int64(ACTION_PARTS[last, 2])
        if kind == WALK:
            worths[number] = walk_worth(position, weights, square, goal)
        elif kind == TAKE:
            worths[number] = take_worth(position, weights, goal)
        else:
            worths[number] = WORST if kind == SWAP else 0.0


@compiled()
def try_plans(
    positions: Array,
    weights: Array,
    plans: Array,
    supplies: Array,
    cards: Array,
    turns: int,
    totals: Array,
) -> None:
    """Play every plan in every deal, for so many turns, and add the results to `totals`.

    A deal is a row of `supplies` and one of `cards`: the deck, then the rival's hidden cards.
    All plans meet the same deals, so that luck cancels out between them.
    """
    root = positions[0]
    seat, rival = root.seat, 1 - root.seat
    hidden = cards.shape[1] - root.deck_size
    for deal in range(len(supplies)):
        for place in range(root.supply_size):
            root.supply[place] = supplies[deal, place]
        for place in range(root.deck_size):
            root.deck[place] = cards[deal, place]
        for place in range(hidden):
            root.hand[rival, root.hand_size[rival] - 1 - place] = cards[deal, -1 - place]
        for number in range(len(plans)):
            positions[1] = root
            position = positions[1]
            play(position, plans[number, 0])
            if plans[number, 1] != NONE:
                play(position, plans[number, 1])
            for _ in range(turns - (position.seat != seat)):
                if position.phase == OVER:
                    break
                finish_turn(position, weights)
            totals[number] += evaluate(position, weights, seat)
