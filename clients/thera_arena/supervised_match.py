"""One match on the server, followed to its end, with the reason for each forfeit in it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from thera.v1 import match_pb2
from thera.v1.match_pb2 import TimeControl, Update
from thera_arena.feed import MatchFeed
from thera_arena.organiser import Organiser, Player, Wait
from thera_arena.plan import ArenaError
from thera_client import TheraError, is_over
from thera_client.errors import unless_overtaken
from thera_client.thoughts import Thought
from thera_contests.causes import Cause
from thera_games.game import Deal, Rules
from thera_system.processes import describe_exit


class Forfeit(NamedTuple):
    seat: int
    cause: Cause
    """As it looked from outside the bot. The cause in `turn` may be more exact."""
    turn: Thought | None = None
    """None if the player never took its seat."""
    stopped_match: bool = False
    """Whether the match never got going because of it, and so has no outcome."""


class SupervisedMatch:
    """Joins and resigns for each player whose token it has, and whose process is gone.

    Workers report their own turns. So while all goes well between them, no action is watched.
    """

    def __init__(
        self, organiser: Organiser, players: Sequence[Player], is_busy: Callable[[Player], bool]
    ) -> None:
        """A player that `is_busy` may be waiting for another match to end, so it is not late."""
        self.feed = MatchFeed(organiser.client)
        self.latest = Update()
        self.first_version = 0
        self.timed_turns: list[Thought] = []
        """The watched turns, as the server timed them."""
        self._organiser = organiser
        self._players = players
        self._is_busy = is_busy
        self._unfilled: list[int] = []

    @asynccontextmanager
    async def created(
        self, rules: Rules, clock: TimeControl | None, deal: Deal | None = None
    ) -> AsyncIterator[None]:
        """Creates the match. If it is not over when the block ends, it is abandoned."""
        self.id = await self.feed.create(rules, [each.name for each in self._players], clock, deal)
        processes = [each.process for each in self._players if each.process]
        for process in processes:
            process.exit.add_done_callback(self.feed.watch_actions)
        if sum(each.is_worker for each in processes) < len(self._players):
            self.feed.watch_actions()
        try:
            yield
        finally:
            self.feed.close()
            for process in processes:
                process.exit.remove_done_callback(self.feed.watch_actions)
            if not is_over(self.latest):
                await self._abandon()

    async def fill(self) -> list[Forfeit]:
        """Waits until every seat is taken, or returns the forfeits that keep it from starting."""
        forfeits = await self._hear(await self.feed.next())
        waiting = Wait(self._organiser.client, self._organiser.wait)
        joined: set[int] = set()
        while self.latest.status <= match_pb2.MATCH_STATUS_WAITING:
            for seat in set(filter(self._is_gone, self._unfilled)) - joined:
                joined.add(seat)
                if client := self._players[seat].client:
                    await unless_overtaken(client.join_match(self.id, seat=seat))
            if any(self._is_busy(self._players[seat]) for seat in self._unfilled):
                waiting.restart()
            elif waiting.is_over() and not self.feed.is_waiting:
                return self._absentees()
            forfeits = await self._hear(await self.feed.next(within=0.5))
        if not is_over(self.latest):
            self.first_version = self.latest.version
        return forfeits

    async def next_forfeits(self) -> list[Forfeit]:
        """Follows the started match to its next forfeit. Returns none once it is over."""
        while not is_over(self.latest):
            if self.latest.HasField("to_move") and self._is_gone(self.latest.to_move):
                seat = self.latest.to_move
                await self._resign(seat, Cause.CRASHED if self._players[seat].process else "")
            if forfeits := await self._hear(await self.feed.next()):
                return forfeits
        return []

    async def _hear(self, update: Update | None) -> list[Forfeit]:
        if update is None:
            return []
        event, forfeits = update.event, []
        if event.kind == match_pb2.EVENT_KIND_ACTED:
            self.timed_turns.append(self._turn_until(update, event.seat))
        elif event.kind == match_pb2.EVENT_KIND_RESIGNED:
            cause = Cause.CRASHED if self._is_gone(event.seat) else Cause.RESIGNED
            forfeits = [await self._explain(update, event.seat, cause)]
        elif event.kind == match_pb2.EVENT_KIND_TIMED_OUT:
            forfeits = [await self._explain(update, event.seat, Cause.SLOW)]
        elif update.status == match_pb2.MATCH_STATUS_ABORTED:
            forfeits = await self._aborted(update)
        if update.HasField("match"):
            self._unfilled = [s for s, seat in enumerate(update.match.seats) if not seat.player]
        self.latest = update
        return forfeits

    def _turn_until(self, update: Update, seat: int) -> Thought:
        taken = update.event.time.ToNanoseconds() - self.latest.event.time.ToNanoseconds()
        return Thought(self.id, self.latest.version, seat, taken / 1e9)

    async def _explain(self, update: Update, seat: int, cause: Cause) -> Forfeit:
        """Gives the seat's bot the chance to say what went wrong."""
        process = self._players[seat].process
        turn = await process.failure(self.id) if process else None
        if turn is None:
            turn = self._turn_until(update, seat)._replace(cause=cause)
            if process and cause is Cause.CRASHED:
                turn = turn._replace(message=f"It {describe_exit(process.exit.result())}.")
        elif turn.cause == Cause.SLOW and cause is Cause.RESIGNED:
            cause = Cause.SLOW  # Its host gave up for it, just before the server would have.
        return Forfeit(seat, cause, turn, update.status == match_pb2.MATCH_STATUS_ABORTED)

    async def _aborted(self, update: Update) -> list[Forfeit]:
        match update.match.abort_reason:
            case match_pb2.ABORT_REASON_NO_FIRST_ACTION:
                return [await self._explain(update, self.latest.to_move, Cause.SLOW)]
            case match_pb2.ABORT_REASON_DECLINED:
                return [Forfeit(update.event.seat, Cause.DECLINED, stopped_match=True)]
            case match_pb2.ABORT_REASON_NEVER_FILLED:
                return self._absentees()
        raise ArenaError(f"Match {self.id} was aborted, through no fault of a bot.")

    def _absentees(self) -> list[Forfeit]:
        seats = [seat for seat in self._unfilled if not self._is_busy(self._players[seat])]
        return [Forfeit(seat, Cause.ABSENT, stopped_match=True) for seat in seats]

    def _is_gone(self, seat: int) -> bool:
        """Whether nothing but the arena can act for the seat."""
        player = self._players[seat]
        return player.process.exit.done() if player.process else player.client is not None

    async def _resign(self, seat: int, cause: str = "") -> None:
        if client := self._players[seat].client:
            await unless_overtaken(client.resign(self.id, cause=cause))

    async def _abandon(self) -> None:
        """Ends the match as far as the arena can, so that no one is left waiting in it."""
        with suppress(TheraError, TimeoutError):
            async with asyncio.timeout(3):
                await unless_overtaken(self._organiser.client.leave_match(self.id))
                for seat in range(len(self._players)):
                    with suppress(TheraError):  # The seat may be out already.
                        await self._resign(seat)
