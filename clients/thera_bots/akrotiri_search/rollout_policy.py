"""The rollout policy: a fast heuristic player that plays out the sampled deals.

It looks at its own hand and at nothing hidden. All worths are in points.
`tune` fits the weights by self-play.
"""

import json
from importlib.resources import files

import numpy as np

from thera_bots.akrotiri_search.compiled_rules import (
    draw,
    fitting_rotation,
    lay,
    progress,
    score,
    take,
    toggle,
    walk,
)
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
    Position,
    as_int64,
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
def _card_worth(position: Position, weights: Array, goal: int, here: int, turns: int) -> float:
    """To an explorer on the tile `here`, who has so many turns to come."""
    best = 0.0
    discount = turns / (turns + weights[_PATIENCE])
    for temple in GOAL_TEMPLES[goal, 0], GOAL_TEMPLES[goal, 1]:
        if position.square_of[temple] == NONE:
            best = max(best, weights[_TEMPLE_TO_COME] * discount)
            continue
        steps = max(1, position.distance[here, temple])
        if steps > turns:
            continue
        stage = progress(position, goal, temple)
        if stage == MET:
            best = max(best, weights[_MET] / (1 + weights[_MET_STEP] * (steps - 1)))
        else:
            best = max(best, weights[stage] * discount / (1 + weights[_UNMET_STEP] * (steps - 1)))
    worth: float = best * GOAL_POINTS[goal]
    return worth


@called
def _hand_worth(
    position: Position, weights: Array, seat: int, here: int, turns: int, spent: int, added: int
) -> float:
    best = total = 0.0
    for place in range(position.hand_size[seat] + 1):
        goal = position.hand[seat, place] if place < position.hand_size[seat] else added
        if goal != NONE and goal != spent:
            worth = _card_worth(position, weights, goal, here, turns)
            best, total = max(best, worth), total + worth
    whole: float = best + weights[_OTHER_CARDS] * (total - best)
    return whole


@called
def _resource_worth(position: Position, weights: Array, here: int, turns: int) -> float:
    """Of the best place to gather: two resources side by side yield on every turn."""
    lone = paired = FAR
    for place in range(len(RESOURCE_TILES)):
        tile = RESOURCE_TILES[place]
        if position.square_of[tile] == NONE:
            continue
        steps = position.distance[here, tile]
        lone = min(lone, steps if steps else 2)
        if position.ring[position.square_of[tile]] & RESOURCE_BESIDE:
            paired = min(paired, steps)
    worth = 0.0
    if lone <= turns:
        worth += weights[_LONE_RESOURCE] / (1 + weights[_RESOURCE_STEP] * (lone - 1))
    if paired <= turns:
        worth += weights[_PAIRED_RESOURCE] / (1 + weights[_RESOURCE_STEP] * max(0, paired - 1))
    worth *= turns / (turns + weights[_RESOURCE_HORIZON])
    share: float = (
        worth + weights[_ON_RESOURCE] * IS_RESOURCE[here]
    ) / position.resources_per_point
    return share


@called
def prospects(
    position: Position, weights: Array, seat: int, here: int, turns: int, spent: int
) -> float:
    """What a seat can expect to add to its score, without the card `spent`."""
    cards = _hand_worth(position, weights, seat, here, turns, spent, NONE)
    return cards + _resource_worth(position, weights, here, turns)


@called
def walk_worth(position: Position, weights: Array, square: int, goal: int) -> float:
    seat = position.seat
    here = as_int64(position.tile_at[position.explorer[seat] if square == NONE else square])
    gain: float = (square != NONE and IS_RESOURCE[here]) / position.resources_per_point
    if goal != NONE:
        gain += GOAL_POINTS[goal]
        if position.scored[seat] + 1 == position.goals_to_end:
            wins = score(position, seat) + GOAL_POINTS[goal] >= score(position, 1 - seat)
            if wins or position.supply_size:
                return DECISIVE if wins else -DECISIVE
        if position.hand_size[seat] <= HAND and position.deck_size:
            gain += weights[_FRESH_CARD]
    return gain + prospects(position, weights, seat, here, position.supply_size // 2, goal)


@called
def _best_walk(position: Position, weights: Array) -> tuple[float, int, int]:
    seat = position.seat
    best, best_square, best_goal = WORST, NONE, NONE
    for edge in range(NONE, 4):
        square = NONE if edge == NONE else NEIGHBOURS[position.explorer[seat], edge]
        here = position.tile_at[position.explorer[seat] if edge == NONE else square]
        if here == NONE:
            continue
        for place in range(NONE, position.hand_size[seat]):
            goal = NONE if place == NONE else position.hand[seat, place]
            if goal == NONE or (
                (here == GOAL_TEMPLES[goal, 0] or here == GOAL_TEMPLES[goal, 1])
                and progress(position, goal, as_int64(here)) == MET
            ):
                worth = walk_worth(position, weights, square, goal)
                if worth > best:
                    best, best_square, best_goal = worth, square, goal
    return best, best_square, best_goal


@called
def take_worth(position: Position, weights: Array, goal: int) -> float:
    """Of taking this card, or with NONE the deck's, when drawing a tile is worth 0."""
    seat = position.seat
    here, turns = as_int64(position.tile_at[position.explorer[seat]]), position.supply_size // 2
    held = _hand_worth(position, weights, seat, here, turns, NONE, NONE)
    price = weights[_TAKE_PRICE_PER_RESOURCE] * _resource_worth(position, weights, here, turns)
    if goal == NONE:
        expected = weights[_EMPTY_HANDED] * turns / (turns + weights[_PATIENCE])
    else:
        expected = _hand_worth(position, weights, seat, here, turns, NONE, goal)
    worth: float = expected - held - price - weights[_TAKE_PRICE]
    return worth


@inlined
def _matters(position: Position, tile: int, square: int) -> bool:
    """Whether the tile, laid here, can change the prospects of the seat to move."""
    seat = position.seat
    if IS_RESOURCE[tile] or IS_AROUND[position.explorer[seat], square]:
        return True
    for place in range(position.hand_size[seat]):
        goal = position.hand[seat, place]
        for temple in GOAL_TEMPLES[goal, 0], GOAL_TEMPLES[goal, 1]:
            at = position.square_of[temple]
            if temple == tile or (at != NONE and IS_AROUND[at, square]):
                return True
    return False


@called
def finish_turn(position: Position, weights: Array) -> None:
    if position.phase == CHOOSE:
        best, best_goal = 0.0, NONE
        for place in range(NONE if position.deck_size else 0, ROW):
            goal = NONE if place == NONE else position.row[place]
            if place == NONE or goal != NONE:
                worth = take_worth(position, weights, goal)
                if worth > best:
                    best, best_goal = worth, goal
        if best > 0:
            take(position, best_goal)
            return
        draw(position)
        if position.phase != PLACE:
            return
    if position.phase == PLACE:
        tile = position.drawn
        best, best_square, tried_irrelevant = WORST, NONE, False
        for place in range(position.coast_size):
            square = as_int64(position.coast[place])
            if fitting_rotation(position, tile, square) == NONE:
                continue
            if not _matters(position, tile, square):
                if tried_irrelevant:
                    continue
                tried_irrelevant = True
            toggle(position, tile, square)
            worth = _best_walk(position, weights)[0]
            toggle(position, tile, square)
            if worth > best:
                best, best_square = worth, square
        lay(position, tile, best_square, fitting_rotation(position, tile, best_square))
    _, step, card = _best_walk(position, weights)
    walk(position, step, card)
