"""One match of the bot that is checked, against seats that play at random, and how it went."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from thera.v1 import match_pb2
from thera.v1.match_pb2 import TimeControl, Update
from thera_arena.check.subject import Subject
from thera_arena.plan import ArenaError
from thera_arena.venue import Venue
from thera_client import Client, TheraError, is_over
from thera_client.errors import unless_overtaken
from thera_client.thoughts import Thought, annotate
from thera_contests.causes import Cause
from thera_games.game import GameError, Rules
from thera_games.records import Record
from thera_system.processes import describe_exit

Twist: TypeAlias = Callable[[Client, Update], Awaitable[None]]
"""Has the first turn of the bot's rivals, and must take it."""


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


class Sparring:
    """Plays matches with the bot, any number at once."""

    def __init__(self, venue: Venue, subject: Subject) -> None:
        self.venue = venue
        self.subject = subject
        self.under_way = 0
        self.most_at_once = 0
        self._rivals: list[Client] = []

    async def recruit(self, rivals: int) -> None:
        while len(self._rivals) < rivals:
            self._rivals.append(await self.venue.register("rival"))

    async def play(
        self, rules: Rules, seat: int, clock: TimeControl, twist: Twist | None = None
    ) -> Failure | None:
        """Raises `Declined`."""
        rivals = self._rivals[: rules.seats - 1]
        names = [(await rival.sign_in()).name for rival in rivals]
        names.insert(seat, self.subject.name)
        created = await self.venue.organiser.create_match(rules, names, clock=clock)
        bout = _Bout(self, created.match.id, seat, twist)
        tasks = [asyncio.create_task(bout.take_seat(rival)) for rival in rivals]
        tasks.append(following := asyncio.create_task(bout.follow()))
        try:
            while not following.done():
                pending = [task for task in tasks if not task.done()]
                done, _ = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await bout.end(rivals)
        return await bout.failure()


async def act_at_random(rival: Client, update: Update) -> None:
    await unless_overtaken(
        rival.act(update.match_id, update.version, random.choice(update.legal.ids))
    )


class _Bout:
    def __init__(self, sparring: Sparring, match_id: str, seat: int, twist: Twist | None) -> None:
        self._sparring = sparring
        self._organiser = sparring.venue.organiser
        self._process = sparring.subject.process
        self._id = match_id
        self._seat = seat
        self._twist = twist
        self._latest = Update()
        self._turn = 0
        """The version of the bot's latest turn."""
        self._first_version = 0
        self._cause: Cause | None = None

    async def take_seat(self, rival: Client) -> None:
        await unless_overtaken(rival.join_match(self._id))
        async with aclosing(rival.watch(self._id)) as updates:
            async for update in updates:
                if update.HasField("legal"):
                    twist, self._twist = self._twist, None
                    await (twist or act_at_random)(rival, update)

    async def follow(self) -> None:
        """Until the match ends, or the bot has failed in it."""
        sparring = self._sparring
        watching = asyncio.create_task(self._watch())
        deadline = time.monotonic() + sparring.venue.wait
        try:
            while not watching.done():
                await asyncio.wait([watching], timeout=0.1)
                if sparring.under_way:  # It may be holding out until another match ends.
                    deadline = time.monotonic() + sparring.venue.wait
                if self._process and self._process.exit.done():
                    self._cause = Cause.CRASHED
                    return
                if not self._first_version and time.monotonic() > deadline:
                    self._cause = Cause.ABSENT
                    return
            watching.result()
        finally:
            watching.cancel()
            sparring.under_way -= bool(self._first_version)

    async def end(self, rivals: Sequence[Client]) -> None:
        """Leave nobody waiting in the match."""
        if is_over(self._latest):
            return
        with suppress(TheraError, TimeoutError):
            async with asyncio.timeout(3):
                await unless_overtaken(self._organiser.leave_match(self._id))
                for client in filter(None, (self._sparring.subject.client, *rivals)):
                    with suppress(TheraError):  # Its seat may be out already.
                        await client.resign(self._id)

    async def failure(self) -> Failure | None:
        process, cause = self._process, self._cause
        if cause is None:
            return None
        told = await process.failure(self._id) if process and cause != Cause.ABSENT else None
        message = told.message if told else ""
        if process and not told and process.exit.done():
            message = f"It {describe_exit(process.exit.result())}."
        told = told or Thought(self._id, self._turn, self._seat, 0, None, cause, message)
        assert told.cause
        return Failure(
            told.cause,
            message,
            process.child.take_tail() if process else (),
            await self._record(told) if self._turn else None,
        )

    async def _watch(self) -> None:
        async with aclosing(self._organiser.watch(self._id)) as updates:
            async for update in updates:
                self._hear(update)
                if self._cause:
                    return

    def _hear(self, update: Update) -> None:
        sparring, event = self._sparring, update.event
        self._latest = update
        if update.status == match_pb2.MATCH_STATUS_ACTIVE and not self._first_version:
            self._first_version = update.version
            sparring.under_way += 1
            sparring.most_at_once = max(sparring.most_at_once, sparring.under_way)
        if update.status == match_pb2.MATCH_STATUS_ABORTED:
            self._aborted(update)
        elif event.kind == match_pb2.EVENT_KIND_RESIGNED and event.seat == self._seat:
            self._cause = Cause.RESIGNED
        elif event.kind == match_pb2.EVENT_KIND_TIMED_OUT and event.seat == self._seat:
            self._cause = Cause.SLOW
        elif update.HasField("to_move") and update.to_move == self._seat:
            self._turn = update.version

    def _aborted(self, update: Update) -> None:
        match update.match.abort_reason:
            case match_pb2.ABORT_REASON_DECLINED:
                raise Declined
            case match_pb2.ABORT_REASON_NO_FIRST_ACTION if self._turn:
                self._cause = Cause.SLOW
            case match_pb2.ABORT_REASON_NEVER_FILLED:
                self._cause = Cause.ABSENT
            case _:
                raise ArenaError(f"Match {self._id} was aborted, through no fault of the bot.")

    async def _record(self, failure: Thought) -> Record | None:
        try:
            record = Record.from_json(await self._organiser.export_match(self._id))
        except (TheraError, GameError):
            return None
        players = [f"rival {seat}" for seat in range(record.rules.seats)]
        players[self._seat] = self._sparring.subject.spec
        record = replace(record, extra={**record.extra, "players": players})
        return annotate(record, self._first_version, [failure])
