"""Reads a bot that is a file, a folder or a zip. All three give the same files and commands.

Reading what has been read changes nothing, so a client and then the server can both do it.
"""

import codecs
import hashlib
import io
import json
import posixpath
import re
import stat
import tomllib
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from thera_system.decoding import decode_text, guess_encoding_of_names

PIECE_BYTES = 128 << 10
MAX_ZIP_BYTES = 100 << 20
MAX_BYTES = 200 << 20
MAX_FILES = 1000
MOST_LEFT_OUT = 20
"""How many of the paths that were left out a version remembers."""

_MAX_PATH_BYTES = 255
_MAX_COMMAND = 2000
_MAX_SETTINGS_BYTES = 16 << 10
_MAX_ENTRIES = 100_000
"""Files that are looked at, with those that are then left out."""

_STRAYS = frozenset(
    {
        *(".git", ".hg", ".svn", ".idea", ".vs", ".vscode", ".venv", ".gradle", ".cache"),
        *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"),
    }
)
_STRAY_MARKS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt"})
"""A folder with one of these is a virtual environment, or a cache such as Cargo's target."""
_BOT_MARKS = frozenset({"bot.py", "bot.toml", "CMakeLists.txt"})
"""A folder with one of these is the bot's own, even after `python -m venv .`."""
_LITTER = frozenset({"__MACOSX", ".DS_Store", "Icon\r", "Thumbs.db", "desktop.ini"})
"""A desktop adds these unasked, so nobody is told that they are left out."""
_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tar.gz", ".tgz", ".tar.xz")
_ZIP_HAS_UTF_8, _ZIP_IS_ENCRYPTED = 0x800, 0x1
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)


class BadBot(ValueError):
    """The message is a sentence for the bot's author."""


class BotFile(NamedTuple):
    path: str
    """Within the bot's folder, with "/" between the parts."""
    data: bytes
    executable: bool = False


@dataclass(frozen=True)
class BotFolder:
    files: Sequence[BotFile]
    run: str
    build: str
    left_out: Sequence[str]

    @property
    def digest(self) -> str:
        """Of its files and commands."""
        files = [(f.path, hashlib.sha256(f.data).hexdigest(), f.executable) for f in self.files]
        return hashlib.sha256(json.dumps([files, self.run, self.build]).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        write_files(self.files, folder)


class _Entry(NamedTuple):
    """A file that has not been read yet."""

    path: str
    size: int
    mode: int
    read: Callable[[], bytes]


def read_path(path: Path, run: str = "", build: str = "") -> BotFolder:
    """Raises BadBot. A command that is not given is taken from bot.toml."""
    try:
        if path.is_dir():
            return _read(_walk(path), run, build)
        status = path.stat()
        return _read(
            [_Entry(path.name, status.st_size, status.st_mode, path.read_bytes)], run, build
        )
    except OSError as error:
        raise BadBot(f"Cannot read {error.filename or path}: {error.strerror}.") from None


def read_files(files: Iterable[BotFile], run: str = "", build: str = "") -> BotFolder:
    """As `read_path`, for files that have been uploaded."""
    entries = [
        _Entry(file.path, len(file.data), stat.S_IXUSR * file.executable, partial(bytes, file.data))
        for file in files
    ]
    return _read(entries, run, build)


def write_files(files: Sequence[BotFile], folder: Path) -> None:
    """Writes into a new or empty folder, and never outside it."""
    check_paths([file.path for file in files])
    for file in files:
        target = folder / file.path
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as output:
            output.write(file.data)
        target.chmod(0o755 if file.executable else 0o644)


def pieces_of(data: bytes) -> Iterator[bytes]:
    """The pieces in which a file travels and is stored."""
    return (data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES))


def check_paths(paths: Collection[str]) -> None:
    """Raises BadBot unless each path names a file of its own, inside the bot's folder."""
    for path in paths:
        parts = path.split("/")
        if "\\" in path or any(not p.strip(". ") or PureWindowsPath(p).drive for p in parts):
            raise BadBot(f"The path {_quoted(path)} is not inside the bot's folder.")
        if any(map(_is_no_text, path)):
            raise BadBot(f"The name {_quoted(path)} is not plain text: rename the file.")
        if len(path.encode()) > _MAX_PATH_BYTES:
            raise BadBot(f"The path {_quoted(path)} has over {_MAX_PATH_BYTES} bytes: shorten it.")
    folders = {str(parent) for path in paths for parent in PurePosixPath(path).parents}
    for path, count in Counter(paths).items():
        if count > 1 or path in folders:
            raise BadBot(f"The bot has {_quoted(path)} twice: remove or rename one.")


def check_size(sizes: Sequence[tuple[str, int]]) -> None:
    """Takes each file's path and bytes. Raises BadBot if they are too many or too large."""
    if len(sizes) > MAX_FILES:
        folder, count = Counter(path.partition("/")[0] for path, _ in sizes).most_common(1)[0]
        where = f": {_quoted(folder)} has {count}" if count > 1 else ""
        raise BadBot(f"The bot has {len(sizes)} files, and may have {MAX_FILES}{where}.")
    if (total := sum(size for _, size in sizes)) > MAX_BYTES:
        path, size = max(sizes, key=lambda file: file[1])
        raise BadBot(
            f"The bot's files have {_mib(total)}, and may have {_mib(MAX_BYTES)}: the largest is "
            f"{_quoted(path)}, with {_mib(size)}."
        )


