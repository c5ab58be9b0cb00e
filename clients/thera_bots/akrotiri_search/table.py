"""The rules again, compiled and without checks. The tests hold them to `thera_games`."""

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
    PROGRESS,
    RING_BITS,
    SWAP,
    TABLE,
    TAKE,
    TILE_COUNT,
    Array,
    Table,
    wide,
)
from thera_bots.compiling import called, compiled, inlined
from thera_games.akrotiri import AkrotiriState, Phase
from thera_games.akrotiri.actions import SWAP_PRICE
from thera_games.akrotiri.rules import HAND, ROW

_PHASES = {Phase.CHOOSE: CHOOSE, Phase.PLACE: PLACE, Phase.EXPLORE: EXPLORE, None: OVER}


def table_of(state: AkrotiriState) -> Array:
    """An array of one table. In each hand, the cards that all have seen come first."""
    tables = np.zeros(1, TABLE)
    table = tables[0]
    table["ring"], table["distance"] = BARE_RINGS, FAR
    table["tile_at"] = table["square_of"] = table["row"] = NONE
    board = [(laid.tile.number, laid.square, laid.rotation // 90) for laid in state.island.tiles]
    _lay_all(tables, np.array(board))
    for name, pile in (("supply", state.supply), ("deck", state.deck)):
        table[name][: len(pile)] = [piece.number for piece in pile][::-1]
        table[f"{name}_size"] = len(pile)
    table["row"][: len(state.row)] = [goal.number for goal in state.row]
    for seat, (player, hand) in enumerate(zip(state.players, state.hands, strict=True)):
        hidden = (goal for goal in hand if goal not in player.seen_in_hand)
        table["hand"][seat, : len(hand)] = [goal.number for goal in (*player.seen_in_hand, *hidden)]
        table["hand_size"][seat] = len(hand)
        table["explorer"][seat] = player.explorer
        table["resources"][seat] = player.fish + player.gold
        table["points"][seat] = sum(goal.points for goal in player.scored)
        table["scored"][seat] = len(player.scored)
    table["seat"], table["phase"] = state.to_move or 0, _PHASES[state.phase]
    table["drawn"] = state.drawn.number if state.drawn else NONE
    for option, value in state.rules.options:
        table[option] = value
    return tables


@inlined
def fitting_turn(table: Table, tile: int, square: int) -> int:
    """The first quarter turn at which the tile fits on a square of the coast, or NONE."""
    for turn in range(4):
        if not table.clashes[square] & EDGE_BITS[tile, turn]:
            return turn
    return NONE


@inlined
def progress(table: Table, goal: int, temple: int) -> int:
    """How near the goal is to being met, at a temple that is on the board."""
    ring = table.ring[table.square_of[temple]]
    showing, taken = ring >> 8 * GOAL_TERRAIN[goal] & 255, ring >> 8 * LAND_BYTE & 255
    stage: int = PROGRESS[GOAL_SHAPE[goal], showing, taken]
    return stage


@inlined
def score(table: Table, seat: int) -> int:
    total: int = table.points[seat] + table.resources[seat] // table.resources_per_point
    return total


@called
def toggle(table: Table, tile: int, square: int) -> None:
    """Put a tile down just enough to judge the place, or take it up again."""
    for way in range(8):
        table.ring[AROUND[square, way]] ^= RING_BITS[tile] << 7 - way
    if table.tile_at[square] == tile:
        table.tile_at[square] = table.square_of[tile] = NONE
        return
    for other in range(TILE_COUNT):
        table.distance[tile, other] = FAR
    for edge in range(4):
        beside = table.tile_at[NEIGHBOURS[square, edge]]
        if beside != NONE:
            for other in range(TILE_COUNT):
                through = table.distance[beside, other] + 1
                table.distance[tile, other] = min(table.distance[tile, other], through)
    table.distance[tile, tile] = 0
    for other in range(TILE_COUNT):
        table.distance[other, tile] = table.distance[tile, other]
    table.tile_at[square], table.square_of[tile] = tile, square


@called
def lay(table: Table, tile: int, square: int, turn: int) -> None:
    toggle(table, tile, square)
    for one in range(TILE_COUNT):
        there = table.distance[tile, one]
        if there < FAR:
            for other in range(TILE_COUNT):
                through = there + table.distance[tile, other]
                table.distance[one, other] = min(table.distance[one, other], through)
    for place in range(table.coast_size):
        if table.coast[place] == square:
            table.coast_size -= 1
            table.coast[place] = table.coast[table.coast_size]
            break
    for edge in range(4):
        beside = NEIGHBOURS[square, edge]
        if beside == OFF_BOARD or table.tile_at[beside] != NONE:
            continue
        if not table.clashes[beside]:
            table.coast[table.coast_size] = beside
            table.coast_size += 1
        other_terrains = ~(EDGE_BITS[tile, turn] >> 4 * edge) & 15
        table.clashes[beside] |= other_terrains << 4 * (edge ^ 2)
    table.phase = EXPLORE


@called
def draw(table: Table) -> None:
    while table.supply_size:
        table.supply_size -= 1
        table.drawn = table.supply[table.supply_size]
        for place in range(table.coast_size):
            if fitting_turn(table, table.drawn, wide(table.coast[place])) != NONE:
                table.phase = PLACE
                return
    table.phase = OVER


@inlined
def _top_card(table: Table) -> int:
    if not table.deck_size:
        return NONE
    table.deck_size -= 1
    goal: int = table.deck[table.deck_size]
    return goal


@inlined
def _add_to_hand(table: Table, goal: int) -> None:
    table.hand[table.seat, table.hand_size[table.seat]] = goal
    table.hand_size[table.seat] += 1


@called
def take(table: Table, goal: int) -> None:
    top = _top_card(table)
    for place in range(ROW):
        if goal != NONE and table.row[place] == goal:
            table.row[place] = top
    _add_to_hand(table, top if goal == NONE else goal)
    table.seat = 1 - table.seat


@called
def walk(table: Table, square: int, goal: int) -> None:
    seat = table.seat
    if square != NONE:
        table.explorer[seat] = square
        table.resources[seat] += IS_RESOURCE[table.tile_at[square]]
    if goal != NONE:
        table.points[seat] += GOAL_POINTS[goal]
        table.scored[seat] += 1
        table.hand_size[seat] -= 1
        for place in range(table.hand_size[seat]):
            if table.hand[seat, place] == goal:
                table.hand[seat, place] = table.hand[seat, table.hand_size[seat]]
        while table.hand_size[seat] < HAND and table.deck_size:
            _add_to_hand(table, _top_card(table))
    over = table.scored[seat] == table.goals_to_end or not table.supply_size
    table.phase = OVER if over else CHOOSE
    table.seat = 1 - seat


@called
def play(table: Table, action_id: int) -> None:
    kind = ACTION_PARTS[action_id, 0]
    square, detail = wide(ACTION_PARTS[action_id, 1]), wide(ACTION_PARTS[action_id, 2])
    if kind == DRAW:
        draw(table)
    elif kind == TAKE:
        take(table, detail)
    elif kind == SWAP:
        table.resources[table.seat] -= SWAP_PRICE
        draw(table)
    elif kind == LAY:
        lay(table, table.drawn, square, detail)
    else:
        walk(table, square, detail)


@compiled()
def _lay_all(tables: Array, board: Array) -> None:
    for number in range(len(board)):
        lay(tables[0], board[number, 0], board[number, 1], board[number, 2])
