"""Bots under `--sandbox`: each is built once, and has a new sandbox for each seat that it takes."""

import asyncio
import math
import os
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from thera_arena.organiser import DidNotConnect, Organiser, Player
from thera_arena.plan import ArenaError
from thera_arena.progress import notice
from thera_bot_host.bot_process import ACCOUNT_SECONDS
from thera_bot_host.loading.registry import EXEC, LLM, STDIO
from thera_bot_host.sandbox.bot import SandboxedBot, WrongGame
from thera_bot_host.sandbox.limits import BuildFault, Limits
from thera_bot_host.sandbox.sandbox import Sandbox
from thera_bot_host.stdio.bot import seconds_allowed
from thera_bot_host.worker import is_unexplained
from thera_client import Bot, Client, Runner, Terms, Turn, Update
from thera_client.connection.channels import log
from thera_client.runner.turns import LiveTurn
from thera_client.thoughts import BotFault, Thought
from thera_games import wire
from thera_games.game import Rules
from thera_games.text import as_clause, listed
from thera_system.bot_folder import BadBot, read_path

_TAIL_LINES = 12
_LINE_LENGTH = 2000


@dataclass(frozen=True)
class Source:
    """A bot's file, folder or zip, with the commands that `thera submit` would be given."""

    path: Path
    run: str = ""
    build: str = ""


class DoesNotPlay(DidNotConnect):
    """The bot's `games` do not include this one."""


async def find_sandbox() -> Sandbox:
    """THERA_DOWNLOAD can forbid installing it, as it does for the throwaway server's store."""
    forbidden = os.environ.get("THERA_DOWNLOAD", "").lower() in (
        "0",
        "f",
        "false",
        "n",
        "no",
        "off",
    )
    return await Sandbox.find(download=not forbidden)


def find_source(spec: str, run: str = "", build: str = "") -> Source:
    """In `FILE.py:Class(depth=5)`, the file is the whole bot, as it is when it is handed in."""
    if (path := Path(spec).expanduser()).exists():
        return Source(path, run, build)
    if spec.startswith((STDIO, EXEC, LLM)):
        raise ArenaError(
            f"With --sandbox a bot is a file, a folder or a zip, not {spec!r}. For a program, "
            'give its folder, and in it a bot.toml with a line such as run = "stdio:./bot".'
        )
    file, suffix, rest = spec.partition(".py")
    if rest.startswith((":", "(")) and (path := Path(file + suffix).expanduser()).is_file():
        return Source(path, run or path.name + rest, build)
    raise ArenaError(f"There is no file or folder {spec}. Check the bot's path.")


class BuiltBot:
    """Made by `built`."""

    def __init__(
        self,
        organiser: Organiser,
        sandbox: Sandbox,
        limits: Limits,
        folder: Path,
        run: str,
        prefix: str,
    ) -> None:
        self._organiser = organiser
        self._sandbox = sandbox
        self._limits = limits
        self._folder = folder
        self._run = run
        self._prefix = prefix

    @asynccontextmanager
    async def loaded(
        self, rules: Rules, core: int, seed: str | None = None
    ) -> AsyncIterator[SandboxedBot]:
        """Raises `DidNotConnect` if it cannot load."""
        message = wire.rules_to_proto(rules)
        start = self._sandbox.start(self._folder, self._run, message, self._limits, core, seed)
        async with start as bot:
            try:
                await bot.load()
            except BotFault as fault:
                kind = DoesNotPlay if isinstance(fault, WrongGame) else DidNotConnect
                raise kind(_predicate("load", fault), _tail(bot.take_output())) from None
            yield bot

    @asynccontextmanager
    async def seated(
        self, client: Client, rules: Rules, core: int, think: float | None, seed: str | None = None
    ) -> AsyncIterator[Player]:
        """The client's player, online for one match. Raises `DidNotConnect` if it cannot load."""
        name = (await client.sign_in()).name
        async with self.loaded(rules, core, seed) as bot:
            seat = SandboxedSeat(bot, lambda line: self._organiser.show(self._prefix + line))
            async with seat.online(client, self._organiser.name, think):
                yield Player(name, client, seat)


