"""Akrotiri on the full screen. Tiles are drawn as large as the island allows."""

from collections.abc import Sequence
from textwrap import wrap

from thera_cli.terminal.akrotiri.steps import first_step
from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.scene import (
    CURSOR,
    FAINT,
    OFFERED,
    GameUI,
    Scene,
    paint_history,
    paint_seat,
    piece,
)
from thera_games.akrotiri.actions import Place
from thera_games.akrotiri.pieces import Colour, Goal, Resource, Terrain, Tile
from thera_games.akrotiri.plain import LETTERS, TEXTURES, extent
from thera_games.akrotiri.rules import AkrotiriView
from thera_games.akrotiri.squares import NAMES, SIZE

_TILE_SIZES = ((11, 5), (9, 4), (7, 3), (5, 2))
_TILE_NAME_WIDTH = 23
_LANDS = {
    Terrain.FOREST: ("#3b8549", "#1d5a2b", "#174a23"),
    Terrain.MOUNTAIN: ("#8a8686", "#636060", "#535050"),
    Terrain.FARM: ("#b8913c", "#8f6b1f", "#7b5b18"),
    Terrain.WETLAND: ("#3c8ba4", "#1b5f78", "#154f65"),
}
"""The texture's colour, and two shades of ground, which tell neighbouring tiles apart."""
_TEMPLES = {
    Colour.RED: "bold #ffffff on #d7263d",
    Colour.BLUE: "bold #ffffff on #2456e0",
    Colour.GREEN: "bold #000000 on #4ee06a",
    Colour.YELLOW: "bold #000000 on #ffe600",
}
_RESOURCES = {
    Resource.FISH: ("fish", "f", "bold #9fe8ff on #101010"),
    Resource.GOLD: ("gold", "$", "bold #ffd75f on #101010"),
}


def _land(terrain: Terrain, shade: int = 0) -> str:
    ink, *grounds = _LANDS[terrain]
    return f"{ink} on {grounds[shade]}"


