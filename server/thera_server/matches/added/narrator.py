"""Gets updates to their receivers. In an added game, that may wait for the game's process."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from copy import copy

from thera_games.game import GameError
from thera_server.errors import Refused, UnsupportedMatch
from thera_server.games.messages import RulesChanged
from thera_server.matches import updates
from thera_server.matches.added.rules import AddedRules
from thera_server.matches.added.state import AddedState
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.referee import Referee
from thera_server.matches.state import ACTIVE, MatchState
from thera_server.matches.updates import Forms
from thera_server.tasks import Tasks

_FAILED = "The game's own code failed on this position."
_LOST = "This match's last position was never stored, and the game no longer leads to it."


class Narrator:
    def __init__(self, tasks: Tasks, cache: Cache, referee: Referee, rules: AddedRules) -> None:
        self.tasks = tasks
        self._cache = cache
        self._referee = referee
        self._rules = rules
        self._shows: dict[tuple[AddedState, int | None, bool, bool], asyncio.Task[str]] = {}

    async def confirm(self, match: CachedMatch, player: str | None, *, replay: bool = True) -> None:
        """Abort a match that cannot be played on. Raises `UnsupportedMatch` if it can elsewhere."""
        if match.over or not match.added:
            return
        try:
            await self._rules.game_of(match.setup.rule_set)
        except RulesChanged as change:
            would_lose = match.cannot_wait and match.seat_of(player) is not None
            if not would_lose and await self._rules.is_for_another_node(match.setup.rule_set):
                raise UnsupportedMatch(str(change)) from None
            await self._referee.give_up(match.id, match.version, change)
            return
        if replay and isinstance(match.state, AddedState) and match.state.scene is None:
            await self._show(copy(match), None, False, False)

    async def own_part(
        self,
        match: MatchState,
        seat: int | None,
        forms: Forms,
        why_not: str = "",
        ended: bool = False,
    ) -> tuple[bytes, str]:
        """`updates.own_part`, and why the position cannot be shown, if it cannot.

        The match must not change meanwhile. With `why_not`, the game's process is not asked.
        `ended` says that this is a past version of a match that has since ended.
        """
        state = match.state
        if not isinstance(state, AddedState) or updates.is_ready(match, seat, forms):
            return updates.own_part(match, seat, forms), ""
        if state.outcome:
            why_not = why_not or _LOST
        elif not why_not:
            typed = forms.actions and match.to_move == seat and seat is not None
            why_not = await self._show(match, seat, forms.picture, typed)
        if why_not:
            return updates.part_without_view(match, seat, forms, why_not, ended), why_not
        return updates.own_part(match, seat, forms), ""

    async def _show(self, match: MatchState, seat: int | None, picture: bool, typed: bool) -> str:
        """All who ask for the same at once share one job."""
        assert isinstance(match.state, AddedState)
        key = match.state, seat, picture, typed
        if (task := self._shows.get(key)) is None:
            task = self._shows[key] = self.tasks.spawn(self._ask(match, seat, picture, typed))
            task.add_done_callback(lambda _: self._shows.pop(key))
        return await asyncio.shield(task)

    async def _ask(self, match: MatchState, seat: int | None, picture: bool, typed: bool) -> str:
        state, cached = match.state, self._cache.matches.get(match.id)
        assert isinstance(state, AddedState)
        live = isinstance(match, CachedMatch) and match.status == ACTIVE
        pauses = self._rules.pauses
        # Without the scene, the seat to move cannot be told of its turn on this node.
        is_for_mover = seat == state.to_move or state.scene is None
        is_waited_for = live and cached and cached.state is state and is_for_mover
        start = pauses.begin(cached, state) if cached and is_waited_for else None
        try:
            await self._rules.show(match, seat, picture=picture, typed=typed, live=live)
        except GameError as error:
            # A seat that is shown nothing would lose on time, even if another node has the game.
            if live and (seat is not None or not await self._is_elsewhere(match)):
                with suppress(Refused):
                    await self._referee.give_up(match.id, match.version, error)
            return str(error) if isinstance(error, RulesChanged) else _FAILED
        finally:
            if start is not None:
                pauses.end(state, start, excused=True)
        return ""

    async def _is_elsewhere(self, match: MatchState) -> bool:
        try:
            return await self._rules.is_for_another_node(match.setup.rule_set)
        except Refused:
            return True


class UpdateSender:
    """Sends a stream or a feed each match's updates in order. No match waits for another."""

    def __init__(self, narrator: Narrator) -> None:
        self._narrator = narrator
        self.waiting: dict[str, asyncio.Task[None]] = {}
        """For each match, the task that will send the last of its updates."""

    def tell(
        self,
        match: MatchState,
        shared: bytes,
        seat: int | None,
        forms: Forms,
        send: Callable[[bytes], None],
    ) -> None:
        """`send` gets the update as field 1 of a response: at once, if it can be built at once."""
        if not match.added or (
            match.id not in self.waiting and updates.is_ready(match, seat, forms)
        ):
            send(updates.framed(shared + updates.own_part(match, seat, forms)))
            return
        later = self._later(copy(match), shared, seat, forms, send, self.waiting.get(match.id))
        self.waiting[match.id] = self._narrator.tasks.spawn(later)

    async def _later(
        self,
        match: MatchState,
        shared: bytes,
        seat: int | None,
        forms: Forms,
        send: Callable[[bytes], None],
        earlier: asyncio.Task[None] | None,
    ) -> None:
        try:
            own, _ = await self._narrator.own_part(match, seat, forms)
            if earlier:
                await asyncio.wait([earlier])
        finally:
            if self.waiting[match.id] is asyncio.current_task():
                del self.waiting[match.id]
        send(updates.framed(shared + own))
