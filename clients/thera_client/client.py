"""Every call of the protocol, with identity, retries and resumption taken care of."""

import operator
import os
import secrets
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Self

from thera.v1 import game_pb2, lobby_pb2, player_pb2
from thera.v1 import match_service_pb2 as service
from thera.v1.match_pb2 import (
    MATCH_STATUS_UNSPECIFIED,
    LegalForms,
    Match,
    MatchStatus,
    TimeControl,
    Update,
)
from thera_client.bot import Choice
from thera_client.calls import watching
from thera_client.calls.reports import ReportStream
from thera_client.calls.submissions import SubmissionClient
from thera_client.calls.tournaments import TournamentClient
from thera_client.connection.addresses import DEFAULT_SERVER, parse_addresses
from thera_client.connection.channels import Connection
from thera_client.connection.identity import Identity, setting
from thera_client.connection.tokens import new_token
from thera_client.messages import as_clock, as_rules, is_over, make_seek
from thera_games import wire
from thera_games.game import Deal, Game, Rules
from thera_games.generic.described import DescribedGame
from thera_games.parts import BUILT_IN
from thera_games.registry import find_game, no_such_game
from thera_games.text import tidy

_HINT_SECONDS = 60
_SEEK_LEASE_MS = 5000
"""How long the server keeps a seek whose connection has died, and so cannot cancel it."""


