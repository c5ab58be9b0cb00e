"""`thera hint --debug`: one turn under a debugger. The bot's budget waits while a person looks."""

import inspect
import pdb
import sys
import time
import traceback
from bdb import BdbQuit
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from thera_bot_host.stdio.bot import StdioBot
from thera_bot_host.stdio.line import legal_notations, turn_line
from thera_client.bot import Bot, LocalTurn
from thera_client.loop import in_daemon_thread


@contextmanager
def in_pdb(bot: Bot, turn: LocalTurn) -> Iterator[None]:
    """Stop as `choose` begins, and again where it raises."""

    class Debugger(pdb.Pdb):
        def interaction(self, *arguments: Any) -> None:
            with _budget_stopped(turn):
                super().interaction(*arguments)

    def await_choose(frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code is not code:
            return None
        debugger.set_trace(frame)
        return debugger.trace_dispatch

    debugger, code = Debugger(), inspect.unwrap(type(bot).choose).__code__
    print("Type c to go on, n for the next line, p NAME to print, q to quit. Ctrl-C stops the bot.")
    sys.settrace(await_choose)
    try:
        try:
            yield
        finally:
            sys.settrace(None)
    except BdbQuit:
        raise KeyboardInterrupt from None
    except Exception as error:
        traceback.print_exception(error, limit=-5)
        debugger.reset()
        debugger.interaction(None, error.__traceback__)
        raise


async def await_attachment(bot: StdioBot, turn: LocalTurn) -> None:
    """Show the turn, and hold it back until a person has attached their language's debugger."""
    with _budget_stopped(turn):
        program = await bot.pool.take()
        bot.pool.free(program)
        bot.patient = True
        line = turn_line(turn, legal_notations(turn)).decode()
        print(f"The program gets this line, and has no time limit:\n{line}", end="")
        pid = program.innermost_pid()
        print(f"It is process {pid}. Attach a debugger, as with `gdb -p {pid}`, then press Enter.")
        if sys.stdin.isatty():
            await in_daemon_thread(sys.stdin.readline)


@contextmanager
def _budget_stopped(turn: LocalTurn) -> Iterator[None]:
    began = time.monotonic()
    try:
        yield
    finally:
        turn._deadline += time.monotonic() - began