@asynccontextmanager
async def built(
    organiser: Organiser, sandbox: Sandbox, limits: Limits, source: Source, prefix: str = ""
) -> AsyncIterator[BuiltBot]:
    """Builds a copy of the source. Raises `DidNotConnect` if it cannot be read or built."""
    with tempfile.TemporaryDirectory(prefix="thera-bot-") as name:
        organiser.remove_at_exit(name)
        (folder := Path(name, "bot")).mkdir()
        try:
            bot = await asyncio.to_thread(read_path, source.path, source.run, source.build)
            if bot.left_out:
                notice(f"{prefix}Left out: {listed(bot.left_out)}.")
            await asyncio.to_thread(bot.write, folder)
            for line in (await sandbox.build(folder, bot.run, bot.build, limits)).splitlines():
                organiser.show(prefix + line)
        except BadBot as error:
            raise DidNotConnect(_predicate("be read", error), ()) from None
        except BuildFault as fault:
            raise DidNotConnect(_predicate("be built", fault), _tail(fault.log)) from None
        yield BuiltBot(organiser, sandbox, limits, folder, bot.run, prefix)


class SandboxedSeat:
    """A `RunningBot` for one match, whose connection the arena's own process holds."""

    is_worker = True
    is_model = False
    is_ending = False

    def __init__(self, bot: SandboxedBot, on_output: Callable[[str], object]) -> None:
        self.exit: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._bot = bot
        self._on_output = on_output
        self._tail: list[str] = []
        self._thoughts: list[Thought] = []
        self._failed = asyncio.Event()
        self._last: Update | None = None
        self._ended = asyncio.Event()

    @asynccontextmanager
    async def online(
        self, client: Client, challenger: str, think: float | None
    ) -> AsyncIterator[None]:
        """If its connection is refused for good, the seat exits, and the block ends in that."""
        choose = self._choose

        class InSandbox(Bot):
            async def choose(self, turn: Turn) -> int:
                assert isinstance(turn, LiveTurn)
                return await choose(turn)

        runner = Runner(
            client,
            InSandbox,
            terms=Terms(challengers=[challenger]),
            think=math.inf if think is None else think,
            on_end=self._hear_end,
            on_thought=self._hear_thought,
        )
        log.addFilter(is_unexplained)
        playing = asyncio.create_task(runner.run())
        playing.add_done_callback(lambda _: self.exit.set_result(1))
        arrival = asyncio.create_task(runner.online.wait())
        try:
            await asyncio.wait([playing, arrival], return_when=asyncio.FIRST_COMPLETED)
            yield
        finally:
            arrival.cancel()
            playing.cancel()
            await asyncio.wait([playing])
            if not playing.cancelled():
                playing.result()

    async def failure(self, match_id: str) -> Thought | None:
        await _awhile(self._failed)
        return next((each for each in self._thoughts if each.cause), None)

    async def thoughts(self, match_id: str) -> list[Thought]:
        await _awhile(self._ended)
        if self._last:
            await self._bot.end(self._last)
            self._pass_on_output()
        return self._thoughts

    def take_tail(self) -> list[str]:
        self._pass_on_output()
        tail, self._tail = self._tail, []
        return tail

    def kill(self) -> None:
        """There is nothing to do: a sandbox runs only on its own turn, and goes with its match."""

    async def stop(self) -> None:
        """As for `kill`."""

    async def _choose(self, turn: LiveTurn) -> int:
        try:
            answer = await self._bot.answer(turn.update, turn.budget, seconds_allowed(turn))
        finally:
            self._pass_on_output()
        if answer.note is not None:
            turn.note(answer.note)
        return answer.action_id

    def _pass_on_output(self) -> None:
        printed = self._bot.take_output()
        for line in printed.splitlines():
            self._on_output(line)
        self._tail = [*self._tail, *_tail(printed)][-_TAIL_LINES:]

    def _hear_thought(self, thought: Thought) -> None:
        self._thoughts.append(thought)
        if thought.cause:
            self._failed.set()

    def _hear_end(self, update: Update) -> None:
        self._last = update
        self._ended.set()


async def _awhile(event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), ACCOUNT_SECONDS)


def _predicate(verb: str, why: Exception) -> str:
    return f"could not {verb}: {as_clause(why).removesuffix('.')}"


def _tail(printed: str) -> list[str]:
    return [line[:_LINE_LENGTH] for line in printed.splitlines() if line.strip()][-_TAIL_LINES:]
