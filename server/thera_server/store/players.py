"""Accounts and invitations. Tokens and codes reach this module only as hashes."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import Enum

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.fields import known_fields
from thera_server.store.scripts import Script

log = logging.getLogger(__name__)

_REGISTER, _AMEND, _AUTHENTICATE = map(Script, ("register", "amend", "authenticate"))
_APP_TOKEN = Script("app_token")
_KEYS = [keys.PLAYERS, keys.TOKENS, keys.META]


@dataclass(frozen=True, slots=True)
class AppToken:
    token: str
    created_ms: int


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    token: str
    created_ms: int
    house: bool
    banned: bool
    previous_token: str = ""
    """Recognises a repeat of the call that replaced it."""
    owner: str = ""
    """The player whose bot this is."""
    throwaway: bool = False
    invitation: str = ""
    """The hash of the code that it used."""
    released: bool = False
    """Whether this bot's owner may register it again, since the host has ended its token."""
    team: str = ""
    """A bot has its owner's. It is no player's name, and shows nothing of a class list."""

    @property
    def author(self) -> str:
        """Whom an entry in a tournament counts against. It changes if the player changes team."""
        return self.team or self.owner or self.name

    apps: dict[str, AppToken] = field(default_factory=dict)
    """By the app's name."""

    @property
    def app_tokens(self) -> list[str]:
        return [app.token for app in self.apps.values()]

    @classmethod
    def unpack(cls, stored: bytes) -> "Account":
        fields = known_fields(cls, json.loads(stored))
        apps = fields.pop("apps", {}).items()
        return cls(**fields, apps={n: AppToken(**known_fields(AppToken, a)) for n, a in apps})


@dataclass(frozen=True, slots=True)
class Registration:
    house: bool = False
    by_invitation: bool = False
    """Whether the player needs a code or an owner."""
    invitation: str = ""
    owner: str = ""
    throwaway: bool = False
    most_bots: int = 0


@dataclass(frozen=True, slots=True)
class InvitationNote:
    """Only the host sees this."""

    created_ms: int = 0
    uses: int = 0
    row: dict[str, str] = field(default_factory=dict)
    """Of a class list, by heading."""
    revoked: bool = False
    team: str = ""
    """See `Account.team`."""
    class_name: str = ""
    key: list[str] = field(default_factory=list)
    """The headings by which the class knows its students. It may be empty, as may `class_name`."""
    team_heading: str = ""

    def pack(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def unpack(cls, stored: bytes) -> "InvitationNote":
        return cls(**known_fields(cls, json.loads(stored)))


class Conflict(Enum):
    NAME = b"name"
    TOKEN = b"token"
    INVITATION = b"invitation"
    BOTS = b"bots"
    APPS = b"apps"
    STALE = b"stale"


class Players:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def register(self, name: str, token: str, asked: Registration) -> Account | Conflict:
        bots = keys.owned(asked.owner, throwaway=asked.throwaway)
        script_keys = [keys.PLAYERS, keys.TOKENS, keys.INVITATIONS, keys.INVITATION_NOTES, bots]
        command = _REGISTER(script_keys, name, token, json.dumps(asdict(asked)))
        return _outcome(await self._redis.call(*command))

    async def amend(
        self, name: str, *, if_token: str = "", **changes: str | bool
    ) -> Account | Conflict:
        command = _AMEND(_KEYS, name.lower(), if_token, json.dumps(changes))
        return _outcome(await self._redis.call(*command))

    async def set_app_token(
        self, name: str, own_token: str, app: str, token: str, most: int
    ) -> Account | Conflict:
        """An empty token revokes the app's."""
        command = _APP_TOKEN(_KEYS, name.lower(), own_token, app, token, most)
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

    async def bots(self, owner: str) -> list[str]:
        found = await self._redis.call("ZRANGE", keys.owned(owner), 0, -1)
        return [name.decode() for name in found]

    async def invite(self, notes: Mapping[str, InvitationNote]) -> None:
        await self._redis.pipeline(
            [("HSET", keys.INVITATION_NOTES, code, note.pack()) for code, note in notes.items()]
            + [("HSET", keys.INVITATIONS, code, note.uses) for code, note in notes.items()]
        )

    async def renote(self, code: str, note: InvitationNote) -> None:
        await self._redis.call("HSET", keys.INVITATION_NOTES, code, note.pack())

    async def forget(self, codes: Sequence[str]) -> None:
        await self._redis.pipeline(
            [("HDEL", keys.INVITATIONS, *codes), ("HDEL", keys.INVITATION_NOTES, *codes)]
        )

    async def revoke(self, code: str, note: InvitationNote) -> None:
        await self._redis.pipeline(
            [("HDEL", keys.INVITATIONS, code), ("HSET", keys.INVITATION_NOTES, code, note.pack())]
        )


def _account(stored: bytes | None) -> Account | None:
    try:
        return Account.unpack(stored) if stored else None
    except (ValueError, TypeError, AttributeError):  # It must not fail the others of its batch.
        log.error("An account is damaged, and counts as unknown")
        return None


def _outcome(reply: bytes) -> Account | Conflict:
    return Account.unpack(reply) if reply.startswith(b"{") else Conflict(reply)
