"""Who a client is: the token that it was given, one that it saved, or a new registration."""

import asyncio
import getpass
import hashlib
import os
import re

from thera.v1.player_pb2 import GetPlayerRequest, Player, RegisterRequest, ReplaceTokenRequest
from thera_client.connection.channels import Connection, log
from thera_client.connection.tokens import TOKEN, SavedTokens, new_token
from thera_client.errors import TheraError

_LONGEST_NAME = 32
_OWNER = "_owner"
"""Where the token of the user's first player is also saved, if it has a name of their choosing."""
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,31}")


def setting(name: str) -> str | None:
    """An environment variable. A blank one is not set."""
    return os.environ.get(name, "").strip() or None


def own_name(role: str = "") -> str:
    """A valid name made of the user's login and, for a bot, what it is called."""
    try:
        login = getpass.getuser()
    except (ImportError, KeyError, OSError):
        login = ""
    login, role = (re.sub(r"[^A-Za-z0-9._-]", "", part).lstrip("._-") for part in (login, role))
    login = login or "player"
    return (f"{login[:12]}-{role}" if role else login)[:_LONGEST_NAME]


class Identity:
    def __init__(
        self,
        connection: Connection,
        name: str | None,
        token: str | None,
        invitation: str | None,
        role: str,
        remember: bool,
        throwaway_of: "Identity | None" = None,
    ) -> None:
        self.player: Player | None = None
        self.token: str | None = None
        self._default_name = own_name(role)
        self._is_bot = bool(role)
        self._throwaway_of = throwaway_of
        self._connection = connection
        self._chosen_name = (name and name.strip()) or (setting("THERA_NAME") if remember else None)
        self._given_token = token or (setting("THERA_TOKEN") if remember else None)
        self._name_overrides_token = bool(name and not token)
        self._invitation = (invitation or setting("THERA_INVITATION") or "").strip()
        self._saved = SavedTokens(connection.addresses) if remember else None
        self._unsaved_token = new_token()
        self._refused: set[str] = set()
        self._looked = False
        self._lock = asyncio.Lock()

    @property
    def _name(self) -> str:
        return self._chosen_name or self._default_name

    async def recognise(self) -> str | None:
        """The token, if the client has one that works. This never registers."""
        if not self._looked:
            async with self._lock:
                if not self._looked:
                    await self._look()
                    self._looked = True
        return self.token

    async def sign_in(self) -> Player:
        await self.recognise()
        if self.player is None:
            async with self._lock:
                return self.player or await self._register()
        return self.player

    async def replace_token(self) -> str:
        player = await self.sign_in()
        async with self._lock:
            token = self._saved.successor(self._name) if self._saved else new_token()
            try:
                await self._connection.call(
                    lambda node: node.players.ReplaceToken,
                    ReplaceTokenRequest(token=token),
                    self.token,
                )
            except TheraError as error:
                # An earlier try may have worked, and its answer been lost.
                if error.reason != "BAD_TOKEN" or not await self._owner(token):
                    raise
            if self._saved and self.token:
                self._saved.supersede(self.token, token)
            self._become(player, token)
        return token

    async def _look(self) -> None:
        if token := self._given_token:
            token = token.strip()
            owner = await self._owner(token) if TOKEN.fullmatch(token) else None
            if owner is None:
                message = "The server does not know this token: check THERA_TOKEN, or unset it."
                raise TheraError("BAD_TOKEN", message)
            if not self._name_overrides_token or owner.name.lower() == self._name.lower():
                self._chosen_name = owner.name
                if self._saved and token not in self._saved.find(owner.name):
                    self._saved = None  # A token that was given, and never saved, is not saved now.
                self._become(owner, token)
                return
        for token in self._saved.find(self._name) if self._saved else ():
            if owner := await self._owner(token):
                self._become(owner, token)
                return

    async def _owner(self, token: str) -> Player | None:
        try:
            response = await self._connection.call(
                lambda node: node.players.GetPlayer, GetPlayerRequest(), token
            )
        except TheraError as error:
            if error.reason == "BAD_TOKEN":
                self._refused.add(token)
                return None
            raise
        return response.player

    async def _register(self) -> Player:
        if not _NAME.fullmatch(self._name):
            raise TheraError(
                "BAD_NAME",
                f"A name is 1 to {_LONGEST_NAME} ASCII letters, digits, '.', '_' or '-', "
                f"and starts with a letter or digit; {self._name[:40]!r} is not.",
            )
        token = self._saved.first(self._name) if self._saved else self._unsaved_token
        try:
            player = await self._register_as(self._name, token)
        except TheraError as error:
            if error.reason == "BAD_TOKEN" and self._saved and await self._owner_token():
                # The host has ended this bot's saved token, and its owner takes it back.
                token = self._saved.successor(self._name)
                player = await self._register_as(self._name, token)
            elif error.reason == "NAME_TAKEN" and not self._chosen_name:
                # Logins are often shared. The suffix is the same for every process with this token.
                suffix = hashlib.sha256(f"name {token}".encode()).hexdigest()[:4]
                name = f"{self._name[: _LONGEST_NAME - 5]}-{suffix}"
                player = await self._register_as(name, token)
                log.warning("The name %s is taken, so you are %s.", self._name, player.name)
            else:
                raise
        self._become(player, token)
        may_own = not player.owner and (self._invitation or not self._is_bot)
        if self._saved and may_own and self._name.lower() != own_name().lower():
            self._saved.confirm(_OWNER, token, self._refused)
        return player

    async def _owner_token(self) -> str:
        """The token of the player who is to own a new player. Empty if there is none."""
        if self._throwaway_of:
            await self._throwaway_of.sign_in()
            return self._throwaway_of.token or ""
        if not (self._is_bot and self._saved):
            return ""
        names = filter(None, [setting("THERA_NAME"), own_name(), _OWNER])
        saved = [token for name in names for token in self._saved.find(name)]
        for token in filter(None, [self._given_token, *saved]):
            if await self._owner(token.strip()):
                return token.strip()
        return ""

    async def _register_as(self, name: str, token: str) -> Player:
        request = RegisterRequest(
            name=name,
            token=token,
            invitation_code=self._invitation,
            owner_token=await self._owner_token(),
            throwaway=self._throwaway_of is not None,
        )
        try:
            response = await self._connection.call(lambda node: node.players.Register, request)
        except TheraError as error:
            advice = {
                "NAME_TAKEN": "Set a name with --name, or give this one's token as THERA_TOKEN.",
                "INVITATION_NEEDED": (
                    "Give the code with --invitation or THERA_INVITATION, or the name that you have"
                    " registered with --name."
                ),
            }.get(error.reason)
            if advice is None:
                raise
            raise TheraError(error.reason, f"{error.message} {advice}") from None
        return response.player

    def _become(self, player: Player, token: str) -> None:
        self.player, self.token = player, token
        if self._saved:
            self._saved.confirm(self._name, token, self._refused)
            self._saved.confirm(player.name, token, self._refused)
