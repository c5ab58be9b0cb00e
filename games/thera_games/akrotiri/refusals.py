"""Why a tile does not fit, or a goal is not met, in words."""

from thera_games.akrotiri.actions import Place
from thera_games.akrotiri.island import Island
from thera_games.akrotiri.pieces import Goal, Tile
from thera_games.akrotiri.squares import ACROSS, EDGES, NAMES


def misfit(island: Island, tile: Tile, placement: Place) -> str:
    square, rotation = placement.square, placement.rotation
    if rotation not in tile.rotations:
        return f"The tile {tile} has equal halves, so its only rotation is 0."
    if island.tile_at(square):
        return f"The square {NAMES[square]} has a tile already."
    edges_on = {other.square: other.edges for other in island.tiles}
    for edge, (across, terrain) in enumerate(
        zip(ACROSS[square], tile.edges(rotation), strict=True)
    ):
        if across in edges_on and (met := edges_on[across][(edge + 2) % 4]) is not terrain:
            return (
                f"Edges must match, but at {placement} the tile's {EDGES[edge]} edge is {terrain}"
                f" and meets {met} on {NAMES[across]}."
            )
    return f"The square {NAMES[square]} is not beside any tile."


def unmet(island: Island, goal: Goal, square: int) -> str:
    tile = island.tile_at(square)
    if tile is None or tile.temple is not goal.colour:
        return f"The card {goal} is scored on a {goal.colour} temple, and {NAMES[square]} has none."
    if goal.terrain not in tile.shows:
        return f"The temple's own tile, on {NAMES[square]}, does not show {goal.terrain}."
    return (
        f"The temple on {NAMES[square]} has no {goal.shape} of three tiles"
        f" that show {goal.terrain}."
    )
