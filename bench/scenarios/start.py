"""What a newcomer's first `make run` costs: the wait, and the memory."""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import psutil

from bench.programs import PATIENCE_SECONDS, Program
from bench.release import source_of
from bench.report import Result, Trial, ratios
from bench.servers import Site
from bench.trials import Contender, Run
from thera_client import Client

_SERVING, _BARE = "from installed to serving, s", "a bare thera serve, s"
_READY, _MEMORY = "until every house bot plays, s", "idle memory (PSS) of all processes, MB"

_PACKAGES = ("generated", "system", "games", "contests", "server", "clients")
_BIN = Path(sys.executable).parent
_FLAGS = ("--listen", "127.0.0.1:0", "--web", "127.0.0.1:0", "--data", "data")
_WITHOUT_NUMBA = "import sys\nsys.modules['numba'] = None\n"


def start(run: Run) -> Result:
    """The first `make run` in a fresh clone, beside the first release's.

    It runs in a copy of the source with nothing compiled, and so does a bare `thera serve`. Memory
    is read once every house bot is online.
    """
    sources = {
        "today": Path(__file__).parents[2],
        "first release": source_of(run.site.first_release),
    }
    contenders = {name: Contender(partial(_trial, run, source)) for name, source in sources.items()}
    result = run.compare(contenders, warm_up=False)
    today = result.figures["today"]
    waits = ratios(today[_SERVING], today[_BARE])
    result.mark("time to serving, make run / a bare thera serve", waits, "at most", 3)
    result.mark(_MEMORY, today[_MEMORY], "at most", 350)
    return result


def _trial(run: Run, source: Path) -> Trial:
    with tempfile.TemporaryDirectory(dir=run.site.folder) as folder:
        clone = Path(folder, "clone")
        env = _install(source, clone, run.sizes.search_bots)
        flags = " ".join(_FLAGS)
        make = ["make", "-C", clone, "run", "--old-file=.venv/.run", f"BIN={_BIN}", f"ARGS={flags}"]
        with Site(Path(folder)) as site:
            began = time.monotonic()
            program = site.start("make", *make, env=env)
            address = _announced(program, "Listening on ")
            trial = {_SERVING: time.monotonic() - began}
            bots = _announced(program, "House bots: ").partition(".")[0].split(", ")
            asyncio.run(_until_playing(program, address, set(bots)))
            trial[_READY] = time.monotonic() - began
            time.sleep(run.sizes.seconds)
            family = program.family()
            trial[_MEMORY] = _unshared_bytes(family) / 1e6
            trial["processes"] = len(family)
        with Site(Path(folder)) as site:
            began = time.monotonic()
            _announced(site.start("serve", _BIN / "thera", "serve", *_FLAGS, env=env), "Listening")
            return trial | {_BARE: time.monotonic() - began}


def _unshared_bytes(family: list[psutil.Process]) -> int:
    """Their PSS if no other program shared a library with them. Each file counts once."""
    anonymous, files = 0, Counter[str]()
    for process in family:
        for mapped in process.memory_maps():
            anonymous += mapped.anonymous
            files[mapped.path] = max(files[mapped.path], mapped.rss - mapped.anonymous)
    return anonymous + files.total()


def _install(source: Path, clone: Path, search_bots: bool) -> dict[str, str]:
    """A copy as pip leaves it, with nothing compiled. Returns the variables that import it."""
    left_out = shutil.ignore_patterns("__pycache__", "node_modules", "examples")
    for name in _PACKAGES:
        if (source / name).exists():
            shutil.copytree(source / name, clone / name, symlinks=True, ignore=left_out)
    shutil.copy(source / "Makefile", clone)
    if not (page := clone / "generated" / "thera" / "web").exists():
        page.symlink_to(clone / "clients" / "web")
    if not search_bots:
        (clone / "generated" / "sitecustomize.py").write_text(_WITHOUT_NUMBA)
    unset = ("MAKEFLAGS", "NUMBA_CACHE_DIR", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
    path = os.pathsep.join(str(clone / name) for name in _PACKAGES)
    return dict.fromkeys(unset, "") | {"PYTHONPATH": path}


def _announced(program: Program, opening: str) -> str:
    while not (line := program.read_line()).startswith(opening):
        pass
    return line.removeprefix(opening)


async def _until_playing(program: Program, address: str, bots: set[str]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    async with Client(address, remember=False) as client:
        while bots - {each.player.name async for each in client.list_online_players() if each.bot}:
            if time.monotonic() > deadline:
                raise program.failure(f"lacked a house bot after {PATIENCE_SECONDS} s")
            await asyncio.sleep(0.2)
