"""Akrotiri: lay tiles, and walk an explorer to temples to score secret goal cards."""

from thera_games.akrotiri.actions import Draw, Explore, Place, Swap, Take
from thera_games.akrotiri.game import Akrotiri
from thera_games.akrotiri.pieces import Colour, Goal, Resource, Shape, Terrain, Tile
from thera_games.akrotiri.rules import AkrotiriState, AkrotiriView, Phase, Player

__all__ = [
    "Akrotiri",
    "AkrotiriState",
    "AkrotiriView",
    "Colour",
    "Draw",
    "Explore",
    "Goal",
    "Phase",
    "Place",
    "Player",
    "Resource",
    "Shape",
    "Swap",
    "Take",
    "Terrain",
    "Tile",
]
