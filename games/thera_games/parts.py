"""The one way to find what a package has for one game: its codec, its board, its heuristic.

A built-in game has a module or folder of its own name in each package that knows it. Every other
game is served by the one named `generic`.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

GENERIC = "generic"

BUILT_IN = tuple(
    sorted({path.parent.name for path in Path(__file__).parent.glob("*/wire.py")} - {GENERIC})
)
"""The games that have protobuf messages of their own."""


def form_of(game: str) -> str:
    """The game's case in each `oneof` of the protocol, which is also the name of its parts."""
    return game if game in BUILT_IN else GENERIC


def find_part(pattern: str, game: str) -> Any:
    """Import the game's module, as in `find_part("thera_bots.rl.{}", game)`."""
    return import_module(pattern.format(form_of(game)))


def games_with_part(pattern: str) -> tuple[str, ...]:
    """The built-in games that have such a module. None is imported."""
    return tuple(game for game in BUILT_IN if find_spec(pattern.format(game)))
