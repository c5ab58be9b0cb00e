"""Keeping a bot online: one Play stream, for all its matches."""

import asyncio
import inspect
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from grpc.aio import AioRpcError, StreamStreamCall

from thera.v1 import error_pb2
from thera.v1.match_pb2 import Update
from thera.v1.match_service_pb2 import PlayRequest, PlayResponse, Terms
from thera_client.bot import Bot, prepare
from thera_client.client import Client
from thera_client.connection.channels import Retry, StreamEnding, bearer, log
from thera_client.loop import in_daemon_thread
from thera_client.runner.game_versions import warn_of_other_versions
from thera_client.runner.matches import BotMatches
from thera_client.thoughts import Thought
from thera_system.text import printable

PlayCall: TypeAlias = "StreamStreamCall[PlayRequest, PlayResponse]"

_LARGEST_BATCH = 64
"""The server can be at work on one request while the bot chooses the actions of the next."""


class Runner:
    """Plays a bot's matches as the client's player.

    `think` is the most that `turn.budget` offers for one action. `on_end` gets the last update of
    each match that the runner saw under way, and `on_thought` the time and the note of each turn.
    With `serial`, the bot has one turn at a time, however many matches it is in.
    """

    def __init__(
        self,
        client: Client,
        bot: type[Bot],
        *,
        terms: Terms | None = None,
        think: float = 1.0,
        on_end: Callable[[Update], object] | None = None,
        on_thought: Callable[[Thought], object] | None = None,
        serial: bool = False,
    ) -> None:
        if not (isinstance(bot, type) and issubclass(bot, Bot)) or inspect.isabstract(bot):
            raise TypeError(f"A runner takes a subclass of Bot that has `choose`, not {bot!r}.")
        self.online = asyncio.Event()
        """Set while the server has the bot's terms."""
        self._client = client
        self._bot = bot
        self._terms = Terms()
        self._terms.CopyFrom(terms or Terms())
        if not self._terms.games:
            self._terms.games.extend([bot.games] if isinstance(bot.games, str) else bot.games)
        self._new_matches = partial(BotMatches, client, bot, think, on_end, on_thought, serial)
        self._matches: BotMatches | None = None

    @property
    def match_ids(self) -> frozenset[str]:
        """The matches that the bot is in."""
        return frozenset(self._matches.by_id if self._matches else ())

    async def run(self) -> None:
        """Play until cancelled. Raises `TheraError` when reconnecting would not help."""
        player = await self._client.sign_in()
        await in_daemon_thread(partial(prepare, self._bot))
        connection = self._client._connection
        retry = Retry(connection)
        self._matches = matches = self._new_matches()
        matches.spawn(self._announce(player.name))
        try:
            while True:
                node = connection.node
                call = node.matches.Play(metadata=bearer(self._client.token))
                ending = StreamEnding(call)
                try:
                    await self._play(call, matches, retry)
                except AioRpcError as error:
                    await retry.after(ending.explain(error), node)
                else:
                    await retry.pause(node, "", "")
        finally:
            await matches.close()

    async def _announce(self, name: str) -> None:
        await self.online.wait()
        log.info("%s is online at %s.", printable(name), self._client.server)
        named = [*self._terms.games, *(seek.rules.game for seek in self._terms.seeks)]
        await warn_of_other_versions(self._client, named)

    async def _play(self, call: PlayCall, matches: BotMatches, retry: Retry) -> None:
        matches.expect_new_stream()
        tasks = [asyncio.create_task(self._send(call, matches))]
        try:
            async for response in call:
                if not self.online.is_set():
                    retry.succeeded()
                    self.online.set()
                    tasks.append(asyncio.create_task(matches.ask_after_unheard()))
                received = time.monotonic()
                for update in response.updates:
                    matches.updated(update, received)
                for refusal in response.refusals:
                    if refusal.reason == error_pb2.ERROR_REASON_VERSION_AHEAD:
                        return  # The store lost its newest events. A new stream brings the rest.
                    matches.refused(refusal)
        finally:
            self.online.clear()
            call.cancel()
            for task in tasks:
                task.cancel()

    async def _send(self, call: PlayCall, matches: BotMatches) -> None:
        with suppress(AioRpcError, asyncio.InvalidStateError):  # the reader learns why
            await call.write(PlayRequest(terms=self._terms))
            while True:
                request = PlayRequest()
                add = request.actions.add
                for turn in await matches.take_answers(_LARGEST_BATCH):
                    add(match_id=turn.match.match_id, version=turn.version, action_id=turn.answer)
                await call.write(request)
