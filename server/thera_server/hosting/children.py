"""Child processes that cannot outlive this one, and that are replaced when they die."""

import asyncio
import contextlib
import logging
import subprocess
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping, Sequence
from typing import Self

log = logging.getLogger(__name__)

# The shell becomes the command, and leaves beside it a watcher that kills their process group when
# our end of its pipe closes. The kernel closes it however we die, on Linux and macOS alike.
_TETHER = 'exec 3<&0 </dev/null; (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'

_STOP_SECONDS = 15
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 30.0


class Child:
    """A process in a group of its own, so that Ctrl-C reaches its parent alone.

    Started with `subprocess`, as uvloop's way runs the fork handlers of gRPC.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        *,
        on_line: Callable[[str], None],
        merge_errors: bool = False,
        pass_fds: Sequence[int] = (),
    ) -> None:
        """`on_line` is called on the event loop with each line of the child's output."""
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, "thera-tether", *command],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge_errors else None,
            pass_fds=pass_fds,
            process_group=0,
        )
        self.pid = self._process.pid
        self._loop = asyncio.get_running_loop()
        self._exit: asyncio.Future[int] = self._loop.create_future()
        self._reader = threading.Thread(target=self._read, args=(on_line,), daemon=True)
        self._reader.start()
        threading.Thread(target=self._reap, daemon=True).start()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._process.terminate()
        try:
            await asyncio.wait([self._exit], timeout=_STOP_SECONDS)
        finally:
            self._process.kill()
        await self.wait()

    async def wait(self) -> int:
        """The exit status, once all output has been passed on."""
        return await asyncio.shield(self._exit)

    def _read(self, on_line: Callable[[str], None]) -> None:
        assert self._process.stdout
        with self._process.stdout as output, contextlib.suppress(RuntimeError):  # the loop closed
            for line in output:
                self._loop.call_soon_threadsafe(on_line, line.decode(errors="replace").rstrip())

    def _reap(self) -> None:
        assert self._process.stdin
        status = self._process.wait()
        self._process.stdin.close()
        self._reader.join(timeout=1)
        with contextlib.suppress(RuntimeError):  # the loop closed
            self._loop.call_soon_threadsafe(self._exit.set_result, status)


async def keep_running(title: str, run_once: Callable[[], Awaitable[object]]) -> None:
    """Calls `run_once` again whenever it ends, after a pause that grows while it ends early."""
    pause = _FIRST_PAUSE
    while True:
        started = time.monotonic()
        try:
            cause = f"status {await run_once()}"
        except Exception as error:
            cause = str(error) or type(error).__name__
        if time.monotonic() - started > _LONGEST_PAUSE:
            pause = _FIRST_PAUSE
        log.warning("%s stopped (%s); starting it again in %g s", title, cause, pause)
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


@contextlib.asynccontextmanager
async def in_background(*jobs: Coroutine[object, object, None]) -> AsyncIterator[None]:
    """Runs the jobs during the block, then cancels them together and waits for their clean-up."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