class Client(TournamentClient, SubmissionClient):
    """One player's connection to a server. Use it as `async with Client() as client:`.

    A setting that is left out comes from THERA_SERVER, THERA_NAME, THERA_TOKEN, THERA_CA or
    THERA_INVITATION. With no token, the first call that needs one registers, and saves the token.
    With no name, that is the user's login, followed by the `role`, if any, as in `ada-greedy`.
    A client with a role is a bot: it registers as belonging to the user's own player, if there is
    one. With `throwaway_of`, it registers as that client's bot for one run.
    With `remember=False` the client takes no name or token from the environment or from files, and
    saves none. Once a server has answered, calls are retried for `patience` seconds, and streams
    for good.
    """

    def __init__(
        self,
        server: str | Sequence[str] | None = None,
        *,
        name: str | None = None,
        token: str | None = None,
        ca: str | os.PathLike[str] | None = None,
        invitation: str | None = None,
        role: str = "",
        remember: bool = True,
        throwaway_of: "Client | None" = None,
        patience: float = 30.0,
    ) -> None:
        server = server or setting("THERA_SERVER") or DEFAULT_SERVER
        addresses = parse_addresses(server if isinstance(server, str) else ",".join(server))
        ca = ca or setting("THERA_CA")
        self._connection = Connection(addresses, Path(ca) if ca else None, patience)
        if throwaway_of:
            self._connection.has_answered = throwaway_of._connection.has_answered
        self._identity = Identity(
            self._connection,
            name,
            token,
            invitation,
            role,
            remember,
            throwaway_of._identity if throwaway_of else None,
        )
        self._reports = ReportStream(self._connection, self._token)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._reports.close()
        await self._connection.close()

    @property
    def server(self) -> str:
        """The addresses, as THERA_SERVER would give them."""
        return ",".join(map(str, self._connection.addresses))

    @property
    def connected(self) -> bool:
        """False from a break until the server next answers."""
        return self._connection.connected

    def lost_touch_since(self, moment: float) -> bool:
        """Whether a break has lasted beyond that `time.monotonic()`."""
        return not self.connected or self._connection.reconnected_at > moment

    @property
    def token(self) -> str | None:
        """The player's token, once signed in."""
        return self._identity.token

    # Players

    async def sign_in(self) -> player_pb2.Player:
        """Who this client is. Registers if need be, as do all calls that need a token."""
        return await self._identity.sign_in()

    async def signed_in_as(self) -> player_pb2.Player | None:
        """Who this client is, if it has a token already. This never registers."""
        await self._identity.recognise()
        return self._identity.player

    async def replace_token(self) -> str:
        """Make, save and return a new token. The old one stops working."""
        return await self._identity.replace_token()

    async def create_app_token(self, app: str) -> str:
        """A further token, with which an app can play as this player, and do nothing else."""
        request = player_pb2.CreateAppTokenRequest(app=app, token=new_token())
        return (await self._write(lambda node: node.players.CreateAppToken, request)).token

    async def list_app_tokens(self) -> list[player_pb2.AppToken]:
        request = player_pb2.ListAppTokensRequest()
        return list((await self._write(lambda n: n.players.ListAppTokens, request)).app_tokens)

    async def revoke_app_token(self, app: str) -> None:
        request = player_pb2.RevokeAppTokenRequest(app=app)
        await self._write(lambda node: node.players.RevokeAppToken, request)

    async def get_player(self, name: str) -> player_pb2.Player:
        request = player_pb2.GetPlayerRequest(name=name)
        return (await self._read(lambda node: node.players.GetPlayer, request)).player

    async def list_bots(self, owner: str) -> list[str]:
        """The names of the bots that belong to a player."""
        request = player_pb2.GetPlayerRequest(name=owner)
        return list((await self._read(lambda node: node.players.GetPlayer, request)).bots)

    # Before a match

    async def create_match(
        self,
        rules: Rules | str,
        players: Sequence[str | None] = (),
        *,
        clock: TimeControl | str | None = None,
        rated: bool = False,
        invite_only: bool = False,
        deal: Deal | None = None,
    ) -> service.CreateMatchResponse:
        """Create a match. The response has its `match` and its `invitation_code`.

        `players` has one entry a seat: one's own name, a name to challenge, or None for an open
        seat. If it is empty, the creator has seat 0 and the others are open.
        """
        request = await self._creation(rules, players, clock, rated, invite_only, deal)
        return await self._write(lambda node: node.matches.CreateMatch, request)

    async def run_match(
        self,
        rules: Rules | str,
        players: Sequence[str | None] = (),
        *,
        clock: TimeControl | str | None = None,
        rated: bool = False,
        invite_only: bool = False,
        deal: Deal | None = None,
    ) -> AsyncGenerator[service.MatchReport, None]:
        """Create a match as `create_match` does, and yield reports of it, whatever breaks.

        A report has the `update` of an event that is not an action, or of the last event. The last
        has the `record`. Matches that run at once share a stream, which makes each far cheaper.
        """
        request = await self._creation(rules, players, clock, rated, invite_only, deal)
        async with aclosing(self._reports.run(request)) as reports:
            async for report in reports:
                yield report

    async def _creation(
        self,
        rules: Rules | str,
        players: Sequence[str | None],
        clock: TimeControl | str | None,
        rated: bool,
        invite_only: bool,
        deal: Deal | None,
    ) -> service.CreateMatchRequest:
        me = (await self.sign_in()).name.lower()
        if isinstance(rules, str):
            rules = (await self.get_game(rules)).rules(len(players) or None)
        request = service.CreateMatchRequest(
            request_id=secrets.token_hex(16),
            rules=wire.rules_to_proto(rules),
            time_control=as_clock(clock),
            rated=rated,
            invite_only=invite_only,
            deal=wire.deal_to_proto(await self.get_game(rules.game), deal) if deal else None,
        )
        for player in players:
            if player and player.lower() == me:
                request.seats.add(creator=True)
            else:
                request.seats.add(player=player or None)
        return request

    async def join_match(
        self, match_id: str, *, seat: int | None = None, code: str = ""
    ) -> service.JoinMatchResponse:
        """Take a seat, which also accepts a challenge. The response has the `match` and `seat`."""
        request = service.JoinMatchRequest(match_id=match_id, seat=seat, invitation_code=code)
        return await self._write(lambda node: node.matches.JoinMatch, request)

    async def leave_match(self, match_id: str) -> None:
        """Give up a seat before the start. If the creator leaves, the match is aborted."""
        request = service.LeaveMatchRequest(match_id=match_id)
        await self._write(lambda node: node.matches.LeaveMatch, request)

    async def decline_match(self, match_id: str) -> None:
        request = service.DeclineMatchRequest(match_id=match_id)
        await self._write(lambda node: node.matches.DeclineMatch, request)

    async def rematch(self, match_id: str) -> Match:
        """Offer a rematch, or accept the one on offer."""
        request = service.RematchRequest(match_id=match_id)
        return (await self._write(lambda node: node.matches.Rematch, request)).match

    async def seek(
        self, rules: Rules | str, *, clock: TimeControl | str | None = None, rated: bool = False
    ) -> Match:
        """Wait to be paired. Cancelling the wait ends the seek."""
        await self.sign_in()
        if isinstance(rules, str):
            rules = (await self.get_game(rules)).rules()
        request = lobby_pb2.SeekMatchRequest(
            request_id=secrets.token_hex(16),
            seek=make_seek(rules, clock=clock, rated=rated),
            lease_ms=_SEEK_LEASE_MS,
        )
        since = time.monotonic()
        while True:
            request.waited_ms = int(1000 * min(time.monotonic() - since, 3600))
            stream = self._connection.stream(lambda n: n.lobby.SeekMatch, request, self._token)
            async with aclosing(stream):
                async for response, _ in stream:
                    if response.HasField("match"):
                        return response.match

    # In a match

    async def get_match(
        self,
        match_id: str,
        *,
        code: str = "",
        notations: bool = False,
        actions: bool = False,
        text: bool = False,
    ) -> Update:
        """The newest update, with its `match`. With `text`, it has the board as text."""
        request = service.GetMatchRequest(
            match_id=match_id,
            invitation_code=code,
            legal_forms=LegalForms(notations=notations, actions=actions),
            text=text,
        )
        return (await self._read(lambda node: node.matches.GetMatch, request)).update

    async def get_invitation_code(self, match_id: str) -> str:
        """The code of one's own private match, while it has open seats. Otherwise empty."""
        request = service.GetMatchRequest(match_id=match_id)
        return (await self._read(lambda node: node.matches.GetMatch, request)).invitation_code

    async def watch(
        self,
        match_id: str,
        *,
        after_version: int = 0,
        code: str = "",
        notations: bool = False,
        actions: bool = False,
        text: bool = False,
    ) -> AsyncGenerator[Update, None]:
        """Each update after a version, once and in order, whatever breaks, until the last.

        If the server's store loses the newest events, a warning is logged and the next update is
        the match as it now stands, with its `match`. Its version may not be above the one before.
        """
        await self._identity.recognise()
        request = service.WatchMatchRequest(
            match_id=match_id,
            after_version=after_version,
            invitation_code=code,
            legal_forms=LegalForms(notations=notations, actions=actions),
            text=text,
        )
        async with aclosing(watching.watch(self._connection, request, self._token)) as updates:
            async for update in updates:
                yield update

    async def act(self, match_id: str, version: int, choice: Choice) -> int:
        """Answer the update of that version. Returns the version that the action made."""
        request = service.ActRequest(match_id=match_id, version=version)
        if isinstance(choice, str):
            request.notation = choice
        else:
            request.action_id = operator.index(getattr(choice, "id", choice))  # type: ignore[arg-type]
        return (await self._write(lambda node: node.matches.Act, request)).version

    async def resign(self, match_id: str, *, cause: str = "") -> int:
        """A bot that gives up through its own fault says so: `crashed`, `illegal` or `slow`."""
        request = service.ResignRequest(match_id=match_id, cause=cause)
        return (await self._write(lambda node: node.matches.Resign, request)).version

    async def take_back(self, match_id: str, version: int) -> int:
        """In a training match, undo one's last action. `version` is the last that one has seen."""
        request = service.TakeBackRequest(match_id=match_id, version=version)
        return (await self._write(lambda node: node.matches.TakeBack, request)).version

    async def hint(self, match_id: str) -> service.GetHintResponse:
        """In a training match, what the game's strongest bot would do now."""
        request = service.GetHintRequest(match_id=match_id)
        return await self._write(lambda node: node.matches.GetHint, request, _HINT_SECONDS)

    async def export_match(self, match_id: str, *, code: str = "") -> str:
        """The match's record, as one line of JSON."""
        request = service.ExportMatchRequest(match_id=match_id, invitation_code=code)
        return (await self._read(lambda node: node.matches.ExportMatch, request)).record

    # Lists

    async def watch_lobby(self) -> AsyncGenerator[list[Match], None]:
        """Stay online, and yield one's challenges and unfinished matches whenever they change."""
        async with aclosing(self._watch_lobby(with_turns=False)) as stream:
            async for pairs in stream:
                yield [match for match, _ in pairs]

    def watch_turns(self) -> AsyncGenerator[list[tuple[Match, lobby_pb2.MatchTurn | None]], None]:
        """As `watch_lobby`, with the latest news of whose turn it is in each match under way."""
        return self._watch_lobby(with_turns=True)

    async def _watch_lobby(
        self, *, with_turns: bool
    ) -> AsyncGenerator[list[tuple[Match, lobby_pb2.MatchTurn | None]], None]:
        await self.sign_in()
        request = lobby_pb2.WatchLobbyRequest(turns=with_turns)
        matches: dict[str, Match] = {}
        turns: dict[str, lobby_pb2.MatchTurn] = {}
        stream = self._connection.stream(lambda n: n.lobby.WatchLobby, request, self._token)
        async with aclosing(stream):
            async for response, first in stream:
                known = ({} if first else matches) | {each.id: each for each in response.matches}
                matches = {key: each for key, each in known.items() if not is_over(each)}
                turns |= {turn.match_id: turn for turn in response.turns}
                turns = {key: turn for key, turn in turns.items() if key in matches}
                yield [(match, turns.get(key)) for key, match in matches.items()]

    async def watch_updates(
        self, *, cursor: str = "", notations: bool = False, text: bool = False
    ) -> AsyncGenerator[lobby_pb2.WatchLobbyResponse, None]:
        """Stay online, and yield each `update` of all one's matches once, whatever breaks.

        Each response has the `cursor` from which a later call can go on. One that is the first of
        a connection, or that reports a `gap`, has no update.
        """
        await self.sign_in()
        request = lobby_pb2.WatchLobbyRequest(
            updates=True, cursor=cursor, legal_forms=LegalForms(notations=notations), text=text
        )
        stream = self._connection.stream(lambda n: n.lobby.WatchLobby, request, self._token)
        async with aclosing(stream):
            async for response, _ in stream:
                request.cursor = response.cursor
                yield response

    async def get_rating(self, rules: Rules | str, player: str) -> lobby_pb2.Rating | None:
        """A player's row of a ladder, if they have one."""
        request = lobby_pb2.ListRatingsRequest(
            rules=wire.rules_to_proto(as_rules(rules)), player=player, page_size=1
        )
        page = await self._read(lambda node: node.lobby.ListRatings, request)
        return page.player_rating if page.HasField("player_rating") else None

    def list_games(self) -> AsyncGenerator[game_pb2.Game, None]:
        request = game_pb2.ListGamesRequest()
        return self._list(lambda node: node.games.ListGames, request, lambda page: page.games)

    async def get_games(self) -> list[Game]:
        """The server's games. A generic one is only described: it need not be installed here."""
        return [
            DescribedGame(each) if each.generic else find_game(each.name)
            async for each in self.list_games()
            if each.generic or each.name in BUILT_IN
        ]

    async def get_game(self, name: str) -> Game:
        """A built-in game, or else one of `get_games`. Raises `BadRules` if there is none."""
        if tidy(name) in BUILT_IN:
            return find_game(name)
        games = {game.name: game for game in await self.get_games()}
        if (game := games.get(tidy(name))) is None:
            raise no_such_game(name, games)
        return game

    def list_matches(
        self,
        *,
        game: str = "",
        status: MatchStatus.ValueType = MATCH_STATUS_UNSPECIFIED,
        player: str = "",
        limit: int | None = None,
    ) -> AsyncGenerator[Match, None]:
        """Newest first. Pages are fetched as they are needed."""
        request = service.ListMatchesRequest(game=game, status=status, player=player)
        return self._list(lambda n: n.matches.ListMatches, request, lambda p: p.matches, limit)

    def list_online_players(
        self, *, limit: int | None = None
    ) -> AsyncGenerator[lobby_pb2.OnlinePlayer, None]:
        request = lobby_pb2.ListOnlinePlayersRequest()
        return self._list(lambda n: n.lobby.ListOnlinePlayers, request, lambda p: p.players, limit)

    def list_ladders(self, *, player: str = "") -> AsyncGenerator[lobby_pb2.Ladder, None]:
        """Those on which anyone, or that player, is rated. The largest come first."""
        request = lobby_pb2.ListLaddersRequest(player=player)
        return self._list(lambda n: n.lobby.ListLadders, request, lambda p: p.ladders)

    def list_ratings(
        self, rules: Rules | str, *, limit: int | None = None
    ) -> AsyncGenerator[lobby_pb2.Rating, None]:
        """The ladder of a rule set, best first."""
        request = lobby_pb2.ListRatingsRequest(rules=wire.rules_to_proto(as_rules(rules)))
        return self._list(lambda n: n.lobby.ListRatings, request, lambda p: p.ratings, limit)
