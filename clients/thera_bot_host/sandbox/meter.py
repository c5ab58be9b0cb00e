"""Measures a sandbox from outside, through its own /proc and file systems."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from thera_bot_host.sandbox.bubblewrap import FOLDER, WRITABLE
from thera_bot_host.sandbox.limits import Limits, in_units

FILE_BYTES = 4096
"""What a file counts for, apart from its contents."""
LONGEST_SLEEP_SECONDS = 0.05
"""The most that one reading charges for sleep. A longer gap is the machine's doing."""

MEMORY_EVENTS = Path("/proc/vmstat")

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_KILLS = re.compile(rb"^oom_kill (\d+)", re.MULTILINE)
_OWN_MEMORY = re.compile(rb"^(?:RssAnon|VmSwap|VmPTE):\s+(\d+)", re.MULTILINE)
_SHARE_OF_MEMORY = re.compile(rb"^(?:Pss_Anon|SwapPss):\s+(\d+)", re.MULTILINE)
_PAGE_TABLES = re.compile(rb"^VmPTE:\s+(\d+)", re.MULTILINE)


class _Thread(NamedTuple):
    process: str
    status: bytes
    ran: float
    waited: float
    """Seconds in which it could have run, but had no core. A wait counts once it is over."""


class Meter:
    """Its files stay readable once the sandbox has ended, until it is closed.

    A bot is charged for the time in which it computes or sleeps, but not for waiting for a core.
    """

    def __init__(self, first_pid: int, limits: Limits) -> None:
        def open_folder(path: str) -> int:
            folder = os.open(f"/proc/{first_pid}/root{path}", os.O_RDONLY | os.O_DIRECTORY)
            opened.callback(os.close, folder)
            return folder

        self.seconds = 0.0
        """All that it has been charged."""
        self._limits = limits
        with ExitStack() as opened:
            self._proc = open_folder("/proc")
            self._writable = {place: open_folder(place) for place in WRITABLE}
            self._own_files = self._files()
            self._threads = dict(self._read_threads())
            if not self._threads:
                raise OSError("the kernel does not tell processes' times in /proc/PID/schedstat")
            self._paid_for = self._all_computing()
            """The seconds of computing that have been charged, or came before its start."""
            self._opened = opened.pop_all()
        self.folder = f"/proc/self/fd/{self._writable[FOLDER]}"
        """A path to the sandbox's copy of the bot's folder."""
        self.resume()

    def close(self) -> None:
        self._opened.close()

    def resume(self) -> None:
        """The time since the last reading is not the bot's."""
        self._read_at = time.monotonic()

    def read(self, *, is_awaited: bool) -> None:
        """Charges it for the time since the last reading: for sleep, only if it `is_awaited`."""
        before, self._threads = self._threads, dict(self._read_threads())
        began, self._read_at = self._read_at, time.monotonic()
        ran = waited = 0.0
        for name, thread in self._threads.items():
            earlier = before.get(name)
            ran += max(0, thread.ran - (earlier.ran if earlier else 0))
            # Not their sum: many threads that wait for each other would hide any sleep.
            waited = max(waited, thread.waited - (earlier.waited if earlier else 0))
        gap = self._read_at - began
        if not is_awaited:
            ran, idle = max(ran, self._all_computing() - self._paid_for), 0.0
        elif not self._threads.keys() <= before.keys():
            # Other threads may have come and gone, and taken their times with them.
            ran, idle = max(ran, min(gap, LONGEST_SLEEP_SECONDS)), 0.0
        elif any(b"\nState:\tR" in thread.status for thread in self._threads.values()):
            idle = 0.0
        else:
            idle = gap - waited
        self._paid_for += ran
        self.seconds += max(ran, min(idle, LONGEST_SLEEP_SECONDS))

    def excess(self) -> str | None:
        """The limit that it was past at the last reading, as a predicate."""
        limits, files = self._limits, max(0, self._files() - self._own_files)
        if files > limits.disk:
            return f"wrote more than {in_units(limits.disk)} of files"
        if len(self._threads) > limits.processes:
            return f"had more than {limits.processes} processes and threads"
        if self._holds_more_than(limits.memory - files):
            return f"used more than {in_units(limits.memory)} of memory"
        return None

    def _holds_more_than(self, most: int) -> bool:
        # Any thread tells its process's memory, except one that has ended.
        live = {t.process: name for name, t in self._threads.items() if b"VmPTE" in t.status}
        sizes = {name: _total(_OWN_MEMORY, self._threads[name].status) for name in live.values()}
        if sum(sizes.values()) <= most:
            return False
        # Forked processes share pages. Counting each page once is slow, so it is left until now.
        for name in sizes:
            try:
                sizes[name] = _total(_SHARE_OF_MEMORY, self._text(f"{name}/smaps_rollup"))
                sizes[name] += _total(_PAGE_TABLES, self._threads[name].status)
            except PermissionError:
                pass
            except OSError:
                sizes[name] = 0  # It has ended.
        return sum(sizes.values()) > most

    def _all_computing(self) -> float:
        """Seconds, rounded down, with those of the threads and children that have ended."""
        ticks = 0
        for process in dict.fromkeys(thread.process for thread in self._threads.values()):
            with suppress(FileNotFoundError, ProcessLookupError):
                fields = self._text(f"{process}/stat").rpartition(b")")[2].split()
                ticks += sum(map(int, fields[11:15]))  # utime, stime, cutime and cstime
        return ticks / _TICKS_A_SECOND

    def _files(self) -> int:
        return sum(
            (use.f_blocks - use.f_bfree) * use.f_frsize + (use.f_files - use.f_ffree) * FILE_BYTES
            for use in map(os.fstatvfs, self._writable.values())
        )

    def _read_threads(self) -> Iterator[tuple[str, _Thread]]:
        for process in filter(str.isdigit, os.listdir(self._proc)):  # noqa: PTH208 - a descriptor
            for thread in self._thread_ids(process):
                name = f"{process}/task/{thread}"
                try:
                    ran, waited, _ = self._text(f"{name}/schedstat").split()
                    status = self._text(f"{name}/status")
                except (FileNotFoundError, ProcessLookupError):
                    continue
                yield name, _Thread(process, status, int(ran) / 1e9, int(waited) / 1e9)

    def _thread_ids(self, process: str) -> list[str]:
        try:
            folder = os.open(f"{process}/task", os.O_RDONLY, dir_fd=self._proc)
            try:
                return os.listdir(folder)  # noqa: PTH208 - a descriptor
            finally:
                os.close(folder)
        except (FileNotFoundError, ProcessLookupError):
            return []

    def _text(self, path: str) -> bytes:
        file = os.open(path, os.O_RDONLY, dir_fd=self._proc)
        try:
            return os.read(file, 8192)
        finally:
            os.close(file)


def count_kills_for_memory() -> int:
    """How many processes the kernel has killed because the machine or a container had no more."""
    return sum(map(int, _KILLS.findall(MEMORY_EVENTS.read_bytes())))


def _total(sizes: re.Pattern[bytes], text: bytes) -> int:
    return 1024 * sum(map(int, sizes.findall(text)))
