"""Playing sampled deals forward, to see what a plan comes to."""

import math

from thera_bots.akrotiri_search.layout import (
    ACTION_PARTS,
    NONE,
    OVER,
    SWAP,
    TAKE,
    WALK,
    Array,
    Table,
    wide,
)
from thera_bots.akrotiri_search.rollout_policy import (
    WORST,
    finish_turn,
    prospects,
    take_worth,
    walk_worth,
)
from thera_bots.akrotiri_search.table import play, score
from thera_bots.compiling import called, compiled

_DOUBT = 1.6
"""How far a margin may still swing, in points, by the root of the tiles that are left."""
_MARGIN_SHARE = 0.1
"""The part of a result that depends on the margin, so that a decided match is still played well."""


@called
def standing(table: Table, weights: Array, seat: int) -> float:
    """From -1, a sure loss for the seat, to 1."""
    margin = float(score(table, seat) - score(table, 1 - seat))
    if table.phase == OVER:
        lead = margin if margin else table.scored[seat] - table.scored[1 - seat]
        result = 1.0 if lead > 0 else -1.0 if lead < 0 else 0.0
    else:
        for side in range(2):
            here = wide(table.tile_at[table.explorer[side]])
            turns = (table.supply_size + (side == table.seat)) // 2
            hoped = prospects(table, weights, side, here, turns, NONE)
            margin += hoped if side == seat else -hoped
        result = math.tanh(margin / (_DOUBT * math.sqrt(table.supply_size)))
    return (1 - _MARGIN_SHARE) * result + _MARGIN_SHARE * math.tanh(margin / 20)


@compiled()
def first_impressions(tables: Array, weights: Array, plans: Array, worths: Array) -> None:
    """Fill in the instinct's worth of each plan. `tables` is the root, then room to work."""
    for number in range(len(plans)):
        tables[1] = tables[0]
        table, last = tables[1], plans[number, 0]
        if plans[number, 1] != NONE:
            play(table, last)
            last = plans[number, 1]
        kind = ACTION_PARTS[last, 0]
        square, goal = wide(ACTION_PARTS[last, 1]), wide(ACTION_PARTS[last, 2])
        if kind == WALK:
            worths[number] = walk_worth(table, weights, square, goal)
        elif kind == TAKE:
            worths[number] = take_worth(table, weights, goal)
        else:
            worths[number] = WORST if kind == SWAP else 0.0


@compiled()
def try_plans(
    tables: Array,
    weights: Array,
    plans: Array,
    supplies: Array,
    cards: Array,
    turns: int,
    totals: Array,
) -> None:
    """Play every plan in every deal, for so many turns, and add the standings to `totals`.

    A deal is a row of `supplies` and one of `cards`: the deck, then the rival's hidden cards.
    All plans meet the same deals, so that luck cancels out between them.
    """
    root = tables[0]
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
            tables[1] = root
            table = tables[1]
            play(table, plans[number, 0])
            if plans[number, 1] != NONE:
                play(table, plans[number, 1])
            for _ in range(turns - (table.seat != seat)):
                if table.phase == OVER:
                    break
                finish_turn(table, weights)
            totals[number] += standing(table, weights, seat)
