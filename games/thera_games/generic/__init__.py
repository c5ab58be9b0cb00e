"""All that the author of a game needs. docs/add-a-game.md shows how it is used."""

from thera_games.game import IllegalAction, Option, Outcome, Rules
from thera_games.generic.chance import Chance
from thera_games.generic.game import GenericGame, ranked
from thera_games.generic.picture import (
    COLOURS,
    SEAT_COLOURS,
    Caption,
    Cell,
    Picture,
    SeatLabel,
    coordinates,
    grid,
)
from thera_games.generic.view import GenericView

__all__ = [
    "COLOURS",
    "SEAT_COLOURS",
    "Caption",
    "Cell",
    "Chance",
    "GenericGame",
    "GenericView",
    "IllegalAction",
    "Option",
    "Outcome",
    "Picture",
    "Rules",
    "SeatLabel",
    "coordinates",
    "grid",
    "ranked",
]
