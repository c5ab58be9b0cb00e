"""The host's files that a sandbox sees: programs and libraries, and nothing beside them."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions, entry_points
from importlib.util import find_spec
from pathlib import Path

from thera_bot_host.sandbox.limits import SandboxError
from thera_games.registry import GROUP

TOOLCHAINS = "THERA_TOOLCHAINS"
"""The variable that lists further folders to show, as PATH would."""

# Not all of /usr, since /usr/src and /usr/local/var often hold a checkout or a data folder.
_SYSTEM = (
    *("bin", "sbin", "lib", "lib64"),
    *("usr/bin", "usr/sbin", "usr/lib", "usr/lib64", "usr/libexec", "usr/include", "usr/share"),
    *("usr/local/bin", "usr/local/lib", "usr/local/lib64", "usr/local/include"),
    *("etc/alternatives", "etc/ld.so.cache", "etc/java*", "etc/crypto-policies"),
    *("etc/maven", "etc/mono"),
)
_SYSTEM_PATH = (Path("/usr/local/bin"), Path("/usr/bin"), Path("/bin"))
_PACKAGES = (
    *("thera.v1", "thera_system", "thera_games", "thera_contests"),
    *("thera_client", "thera_bots", "thera_bot_host"),
)


@dataclass(frozen=True)
class Software:
    mounts: tuple[str, ...]
    """Arguments for bubblewrap, which show each file at the path that it has on the host."""
    environment: dict[str, str]


def find_software(programs: Iterable[Path]) -> Software:
    """The system's, this Python with its packages, toolchains, and the given programs."""
    system = [path for pattern in _SYSTEM for path in Path("/").glob(pattern)]
    sites = [Path(folder).absolute() for folder in _site_folders()]
    packages = dict(_packages())
    tools = [*_named_toolchains(), *_toolchains_on_path()]
    shown = [*_python(), *sites, *packages, *programs, *(p for _, parts in tools for p in parts)]

    links = {path: path.readlink() for path in system if path.is_symlink() and path.is_dir()}
    python = Path(sys.executable)
    names = {python, python.with_name("python"), python.with_name("python3")}
    links |= dict.fromkeys(names - {python.resolve()}, python.resolve())
    paths = {*system, *shown, *(path.resolve() for path in shown)}
    paths = {path for path in paths if path.exists()} | links.keys()
    paths = {path for path in paths if paths.isdisjoint(path.parents)}
    # Bubblewrap would make these folders too, but only for their owner to enter.
    folders = sorted({folder for path in paths for folder in path.parents[:-1]})
    mounts = [word for folder in folders for word in ("--dir", str(folder))]
    for path in sorted(paths):
        kind, source = ("--symlink", links[path]) if path in links else ("--ro-bind", path)
        mounts += [kind, str(source), str(path)]

    first = [python.parent, *(home / "bin" for home, _ in tools)]
    path_folders = [*(each for each in first if each not in _SYSTEM_PATH), *_SYSTEM_PATH]
    roots = [root for root in packages.values() if root not in sites]
    if site.ENABLE_USER_SITE:
        roots.append(Path(site.getusersitepackages()))  # The sandbox has another home.
    environment = {"PATH": _joined(path_folders)}
    return Software(tuple(mounts), environment | ({"PYTHONPATH": _joined(roots)} if roots else {}))


@cache
def python_packages() -> list[str]:
    return sorted({each.name for each in distributions() if each.name}, key=str.lower)


def _joined(folders: Iterable[Path]) -> str:
    return os.pathsep.join(dict.fromkeys(map(str, folders)))


def _site_folders() -> list[str]:
    return [*site.getsitepackages(), *[site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)]


def _python() -> Iterator[Path]:
    """Not its whole prefix, which may be a home or a project's folder."""
    yield Path(sys.executable).resolve()
    yield Path(sys.prefix, "pyvenv.cfg")
    yield Path(sys.base_prefix, "lib")
    yield Path(sysconfig.get_path("stdlib"))
    yield Path(sysconfig.get_path("include"))


def _packages() -> Iterator[tuple[Path, Path]]:
    """Thera's packages and those of added games, each with the folder that it is imported from.

    In an editable install these lie in a checkout, of which nothing else may show.
    """
    games = entry_points(group=GROUP)
    for name in dict.fromkeys([*_PACKAGES, *(game.module.partition(".")[0] for game in games)]):
        if spec := find_spec(name):
            for place in spec.submodule_search_locations or filter(None, [spec.origin]):
                path = Path(place).absolute()
                yield path, path.parents[name.count(".")]
    for folder in map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))):
        for metadata in folder.absolute().glob("*.dist-info"):
            yield metadata, metadata.parent


def _named_toolchains() -> Iterator[tuple[Path, list[Path]]]:
    for name in filter(None, os.environ.get(TOOLCHAINS, "").split(os.pathsep)):
        if not (home := Path(name).absolute()).is_dir():
            raise SandboxError(f"{TOOLCHAINS} names {name}, which is not a folder.")
        yield home, [home]


def _toolchains_on_path() -> Iterator[tuple[Path, list[Path]]]:
    """The homes of those that version managers install, each with the parts to show."""
    if (home := _home_of("javac")) and (home / "release").is_file():
        yield home, [home]
    if (home := _home_of("go")) and (home / "pkg/tool").is_dir():
        yield home, [home]
    if (home := _home_of("node")) and (home / "include/node").is_dir():
        yield home, [home / "bin", home / "lib/node_modules"]
    if (home := _rust_home()) and (home / "lib/rustlib").is_dir():
        yield home, [home / "bin", home / "lib"]


def _home_of(program: str) -> Path | None:
    found = shutil.which(program)
    return Path(found).resolve().parent.parent if found else None


def _rust_home() -> Path | None:
    """The rustc on PATH is usually rustup's stand-in for the real one."""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["rustc", "--print", "sysroot"]
        return Path(subprocess.check_output(command, text=True, cwd="/", timeout=30).strip())
    return None
