"""Hints in training matches. Each has a process of its own, so none holds memory for long."""

import asyncio
import logging
import tempfile

from thera.v1.match_service_pb2 import GetHintResponse
from thera_server.bots import house_program
from thera_server.errors import LimitReached
from thera_server.matches import training
from thera_server.matches.cache import Cache
from thera_server.matches.records import record
from thera_system.processes import STDOUT, Child

log = logging.getLogger(__name__)

_MOST_WAITING = 8
_LONGEST_SECONDS = 60


class Hints:
    """Thinks of one at a time. A call that is repeated after a time-out waits for the same one."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._thinking = asyncio.Lock()
        self._last: dict[str, tuple[str, asyncio.Task[str]]] = {}
        """For each player, the record that they last asked about, and its answer."""

    async def give(self, player: str, match_id: str) -> GetHintResponse:
        match = await self._cache.fresh(match_id)
        training.check_hint(match, player)
        version = match.version
        answer = await asyncio.shield(self._answer(player, record(match).to_json()))
        if not answer:
            self._last.pop(player, None)
            raise LimitReached("The server could not think of a hint: its log says why.")
        action_id, _, notation = answer.partition(" ")
        return GetHintResponse(version=version, action_id=int(action_id), notation=notation)

    async def close(self) -> None:
        answers = [answer for _, answer in self._last.values()]
        for answer in answers:
            answer.cancel()
        await asyncio.gather(*answers, return_exceptions=True)

    def _answer(self, player: str, so_far: str) -> asyncio.Task[str]:
        if player in self._last and self._last[player][0] == so_far:
            return self._last[player][1]
        waiting = {name: last for name, last in self._last.items() if not last[1].done()}
        if player in waiting or len(waiting) == _MOST_WAITING:
            raise LimitReached("The server is still thinking of other hints: try again soon.")
        if len(self._last) > 2 * _MOST_WAITING:
            self._last = waiting
        self._last[player] = so_far, asyncio.create_task(self._think_in_turn(so_far))
        return self._last[player][1]

    async def _think_in_turn(self, so_far: str) -> str:
        async with self._thinking:
            return await _think(so_far)


async def _think(so_far: str) -> str:
    """The action's id and notation. Empty if the process failed."""
    answers: list[str] = []

    def hear(stream: int, line: str) -> None:
        if stream == STDOUT:
            answers.append(line)

    with tempfile.TemporaryFile() as its_input:
        its_input.write(so_far.encode())
        its_input.seek(0)
        command = house_program.command("thera_bot_host.house.hint")
        child = Child(command, house_program.environment(), hear, stdin=its_input)
    try:
        await asyncio.wait([child.exit], timeout=_LONGEST_SECONDS)
    finally:
        child.kill()
    if not answers:
        log.error("A hint failed: %s", "".join(child.take_tail()[-1:]) or "It took too long.")
    return "".join(answers[:1])