def _paint_tile(
    canvas: Canvas, x: int, y: int, size: tuple[int, int], tile: Tile, rotation: int, shade: int = 0
) -> None:
    width, height = size
    north, east, south, west = tile.edges(rotation)
    for row in range(height):
        # Where the diagonal crosses this line. Each edge keeps its terrain from end to end.
        rising = north == west
        depth = (height - 1 - row if rising else row) / (height - 1)
        split = 1 + round(depth * (width - 2))
        for start, end, terrain in ((0, split, west), (split, width, east)):
            style = _land(terrain, shade)
            if canvas.colourless:  # nothing else would show where one tile ends
                style += " dim" * shade + " underline" * (row == height - 1)
            canvas.put(x + start, y + row, TEXTURES[terrain] * (end - start), style)
    small = width < 7
    if tile.temple:
        centre, style = tile.temple[0].upper(), _TEMPLES[tile.temple]
        centre = centre if small else f" {centre} "
    elif tile.resource:
        word, mark, style = _RESOURCES[tile.resource]
        centre = mark if small else word
    else:
        terrain = tile.terrain or south
        centre, style = TEXTURES[terrain] * (1 if small else 3), _land(terrain, shade)
    canvas.put(x + (width - len(centre)) // 2, y + (height - 1) // 2, centre, f"{style} not dim")


def paint_board(canvas: Canvas, scene: Scene[AkrotiriView]) -> None:
    view, step = scene.view, scene.step
    files, ranks = extent(view)
    fitting = (
        (width, height)
        for width, height in _TILE_SIZES
        if width * len(files) <= canvas.width - 2 and height * len(ranks) <= canvas.height - 1
    )
    size = width, height = next(fitting, _TILE_SIZES[-1])
    left = max(2, (canvas.width - width * len(files)) // 2 + 1)
    top = max(0, (canvas.height - 1 - height * len(ranks)) // 2)
    middle = (height - 1) // 2
    bottom = top + height * len(ranks)
    for index, file in enumerate(files):
        canvas.put(left + index * width + width // 2, bottom, NAMES[file][0], FAINT)
    for index, rank in enumerate(ranks):
        canvas.put(left - 2, top + index * height + middle, str(rank + 1), FAINT)

    tiles = {placed.square: (placed.tile, placed.rotation) for placed in view.board}
    if view.drawn and isinstance(preview := scene.preview, Place):
        tiles[preview.square] = (view.drawn, preview.rotation)
    for square in (rank * SIZE + file for rank in ranks for file in files):
        x = left + files.index(square % SIZE) * width
        y = top + ranks.index(square // SIZE) * height
        for row in range(height):
            canvas.put(x, y + row, " " * width, target=square)
        if square in tiles:
            _paint_tile(canvas, x, y, size, *tiles[square], shade=square % 2)
        elif square in step.squares:
            canvas.put(x + (width - 3) // 2, y + middle, f"●{NAMES[square]}", OFFERED)
        else:
            canvas.put(x + width // 2, y + middle, "·", FAINT)
        for seat, player in enumerate(view.players):
            if player.explorer == square:
                canvas.put(x + width // 2 + seat, y + height - 1, LETTERS[seat], piece(seat))
        if square == scene.cursor or square in step.chosen:
            style = CURSOR if square == scene.cursor else f"{OFFERED} on #101010"
            canvas.put(x + 1, y + middle, "[", style)
            canvas.put(x + width - 2, y + middle, "]", style)
        elif square in step.squares and square in tiles:
            canvas.put(x + 1, y, "●", f"{OFFERED} on #101010")


def paint_panel(canvas: Canvas, scene: Scene[AkrotiriView]) -> None:
    view, y = scene.view, 0
    to_end = dict(view.rules.options)["goals_to_end"]
    for seat, player in enumerate(view.players):
        paint_seat(canvas, y, scene, seat, seat, LETTERS[seat])
        x = canvas.put(2, y + 1, f"score {player.score}", "bold")
        canvas.put(x, y + 1, f"  goals {len(player.scored)}/{to_end}", FAINT)
        holdings = f"fish {player.fish}  gold {player.gold}  cards {player.hand_size}"
        canvas.put(2, y + 2, holdings, FAINT)
        y += 3
    legend_top = canvas.height - 3
    y = _paint_cards(canvas, y + 1, "Your hand", view.hand, scene, legend_top - y - 7)
    y = _paint_cards(canvas, y, "Row", view.row, scene, len(view.row))
    canvas.put(0, y, f"{view.supply_size} tiles and {view.deck_size} cards left", FAINT)
    paint_history(canvas, y + 2, legend_top - 1, scene.history)
    # In a low window the legend goes below the cards, even if that cuts it off.
    _paint_legend(canvas, max(legend_top, y + 1), scene)


def _paint_cards(
    canvas: Canvas, y: int, title: str, goals: Sequence[Goal], scene: Scene[AkrotiriView], room: int
) -> int:
    if not goals:
        return y
    offered, room = scene.step.cards, max(1, room)
    shown = goals
    if len(goals) > room:
        shown = sorted(goals, key=lambda g: (g.name != scene.cursor, g.name not in offered))[:room]
    x = canvas.put(0, y, title, "bold")
    canvas.put(x, y, f"  {len(goals) - room} more: F2" if len(goals) > room else "", FAINT)
    for row, goal in enumerate(shown, y + 1):
        style = CURSOR if goal.name == scene.cursor else OFFERED if goal.name in offered else ""
        canvas.put(0, row, "●" if goal.name in offered else " ", OFFERED, goal.name)
        canvas.put(2, row, goal.colour[0].upper(), _TEMPLES[goal.colour], goal.name)
        canvas.put(3, row, TEXTURES[goal.terrain] * 2, _land(goal.terrain), goal.name)
        canvas.put(6, row, f"{goal.name:<23}{goal.points}", style, goal.name)
    return y + 1 + len(shown)


def _paint_legend(canvas: Canvas, y: int, scene: Scene[AkrotiriView]) -> None:
    if drawn := scene.view.drawn:
        rotation = preview.rotation if isinstance(preview := scene.preview, Place) else 0
        _paint_tile(canvas, 0, y, (7, 3), drawn, rotation)
        canvas.put(8, y, "Drawn", "bold")
        for row, line in enumerate(wrap(drawn.name, _TILE_NAME_WIDTH), y + 1):
            canvas.put(8, row, line)
        return
    for index, (terrain, texture) in enumerate(TEXTURES.items()):
        x = canvas.put(index % 2 * 12, y + index // 2, texture * 2, _land(terrain))
        canvas.put(x + 1, y + index // 2, terrain, FAINT)
    x = 0
    for colour, style in _TEMPLES.items():
        x = canvas.put(x, y + 2, colour[0].upper(), style)
    x = canvas.put(x, y + 2, " temple", FAINT)
    for word, mark, style in _RESOURCES.values():
        x = canvas.put(canvas.put(x + 1, y + 2, mark, style), y + 2, f" {word}", FAINT)


GAME_UI = GameUI(SIZE, lambda _, square: NAMES[square], first_step, paint_board, paint_panel)
