import asyncio

import pytest

from thera.v1.runner_pb2 import LeasedBot
from thera_runner.folders import Folders
from thera_system.bot_folder import BadBot

SIZE = 100_000


def bot(name, path="bin/bot"):
    file = {"path": path, "pieces": [name, "-"], "size": SIZE, "executable": True}
    return LeasedBot(digest=name, files=[file])


class Pieces(list):
    """Each piece holds its own name. The list has the names that were fetched."""

    async def fetch(self, digest):
        await asyncio.sleep(0)
        if digest == "gone":
            raise OSError("no such piece")
        self.append(digest)
        return digest.encode()


async def use(folders, pieces, name):
    async with folders.shared(bot(name), pieces.fetch) as folder:
        assert (folder / "bin/bot").read_text() == f"{name}-"
        assert (folder / "bin/bot").stat().st_mode & 0o111


async def test_the_bot_that_played_longest_ago_makes_room(tmp_path):
    folders, pieces = Folders(tmp_path, int(2.5 * SIZE)), Pieces()
    for name in "abacab":
        await use(folders, pieces, name)
    assert "".join(pieces) == "a-b-c-b-"
    assert len(list(tmp_path.iterdir())) == 2


async def test_a_bot_in_play_stays_however_small_the_cache(tmp_path):
    folders, pieces = Folders(tmp_path, 0), Pieces()
    async with folders.shared(bot("a"), pieces.fetch) as folder:
        await asyncio.gather(use(folders, pieces, "b"), use(folders, pieces, "b"))
        await use(folders, pieces, "c")
        assert (folder / "bin/bot").exists()
    await use(folders, pieces, "d")
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(("leased", "error"), [(bot("gone"), OSError), (bot("a", "../x"), BadBot)])
async def test_a_download_that_fails_leaves_nothing(tmp_path, leased, error):
    with pytest.raises(error):
        async with Folders(tmp_path, SIZE).shared(leased, Pieces().fetch):
            pass
    assert list(tmp_path.iterdir()) == []
