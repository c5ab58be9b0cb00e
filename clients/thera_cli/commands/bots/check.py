"""`thera check`: says what would go wrong with a bot in a contest."""

import asyncio
import json
import math
import sys
from contextlib import AsyncExitStack
from typing import Annotated

import typer

from thera_arena.check.relay import Relay
from thera_arena.check.sparring import SandboxedSparring, Sparring, explained
from thera_arena.check.trials import Finding, Trials
from thera_arena.organiser import DidNotConnect, Organiser, open_organiser
from thera_arena.plan import REMOTE
from thera_arena.repeats import Repeats
from thera_arena.sandboxed import built, find_sandbox, find_source
from thera_bot_host.loading.registry import EXEC
from thera_bot_host.sandbox.limits import Limits
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_client.connection.identity import setting
from thera_client.loop import until_signalled
from thera_games.registry import GAMES, find_game
from thera_games.text import counted
from thera_system.text import printable

app = typer.Typer(add_completion=False)

_MARKS = {"ok": "ok", "failed": "FAILED", "skipped": "skipped"}


@app.command()
def check(
    bot: Annotated[
        str,
        typer.Argument(
            metavar="BOT", help="FILE.py:Class, llm:MODEL, stdio:COMMAND, exec:COMMAND or @PLAYER."
        ),
    ],
    game: Annotated[
        list[str] | None,
        typer.Option(metavar="GAME", help="Try only this game. Repeatable. [default: all]"),
    ] = None,
    think: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, max=86400, help="The time for each action.")
    ] = 0.02,
    clock: Annotated[
        str, typer.Option("--clock", metavar="CLOCK", help="The short clock to try.")
    ] = "3s+0.1s",
    wait: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0, max=86400, help="How long it may take to connect."),
    ] = 30,
    sandbox: flags.Sandbox = False,
    memory: flags.Memory = None,
    run: Annotated[
        str, typer.Option(metavar="BOT", help="With --sandbox, as for `thera submit`.")
    ] = "",
    build: Annotated[
        str, typer.Option(metavar="COMMAND", help="With --sandbox, as for `thera submit`.")
    ] = "",
    as_json: flags.Json = False,
    show_output: Annotated[
        bool, typer.Option("--show-output", help="Pass on all that the bot prints.")
    ] = False,
    server: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Where @PLAYER is online.")
    ] = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
    invitation: flags.Invitation = None,
) -> int:
    """Try a bot as a contest would, and say what goes wrong. The status is 1 if anything does."""
    if not bot.removeprefix(EXEC).removeprefix(REMOTE).strip():
        raise CommandError(f"The entry {bot!r} names no bot: write it as one word, in quotes.")
    if math.isnan(think + wait):
        raise CommandError("The flags --think and --wait take a number of seconds.")
    if not (short_clock := flags.parse_clock(clock)):
        raise CommandError("The flag --clock needs a clock here, such as 3s+0.1s.")
    is_remote = bot.startswith(REMOTE)
    if is_remote and not (server := server or setting("THERA_SERVER")):
        raise CommandError("A bot written @PLAYER needs --server: the server where it is online.")
    if server and not is_remote:
        raise CommandError(
            "The flag --server is for @PLAYER. Other bots get a server of their own."
        )
    sandbox_memory = flags.sandbox_memory(sandbox, memory)
    if (run or build) and not sandbox:
        raise CommandError("The flags --run and --build need --sandbox.")
    if sandbox and is_remote:
        raise CommandError("A bot written @PLAYER runs elsewhere, so it cannot have --sandbox.")
    source = find_source(bot, run, build) if sandbox else None
    games = list(dict.fromkeys(map(find_game, game or GAMES)))
    report = _Report(None if sandbox else bot, think, as_json)

    async def spar(organiser: Organiser, stack: AsyncExitStack) -> Sparring:
        if source and sandbox_memory:
            building = built(organiser, await find_sandbox(), Limits(sandbox_memory), source)
            try:
                return SandboxedSparring(
                    organiser, bot, think, await stack.enter_async_context(building)
                )
            except DidNotConnect as failure:
                raise explained(failure) from None
        relay = (
            None if is_remote else await stack.enter_async_context(Relay(organiser.client.server))
        )
        return Sparring(organiser, bot, think, relay)

    async def try_it() -> None:
        async with AsyncExitStack() as stack:
            opening = open_organiser(server, name, wait, ca, invitation, show_output)
            organiser = await stack.enter_async_context(opening)
            sparring = await spar(organiser, stack)
            stack.push_async_callback(sparring.close)
            chosen = games
            if not game:
                hosted = {each.name async for each in organiser.client.list_games()}
                chosen = [each for each in games if each.name in hosted]
            trials = Trials(sparring, chosen, think, short_clock)
            async for finding in trials.run(every_game=bool(game)):
                report.add(finding)

    if stopped_by := asyncio.run(until_signalled(try_it)):
        return 128 + stopped_by
    return report.conclude()


class _Report:
    def __init__(self, bot: str | None, think: float, as_json: bool) -> None:
        self._bot = bot
        self._as_json = as_json
        self._repeats = Repeats(None, think)
        self._failures = 0

    def add(self, finding: Finding) -> None:
        failure = finding.failure
        self._failures += finding.verdict == "failed"
        if failure and failure.record:
            seats = range(failure.record.rules.seats)
            self._repeats.add(failure.record, 0, dict.fromkeys(seats, ("the bot", self._bot)), None)
        if self._as_json:
            fields = {"trial": finding.trial, "verdict": finding.verdict, "detail": finding.detail}
            print(json.dumps(fields | {"cause": failure and failure.cause}), flush=True)
            return
        lines = [f"{_MARKS[finding.verdict]:<9}{finding.trial}"]
        lines += [f"{'':9}{finding.detail}"] if finding.detail else []
        lines += [f"{'':9}| {line}" for line in (failure.output if failure else ())]
        print(*map(printable, lines), sep="\n", flush=True)

    def conclude(self) -> int:
        verdict = f"{counted(self._failures, 'trial', 'trials')} failed."
        lines = [verdict if self._failures else "All is well.", *self._repeats.lines()]
        print("", *lines, sep="\n", file=sys.stderr if self._as_json else sys.stdout)
        return int(bool(self._failures))
