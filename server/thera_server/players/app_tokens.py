"""A player's further tokens, each for one app. `api/gate.py` lists the calls that they open."""

from dataclasses import dataclass

from thera.v1.error_pb2 import ERROR_REASON_NAME_TAKEN
from thera_games.text import quote
from thera_server.errors import BadRequest, LimitReached, Refused
from thera_server.players.accounts import (
    Identity,
    new_token,
    secret_digest,
    token_taken,
    unknown_token,
)
from thera_server.store import Store
from thera_server.store.players import Conflict

_MOST_APPS = 20
_LONGEST_NAME = 40


@dataclass(frozen=True)
class AppTokens:
    _store: Store

    async def create(self, identity: Identity, app: str, chosen: str) -> str:
        token = new_token(chosen)
        await self._set(identity, app, secret_digest(token))
        return token

    async def revoke(self, identity: Identity, app: str) -> None:
        await self._set(identity, app, "")
        await self._store.refresh()

    async def _set(self, identity: Identity, app: str, token: str) -> None:
        app = app.strip()
        if not (0 < len(app) <= _LONGEST_NAME and app.isprintable()):
            raise BadRequest(f"An app's name is 1 to {_LONGEST_NAME} printable characters.")
        players = self._store.players
        match await players.set_app_token(identity.player, identity.token, app, token, _MOST_APPS):
            case Conflict.NAME:
                raise Refused(
                    ERROR_REASON_NAME_TAKEN,
                    f"The app {quote(app)} has a token already: revoke it, or choose another name.",
                )
            case Conflict.APPS:
                raise LimitReached(f"You may have tokens for {_MOST_APPS} apps: revoke one.")
            case Conflict.TOKEN:
                raise token_taken()
            case Conflict.STALE:
                raise unknown_token()
