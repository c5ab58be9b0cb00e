"""The end of the store's append-only file, which a power cut or a full disk can leave unfinished.

A write is acknowledged only once it is synced, so an unfinished one at the end was never told to
anyone. The store drops half a command by itself, but will not start on zeros.
"""

import logging
import os
from datetime import UTC, datetime
from pathlib import Path

log = logging.getLogger(__name__)

_KEPT_BYTES = 1 << 24
"""More than any one batch of writes."""


class AppendFile:
    """Make it before the store starts, and call `report` once that has loaded its data."""

    def __init__(self, files: Path) -> None:
        parts = files.glob("appendonlydir/appendonly.aof.*.incr.aof")
        self.path = max(parts, key=lambda part: int(part.name.split(".")[2]), default=None)
        self._files = files
        self._size, self._tail = 0, b""
        if self.path is None:
            return
        with self.path.open("r+b") as file:
            self._size = file.seek(0, os.SEEK_END)
            file.seek(max(0, self._size - _KEPT_BYTES))
            self._tail = file.read()
            # Every command ends in a line break, so zeros at the end are never part of a whole one.
            file.truncate(self._size - len(self._tail) + len(self._tail.rstrip(b"\0")))

    def report(self) -> None:
        """Keep a copy of what has been cut off, and say so."""
        if self.path is None or not self.path.exists():
            return
        if (dropped := self._size - self.path.stat().st_size) <= 0:
            return
        copy = self._files / f"dropped-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"
        try:
            copy.write_bytes(self._tail[-dropped:])
            where = f"A copy is in {copy}"
        except OSError as error:
            where = f"No copy could be kept: {error.strerror}"
        log.warning(
            "The store's file ended in an unfinished write, as after a power cut or on a full "
            "disk: %d bytes were dropped. %s",
            dropped,
            where,
        )
