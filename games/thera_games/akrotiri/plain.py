"""Akrotiri in plain text. Each side of a tile is drawn in the terrain of that edge."""

import textwrap
from collections.abc import Iterable, Sequence

from thera_games.akrotiri.actions import Explore, Place, Swap
from thera_games.akrotiri.pieces import Colour, Goal, Terrain, Tile
from thera_games.akrotiri.rules import AkrotiriView, Phase
from thera_games.akrotiri.squares import BESIDE, NAMES, SIZE
from thera_games.game import Action

LETTERS = "XO"
"""For the explorers. B would be taken for the blue temple."""
TEXTURES = {Terrain.FOREST: "&", Terrain.MOUNTAIN: "^", Terrain.FARM: "=", Terrain.WETLAND: "~"}
_TEMPLES = {Colour.RED: "RED", Colour.BLUE: "BLUE", Colour.GREEN: "GREEN", Colour.YELLOW: "YEL"}
_WIDTH = 7

GUIDE = """\
Akrotiri: lay tiles, walk to temples and score your secret goal cards.

On a turn, either take a card, or draw a tile, place it so that touching edges
match, and then stay or step to the next tile. Arriving on fish or gold gives
you one. On a temple you may score a card of its colour, if the temple's tile
and two others show the card's terrain: in a line through the temple (5 points)
or within one 2x2 block (corner, 3). The match ends with a fifth scored card or
the last tile. Leftover fish and gold count a point each. Options can vary this.

  tile                  draw a tile
  card, card:NAME       take the deck's top card, or one from the row
  e6/90                 place the tile on e6, turned 90 degrees clockwise
  swap:fish,gold        pay any two resources for another tile, once a turn
  stay, go:e6           end the turn; add +NAME to score: go:e6+red-farm-line"""


def extent(view: AkrotiriView) -> tuple[range, range]:
    """The files, and the ranks from north to south, of the tiles and the squares beside them."""
    squares = [square for placed in view.board for square in BESIDE[placed.square]]
    files, ranks = [s % SIZE for s in squares], [s // SIZE for s in squares]
    return range(min(files), max(files) + 1), range(max(ranks), min(ranks) - 1, -1)


def draw(view: AkrotiriView, names: Sequence[str], legal: Sequence[Action]) -> list[str]:
    textures = "  ".join(f"{mark * 3} {terrain}" for terrain, mark in TEXTURES.items())
    lines = [*_board(view), f"   {textures}  RED temple  (X) explorer", ""]
    to_end = dict(view.rules.options)["goals_to_end"]
    for seat, (name, player) in enumerate(zip(names, view.players, strict=False)):
        you = " (you)" if seat == view.seat else ""
        lines.append(
            f"{'>' if seat == view.to_move else ' '} {LETTERS[seat]} {name}{you} on "
            f"{NAMES[player.explorer]}: score {player.score}, fish {player.fish}, "
            f"gold {player.gold}, goals {len(player.scored)}/{to_end}, cards {player.hand_size}"
        )
        lines += _cards("    Scored:", player.scored)
        lines += _cards("    Hand:", view.hand if seat == view.seat else ())
        lines += _cards("    Holds:", () if seat == view.seat else player.seen_in_hand)
    lines += _cards("  Row:", view.row)
    lines.append(f"  Face down: {view.supply_size} tiles, {view.deck_size} cards")
    lines += _listed("  Discarded:", map(str, view.discarded))
    if view.drawn:
        lines += ["", f"  Drawn: {view.drawn}", *_rotations(view.drawn, legal)]
    return lines


def ask(view: AkrotiriView, legal: Sequence[Action]) -> str:
    if view.phase is Phase.CHOOSE:
        return "draw a tile (tile) or take a card (card, card:NAME)"
    if view.phase is Phase.PLACE:
        swap = next((f", or {action}" for action in legal if isinstance(action, Swap)), "")
        return f"place the tile, such as {legal[0]}{swap}"
    steps = [action for action in legal if isinstance(action, Explore)]
    scores = ", ".join(str(step) for step in steps if step.goal)
    walks = ", ".join(str(step) for step in steps if not step.goal)
    return f"{walks}; or score with {scores}" if scores else walks


def _face(tile: Tile, rotation: int, explorers: str = "") -> list[str]:
    north, east, south, west = (TEXTURES[terrain] for terrain in tile.edges(rotation))
    if tile.terrain:
        centre = TEXTURES[tile.terrain] * 3
    else:
        centre = _TEMPLES[tile.temple] if tile.temple else str(tile.resource)
    return [
        north * _WIDTH,
        f"{west}{centre:^{_WIDTH - 2}}{east}",
        (f"({explorers})" if explorers else "").center(_WIDTH, south),
    ]


def _board(view: AkrotiriView) -> list[str]:
    files, ranks = extent(view)
    step = _WIDTH + 1
    grid = [[" "] * (3 + step * len(files)) for _ in range(4 * len(ranks) + 1)]

    def put(square: int, down: int, across: int, text: str) -> None:
        left = 2 + step * files.index(square % SIZE) + across
        grid[4 * ranks.index(square // SIZE) + down][left : left + len(text)] = text

    for square in {square for placed in view.board for square in BESIDE[placed.square]}:
        put(square, 2, 3, NAMES[square])
    for placed in view.board:
        here = (LETTERS[seat] for seat, p in enumerate(view.players) if p.explorer == placed.square)
        face = [f"|{row}|" for row in _face(placed.tile, placed.rotation, "".join(here))]
        rim = f"+{'-' * _WIDTH}+"
        for down, text in enumerate([rim, *face, rim]):
            put(placed.square, down, 0, text)
    for index, rank in enumerate(ranks):
        grid[4 * index + 2][0] = str(rank + 1)
    heading = "  " + "".join(f"{NAMES[file][0]:^{step + 1}}"[:step] for file in files)
    return [heading, *"\n".join("".join(row).rstrip() for row in grid).strip("\n").split("\n"), ""]


def _rotations(tile: Tile, legal: Sequence[Action]) -> list[str]:
    """The tile in each rotation, with the squares where it fits that way."""
    columns = []
    for rotation in tile.rotations:
        fits = [NAMES[a.square] for a in legal if isinstance(a, Place) and a.rotation == rotation]
        where = textwrap.wrap(" ".join(sorted(fits)), 14) or ["nowhere" if legal else ""]
        columns.append([f"/{rotation}", *_face(tile, rotation), *where])
    return [
        "    " + "".join(f"{column[row] if row < len(column) else '':<18}" for column in columns)
        for row in range(max(map(len, columns)))
    ]


def _cards(label: str, goals: Sequence[Goal]) -> list[str]:
    return _listed(label, map(str, goals))


def _listed(label: str, names: Iterable[str]) -> list[str]:
    return textwrap.wrap(
        ", ".join(names),
        79,
        initial_indent=f"{label} ",
        subsequent_indent=" " * (len(label) + 1),
        break_on_hyphens=False,
    )


def consequences(before: AkrotiriView, after: AkrotiriView, names: Sequence[str]) -> list[str]:
    """What the rules did by themselves after an action."""
    discarded = after.discarded[len(before.discarded) :]
    return [
        f"The tile {tile} fits nowhere, and is discarded."
        for tile in discarded
        if tile != before.drawn
    ]
