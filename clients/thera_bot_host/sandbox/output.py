"""What a sandbox prints for people: its beginning, and its last words."""

import asyncio
import os
from contextlib import suppress

_END_BYTES = 4096
_PIPE_BYTES = 2**20


class Output:
    """Reads a pipe for as long as it is open, so that printing never holds a bot up."""

    def __init__(self, pipe: int, kept: int) -> None:
        self.size = 0
        """All the bytes that were printed."""
        self._pipe = pipe
        self._room = self._kept = kept
        self._untaken = bytearray()
        self._end = b""
        self._ended = False
        self._loop = asyncio.get_running_loop()
        os.set_blocking(pipe, False)
        self._loop.add_reader(pipe, self.read)

    @property
    def is_cut(self) -> bool:
        return self.size > self._kept

    @property
    def last_line(self) -> bytes:
        """Of what has not been taken."""
        return bytes(self._untaken.rstrip().rpartition(b"\n")[2])

    def take(self) -> str:
        """What is kept of all that was printed since the last call."""
        self.read()
        text = self._untaken.decode(errors="replace")
        self._untaken.clear()
        return text

    def read(self) -> None:
        if self._ended:
            return
        with suppress(BlockingIOError):
            data = os.read(self._pipe, _PIPE_BYTES)
            head, rest = data[: self._room], data[self._room :]
            self.size += len(data)
            self._room -= len(head)
            self._untaken += head
            self._end = (self._end + rest)[-_END_BYTES:]
            if not data:
                self._finish()

    def close(self) -> None:
        """Adds the last words, which may tell why it failed."""
        self.read()
        self._finish()

    def _finish(self) -> None:
        if not self._ended:
            self._ended = True
            self._loop.remove_reader(self._pipe)
            os.close(self._pipe)
            if left_out := self.size - (self._kept - self._room) - len(self._end):
                self._untaken += f"\n[{left_out:,} bytes are left out.]\n".encode()
            self._untaken += self._end
