"""The rules again, compiled and without checks. Tests compare them with `thera_games`."""

import numpy as np

from thera_bots.akrotiri_search.layout import (
    ACTION_PARTS,
    AROUND,
    BARE_RINGS,
    CHOOSE,
    DRAW,
    EDGE_BITS,
    EXPLORE,
    FAR,
    GOAL_POINTS,
    GOAL_SHAPE,
    GOAL_TERRAIN,
    IS_RESOURCE,
    LAND_BYTE,
    LAY,
    NEIGHBOURS,
    NONE,
    OFF_BOARD,
    OVER,
    PLACE,
    POSITION,
    PROGRESS,
    RING_BITS,
    SWAP,
    TAKE,
    TILE_COUNT,
    Array,
    Position,
    as_int64,
)
from thera_bots.compiling import called, compiled, inlined
from thera_games.akrotiri.actions import SWAP_PRICE
from thera_games.akrotiri.rules import HAND, ROW, AkrotiriState, Phase

_PHASES = {Phase.CHOOSE: CHOOSE, Phase.PLACE: PLACE, Phase.EXPLORE: EXPLORE, None: OVER}


def position_of(state: AkrotiriState) -> Array:
    """An array of one position. In each hand, the cards that all have seen come first."""
    positions = np.zeros(1, POSITION)
    position = positions[0]
    position["ring"], position["distance"] = BARE_RINGS, FAR
    position["tile_at"] = position["square_of"] = position["row"] = NONE
    board = [(laid.tile.number, laid.square, laid.rotation // 90) for laid in state.island.tiles]
    _lay_all(positions, np.array(board))
    for name, pile in (("supply", state.supply), ("deck", state.deck)):
        position[name][: len(pile)] = [piece.number for piece in pile][::-1]
        position[f"{name}_size"] = len(pile)
    position["row"][: len(state.row)] = [goal.number for goal in state.row]
    for seat, (player, hand) in enumerate(zip(state.players, state.hands, strict=True)):
        hidden = (goal for goal in hand if goal not in player.seen_in_hand)
        position["hand"][seat, : len(hand)] = [
            goal.number for goal in (*player.seen_in_hand, *hidden)
        ]
        position["hand_size"][seat] = len(hand)
        position["explorer"][seat] = player.explorer
        position["resources"][seat] = player.fish + player.gold
        position["points"][seat] = sum(goal.points for goal in player.scored)
        position["scored"][seat] = len(player.scored)
    position["seat"], position["phase"] = state.to_move or 0, _PHASES[state.phase]
    position["drawn"] = state.drawn.number if state.drawn else NONE
    for option, value in state.rules.options:
        position[option] = value
    return positions


@inlined
def fitting_rotation(position: Position, tile: int, square: int) -> int:
    """The first rotation, in quarter turns, at which the tile fits on a coast square, or NONE."""
    for rotation in range(4):
        if not position.clashes[square] & EDGE_BITS[tile, rotation]:
            return rotation
    return NONE


@inlined
def progress(position: Position, goal: int, temple: int) -> int:
    """How near the goal is to being met, at a temple that is on the board."""
    ring = position.ring[position.square_of[temple]]
    showing, taken = ring >> 8 * GOAL_TERRAIN[goal] & 255, ring >> 8 * LAND_BYTE & 255
    stage: int = PROGRESS[GOAL_SHAPE[goal], showing, taken]
    return stage


@inlined
def score(position: Position, seat: int) -> int:
    total: int = position.points[seat] + position.resources[seat] // position.resources_per_point
    return total


@called
def toggle(position: Position, tile: int, square: int) -> None:
    """Put a tile down just enough to judge the place, or take it up again."""
    for way in range(8):
        position.ring[AROUND[square, way]] ^= RING_BITS[tile] << 7 - way
    if position.tile_at[square] == tile:
        position.tile_at[square] = position.square_of[tile] = NONE
        return
    for other in range(TILE_COUNT):
        position.distance[tile, other] = FAR
    for edge in range(4):
        beside = position.tile_at[NEIGHBOURS[square, edge]]
        if beside != NONE:
            for other in range(TILE_COUNT):
                through = position.distance[beside, other] + 1
                position.distance[tile, other] = min(position.distance[tile, other], through)
    position.distance[tile, tile] = 0
    for other in range(TILE_COUNT):
        position.distance[other, tile] = position.distance[tile, other]
    position.tile_at[square], position.square_of[tile] = tile, square


@called
def lay(position: Position, tile: int, square: int, rotation: int) -> None:
    toggle(position, tile, square)
    for one in range(TILE_COUNT):
        there = position.distance[tile, one]
        if there < FAR:
            for other in range(TILE_COUNT):
                through = there + position.distance[tile, other]
                position.distance[one, other] = min(position.distance[one, other], through)
    for place in range(position.coast_size):
        if position.coast[place] == square:
            position.coast_size -= 1
            position.coast[place] = position.coast[position.coast_size]
            break
    for edge in range(4):
        beside = NEIGHBOURS[square, edge]
        if beside == OFF_BOARD or position.tile_at[beside] != NONE:
            continue
        if not position.clashes[beside]:
            position.coast[position.coast_size] = beside
            position.coast_size += 1
        other_terrains = ~(EDGE_BITS[tile, rotation] >> 4 * edge) & 15
        position.clashes[beside] |= other_terrains << 4 * (edge ^ 2)
    position.phase = EXPLORE


@called
def draw(position: Position) -> None:
    while position.supply_size:
        position.supply_size -= 1
        position.drawn = position.supply[position.supply_size]
        for place in range(position.coast_size):
            if fitting_rotation(position, position.drawn, as_int64(position.coast[place])) != NONE:
                position.phase = PLACE
                return
    position.phase = OVER


@inlined
def _top_card(position: Position) -> int:
    if not position.deck_size:
        return NONE
    position.deck_size -= 1
    goal: int = position.deck[position.deck_size]
    return goal


@inlined
def _add_to_hand(position: Position, goal: int) -> None:
    position.hand[position.seat, position.hand_size[position.seat]] = goal
    position.hand_size[position.seat] += 1


@called
def take(position: Position, goal: int) -> None:
    top = _top_card(position)
    for place in range(ROW):
        if goal != NONE and position.row[place] == goal:
            position.row[place] = top
    _add_to_hand(position, top if goal == NONE else goal)
    position.seat = 1 - position.seat


@called
def walk(position: Position, square: int, goal: int) -> None:
    seat = position.seat
    if square != NONE:
        position.explorer[seat] = square
        position.resources[seat] += IS_RESOURCE[position.tile_at[square]]
    if goal != NONE:
        position.points[seat] += GOAL_POINTS[goal]
        position.scored[seat] += 1
        position.hand_size[seat] -= 1
        for place in range(position.hand_size[seat]):
            if position.hand[seat, place] == goal:
                position.hand[seat, place] = position.hand[seat, position.hand_size[seat]]
        while position.hand_size[seat] < HAND and position.deck_size:
            _add_to_hand(position, _top_card(position))
    over = position.scored[seat] == position.goals_to_end or not position.supply_size
    position.phase = OVER if over else CHOOSE
    position.seat = 1 - seat


@called
def play(position: Position, action_id: int) -> None:
    kind = ACTION_PARTS[action_id, 0]
    square, detail = as_int64(ACTION_PARTS[action_id, 1]), as_int64(ACTION_PARTS[action_id, 2])
    if kind == DRAW:
        draw(position)
    elif kind == TAKE:
        take(position, detail)
    elif kind == SWAP:
        position.resources[position.seat] -= SWAP_PRICE
        draw(position)
    elif kind == LAY:
        lay(position, position.drawn, square, detail)
    else:
        walk(position, square, detail)


@compiled()
def _lay_all(positions: Array, board: Array) -> None:
    for number in range(len(board)):
        lay(positions[0], board[number, 0], board[number, 1], board[number, 2])
