"""Whether an installed game agrees with the server's copy of the same version."""

import logging
from functools import cache

from thera_games.game import Game, GameError, Rules
from thera_games.generic.digests import code_digest
from thera_games.generic.state import GenericState
from thera_games.generic.view import GenericView
from thera_games.text import quote

log = logging.getLogger(__name__)


def is_same_package(game: Game, rules: Rules) -> bool:
    """True unless the rules name another version or other code."""
    if rules.version not in (0, game.version):
        return False
    return not rules.digest or rules.digest == code_digest(type(game))


def warn_of_other_code(game: Game, rules: Rules) -> None:
    """Once for each game and digest. It is no error, since the rules may well be the same."""
    if not is_same_package(game, rules):
        _warn(rules.game, rules.digest)


def check_legal(view: GenericView, sample: GenericState) -> None:
    """Raise `GameError` unless the sample has the view's legal actions, in any order."""
    sent = {(action.id, action.notation) for action in view.legal}
    own = set(zip(sample.legal_ids(), sample.legal_notations(), strict=True))
    if sent != own:
        number, notation = min(sent - own or own - sent)
        where = "on the server" if sent - own else "here"
        raise GameError(
            f"The game {quote(view.rules.game)} that is installed here (version"
            f" {sample.game.version}) has other legal actions than the server's (version"
            f" {view.rules.version or 'unknown'}), as {quote(notation)} is legal with id {number}"
            f" only {where}: install the server's package, and try it with `thera check-game`."
        )


@cache
def _warn(name: str, digest: str) -> None:
    log.warning(
        "The game %s that is installed here has the server's version, but other code than the"
        " server's (%s). Looking ahead may go by the wrong rules: install the server's package.",
        quote(name),
        quote(digest),
    )
