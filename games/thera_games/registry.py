"""The games that Thera knows."""

from collections.abc import Mapping
from types import MappingProxyType

from thera_games.akrotiri import Akrotiri
from thera_games.game import BadRules, Game
from thera_games.santorini import Santorini
from thera_games.text import listed, quote, tidy

GAMES: Mapping[str, Game] = MappingProxyType(
    {game.name: game for game in (Akrotiri(), Santorini())}
)


def find_game(name: str) -> Game:
    game = GAMES.get(name) or GAMES.get(tidy(name))
    if game is None:
        raise BadRules(f"There is no game {quote(name)}: try {listed(GAMES, 'or')}.")
    return game
