"""Players, their tokens, and what the host can do to them."""

import hashlib
import re
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from thera.v1 import error_pb2 as why
from thera_server.errors import BadRequest, LimitReached, Refused
from thera_server.limits import Limits
from thera_server.store import Store
from thera_server.store.backup import StoreContents
from thera_server.store.players import Account, Conflict, InvitationNote, Registration
from thera_server.tasks import Batcher, Tasks

HOUSE_NAMES = frozenset({"random", "greedy", "search", "search-easy", "search-medium"})
"""No player may register these. The set cannot grow, since a player may have any other name."""

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,31}")
_TOKEN = re.compile(r"[A-Za-z0-9+/=_-]{32,256}")
_FEWEST_TOKEN_SYMBOLS = 8
_MOST_REMEMBERED = 50_000


@dataclass(slots=True)
class Identity:
    player: str
    token: str
    """The token's hash."""
    revocations: int
    """The store's count when the token was last found good."""
    history: int = -1
    """`RedisClient.history` at that time."""
    owner: str = ""
    house: bool = False
    app: bool = False
    """Whether the token is an app's, which may only play."""


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def secret_digest(secret: str) -> str:
    """Secrets here are long and random, so a fast hash with no salt is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def code_digest(invitation: str) -> str:
    return secret_digest(invitation.strip().lower())


def new_token(chosen: str = "") -> str:
    if not chosen:
        return secrets.token_hex(24)
    if not _TOKEN.fullmatch(chosen) or len(set(chosen)) < _FEWEST_TOKEN_SYMBOLS:
        raise BadRequest("A token is 32 to 256 random characters from the base64 alphabets.")
    return chosen


def unknown_token() -> Refused:
    return Refused(
        why.ERROR_REASON_BAD_TOKEN, "The token is unknown here, or has been replaced or revoked."
    )


def token_taken() -> Refused:
    return Refused(why.ERROR_REASON_TOKEN_TAKEN, "That token is in use: make a new random one.")


def only_an_apps() -> Refused:
    return Refused(
        why.ERROR_REASON_APP_TOKEN, "An app's token can only play: use your own token for this."
    )


def _admitted(account: Account | None) -> Account:
    if account is None:
        raise unknown_token()
    if account.banned:
        raise Refused(why.ERROR_REASON_BANNED, f"The host has banned {account.name}.")
    return account


class Accounts:
    def __init__(self, store: Store, limits: Limits, tasks: Tasks) -> None:
        self._store = store
        self._players = store.players
        self._limits = limits
        self._known: dict[str, Identity] = {}
        self._recent: dict[str, Account] = {}
        self._by_token = Batcher(tasks, self._look_up)
        self._by_name = Batcher(tasks, store.players.by_name)

    async def register(
        self, name: str, token: str, invitation: str, owner_token: str = "", throwaway: bool = False
    ) -> tuple[Account, str]:
        longest = self._limits.max_name_length
        if len(name) > longest or not is_name(name):
            raise Refused(
                why.ERROR_REASON_BAD_NAME,
                f"A name is 1 to {longest} ASCII letters, digits, dots, dashes or underscores, "
                "and starts with a letter or digit.",
            )
        if name.lower() in HOUSE_NAMES:
            raise Refused(
                why.ERROR_REASON_NAME_TAKEN,
                f"The name {name} is kept for a house bot: choose another.",
            )
        token = new_token(token)
        setting = "max_throwaways" if throwaway else "max_bots"
        asked = Registration(
            by_invitation=self._limits.registration == "invitation",
            invitation=code_digest(invitation),
            owner=owner_token and await self._owner(owner_token),
            throwaway=throwaway,
            most_bots=getattr(self._limits, setting),
        )
        match await self._players.register(name, secret_digest(token), asked):
            case Account() as account:
                return _admitted(account), token
            case Conflict.NAME:
                raise Refused(
                    why.ERROR_REASON_NAME_TAKEN, f"The name {name} is taken: choose another."
                )
            case Conflict.STALE:
                raise Refused(
                    why.ERROR_REASON_BAD_TOKEN,
                    f"This token of {name} has been replaced: set THERA_TOKEN to the new one.",
                )
            case Conflict.TOKEN:
                raise token_taken()
            case Conflict.BOTS:
                raise LimitReached(
                    f"The player {asked.owner} has as many bots as anyone may, {asked.most_bots} "
                    f"({setting}): use one's name again, or ask the host for an invitation code."
                )
        raise Refused(
            why.ERROR_REASON_INVITATION_NEEDED,
            "That invitation code is unknown or used up: ask the host for another."
            if invitation
            else "Registering here needs an invitation code: ask the host for one.",
        )

    async def authenticate(self, token: str) -> Identity:
        digest = secret_digest(token)
        if (identity := self._known.get(digest)) is None:
            identity = Identity("", digest, -1)
        await self.confirm(identity)
        if len(self._known) >= _MOST_REMEMBERED:
            self._known.clear()
        self._known[digest] = identity
        return identity

    def is_current(self, identity: Identity) -> bool:
        store = self._store
        return identity.history == store.redis.history and identity.revocations >= store.revocations

    async def confirm(self, identity: Identity) -> None:
        """Look at a token again if any has been revoked or may have been lost since."""
        if not self.is_current(identity):
            history = self._store.redis.history
            ((revocations, account),) = await self._by_token.submit([identity.token])
            account = _admitted(account)
            identity.player, identity.house = account.name, account.house
            identity.owner, identity.app = account.owner, identity.token in account.app_tokens
            identity.revocations, identity.history = revocations, history

    async def find(self, name: str) -> Account:
        if not is_name(name):
            raise Refused(why.ERROR_REASON_PLAYER_NOT_FOUND, "No player can have such a name.")
        (account,) = await self._by_name.submit([name])
        if account is None:
            raise Refused(why.ERROR_REASON_PLAYER_NOT_FOUND, f"There is no player named {name}.")
        return account

    async def spelling(self, name: str) -> str:
        """A player's name in the letter case that they registered."""
        return (await self.recent(name)).name

    async def recent(self, name: str) -> Account:
        """A player's account as it was a moment ago, which will do for what never changes."""
        if (known := self._recent.get(name)) is None:
            known = self._recent[name] = await self.find(name)
        return known

    def forget_recent(self) -> None:
        """Call often: a failover can lose a player, and another may then take the name."""
        self._recent.clear()

    async def repeats_replacement(self, old: str, new: str) -> bool:
        """Whether the token `old` was last replaced by `new`."""
        ((_, account),) = await self._by_token.submit([secret_digest(new)])
        return account is not None and account.previous_token == secret_digest(old)

    async def replace_token(self, identity: Identity, chosen: str) -> str:
        if identity.app:
            raise only_an_apps()
        token = new_token(chosen)
        await self._amend(identity.player, if_token=identity.token, token=secret_digest(token))
        return token

    async def reissue_token(self, name: str) -> str:
        """For the host: a new token for a player who has lost theirs."""
        token = new_token()
        await self._amend((await self.find(name)).name, token=secret_digest(token), released=False)
        return token

    async def release_bots(self, name: str) -> list[str]:
        """Ends the tokens of a player's bots, which the player may then register again."""
        player, released = (await self.find(name)).name, list[str]()
        # Until its token has ended, a bot can register another.
        while bots := [bot.name for bot in await self._every_bot(player) if not bot.released]:
            for bot in bots:
                await self._amend(bot, token=secret_digest(new_token()), released=True)
            released += bots
        return released

    async def set_banned(self, name: str, banned: bool) -> None:
        """For a player, and for their bots."""
        player = (await self.find(name)).name
        await self._amend(player, banned=banned)
        for bot in await self._every_bot(player):
            await self._amend(bot.name, banned=banned)

    async def set_teams(self, teams: Mapping[str, str]) -> None:
        """For each of these players, and for their bots."""
        for player, team in teams.items():
            await self._amend(player, team=team)
        for account in await StoreContents(self._store).accounts():
            if account.owner in teams:
                await self._amend(account.name, team=teams[account.owner])

    async def bots(self, player: str) -> list[str]:
        return await self._players.bots(player)

    async def invite(self, uses: int = 1) -> str:
        return (await self.invite_each([InvitationNote(uses=uses)]))[0]

    async def invite_each(self, notes: Sequence[InvitationNote]) -> list[str]:
        """A code for each note. The notes are dated so that they keep their order."""
        codes, now_ms = [secrets.token_hex(10) for _ in notes], time.time_ns() // 1_000_000
        dated = (replace(note, created_ms=now_ms + n) for n, note in enumerate(notes))
        if codes:
            await self._players.invite(dict(zip(map(secret_digest, codes), dated, strict=True)))
        return codes

    async def is_players_name(self, name: str) -> bool:
        """Whether someone other than a house bot has registered it."""
        (account,) = await self._by_name.submit([name])
        return account is not None and not account.house

    async def house_token(self, name: str) -> str:
        """A new token for a house bot, whose player is made if need be."""
        token = new_token()
        outcome = await self._players.register(name, secret_digest(token), Registration(house=True))
        if isinstance(outcome, Account):
            return token
        if await self.is_players_name(name):
            raise Refused(why.ERROR_REASON_NAME_TAKEN, f"The name {name} is a player's.")
        return await self.reissue_token(name)

    async def _every_bot(self, player: str) -> list[Account]:
        """This reads every account, since no index keeps throwaway bots for more than a day."""
        accounts = await StoreContents(self._store).accounts()
        return [account for account in accounts if account.owner == player]

    async def _owner(self, token: str) -> str:
        ((_, found),) = await self._by_token.submit([secret_digest(token)])
        account = _admitted(found)
        if secret_digest(token) in account.app_tokens:
            raise only_an_apps()
        return account.owner or account.name

    async def _amend(self, name: str, *, if_token: str = "", **changes: str | bool) -> None:
        outcome = await self._players.amend(name, if_token=if_token, **changes)
        if outcome is Conflict.TOKEN:
            raise token_taken()
        if isinstance(outcome, Conflict):
            raise unknown_token()
        await self._store.refresh()

    async def _look_up(self, tokens: list[str]) -> list[tuple[int, Account | None]]:
        revocations, accounts = await self._players.by_token(tokens)
        return [(revocations, account) for account in accounts]
