"""The process of one local bot, and what it tells of its turns."""

import asyncio
import json
import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Protocol

from thera_bot_host.loading.registry import EXEC
from thera_bot_host.processes import start_bot_process
from thera_bot_host.worker import BAD_BOT_STATUS, LONGEST_LINE, Job
from thera_client.thoughts import Thought
from thera_system.processes import STDOUT, Supervisor

ACCOUNT_SECONDS = 3.0
"""How long a worker has to report a failure. Diagnosing a silent `stdio:` bot takes half."""
_STOP_SECONDS = 10.0
"""How long a Python bot has to save what it has learnt."""


class RunningBot(Protocol):
    """What an arena needs of a bot that plays on its machine. `BotProcess` explains each part."""

    is_worker: bool
    is_model: bool
    exit: asyncio.Future[int]

    @property
    def is_ending(self) -> bool: ...

    async def failure(self, match_id: str) -> Thought | None: ...

    async def thoughts(self, match_id: str) -> list[Thought]: ...

    def take_tail(self) -> list[str]: ...

    def kill(self) -> None: ...

    async def stop(self) -> None: ...


class BotProcess:
    """An `exec:` program, which tells nothing, or a worker that runs any other bot."""

    def __init__(
        self,
        job: Job,
        supervisor: Supervisor,
        environment: Mapping[str, str],
        on_output: Callable[[str], object],
        on_pace: Callable[[int], object],
    ) -> None:
        """`on_output` gets each line that the bot prints, and `on_pace` each new speed."""
        self.is_worker = not job.bot.startswith(EXEC)
        self.is_model = False
        """Whether the worker has said that its bot is a language model."""
        self._on_output = on_output
        self._on_pace = on_pace
        self._thoughts: defaultdict[str, list[Thought]] = defaultdict(list)
        self._ended: set[str] = set()
        self._heard: dict[str, asyncio.Event] = {}
        """By match, an event that is set when the worker reports on it, while someone waits."""
        environment = dict(environment)
        if job.think is not None:
            environment["THERA_THINK"] = str(job.think)
        if self.is_worker:
            environment["PYTHONHASHSEED"] = os.environ.get("PYTHONHASHSEED", "0")
        self.child = start_bot_process(
            job.command() if self.is_worker else job.bot.removeprefix(EXEC),
            supervisor,
            environment=environment,
            on_line=self._hear,
            own_session=True,
            longest_output=LONGEST_LINE,
        )
        self.exit = self.child.exit
        self.exit.add_done_callback(self._exited)

    @property
    def is_bad_bot(self) -> bool:
        """Whether it has ended because the bot cannot be loaded, as its last line says."""
        return self.is_worker and self.exit.done() and self.exit.result() == BAD_BOT_STATUS

    @property
    def is_ending(self) -> bool:
        return self.child.ending

    def take_tail(self) -> list[str]:
        """Its last lines of output since this was last called."""
        return self.child.take_tail()

    def kill(self) -> None:
        self.child.kill()

    async def failure(self, match_id: str) -> Thought | None:
        """The turn with which it forfeited a match, if it can tell."""

        def find() -> Thought | None:
            return next((each for each in self._thoughts.get(match_id, ()) if each.cause), None)

        await self._until(match_id, find)
        return find()

    async def thoughts(self, match_id: str) -> list[Thought]:
        """All its turns in a match that it has played to the end."""
        await self._until(match_id, lambda: match_id in self._ended)
        self._ended.discard(match_id)
        return self._thoughts.pop(match_id, [])

    async def stop(self) -> None:
        """Signals only the worker, so that it can end its bot's processes in good order."""
        if self.is_worker:
            await self.child.stop(_STOP_SECONDS, alone=True)

    async def _until(self, match_id: str, condition: Callable[[], object]) -> None:
        if not self.is_worker or condition():
            return
        self._heard[match_id] = heard = asyncio.Event()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(ACCOUNT_SECONDS):
                    while not (condition() or self.exit.done()):
                        heard.clear()
                        await heard.wait()
        finally:
            del self._heard[match_id]

    def _exited(self, _: object) -> None:
        for heard in self._heard.values():
            heard.set()

    def _hear(self, stream: int, line: str) -> None:
        if not (self.is_worker and stream == STDOUT):
            self._on_output(line)
            return
        with suppress(ValueError):  # It was killed in mid-line.
            match json.loads(line):
                case {"model": True}:
                    self.is_model = True
                case {"speed": speed}:
                    self._on_pace(speed)
                case {"match": match_id, "thoughts": thoughts, "ended": ended}:
                    self._thoughts[match_id] += [Thought(match_id, *each) for each in thoughts]
                    if ended:
                        self._ended.add(match_id)
                    if heard := self._heard.get(match_id):
                        heard.set()
