"""Which of the installed games a host offers. Stored matches of the others can still be played."""

from fnmatch import fnmatchcase
from functools import cache

from thera_games.game import BadRules, Rules
from thera_games.registry import GAMES, find_game, installed_names
from thera_games.text import as_clause, quote
from thera_server.errors import StartupError
from thera_server.limits import Limits


def offered_games(limits: Limits) -> list[str]:
    """Their names, in order. Any that fails to load is left out."""
    return [name for name in installed_names() if _chosen(limits.games, name) and name in GAMES]


def check_offered(limits: Limits, rules: Rules) -> None:
    if not _chosen(limits.games, rules.game):
        raise BadRules(f"The host does not offer {rules.game}: `thera games` lists what it does.")


def load_games(limits: Limits) -> None:
    """Load what is offered, so that no call waits for that. Raises `StartupError`."""
    offered = offered_games(limits)
    for pattern in limits.games:
        if not any(fnmatchcase(name, pattern) for name in offered):
            try:
                find_game(pattern)
            except BadRules as error:
                message = f"The setting games has {quote(pattern)}, but {as_clause(error)}"
                raise StartupError(message) from None


@cache
def _chosen(patterns: tuple[str, ...], name: str) -> bool:
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns)
