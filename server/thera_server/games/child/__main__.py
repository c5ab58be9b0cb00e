"""Does a node's jobs one at a time, and shows its progress, by which the node times it."""

import faulthandler
import marshal
import mmap
import os
import resource
import socket
import sys
import time
import traceback
from typing import Any, NoReturn

from thera_server.games.child.jobs import Jobs
from thera_server.games.messages import ERRORS, LONGEST_TRACEBACK, PROGRESS, SIZE, pack_message

_LONGEST_HOLD_SECONDS = 0.005
"""Answers go in one message, but do not wait for slow jobs that come after them."""


def main(connection: int, progress_file: int, keep_seconds: int, niceness: int) -> None:
    os.nice(niceness)
    _leave_tracebacks(progress_file)
    progress, begun, ticks = mmap.mmap(progress_file, PROGRESS.size), 0, 0

    def tick() -> None:
        nonlocal ticks
        ticks += 1
        PROGRESS.pack_into(progress, 0, begun, ticks)

    jobs = Jobs(tick, keep_seconds)
    with socket.socket(fileno=connection) as node, node.makefile("rb") as incoming:
        while size := incoming.read(SIZE.size):
            answers, since = [], time.monotonic()
            for name, *arguments in marshal.loads(incoming.read(SIZE.unpack(size)[0])):
                begun += 1
                tick()
                answers.append(_answer(jobs, name, arguments))
                if time.monotonic() - since > _LONGEST_HOLD_SECONDS:
                    node.sendall(pack_message(answers))
                    answers, since = [], time.monotonic()
            if answers:
                node.sendall(pack_message(answers))


def _answer(jobs: Jobs, name: str, arguments: list[Any]) -> tuple[str | None, object]:
    try:
        return None, getattr(jobs, name)(*arguments)
    except BaseException as error:  # A game may call sys.exit.
        kind = type(error).__name__
        if kind in ERRORS:
            return kind, (f"{error}", "")
        message = f"{error}" if kind == "GameFault" else f"{kind}: {error}"
        return kind, (message, traceback.format_exc()[:LONGEST_TRACEBACK])


def _leave_tracebacks(file: int) -> None:
    """Whatever ends this process writes where it was, and leaves no core dump."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable(file, all_threads=False)
    exit_at_once = os._exit

    def exit_with_traceback(status: int) -> NoReturn:
        faulthandler.dump_traceback(file, all_threads=False)
        exit_at_once(status)

    os._exit = exit_with_traceback


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
