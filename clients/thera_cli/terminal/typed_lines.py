"""Standard input, a line at a time, without holding up the event loop."""

import asyncio
import codecs
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from thera_client.loop import in_daemon_thread
from thera_system.decoding import unicode_decoder

if TYPE_CHECKING:
    from thera_cli.terminal.line_editor import LineEditor

_STDIN = 0
_LONGEST_LINE = 4096


class TypedLines:
    """Takes a terminal, a pipe or a file, in UTF-8 or in the UTF-16 of a Windows shell.

    In a terminal a line can be edited, and each of the `shortcuts` is a key that stands for a line.
    """

    def __init__(self, shortcuts: Mapping[str, str] | None = None) -> None:
        self.is_terminal = os.isatty(_STDIN)
        self._editor: LineEditor | None = None
        if self.is_terminal and sys.stdout.isatty():
            from thera_cli.terminal import line_editor  # Only a person waits for its import.

            self._editor = line_editor.LineEditor(shortcuts or {})
        self._decoder: codecs.IncrementalDecoder | None = None
        self._text = ""
        self._after_return = False
        self._ended = False
        self._reading: asyncio.Future[bytes] | None = None

    async def read(self) -> str | None:
        """The next line, or None at the end. Cancelling this loses no whole line."""
        if self._editor:
            return await self._editor.read()
        while "\n" not in self._text and not self._ended:
            self._reading = self._reading or in_daemon_thread(_read_some)
            data = await asyncio.shield(self._reading)
            self._reading = None
            self._ended = not data
            self._text = self._text[:_LONGEST_LINE] + self._decode(data)
        if not self._text:
            return None
        line, _, self._text = self._text.partition("\n")
        return line

    def make_room(self) -> None:
        """Call this before printing while a line is awaited. What is typed so far moves down."""
        if self._editor:
            self._editor.make_room()

    def _decode(self, data: bytes) -> str:
        if self._decoder is None:
            self._decoder = unicode_decoder(data)
        text = self._decoder.decode(data, final=not data)
        if self._after_return:
            text = text.removeprefix("\n")
        self._after_return = text.endswith("\r")
        return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_some() -> bytes:
    # Not sys.stdin: a thread that waits inside its lock would crash the interpreter's exit.
    try:
        return os.read(_STDIN, _LONGEST_LINE)
    except OSError:
        return b""
