"""A running copy of a `stdio:` bot's program, and why it does not answer."""

import asyncio
import math
import os
import select
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil

from thera_bot_host.processes import start_bot_process
from thera_client.thoughts import BotFault
from thera_contests.causes import Cause
from thera_games.text import quote
from thera_system import watchdog
from thera_system.processes import describe_exit

FLOOD_BYTES = 2**16
FLOOD_LINES = 100
STOP_SECONDS = 5.0
"""How long a program has to end once its input has."""

_INSTANT_MS = 3
_LONGEST_HOLD_MS = 20
_START_SECONDS = 120.0
"""A program that has not read its input by then gets turns all the same."""
_START_POLL_SECONDS = 0.01
_LATE_SECONDS = 0.3
_FLUSH_SECONDS = 1.0


def next_hold_ms(hold_ms: float, answer_ms: float) -> float:
    """How long to block the event loop for a program's next answer, given its last one's time.

    Instant answers earn a longer hold, which lasts through a moment in which the program has no
    core. A program that thinks earns little or none, so its copies work side by side.
    """
    if answer_ms >= _LONGEST_HOLD_MS:
        return 0
    return min(_LONGEST_HOLD_MS, max(0, hold_ms - answer_ms) + _INSTANT_MS)


class Program:
    """One running copy of a program. It has one turn at a time. `options` are `Child`'s."""

    def __init__(self, command: str | Sequence[str], **options: Any) -> None:
        self.last_legal: Sequence[str] = ()
        """The legal actions of the last turn that it answered."""
        self._loop = asyncio.get_running_loop()
        its_input, self._input = os.pipe()
        self._output, its_output = os.pipe()
        options = {"stderr": None, **options}
        try:
            self.child = start_bot_process(
                command, None, stdin=its_input, stdout=its_output, **options
            )
        except BaseException:
            os.close(its_input)
            raise
        finally:
            os.close(its_output)
        self._its_input = its_input
        """Kept until the first turn, to see whether the program has begun to read."""
        self._sent_ahead = b""
        os.set_blocking(self._input, False)
        os.set_blocking(self._output, False)
        self._unsent = b""
        self._unread = b""
        self._answer: asyncio.Future[list[str]] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._diagnosis: asyncio.Task[None] | None = None
        self._asked = 0.0
        self._hold_ms = 0.0
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)
        self._loop.add_reader(self._output, self._read)
        self.child.exit.add_done_callback(self._exited)

    async def start_up(self, first_byte: bytes, seconds: float = _START_SECONDS) -> None:
        """Sends the byte that its first turn will begin with, and waits until it has read that."""
        self._sent_ahead = first_byte
        self.send(first_byte)
        unread = select.poll()
        unread.register(self._its_input, select.POLLIN)
        deadline = time.monotonic() + seconds
        while self._its_input >= 0 and unread.poll(0):
            if time.monotonic() > deadline or len(self._unread) > FLOOD_BYTES:
                return
            await asyncio.sleep(_START_POLL_SECONDS)

    def send(self, data: bytes) -> None:
        self._unsent += data
        self._write()

    def has_answered(self) -> bool:
        """Whether the turn is settled, also by lines that the event loop has yet to notice."""
        if self._output >= 0:
            self._read()
        return self._answer is None

    def ask(self, turn: bytes, seconds: float) -> asyncio.Future[list[str]]:
        """The lines that it has printed, once there is one; or `BotFault`, which ends it."""
        answer = self._answer = self._loop.create_future()
        if self.child.exit.done():
            self._exited(self.child.exit)
            return answer
        self._asked = time.monotonic()
        self._close_its_input()
        self.send(turn.removeprefix(self._sent_ahead))
        self._sent_ahead = b""
        if self._unread:
            self._deliver()
        # Holding the loop for an instant answer lets many go to the server in one message.
        elif self._hold_ms and self._output >= 0 and self._poll.poll(self._hold_ms):
            self._read()
        if not answer.done() and seconds < math.inf:
            self._timer = self._loop.call_later(seconds, self.overdue, seconds)
        return answer

    def innermost_pid(self) -> int:
        """The process id of the program itself, and not of a shell that started it."""
        with suppress(psutil.Error):
            process = psutil.Process(self.child.pid)
            if process.name() == "sh" and (children := process.children()):
                return children[-1].pid
        return self.child.pid

    def discard(self) -> None:
        self._close_input()
        self._close_output()
        self.kill()

    def kill(self) -> None:
        self.child.kill()

    async def stop(self) -> None:
        if self._sent_ahead:  # It never had a turn, and would take that byte for a last line.
            self.kill()
        self._close_input()
        try:
            await asyncio.wait([self.child.exit], timeout=0 if self._answer else STOP_SECONDS)
        finally:
            self.discard()
        await self.child.wait()

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._input, self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:  # It has closed its input. Its exit or its silence will say more.
            self._unsent = b""
        if self._unsent:
            self._loop.add_writer(self._input, self._write_more)

    def _write_more(self) -> None:
        self._loop.remove_writer(self._input)
        self._write()

    def _read(self) -> None:
        try:
            data = os.read(self._output, FLOOD_BYTES)
        except BlockingIOError:
            return
        self._unread += data
        if not data or len(self._unread) > FLOOD_BYTES:
            self._close_output()
        if self._answer and not self._diagnosis:
            self._deliver()

    def _deliver(self) -> None:
        unread = self._unread
        if len(unread) > FLOOD_BYTES or unread.count(b"\n") > FLOOD_LINES:
            start = quote(unread[:100].decode(errors="replace"))
            self._fail(
                Cause.ILLEGAL,
                f"It floods its standard output, beginning with {start}. An answer is one line "
                f"of up to {FLOOD_BYTES:,} bytes: print anything else to standard error.",
            )
            return
        whole, _, self._unread = unread.rpartition(b"\n")
        text = whole.decode("utf-8-sig", "replace")
        if lines := [line for each in text.split("\n") if (line := each.strip())]:
            self._settle().set_result(lines)

    def _settle(self) -> asyncio.Future[list[str]]:
        answer, self._answer = self._answer, None
        assert answer is not None
        self._hold_ms = next_hold_ms(self._hold_ms, 1000 * (time.monotonic() - self._asked))
        if self._timer:
            self._timer.cancel()
        return answer

    def _fail(self, cause: Cause, sentence: str) -> None:
        self._settle().set_exception(BotFault(cause, sentence))
        self.discard()

    def _exited(self, ending: asyncio.Future[int]) -> None:
        if self._output >= 0:
            self._read()
        self._close_input()
        self._close_output()
        if self._answer and not self._diagnosis:
            status = ending.result()
            advice = "" if status else " It must go on reading turns until its input ends."
            self._fail(Cause.CRASHED, f"It {describe_exit(status)} instead of answering.{advice}")

    def overdue(self, seconds: float) -> None:
        """Fails the turn that it has, once it is known why there is no answer."""

        async def diagnose() -> None:
            self._fail(Cause.SLOW, f"It gave no answer in {seconds:.1f} s{await self._why()}")

        self._diagnosis = asyncio.create_task(diagnose())

    async def _why(self) -> str:
        """A program that holds its answer in a buffer lets go of it when its input ends."""
        await asyncio.sleep(_LATE_SECONDS)
        if b"\n" in self._unread.lstrip():
            return ", and then a late one. Keep within the turn's budget."
        if text := self._unread.decode(errors="replace").strip():
            return f": it printed {quote(text)}, but no newline after it."
        if self._is_computing():
            return ", and is still computing: it hangs, or does not keep within the turn's budget."
        self._close_input()
        await asyncio.wait([self.child.exit], timeout=_FLUSH_SECONDS)
        if self._unread.strip():
            return (
                ", but did once its input was closed. It must read one line at a time, "
                "and flush its standard output after each answer."
            )
        if self.child.exit.done():
            return ": it was waiting for more input. It must print a line for each turn, and flush."
        return ": it hangs, waiting for something other than its input."

    def _is_computing(self) -> bool:
        for process in watchdog.family(self.child.pid):
            with suppress(psutil.Error):
                if process.status() == psutil.STATUS_RUNNING:
                    return True
        return False

    def _close_its_input(self) -> None:
        if self._its_input >= 0:
            os.close(self._its_input)
            self._its_input = -1

    def _close_input(self) -> None:
        self._close_its_input()
        if self._input >= 0:
            self._loop.remove_writer(self._input)
            os.close(self._input)
            self._input = -1

    def _close_output(self) -> None:
        if self._output >= 0:
            self._loop.remove_reader(self._output)
            os.close(self._output)
            self._output = -1