def _read(entries: list[_Entry], run: str, build: str) -> BotFolder:
    if len(entries) == 1 and entries[0].path.lower().endswith(".zip"):
        entries = _unzip(entries[0])
    entries, left_out = _without_strays([e._replace(path=_tidy(e.path)) for e in entries])
    if not entries:
        raise BadBot("The bot has no files.")
    check_size([(entry.path, entry.size) for entry in entries])
    check_paths([entry.path for entry in entries])
    enclosing = _enclosing_folder([entry.path for entry in entries], f"{run} {build}")
    files = sorted(_load(e._replace(path=e.path.removeprefix(enclosing))) for e in entries)
    settings = _settings(files)
    run = _command("run", run or settings.get("run", "")) or _usual_run(files)
    build = _command("build", build or settings.get("build", ""))
    _check_run(run, {file.path for file in files}, is_built=bool(build))
    return BotFolder(files, run, build, sorted(path.removeprefix(enclosing) for path in left_out))


def _walk(root: Path) -> list[_Entry]:
    """Does not follow links, and does not look through what will be left out."""
    entries, folders = [], [root]
    while folders:
        folder = folders.pop()
        children = sorted(folder.iterdir())
        marks = [child for child in children if child.name in _STRAY_MARKS]
        is_stray = marks and folder != root and _BOT_MARKS.isdisjoint(c.name for c in children)
        for child in marks if is_stray else children:
            status = child.lstat()
            if stat.S_ISDIR(status.st_mode) and child.name.lower() not in _STRAYS:
                folders.append(child)
            else:
                path = child.relative_to(root).as_posix()
                entries.append(_Entry(path, status.st_size, status.st_mode, child.read_bytes))
        if len(entries) > _MAX_ENTRIES:
            raise BadBot(f"The folder {root} has far more than the {MAX_FILES} files of a bot.")
    return entries


def _unzip(archive: _Entry) -> list[_Entry]:
    if archive.size > MAX_ZIP_BYTES:
        raise BadBot(f"The zip has {_mib(archive.size)}, and may have {_mib(MAX_ZIP_BYTES)}.")
    data = archive.read()
    # Each entry starts with this mark. Counting them is quicker and smaller than reading them.
    if data.count(b"PK\x01\x02") > _MAX_ENTRIES:
        raise BadBot(f"The zip has far more than the {MAX_FILES} files that a bot may have.")
    try:
        opened = zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_ERRORS:
        raise BadBot(f"The file {_quoted(archive.path)} is no zip, or is cut short.") from None
    # Entries that share their packed bytes would each cost the time of unpacking them all.
    if sum(member.compress_size for member in opened.infolist()) > len(data):
        raise BadBot("The zip is damaged, or its files overlap: make it again.")
    named = zip(_names_in_zip(opened.infolist()), opened.infolist(), strict=True)
    return [
        _Entry(name, each.file_size, each.external_attr >> 16, partial(_extract, opened, each))
        for name, each in named
        if not name.endswith(("/", "\\"))
    ]


def _names_in_zip(members: Sequence[zipfile.ZipInfo]) -> list[str]:
    """macOS writes UTF-8 without saying so, and Windows the code page of its language."""
    unmarked = {
        each: each.filename.encode("cp437")
        for each in members
        if not (each.flag_bits & _ZIP_HAS_UTF_8 or each.filename.isascii())
        and each.filename == each.orig_filename  # Or zipfile has found it in an extra field.
    }
    encoding = "utf-8"
    try:
        (together := b"\n".join(unmarked.values())).decode(encoding)
    except UnicodeDecodeError:
        encoding = guess_encoding_of_names(together)
    return [
        unmarked[each].decode(encoding, "replace") if each in unmarked else each.filename
        for each in members
    ]


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & _ZIP_IS_ENCRYPTED:
        raise BadBot("The zip has a password: make it again without one.")
    # With the other methods, zipfile unpacks without a limit before it looks at the size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadBot("The zip is packed in an unusual way: make it again with the method Deflate.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except _ZIP_ERRORS:
        raise BadBot(f"The zip is damaged at {_quoted(member.filename)}: make it again.") from None


def _tidy(path: str) -> str:
    """Windows writes backslashes, and macOS writes an accent apart from its letter."""
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part != ".")


def _without_strays(entries: list[_Entry]) -> tuple[list[_Entry], set[str]]:
    """The entries that are the bot's own, and the paths to tell its author of."""
    places = [entry.path.rpartition("/") for entry in entries]
    marked = {folder for folder, _, name in places if name in _STRAY_MARKS}
    marked -= {folder for folder, _, name in places if name in _BOT_MARKS}
    kept, left_out = [], set()
    for entry in entries:
        parts = entry.path[: 4 * _MAX_PATH_BYTES].split("/")
        if _LITTER.intersection(parts) or parts[-1].startswith("._"):
            continue
        path = ""
        for part in parts:
            path = f"{path}/{part}" if path else part
            is_stray = part.lower() in _STRAYS or path.endswith("node_modules/.bin")
            if is_stray or (path and path in marked):
                left_out.add(path)
                break
        else:
            kept.append(entry)
    return kept, left_out


