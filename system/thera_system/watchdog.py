"""Ends a process with all that it started. Run as a program, it does so for a parent that has died.

The program reads one JSON pair a line: ["add" or "drop", a process's id or a folder's path]. When
its input ends, it ends the processes and removes the folders that are left. After ["mark", a name],
it also kills the processes that have that variable in their environment.
"""

import contextlib
import json
import os
import shutil
import signal
import sys
import time

import psutil


def family(leader: int) -> set[psutil.Process]:
    """The live processes in the group or session that one leads or led, and their descendants."""
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if pid == leader or (
                sys.platform != "win32" and leader in (os.getpgid(pid), os.getsid(pid))
            ):
                member = psutil.Process(pid)
                if member not in found:
                    found |= {member, *member.children(recursive=True)}
    return set(filter(_is_alive, found))


def ask_to_end(leader: int) -> None:
    """SIGTERM for its group, which is woken if it was paused. Windows can only kill."""
    if sys.platform == "win32":
        kill_family(leader)
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS, of a group of zombies
        os.killpg(leader, signal.SIGTERM)
        os.killpg(leader, signal.SIGCONT)


def kill_family(leader: int) -> None:
    killed: set[psutil.Process] = set()
    while members := family(leader) - killed:  # Again, for any that were started meanwhile.
        # The leader goes first, or a shell would report its child's death as its own status.
        for member in sorted(members, key=lambda each: each.pid != leader):
            with contextlib.suppress(psutil.Error):
                member.kill()
        killed |= members


def _kill_marked(marks: set[str]) -> None:
    for process in psutil.process_iter():
        with contextlib.suppress(OSError, psutil.Error):
            if not marks.isdisjoint(process.environ()):
                kill_family(process.pid)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _wait_for_end(leaders: list[int], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(family, leaders)) and time.monotonic() < deadline:
        time.sleep(0.05)


def main(grace: float) -> None:
    left: set[int | str] = set()
    marks: set[str] = set()
    for line in sys.stdin:
        with contextlib.suppress(ValueError):  # The parent died in mid-line.
            verb, item = json.loads(line)
            {"add": left.add, "drop": left.discard, "mark": marks.add}[verb](item)
    leaders = [item for item in left if isinstance(item, int)]
    if grace:
        for leader in leaders:
            ask_to_end(leader)
        _wait_for_end(leaders, grace)
    for leader in leaders:
        kill_family(leader)
    if marks:
        _kill_marked(marks)
    for item in left:
        if isinstance(item, str):
            shutil.rmtree(item, ignore_errors=True)


if __name__ == "__main__":
    main(float(sys.argv[1]))
