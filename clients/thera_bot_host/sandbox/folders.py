"""A bot's folder on its way into a sandbox, and what a build has made of it on its way out."""

import os
import posixpath
import shutil
import stat
from pathlib import Path

from thera_bot_host.sandbox.bubblewrap import FOLDER
from thera_games.text import quote
from thera_system.bot_folder import MAX_FILES, BadBot, check_paths, check_size

_PAGE_BYTES = 2**16
"""The largest page that a machine may round each file up to."""
_MOST_HOPS = 8


def share_folder(folder: Path) -> int:
    """Lets the sandbox's user read the folder, and returns the most room that a copy takes."""
    size = 0
    for path in (folder, *folder.rglob("*")):
        status = path.lstat()
        size += status.st_size + _PAGE_BYTES
        needed = 0o555 if status.st_mode & stat.S_IXUSR else 0o444
        if os.geteuid() == 0 and status.st_mode & needed != needed:
            path.chmod(status.st_mode | needed)
    return size


def keep_products(built: Path, folder: Path) -> None:
    """Replaces the folder's contents by plain copies of the built files. Raises `BadBot`.

    No process of the build may be left, or it could swap a file for a link meanwhile.
    """
    files, links = _list(built)
    sources = {name: name for name in files} | {name: _follow(name, links, files) for name in links}
    check_size([(name, files[source].st_size) for name, source in sources.items()])
    for old in folder.iterdir():
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    for name, source in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (built / source).chmod(0o600)
        shutil.copyfile(built / source, folder / name)
        (folder / name).chmod(0o755 if files[source].st_mode & stat.S_IXUSR else 0o644)


def _list(built: Path) -> tuple[dict[str, os.stat_result], dict[str, str]]:
    """The plain files, and the links with their targets. Pipes and sockets are left out."""
    files: dict[str, os.stat_result] = {}
    links: dict[str, str] = {}
    folders = [""]
    for folder in folders:
        (built / folder).chmod(0o700)
        for path in (built / folder).iterdir():
            name, status = posixpath.join(folder, path.name), path.lstat()
            check_paths([name])
            if stat.S_ISDIR(status.st_mode):
                folders.append(name)
            elif stat.S_ISLNK(status.st_mode):
                links[name] = str(path.readlink())
            elif stat.S_ISREG(status.st_mode):
                files[name] = status
            if len(files) + len(links) + len(folders) > 10 * MAX_FILES:
                raise BadBot(f"The bot has far more than the {MAX_FILES} files that it may have.")
    return files, links


def _follow(link: str, links: dict[str, str], files: dict[str, os.stat_result]) -> str:
    """Goes by the names alone, so that the host's own files are never looked at."""
    name = link
    for _ in range(_MOST_HOPS):
        if name in links:
            target = posixpath.join(FOLDER, posixpath.dirname(name), links[name])
            name = posixpath.normpath(target).removeprefix(f"{FOLDER}/")
    if name not in files:
        raise BadBot(
            f"{quote(link)} is a link to something other than a file in the bot's folder: "
            "put a copy in its place, or remove it."
        )
    return name
