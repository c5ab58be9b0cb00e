"""The installed game that may run on a match's views: one of the match's own version."""

from typing import TYPE_CHECKING, Any

from thera_games.game import GameError, Rules
from thera_games.registry import GAMES
from thera_games.text import quote

if TYPE_CHECKING:
    from thera_games.generic.game import GenericGame


def installed_game(rules: Rules) -> "GenericGame[Any]":
    """Imports the game. Raises `GameError` if it is missing, or of another version."""
    if (game := GAMES.get(rules.game)) is None:
        raise GameError(
            f"The game {quote(rules.game)} is not installed here: install its package,"
            " or use only the view's data and the legal actions."
        )
    if rules.version not in (0, game.version):
        raise other_version(rules.game, rules.version, game.version)
    return game  # type: ignore[return-value]


def other_version(name: str, on_server: int, here: int) -> GameError:
    return GameError(
        f"The server plays version {on_server} of {quote(name)}, but version {here} is installed"
        " here: install the server's version to look ahead."
    )
