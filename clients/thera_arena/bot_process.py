"""The process of one local bot, and what it tells of its turns."""

import asyncio
import json
import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from thera_arena.plan import EXEC
from thera_arena.venue import Venue
from thera_arena.worker import BAD_BOT_STATUS, LONGEST_LINE, Job
from thera_client import Client
from thera_client.thoughts import Thought
from thera_system.processes import STDOUT

_ACCOUNT_SECONDS = 3.0
"""How long a worker has to say what happened. A `stdio:` bot's silence takes half of it."""
_STOP_SECONDS = 10.0
"""How long a Python bot has to save what it has learnt."""


class BotProcess:
    """An `exec:` program, which tells nothing, or a worker that runs any other bot."""

    def __init__(
        self,
        venue: Venue,
        label: str,
        client: Client,
        job: Job,
        *,
        server: str | None = None,
        on_pace: Callable[[bool], object] = lambda quick: None,
    ) -> None:
        """It is to be the client's player, at `server` if that is not the client's address."""
        self.is_worker = not job.bot.startswith(EXEC)
        self._venue = venue
        self._label = label
        self._on_pace = on_pace
        self._thoughts: defaultdict[str, list[Thought]] = defaultdict(list)
        self._ended: set[str] = set()
        self._heard = asyncio.Event()
        environment = venue.environment(client, server)
        if job.think is not None:
            environment["THERA_THINK"] = str(job.think)
        if self.is_worker:
            environment["PYTHONHASHSEED"] = os.environ.get("PYTHONHASHSEED", "0")
        self.child = venue.supervisor.start(
            job.command() if self.is_worker else job.bot.removeprefix(EXEC),
            environment,
            self._hear,
            own_session=True,
            longest_output=LONGEST_LINE,
        )
        self.exit = self.child.exit
        self.exit.add_done_callback(lambda _: self._heard.set())

    @property
    def is_bad_bot(self) -> bool:
        """Whether it has ended because the bot cannot be entered, as its last line says."""
        return self.is_worker and self.exit.done() and self.exit.result() == BAD_BOT_STATUS

    async def comes_online(self, name: str, wait: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                while not self.exit.done():
                    if await self._venue.is_online(name):
                        return True
                    await asyncio.wait([self.exit], timeout=0.05)
        return False

    async def failure(self, match_id: str) -> Thought | None:
        """The turn with which it forfeited a match, if it can tell."""

        def find() -> Thought | None:
            return next((each for each in self._thoughts.get(match_id, ()) if each.cause), None)

        await self._until(find)
        return find()

    async def thoughts(self, match_id: str) -> list[Thought]:
        """All its turns in a match that it has played to the end."""
        await self._until(lambda: match_id in self._ended)
        self._ended.discard(match_id)
        return self._thoughts.pop(match_id, [])

    async def stop(self) -> None:
        """A worker alone is asked, so that it can end the processes of its bot in good order."""
        if self.is_worker:
            await self.child.stop(_STOP_SECONDS, alone=True)

    async def _until(self, condition: Callable[[], object]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_ACCOUNT_SECONDS):
                while self.is_worker and not (condition() or self.exit.done()):
                    self._heard.clear()
                    await self._heard.wait()

    def _hear(self, stream: int, line: str) -> None:
        if not (self.is_worker and stream == STDOUT):
            self._venue.reporter.output(self._label, line)
            return
        with suppress(ValueError):  # It was killed in mid-line.
            match json.loads(line):
                case {"quick": quick}:
                    self._on_pace(quick)
                case {"thoughts": thoughts}:
                    for thought in map(Thought._make, thoughts):
                        self._thoughts[thought.match_id].append(thought)
                case {"ended": match_id}:
                    self._ended.add(match_id)
        self._heard.set()
