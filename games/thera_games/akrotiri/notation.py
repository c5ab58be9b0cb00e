"""Actions and deals as people type them."""

import re
from collections.abc import Mapping
from typing import TypeVar

from thera_games.akrotiri.actions import ACTIONS, AkrotiriAction, Draw, Explore, Place, Swap, Take
from thera_games.akrotiri.pieces import GOAL_NAMED, START_TILE, TILE_NAMED, Goal, Tile
from thera_games.akrotiri.squares import NAMES
from thera_games.game import BadRules, UnreadableAction
from thera_games.text import quote, squeeze, tidy

_Piece = TypeVar("_Piece", Tile, Goal)

_BY_NOTATION = {str(action): action for action in ACTIONS}
_GOAL_SPELLED = {name.replace("-", ""): goal for name, goal in GOAL_NAMED.items()}
_SUPPLY = {name: tile for name, tile in TILE_NAMED.items() if tile is not START_TILE}


def parse_action(text: str, drawn: Tile | None) -> AkrotiriAction:
    """If the drawn tile has equal halves, any rotation is read as 0."""
    action = _BY_NOTATION.get(text) or _parse_loosely(text)
    if isinstance(action, Place) and drawn and action.rotation not in drawn.rotations:
        return Place(action.square, 0)
    return action


def _parse_loosely(text: str) -> AkrotiriAction:
    squeezed = squeeze(text)
    if squeezed == "tile":
        return Draw()
    if parts := re.fullmatch("card(?::?([a-z].*))?", squeezed):
        return Take(_goal(parts[1]))
    if parts := re.fullmatch("swap:?((?:fish|gold)(?:,?(?:fish|gold))*)?", squeezed):
        return Swap(squeezed.count("fish"), squeezed.count("gold"))
    if parts := re.fullmatch(r"(?:stay|go:?([a-z][0-9]+))(?:\+?([a-z].*))?", squeezed):
        return Explore(_square(parts[1]) if parts[1] else None, _goal(parts[2]))
    if parts := re.fullmatch("([a-z][0-9]+)/([0-9]{1,9})", squeezed):
        return Place(_square(parts[1]), int(parts[2]))
    if parts := re.fullmatch("([a-z][0-9]) ([0-9]{1,9})", tidy(text)):
        return Place(_square(parts[1]), int(parts[2]))
    raise UnreadableAction(
        f"The text {quote(text)} is not an Akrotiri action: type tile, card or card:NAME; then a"
        " placement such as e6/90, or swap:fish,gold; then stay or go:e6, with +NAME to score a"
        " card."
    )


def _square(name: str) -> int:
    if name not in NAMES:
        raise UnreadableAction(
            f"The square {quote(name)} is not on the board, which runs from a1 to i9."
        )
    return NAMES.index(name)


def _goal(name: str | None) -> Goal | None:
    if name is None:
        return None
    if goal := _GOAL_SPELLED.get(name.replace("-", "")):
        return goal
    raise UnreadableAction(f"There is no card {quote(name)}: cards are named like red-farm-line.")


def parse_deal(deal: object) -> tuple[tuple[Tile, ...], tuple[Goal, ...]]:
    """The supply and the cards, in order, or `BadRules`."""
    if not isinstance(deal, Mapping):
        raise BadRules(
            'A match of Akrotiri needs a deal: an object with the lists "tiles" and "goals".'
        )
    return _each_once(deal, "tiles", _SUPPLY), _each_once(deal, "goals", GOAL_NAMED)


def _each_once(
    deal: Mapping[str, object], field: str, pieces: Mapping[str, _Piece]
) -> tuple[_Piece, ...]:
    names = deal.get(field)
    if not isinstance(names, list | tuple):
        raise BadRules(f'The deal needs "{field}", a list of {len(pieces)} names.')
    if len(names) != len(pieces):
        raise BadRules(f"A deal has {len(pieces)} {field}, not {len(names)}.")
    dealt: dict[_Piece, None] = {}
    for name in names:
        piece = (pieces.get(name) or pieces.get(squeeze(name))) if isinstance(name, str) else None
        if piece is None:
            raise BadRules(f"In the deal, {quote(name)} is not one of the {len(pieces)} {field}.")
        if piece in dealt:
            raise BadRules(f"The deal has {piece} twice.")
        dealt[piece] = None
    return tuple(dealt)
