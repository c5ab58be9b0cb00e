"""Bots' files on the runner's disk."""

import asyncio
import contextlib
import shutil
import tempfile
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from thera.v1.runner_pb2 import LeasedBot
from thera.v1.submission_pb2 import BotFile
from thera_system.bot_folder import check_paths

Fetch: TypeAlias = Callable[[str], Awaitable[bytes]]
"""Gets a piece by its digest."""

_PIECES_AT_ONCE = 8
_BLOCK_BYTES = 4096
"""What even the smallest file or folder takes of a disk."""


class Folders:
    """Keeps the bots that played last, up to `most_bytes`, and beyond that those in use."""

    def __init__(self, root: Path, most_bytes: int) -> None:
        self._root = root
        self._most_bytes = most_bytes
        self._kept: OrderedDict[str, tuple[Path, int]] = OrderedDict()
        """By digest, each folder and its size, with the last to be used at the end."""
        self._users: Counter[str] = Counter()

    @contextlib.asynccontextmanager
    async def fresh(self, bot: LeasedBot, fetch: Fetch) -> AsyncIterator[Path]:
        """A folder that the caller may change. It is not kept."""
        folder = await self._download(bot.files, fetch)
        try:
            yield folder
        finally:
            await asyncio.to_thread(shutil.rmtree, folder)

    @contextlib.asynccontextmanager
    async def shared(self, bot: LeasedBot, fetch: Fetch) -> AsyncIterator[Path]:
        """A folder that must not be changed."""
        self._users[bot.digest] += 1
        try:
            if bot.digest not in self._kept:
                folder = await self._download(bot.files, fetch)
                size = _BLOCK_BYTES + sum(file.size + _BLOCK_BYTES for file in bot.files)
                # Another slot may have fetched the same bot meanwhile.
                if self._kept.setdefault(bot.digest, (folder, size))[0] != folder:
                    shutil.rmtree(folder)
            self._kept.move_to_end(bot.digest)
            self._make_room()
            yield self._kept[bot.digest][0]
        finally:
            self._users -= Counter([bot.digest])

    def _make_room(self) -> None:
        excess = sum(size for _, size in self._kept.values()) - self._most_bytes
        for digest in [each for each in self._kept if each not in self._users]:
            if excess <= 0:
                break
            folder, size = self._kept.pop(digest)
            shutil.rmtree(folder)
            excess -= size

    async def _download(self, files: Sequence[BotFile], fetch: Fetch) -> Path:
        check_paths([file.path for file in files])
        folder = Path(tempfile.mkdtemp(dir=self._root))
        try:
            for file in files:
                await _download_file(file, folder / file.path, fetch)
        except BaseException:
            shutil.rmtree(folder)
            raise
        return folder


async def _download_file(file: BotFile, target: Path, fetch: Fetch) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("xb") as output:
        for start in range(0, len(file.pieces), _PIECES_AT_ONCE):
            digests = file.pieces[start : start + _PIECES_AT_ONCE]
            output.writelines(await asyncio.gather(*map(fetch, digests)))
    target.chmod(0o755 if file.executable else 0o644)  # noqa: ASYNC240
