"""The tools of `thera mcp`. A tool's docstring is what the assistant reads about it."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from functools import wraps
from importlib.metadata import version
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from thera.v1.match_pb2 import MATCH_STATUS_WAITING, Match, Update
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.match_access import read_match_access
from thera_cli.terminal import joining, wording
from thera_client import Client, TheraError, is_over
from thera_client.briefing import ServerBriefings
from thera_client.errors import OVERTAKEN
from thera_games import boards, endings
from thera_games.game import GameError
from thera_games.match_request import Clock, MatchRequest
from thera_games.text import listed

_LONGEST_WAIT = 40
_LONGEST_CALL = 55
"""Seconds. Clients commonly give a call up after 60."""
_MOST_LISTED = 30
_REFUSED = {"ILLEGAL_ACTION", "UNREADABLE_ACTION"}
_INSTRUCTIONS = (
    "Play turn-based board games on a Thera server. Get into a match with start_match or "
    "join_match. Then call wait_for_turn and act, again and again, until the match is over."
)

MatchId = Annotated[str, Field(description="A match's id, or its link.")]


def mcp_server(client: Client) -> MCPServer:
    server = MCPServer(
        "thera", instructions=_INSTRUCTIONS, version=version("thera"), log_level="WARNING"
    )
    tools = _Tools(client)
    reading: list[Callable[..., Awaitable[str]]] = [
        tools.list_games,
        tools.read_rules,
        tools.see_lobby,
        tools.see_match,
        tools.wait_for_turn,
    ]
    for tool in (*reading, tools.start_match, tools.join_match, tools.act, tools.resign):
        hints = ToolAnnotations(
            read_only_hint=tool in reading, destructive_hint=tool == tools.resign
        )
        server.add_tool(
            _explaining(tool),
            description=inspect.getdoc(tool),
            annotations=hints,
            structured_output=False,
        )
    return server


def _explaining(tool: Callable[..., Awaitable[str]]) -> Callable[..., Awaitable[str]]:
    """The SDK passes on the words of a `ToolError`, and of no other exception."""

    @wraps(tool)
    async def call(**arguments: object) -> str:
        try:
            async with asyncio.timeout(_LONGEST_CALL):
                return await tool(**arguments)
        except (CommandError, GameError, TheraError) as error:
            raise ToolError(str(error)) from None
        except TimeoutError:
            raise ToolError("The server does not answer. Look before you try again.") from None

    return call


class _Tools:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._briefings: dict[str, ServerBriefings] = {}
        self._shown: dict[str, int] = {}
        """By match, the version that the assistant saw last."""

    async def list_games(self) -> str:
        """List the games, with the seats and options that start_match takes."""
        lines = []
        async for game in self._client.list_games():
            seats = listed(map(str, game.seat_counts), "or")
            lines.append(f"{game.name}, for {seats} seats: {game.summary}")
            lines += [
                f"  {each.name}: {listed(each.values, 'or')}, by default {each.default_value}. "
                f"{each.description}"
                for each in game.options
            ]
        return "\n".join(lines)

    async def read_rules(self, game: str) -> str:
        """Read a game's rules, and how its actions are written."""
        found = await self._client.get_game(game)
        return boards.guide(found) or found.summary

    async def see_lobby(self) -> str:
        """See who is online, your own matches and challenges, and the matches that you may join."""
        client, me = self._client, (await self._client.sign_in()).name
        async with aclosing(client.watch_lobby()) as lobby:
            own = await anext(lobby)
        waiting = client.list_matches(status=MATCH_STATUS_WAITING, limit=_MOST_LISTED)
        sections = {
            "Online": [
                f"{each.player.name} ({wording.kind(each)})"
                async for each in client.list_online_players(limit=_MOST_LISTED)
                if each.player.name != me
            ],
            "Challenges to you": [_heading(m) for m in own if joining.is_challenge(m, me)],
            "Your matches": [_heading(m) for m in own if not joining.is_challenge(m, me)],
            "Open matches": [
                _heading(match)
                async for match in waiting
                if any(not (seat.player or seat.reserved_for) for seat in match.seats)
                and all(seat.player != me for seat in match.seats)
            ],
        }
        parts = ("\n".join([f"{title}:", *(rows or ["none"])]) for title, rows in sections.items())
        return "\n\n".join([f"You are {me}.", *parts])

    async def start_match(
        self,
        game: str,
        against: Annotated[
            tuple[str, ...], Field(description="Whom to challenge. Other seats are open to anyone.")
        ] = (),
        seats: Annotated[int | None, Field(description="By default, the fewest.")] = None,
        seat: Annotated[int, Field(ge=0, description="Your seat, from 0.")] = 0,
        options: dict[str, str | int | bool] | None = None,
        clock: Annotated[str, Field(description="Such as 30m+10s or 5m/turn.")] = "none",
    ) -> str:
        """Start an unrated match, and take a seat in it."""
        seats = seats or (1 + len(against) if len(against) > 1 else None)
        words = {name: str(value) for name, value in (options or {}).items()}
        rules = (await self._client.get_game(game)).rules(seats, words)
        request = MatchRequest(rules, Clock.of(flags.parse_clock(clock)))
        access = await joining.create(self._client, request, against, seat)
        return await self._show(access.match_id)

    async def join_match(
        self, match: MatchId, code: Annotated[str, Field(description="If it is invite-only.")] = ""
    ) -> str:
        """Accept a challenge, or take a free seat."""
        access = await joining.take_seat(self._client, read_match_access(match, code))
        return await self._show(access.match_id)

    async def see_match(self, match: MatchId) -> str:
        """See a match's rules, the actions so far, the board and your legal actions."""
        return await self._show(read_match_access(match).match_id, with_guide=True)

    async def wait_for_turn(
        self,
        match: MatchId,
        seconds: Annotated[float, Field(ge=0, description=f"At most {_LONGEST_WAIT} count.")] = 25,
    ) -> str:
        """Wait until it is your turn or the match is over, and see it. Call again if need be."""
        match_id = read_match_access(match).match_id
        update = await self._client.get_match(match_id)
        if not _needs_attention(update):
            updates = self._client.watch(match_id, after_version=update.version)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(seconds, _LONGEST_WAIT)), aclosing(updates):
                    async for update in updates:
                        if _needs_attention(update):
                            break
        return await self._show_if_due(match_id)

    async def act(
        self,
        match: MatchId,
        action: Annotated[str | int, Field(description="One of your legal actions, as listed.")],
    ) -> str:
        """Take one action. An illegal one costs nothing: the error says why, and you try again."""
        match_id = read_match_access(match).match_id
        seen = self._shown.get(match_id) or (await self._client.get_match(match_id)).version
        try:
            await self._client.act(match_id, seen, str(action))
        except TheraError as error:
            if error.reason in _REFUSED:
                legal = (await self._client.get_match(match_id, notations=True)).legal.notations
                raise ToolError("\n".join([f"{error} Your legal actions:", *legal])) from None
            if error.reason in OVERTAKEN:
                now = await self._show(match_id)
                raise ToolError(f"Nothing was played: this is the match now.\n\n{now}") from None
            raise
        return f"You played {action}. {await self._show_if_due(match_id)}"

    async def resign(self, match: MatchId) -> str:
        """Resign a match, which loses it. If it has not started, leave it or decline it."""
        client, match_id = self._client, read_match_access(match).match_id
        me, update = (await client.sign_in()).name, await client.get_match(match_id)
        if update.status != MATCH_STATUS_WAITING:
            await client.resign(match_id)
        elif joining.is_challenge(update.match, me):
            await client.decline_match(match_id)
        else:
            await client.leave_match(match_id)
        return f"You are out of match {match_id}."

    async def _show_if_due(self, match_id: str) -> str:
        """A board on which the assistant cannot act would only fill its context."""
        update = await self._client.get_match(match_id)
        if _needs_attention(update):
            return await self._show(match_id)
        if match_id in self._shown:
            self._shown[match_id] = update.version
        return _standing(update)

    async def _show(self, match_id: str, *, with_guide: bool = False) -> str:
        briefings = self._briefings.setdefault(match_id, ServerBriefings(self._client, match_id))
        briefing, update = await briefings.newest()
        text = briefing if with_guide or match_id not in self._shown else briefing.without_guide()
        self._shown[match_id] = update.version
        return f"{_heading(update.match)}\n\n{text}\n\n{_standing(update)}"


def _needs_attention(update: Update) -> bool:
    return update.HasField("legal") or is_over(update)


def _heading(match: Match) -> str:
    players = " against ".join(wording.names(match))
    return f"Match {match.id}: {wording.game_of(match)}, {wording.terms(match)}; {players}."


def _standing(update: Update) -> str:
    """How the match stands, and what to do next."""
    if is_over(update):
        return f"The match is over. {endings.sentence(update.match)}"
    if update.HasField("legal"):
        seconds = (update.due_ms - update.elapsed_ms) // 1000
        return f"It is your turn: call act within {seconds} s."
    if update.status == MATCH_STATUS_WAITING:
        return f"{wording.awaited(update.match)} Call wait_for_turn."
    return f"{wording.names(update.match)[update.to_move]} is to move. Call wait_for_turn."
