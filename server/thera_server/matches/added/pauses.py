"""Stops a match's clock while the seat to move waits for an added game's code.

The event that ends the wait records its length. Until then the deadline in the store is moved, but
only when that matters: when a wait is long, and when the deadline seems to have passed.
"""

import asyncio
import time
from dataclasses import dataclass

from thera_server.matches.added.state import AddedState
from thera_server.matches.state import MatchState
from thera_server.store.match_logs import MatchLogs

INTERVAL = 0.1
_LEAD_MS = 300
"""While a wait lasts, the deadline is kept so far ahead that no other node acts on it."""
_WORTH_A_WRITE_MS = 50


@dataclass(slots=True)
class _Paused:
    match: MatchState
    starts: list[float]
    """When each wait that has not ended began."""


class Pauses:
    def __init__(self, logs: MatchLogs) -> None:
        self._logs = logs
        self._paused: dict[AddedState, _Paused] = {}

    def begin(self, match: MatchState, state: AddedState) -> float:
        """Returns the time of the start, which the caller passes to `end`."""
        if (paused := self._paused.get(state)) is None:
            paused = self._paused[state] = _Paused(match, [])
        paused.starts.append(start := time.monotonic())
        return start

    def end(self, state: AddedState, start: float, *, excused: bool) -> None:
        """A wait for a refusal is not excused, or a seat could buy time with illegal actions."""
        starts = self._paused[state].starts
        starts.remove(start)
        if excused:
            now = time.monotonic()
            state.excused_ms += int(1000 * (now - max(start, state.excused_until)))
            state.excused_until = now
        if not (starts or state.granted_ms) and state.excused_ms < _WORTH_A_WRITE_MS:
            del self._paused[state]

    async def refresh(self) -> None:
        """Move the deadlines of matches that have waited long."""
        long = []
        for state, paused in list(self._paused.items()):
            if not paused.starts:
                del self._paused[state]
            if paused.match.state is state and (
                not paused.starts
                or 1000 * (time.monotonic() - paused.starts[0]) > _WORTH_A_WRITE_MS
            ):
                long.append(paused.match)
        await asyncio.gather(*map(self.settle, long))

    async def settle(self, match: MatchState) -> bool:
        """Store the deadline as the waits have moved it. False if it now lies in the future."""
        state = match.state
        if not isinstance(state, AddedState):
            return True
        old_ms, new_ms = state.granted_ms, state.excused_ms
        if (paused := self._paused.get(state)) and paused.starts:
            since = max(paused.starts[0], state.excused_until)
            new_ms += int(1000 * (time.monotonic() - since)) + _LEAD_MS
        if new_ms == old_ms:
            return True
        state.granted_ms, due_ms = new_ms, match.due_ms
        try:
            return await self._logs.extend(match.id, match.log, due_ms + new_ms, due_ms + old_ms)
        except BaseException:
            state.granted_ms = old_ms
            raise
