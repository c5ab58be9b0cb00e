"""One match of the bot that is checked, against seats that play at random, and how it went."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from thera.v1.match_pb2 import TimeControl, Update
from thera_arena.check.relay import Relay
from thera_arena.organiser import DidNotConnect, Organiser, Player
from thera_arena.plan import REMOTE, ArenaError
from thera_arena.progress import notice
from thera_arena.sandboxed import BuiltBot, DoesNotPlay
from thera_arena.supervised_match import Forfeit, SupervisedMatch
from thera_bot_host.sandbox.cores import claim_core
from thera_bot_host.worker import Job
from thera_client import Client, TheraError
from thera_client.errors import unless_overtaken
from thera_client.thoughts import annotate
from thera_contests.causes import Cause
from thera_games.game import GameError, Rules
from thera_games.records import Record

RivalTurn: TypeAlias = Callable[[Client, Update], Awaitable[None]]
"""Takes a turn for one of the bot's rivals."""


@dataclass(frozen=True)
class Failure:
    cause: str
    sentence: str
    output: Sequence[str] = ()
    """The end of the bot's error output."""
    record: Record | None = None
    """With the fault, if the match got going."""


class Declined(Exception):
    """The bot's terms do not fit the match."""


async def act_at_random(rival: Client, update: Update) -> None:
    await unless_overtaken(
        rival.act(update.match_id, update.version, random.choice(update.legal.ids))
    )


class Sparring:
    """Plays matches with the bot, any number at once. A local bot is one process."""

    def __init__(self, organiser: Organiser, spec: str, think: float, relay: Relay | None) -> None:
        """A local bot reaches the server through the relay. A remote one has none."""
        self.player = Player(spec.removeprefix(REMOTE))
        self.relay = relay
        self.under_way = 0
        self.most_at_once = 0
        self._organiser = organiser
        self._job = Job(spec, None, organiser.name, think, None)
        self._rivals: list[Client] = []

    async def bring_online(self) -> None:
        """Starts the bot afresh if its process has gone. Raises `ArenaError` if it is absent."""
        organiser, name, process = self._organiser, self.player.name, self.player.process
        if self.relay is None:
            await organiser.client.get_player(name)
            if not await organiser.comes_online(name, organiser.wait):
                raise ArenaError(f"The player {name} is not online: start the bot first.")
        elif process is None or process.is_ending:
            client = await organiser.register(self._job.bot)
            try:
                self.player = await organiser.launch(self._job, client, server=self.relay.address)
            except DidNotConnect as failure:
                raise explained(failure) from None

    async def close(self) -> None:
        if self.player.process:
            await self.player.process.stop()

    async def recruit(self, rivals: int) -> None:
        while len(self._rivals) < rivals:
            self._rivals.append(await self._organiser.register("rival"))

    async def play(
        self, rules: Rules, seat: int, clock: TimeControl, first_turn: RivalTurn = act_at_random
    ) -> Failure | None:
        """`first_turn` takes the first turn that any rival has. Raises `Declined`."""
        rivals, script = self._rivals[: rules.seats - 1], iter([first_turn])
        players = [Player((await rival.sign_in()).name) for rival in rivals]
        players.insert(seat, self.player)
        match = SupervisedMatch(self._organiser, players, lambda _: self.under_way > 0)
        async with match.created(rules, clock):
            tasks = [asyncio.create_task(_play_rival(each, match.id, script)) for each in rivals]
            following = asyncio.create_task(self._follow(match, seat))
            try:
                for finished in asyncio.as_completed([following, *tasks]):
                    await finished
                    if following.done():
                        break
            finally:
                for task in (following, *tasks):
                    task.cancel()
                await asyncio.gather(following, *tasks, return_exceptions=True)
        forfeit = following.result()
        if forfeit is None:
            return None
        for rival in rivals:
            with suppress(TheraError):  # The match may be over, or the rival out of it.
                await rival.resign(match.id)
        return await self._failure(match, forfeit)

    async def _follow(self, match: SupervisedMatch, seat: int) -> Forfeit | None:
        """Returns when the match ends, or the bot has failed in it."""
        forfeits = await match.fill()
        self.under_way += bool(match.first_version)
        self.most_at_once = max(self.most_at_once, self.under_way)
        try:
            while forfeits := forfeits or await match.next_forfeits():
                if own := [each for each in forfeits if each.seat == seat]:
                    return own[0]
                if forfeits.pop().stopped_match:
                    raise ArenaError(f"Match {match.id} was aborted, through no fault of the bot.")
        finally:
            self.under_way -= bool(match.first_version)
        return None if match.first_version else Forfeit(seat, Cause.ABSENT)

    async def _failure(self, match: SupervisedMatch, forfeit: Forfeit) -> Failure:
        if forfeit.cause is Cause.DECLINED:
            raise Declined
        turn, process = forfeit.turn, self.player.process
        output = process.take_tail() if process else ()
        if turn is None:
            return Failure(forfeit.cause, "", output)
        record = None
        with suppress(TheraError, GameError):
            record = annotate(await match.feed.record(), match.first_version, [turn])
            players = [f"rival {seat}" for seat in range(record.rules.seats)]
            players[forfeit.seat] = self._job.bot
            record = replace(record, extra={**record.extra, "players": players})
        return Failure(turn.cause or forfeit.cause, turn.message, output, record)


class SandboxedSparring(Sparring):
    """Gives the bot a new sandbox for each match, so it plays one match at a time."""

    def __init__(self, organiser: Organiser, spec: str, think: float, bot: BuiltBot) -> None:
        super().__init__(organiser, spec, think, None)
        self._bot = bot

    async def bring_online(self) -> None:
        """It comes online for each match."""

    async def play(
        self, rules: Rules, seat: int, clock: TimeControl, first_turn: RivalTurn = act_at_random
    ) -> Failure | None:
        client = await self._organiser.register(self._job.bot)
        try:
            with claim_core() as core:
                async with self._bot.seated(client, rules, core, self._job.think) as self.player:
                    return await super().play(rules, seat, clock, first_turn)
        except DoesNotPlay:
            raise Declined from None
        except DidNotConnect as failure:
            raise explained(failure) from None


def explained(failure: DidNotConnect) -> ArenaError:
    """Shows the bot's last output, and gives the error that ends the check."""
    if failure.output:
        notice("The bot's last output:", failure.output)
    return ArenaError(f"The bot {failure.predicate}.")


async def _play_rival(rival: Client, match_id: str, script: Iterator[RivalTurn]) -> None:
    await unless_overtaken(rival.join_match(match_id))
    async with aclosing(rival.watch(match_id)) as updates:
        async for update in updates:
            if update.HasField("legal"):
                await next(script, act_at_random)(rival, update)
