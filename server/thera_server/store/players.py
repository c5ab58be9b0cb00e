"""Accounts and invitations. Tokens and codes reach this module only as hashes."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from thera_server.store import keys
from thera_server.store.fields import known_fields
from thera_server.store.redis_client import RedisClient
from thera_server.store.scripts import Script

log = logging.getLogger(__name__)

_REGISTER, _AMEND, _AUTHENTICATE = map(Script, ("register", "amend", "authenticate"))
_KEYS = [keys.PLAYERS, keys.TOKENS, keys.META]


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    token: str
    created_ms: int
    house: bool
    banned: bool
    previous_token: str = ""
    """Recognises a repeat of the call that replaced it."""

    @classmethod
    def unpack(cls, stored: bytes) -> "Account":
        return cls(**known_fields(cls, json.loads(stored)))


class Conflict(Enum):
    NAME = b"name"
    TOKEN = b"token"
    INVITATION = b"invitation"
    STALE = b"stale"


class Players:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def register(
        self, name: str, token: str, *, invitation: str = "", house: bool = False
    ) -> Account | Conflict:
        script_keys = [keys.PLAYERS, keys.TOKENS, keys.INVITATIONS]
        command = _REGISTER(script_keys, name, token, invitation, int(house))
        return _outcome(await self._redis.call(*command))

    async def amend(
        self, name: str, *, if_token: str = "", **changes: str | bool
    ) -> Account | Conflict:
        command = _AMEND(_KEYS, name.lower(), if_token, json.dumps(changes))
        return _outcome(await self._redis.call(*command))

    async def by_token(self, tokens: Sequence[str]) -> tuple[int, list[Account | None]]:
        """The count of revocations at that instant, and the accounts."""
        revocations, *found = await self._redis.call(*_AUTHENTICATE(_KEYS, *tokens))
        return int(revocations), list(map(_account, found))

    async def by_name(self, names: Sequence[str]) -> list[Account | None]:
        if not names:
            return []
        found = await self._redis.call("HMGET", keys.PLAYERS, *map(str.lower, names))
        return list(map(_account, found))

    async def invite(self, code: str, uses: int) -> None:
        await self._redis.call("HSET", keys.INVITATIONS, code, uses)


def _account(stored: bytes | None) -> Account | None:
    try:
        return Account.unpack(stored) if stored else None
    except (ValueError, TypeError, AttributeError):  # It must not fail the others of its batch.
        log.error("An account is damaged, and counts as unknown")
        return None


def _outcome(reply: bytes) -> Account | Conflict:
    return Account.unpack(reply) if reply.startswith(b"{") else Conflict(reply)
