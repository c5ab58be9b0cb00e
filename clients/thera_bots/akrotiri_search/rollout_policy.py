"""A quick player that looks at its own hand and nothing hidden. It plays out the sampled deals.

All worths are in points. `tune.py` fits the weights by self-play.
"""

import json
from importlib.resources import files

import numpy as np

from thera_bots.akrotiri_search.layout import (
    CHOOSE,
    FAR,
    GOAL_POINTS,
    GOAL_TEMPLES,
    IS_AROUND,
    IS_RESOURCE,
    MET,
    NEIGHBOURS,
    NONE,
    PLACE,
    RESOURCE_BESIDE,
    RESOURCE_TILES,
    Array,
    Table,
    wide,
)
from thera_bots.akrotiri_search.table import (
    draw,
    fitting_turn,
    lay,
    progress,
    score,
    take,
    toggle,
    walk,
)
from thera_bots.compiling import called, inlined
from thera_games.akrotiri.rules import HAND, ROW

DECISIVE = 100.0
WORST = -10 * DECISIVE

WEIGHT_NAMES = (
    # The share of a card's points that it is worth, by its `progress`, in that order.
    "dead",
    "two_short",
    "one_short",
    "one_short_two_ways",
    "met",
    "temple_to_come",
    # What each step to the temple takes off a card that is met, and one that is not.
    "met_step",
    "unmet_step",
    "other_cards",  # the share that counts of all cards but the best
    "patience",  # the turns left at which an unmet card keeps half of its worth
    "lone_resource",
    "paired_resource",
    "resource_step",
    "on_resource",
    "resource_horizon",  # the turns left at which resources to come keep half of their worth
    "fresh_card",
    "take_price",  # what a card must add to be worth a turn
    "take_price_per_resource",  # and more, by the resources that are within reach
    "empty_handed",  # the prospects under which it takes a card from the deck
)
(
    _DEAD,
    _TWO_SHORT,
    _ONE_SHORT,
    _ONE_SHORT_TWO_WAYS,
    _MET,
    _TEMPLE_TO_COME,
    _MET_STEP,
    _UNMET_STEP,
    _OTHER_CARDS,
    _PATIENCE,
    _LONE_RESOURCE,
    _PAIRED_RESOURCE,
    _RESOURCE_STEP,
    _ON_RESOURCE,
    _RESOURCE_HORIZON,
    _FRESH_CARD,
    _TAKE_PRICE,
    _TAKE_PRICE_PER_RESOURCE,
    _EMPTY_HANDED,
) = range(len(WEIGHT_NAMES))


def load_weights() -> Array:
    named = json.loads(files(__package__).joinpath("weights.json").read_text())
    return np.array([named[name] for name in WEIGHT_NAMES], dtype=float)


@inlined
def _card_worth(table: Table, weights: Array, goal: int, here: int, turns: int) -> float:
    """To an explorer on the tile `here`, who has so many turns to come."""
    best = 0.0
    hope = turns / (turns + weights[_PATIENCE])
    for temple in GOAL_TEMPLES[goal, 0], GOAL_TEMPLES[goal, 1]:
        if table.square_of[temple] == NONE:
            best = max(best, weights[_TEMPLE_TO_COME] * hope)
            continue
        steps = max(1, table.distance[here, temple])
        if steps > turns:
            continue
        stage = progress(table, goal, temple)
        if stage == MET:
            best = max(best, weights[_MET] / (1 + weights[_MET_STEP] * (steps - 1)))
        else:
            best = max(best, weights[stage] * hope / (1 + weights[_UNMET_STEP] * (steps - 1)))
    worth: float = best * GOAL_POINTS[goal]
    return worth


@called
def _hand_worth(
    table: Table, weights: Array, seat: int, here: int, turns: int, spent: int, added: int
) -> float:
    best = total = 0.0
    for place in range(table.hand_size[seat] + 1):
        goal = table.hand[seat, place] if place < table.hand_size[seat] else added
        if goal != NONE and goal != spent:
            worth = _card_worth(table, weights, goal, here, turns)
            best, total = max(best, worth), total + worth
    whole: float = best + weights[_OTHER_CARDS] * (total - best)
    return whole


@called
def _resource_worth(table: Table, weights: Array, here: int, turns: int) -> float:
    """Of the best place to gather: two resources side by side yield on every turn."""
    lone = paired = FAR
    for place in range(len(RESOURCE_TILES)):
        tile = RESOURCE_TILES[place]
        if table.square_of[tile] == NONE:
            continue
        steps = table.distance[here, tile]
        lone = min(lone, steps if steps else 2)
        if table.ring[table.square_of[tile]] & RESOURCE_BESIDE:
            paired = min(paired, steps)
    worth = 0.0
    if lone <= turns:
        worth += weights[_LONE_RESOURCE] / (1 + weights[_RESOURCE_STEP] * (lone - 1))
    if paired <= turns:
        worth += weights[_PAIRED_RESOURCE] / (1 + weights[_RESOURCE_STEP] * max(0, paired - 1))
    worth *= turns / (turns + weights[_RESOURCE_HORIZON])
    share: float = (worth + weights[_ON_RESOURCE] * IS_RESOURCE[here]) / table.resources_per_point
    return share