def _enclosing_folder(paths: Sequence[str], commands: str) -> str:
    """The folders that all paths start with, up to any that the commands name."""
    enclosing = ""
    for part in PurePosixPath(posixpath.commonpath(list(map(posixpath.dirname, paths)))).parts:
        if re.search(rf"(?<![\w-]){re.escape(part)}/", commands):
            break
        enclosing += f"{part}/"
    return enclosing


def _load(entry: _Entry) -> BotFile:
    """A script gets Linux's line ends, and anything that Linux can run gets its run bit."""
    if stat.S_IFMT(entry.mode) not in (0, stat.S_IFREG):
        kind = "a link" if stat.S_ISLNK(entry.mode) else "no ordinary file"
        raise BadBot(f"{_quoted(entry.path)} is {kind}: put a copy of the file in its place.")
    data, name = entry.read(), PurePosixPath(entry.path).name.lower()
    is_script = data.startswith((b"#!", codecs.BOM_UTF8 + b"#!")) or name.endswith(".sh")
    if (is_script or name == "makefile") and b"\0" not in data:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    executable = is_script or data.startswith(b"\x7fELF") or bool(entry.mode & stat.S_IXUSR)
    return BotFile(entry.path, data, executable)


def _settings(files: Sequence[BotFile]) -> dict[str, str]:
    """What bot.toml says. Notepad adds .txt to a name, and Windows hides that."""
    file = next((f for f in files if f.path.lower() in ("bot.toml", "bot.toml.txt")), None)
    if file is None or not file.data:
        return {}
    if len(file.data) > _MAX_SETTINGS_BYTES:
        raise BadBot(f"The file {file.path} has over {_MAX_SETTINGS_BYTES >> 10} KiB.")
    example = 'run = "stdio:./bot" and build = "make"'
    text = ""
    try:
        text = decode_text(file.data).replace("\xa0", " ")  # As pasted from a web page.
        settings = tomllib.loads("\n".join(text.splitlines()))
    except (ValueError, RecursionError) as error:
        advice = f"It has lines like {example}."
        if curly := re.search("[\u2018-\u201e]", text):  # TextEdit and Word type these unasked.
            advice = f'Write the straight quote " in place of {curly[0]}.'
        elif "\\" in text:
            advice = "Write paths with /, since a backslash begins an escape."
        raise BadBot(f"Cannot read {file.path}: {error}. {advice}") from None
    for key, value in settings.items():
        if key not in ("run", "build") or not isinstance(value, str):
            raise BadBot(f"Cannot use {_quoted(key)} in {file.path}: it takes only {example}.")
    return settings


def _command(name: str, text: str) -> str:
    if len(text) > _MAX_COMMAND:
        raise BadBot(f"The {name} command has over {_MAX_COMMAND} characters: put it in a script.")
    if odd := next((c for c in text if _is_no_text(c) and c not in "\n\t"), None):
        raise BadBot(f"The {name} command has the character {odd!r}: write paths with /.")
    # Its accents must be written as in the files' names, and a pasted one may have no-break spaces.
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def _check_run(run: str, paths: Collection[str], *, is_built: bool) -> None:
    """Only the author's own code may run, and so not a house bot by its name."""
    if run.startswith("stdio:"):
        return
    if run.startswith(("exec:", "llm:")):
        raise BadBot(
            f"A sandbox has no network, which a bot that is run as {run.partition(':')[0]}: "
            "needs: use FILE.py or stdio:COMMAND."
        )
    source = re.match(r"(?:\./)?([^:]+\.py)\s*(?:$|[:(])", run, re.IGNORECASE)
    if source and source[1] in paths:
        return
    if not source or " " in source[1]:
        raise BadBot(
            f"The bot is to run {_quoted(run)}, which is none of its Python files. For a program "
            f"that reads turns from its input, write {_quoted('stdio:' + run)}."
        )
    if not is_built:
        raise BadBot(f"The bot is to run {_quoted(source[1])}, but has no such file.")


def _is_no_text(character: str) -> bool:
    """A control character, or a byte that was not UTF-8."""
    return unicodedata.category(character) in ("Cc", "Cs")


def _usual_run(files: Sequence[BotFile]) -> str:
    if any(file.path == "bot.py" for file in files):
        return "bot.py"
    if len(files) == 1:
        (only,) = files
        if only.path.endswith(".py"):
            return only.path
        if only.path.lower().endswith(_OTHER_ARCHIVES):
            raise BadBot(f"Cannot unpack {_quoted(only.path)}: give a zip, or the folder itself.")
    raise BadBot(
        'The bot has no bot.py, so say what to run: in a file bot.toml, as in run = "main.py", or '
        'run = "stdio:./bot" and build = "make", or with --run and --build.'
    )


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def _mib(size: int) -> str:
    return f"{-(-size >> 20)} MiB"