@called
def prospects(table: Table, weights: Array, seat: int, here: int, turns: int, spent: int) -> float:
    """What a seat can hope to add to its score, without the card `spent`."""
    cards = _hand_worth(table, weights, seat, here, turns, spent, NONE)
    return cards + _resource_worth(table, weights, here, turns)


@called
def walk_worth(table: Table, weights: Array, square: int, goal: int) -> float:
    seat = table.seat
    here = wide(table.tile_at[table.explorer[seat] if square == NONE else square])
    gain: float = (square != NONE and IS_RESOURCE[here]) / table.resources_per_point
    if goal != NONE:
        gain += GOAL_POINTS[goal]
        if table.scored[seat] + 1 == table.goals_to_end:
            wins = score(table, seat) + GOAL_POINTS[goal] >= score(table, 1 - seat)
            if wins or table.supply_size:
                return DECISIVE if wins else -DECISIVE
        if table.hand_size[seat] <= HAND and table.deck_size:
            gain += weights[_FRESH_CARD]
    return gain + prospects(table, weights, seat, here, table.supply_size // 2, goal)


@called
def _best_walk(table: Table, weights: Array) -> tuple[float, int, int]:
    seat = table.seat
    best, best_square, best_goal = WORST, NONE, NONE
    for edge in range(NONE, 4):
        square = NONE if edge == NONE else NEIGHBOURS[table.explorer[seat], edge]
        here = table.tile_at[table.explorer[seat] if edge == NONE else square]
        if here == NONE:
            continue
        for place in range(NONE, table.hand_size[seat]):
            goal = NONE if place == NONE else table.hand[seat, place]
            if goal == NONE or (
                (here == GOAL_TEMPLES[goal, 0] or here == GOAL_TEMPLES[goal, 1])
                and progress(table, goal, wide(here)) == MET
            ):
                worth = walk_worth(table, weights, square, goal)
                if worth > best:
                    best, best_square, best_goal = worth, square, goal
    return best, best_square, best_goal


@called
def take_worth(table: Table, weights: Array, goal: int) -> float:
    """Of taking this card, or with NONE the deck's, when drawing a tile is worth 0."""
    seat = table.seat
    here, turns = wide(table.tile_at[table.explorer[seat]]), table.supply_size // 2
    held = _hand_worth(table, weights, seat, here, turns, NONE, NONE)
    price = weights[_TAKE_PRICE_PER_RESOURCE] * _resource_worth(table, weights, here, turns)
    if goal == NONE:
        hoped = weights[_EMPTY_HANDED] * turns / (turns + weights[_PATIENCE])
    else:
        hoped = _hand_worth(table, weights, seat, here, turns, NONE, goal)
    worth: float = hoped - held - price - weights[_TAKE_PRICE]
    return worth


@inlined
def _matters(table: Table, tile: int, square: int) -> bool:
    """Whether the tile, laid here, can change what the seat to move hopes for."""
    seat = table.seat
    if IS_RESOURCE[tile] or IS_AROUND[table.explorer[seat], square]:
        return True
    for place in range(table.hand_size[seat]):
        goal = table.hand[seat, place]
        for temple in GOAL_TEMPLES[goal, 0], GOAL_TEMPLES[goal, 1]:
            at = table.square_of[temple]
            if temple == tile or (at != NONE and IS_AROUND[at, square]):
                return True
    return False


@called
def finish_turn(table: Table, weights: Array) -> None:
    if table.phase == CHOOSE:
        best, best_goal = 0.0, NONE
        for place in range(NONE if table.deck_size else 0, ROW):
            goal = NONE if place == NONE else table.row[place]
            if place == NONE or goal != NONE:
                worth = take_worth(table, weights, goal)
                if worth > best:
                    best, best_goal = worth, goal
        if best > 0:
            take(table, best_goal)
            return
        draw(table)
        if table.phase != PLACE:
            return
    if table.phase == PLACE:
        tile = table.drawn
        best, best_square, tried_aside = WORST, NONE, False
        for place in range(table.coast_size):
            square = wide(table.coast[place])
            if fitting_turn(table, tile, square) == NONE:
                continue
            if not _matters(table, tile, square):
                if tried_aside:
                    continue
                tried_aside = True
            toggle(table, tile, square)
            worth = _best_walk(table, weights)[0]
            toggle(table, tile, square)
            if worth > best:
                best, best_square = worth, square
        lay(table, tile, best_square, fitting_turn(table, tile, best_square))
    _, step, card = _best_walk(table, weights)
    walk(table, step, card)
