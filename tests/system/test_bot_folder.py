import io
import os
import stat
import unicodedata
import zipfile

import pytest

from thera_system import bot_folder
from thera_system.bot_folder import BadBot, BotFile, read_files, read_path, write_files

BOT = {
    "bot.toml": b'run = "stdio:./start"\nbuild = "make"\n',
    "start": b"#!/bin/sh\nexec ./engine\n",
    "data/\u00e9chec.bin": b"\r\n\0\r\n",
    "data/empty": b"",
}


def folder_of(root, files):
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    """Takes a mapping or pairs. A name may be a ZipInfo."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, data in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, data)
    return packed.getvalue()


def read_zip(data, **commands):
    return read_files([BotFile("Bot.ZIP", data)], **commands)


def with_raw_name(encoding, form):
    """As an archiver writes a name when it does not mark it as UTF-8."""
    raw = unicodedata.normalize(form, "\u00e9chec").encode(encoding)
    stand_in = "x" * len(raw)
    files = {path.replace("\u00e9chec", stand_in): data for path, data in BOT.items()}
    return zip_of(files).replace(stand_in.encode(), raw)


def within(prefix):
    return {prefix + path: data for path, data in BOT.items()}


ZIPS = {
    "plain": zip_of(BOT),
    "enclosed": zip_of({"my bot/": b"", **within("my bot/")}),
    "enclosed in a folder called bot": zip_of(within("bot/")),
    "enclosed twice": zip_of(within("./hw1/hw1/")),
    "from macOS": zip_of({**within("a/"), "__MACOSX/a/._start": b"x", "a/.DS_Store": b"x"}),
    "macOS's names": with_raw_name("utf-8", "NFD"),
    "Windows's names": with_raw_name("cp437", "NFC"),
    "backslashes": zip_of(
        {"a\\": b""} | {p.replace("/", "\\"): d for p, d in within("a/").items()}
    ),
    "CRLF": zip_of(BOT | {"start": b"\xef\xbb\xbf#!/bin/sh\r\nexec ./engine\r\n"}),
}


@pytest.mark.parametrize("kind", ZIPS)
def test_a_zip_as_any_system_makes_it_is_the_same_bot_as_its_folder(kind, tmp_path):
    bot = read_zip(ZIPS[kind])
    assert bot == read_path(folder_of(tmp_path, BOT))
    assert {file.path: file.data for file in bot.files} == BOT
    assert [file.path for file in bot.files if file.executable] == ["start"]
    assert (bot.run, bot.build, bot.left_out) == ("stdio:./start", "make", [])
    assert read_files(bot.files, bot.run, bot.build) == bot


@pytest.mark.parametrize(
    ("name", "code_page"),
    [
        ("fun\u00e7\u00e3o", "cp850"),
        ("wagi_\u017c\u00f3\u0142\u0107", "cp852"),
        ("\u0432\u0435\u0441\u0430", "cp866"),
        ("\u30bd\u30fc\u30b9", "cp932"),  # Its second byte is a backslash's.
        ("\u6743\u91cd", "gbk"),
        ("\uac00\uc911\uce58", "cp949"),
    ],
)
def test_a_zips_names_are_read_in_the_code_page_of_its_authors_windows(name, code_page):
    stand_in = "x" * len(raw := name.encode(code_page))
    packed = zip_of({"bot.py": b"", f"{stand_in}.npy": b""}).replace(stand_in.encode(), raw)
    assert {file.path for file in read_zip(packed).files} == {"bot.py", f"{name}.npy"}


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("./bot", "none of its Python files.* write 'stdio:./bot'"),
        ("python bot.py", "write 'stdio:python bot.py'"),
        ("search", "none of its Python files"),
        ("exec:./bot", "A sandbox has no network"),
        ("llm:model", "A sandbox has no network"),
    ],
)
def test_a_command_that_cannot_run_the_authors_code_is_refused_before_any_build(run, words):
    with pytest.raises(BadBot, match=words):
        read_files([BotFile("bot.py", b"")], run, "make")


def test_a_written_bot_reads_back_the_same(tmp_path):
    bot = read_zip(ZIPS["CRLF"])
    bot.write(tmp_path / "new")
    assert os.access(tmp_path / "new" / "start", os.X_OK)
    assert read_path(tmp_path / "new").digest == bot.digest
    assert read_path(tmp_path / "new", build="make all").digest != bot.digest


def test_a_folder_that_the_commands_name_is_not_taken_for_an_enclosing_one():
    bot = read_zip(zip_of({"hw/src/A.java": b""}), run="stdio:java A", build="javac src/*.java")
    assert [file.path for file in bot.files] == ["src/A.java"]


def test_strays_are_left_out_and_named_but_a_node_bots_modules_stay(tmp_path):
    kept = {"bot.py": b"", "node_modules/left-pad/index.js": b""}
    strays = [".git/HEAD", "env/pyvenv.cfg", "env/lib/a.py", "lib/__pycache__/a.pyc"]
    strays += ["node_modules/.bin/tsc", "node_modules/.cache/a", "target/CACHEDIR.TAG"]
    strays += ["out/CMakeCache.txt"]
    files = kept | dict.fromkeys(strays, b"")
    (folder_of(tmp_path, files) / "env" / "python").symlink_to("lib")
    for bot in read_path(tmp_path), read_zip(zip_of({f"a/{p}": d for p, d in files.items()})):
        assert [file.path for file in bot.files] == list(kept)
        assert " ".join(bot.left_out) == (
            ".git env lib/__pycache__ node_modules/.bin node_modules/.cache out target"
        )


def test_a_bot_that_lives_in_its_virtual_environment_is_not_left_out_whole(tmp_path):
    files = {"bot.py": b"", "pyvenv.cfg": b""}
    for bot in (
        read_path(folder_of(tmp_path, files)),
        read_zip(zip_of({f"a/{path}": data for path, data in files.items()})),
    ):
        assert [file.path for file in bot.files] == list(files)


@pytest.mark.parametrize(
    ("files", "commands", "expected"),
    [
        ({"bot.py": b"", "other.py": b""}, {}, ("bot.py", "")),
        ({"climber.py": b""}, {}, ("climber.py", "")),
        ({"a.py": b"", "Bot.toml.txt": 'run = "a.py:A"\r\n'.encode("utf-16")}, {}, ("a.py:A", "")),
        ({"\u00e9.py": b""}, {"run": "e\u0301.py", "build": "make\xa0x"}, ("\u00e9.py", "make x")),
        ({"a.py": b"", "bot.toml": 'run\xa0=\xa0"a.py:A"'.encode()}, {}, ("a.py:A", "")),
        (BOT, {"run": "stdio:./other"}, ("stdio:./other", "make")),
    ],
)
def test_flags_come_before_bot_toml_and_that_before_the_usual(files, commands, expected, tmp_path):
    bot = read_path(folder_of(tmp_path, files), **commands)
    assert (bot.run, bot.build) == expected


def link():
    member = zipfile.ZipInfo("weights")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def claiming(size):
    """A zip whose one file has 1,000 bytes, and says that it has `size`."""
    return zip_of({"bot.py": bytes(1000)}).replace(
        (1000).to_bytes(4, "little"), size.to_bytes(4, "little")
    )


def overlapping():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("bot.py", bytes(1000))
        archive.filelist *= 2
    return packed.getvalue()


REFUSED = {
    "files overlap": overlapping(),
    "'../x' is not inside": zip_of({"bot.py": b"", "../x": b""}),
    "'a/../../x' is not inside": zip_of({"bot.py": b"", "a\\..\\..\\x": b""}),
    "'/tmp/x' is not inside": zip_of({"/tmp/x": b""}),
    "'C:/x' is not inside": zip_of({"C:\\x": b""}),
    "is not plain text": zip_of({"bot.py": b"", "\x1b[2J": b""}),
    "over 255 bytes": zip_of({"a/" * 200 + "bot.py": b""}),
    "'a/b' twice": zip_of({"a/b": b"", "a\\b": b""}),
    "'a' twice": zip_of({"a": b"", "a/b": b""}),
    "'weights' is a link": zip_of([("bot.py", b""), (link(), b"elsewhere")]),
    "1001 files, and may have 1000: 'data' has 1001": zip_of(
        {f"data/{n}": b"" for n in range(1001)}
    ),
    "2048 MiB, and may have 200 MiB: the largest is 'bot.py'": claiming(1 << 31),
    "damaged at 'bot.py'": claiming(10),
    "method Deflate": zip_of({"bot.py": b""}, zipfile.ZIP_BZIP2),
    "cut short": ZIPS["plain"][:-30],
    "far more than": b"PK\x01\x02" * 100_001,
    "has no files": zip_of({".git/HEAD": b"", ".GIT/config": b""}),
    "has no bot.py, so say what to run": zip_of({"a.cpp": b""}),
    "Cannot unpack 'a.rar'": zip_of({"a.rar": b""}),
    "run 'main.py', but has no such file": zip_of({"bot.toml": b'run = "main.py:A"'}),
    "Cannot read bot.toml: Invalid value": zip_of({"bot.toml": b"run = bot.py"}),
    'the straight quote "': zip_of({"bot.toml": "run = \u201cbot.py\u201d".encode()}),
    "a backslash begins an escape": zip_of({"bot.toml": b'build = "javac src\\Bot.java"'}),
    "Cannot use 'biuld' in bot.toml": zip_of({"bot.py": b"", "bot.toml": b'biuld = "make"'}),
    "write paths with /": zip_of({"bot.toml": b'run = "stdio:.\\bot"'}),
}


@pytest.mark.parametrize("saying", REFUSED)
def test_a_bad_zip_is_refused_with_its_cause(saying):
    with pytest.raises(BadBot) as refusal:
        read_zip(REFUSED[saying])
    assert saying in str(refusal.value)
    assert str(refusal.value).isprintable()


def test_a_zip_with_any_byte_changed_is_read_or_refused():
    whole, refused = zip_of({"bot.py": b"pass\n" * 9}), 0
    for place in range(len(whole)):
        for bits in (0x01, 0xFF):
            try:
                read_zip(whole[:place] + bytes([whole[place] ^ bits]) + whole[place + 1 :])
            except BadBot:
                refused += 1
    assert refused > len(whole) / 2


@pytest.mark.parametrize(
    ("make", "saying"),
    [
        (lambda path: path.symlink_to("bot.py"), "is a link"),
        (os.mkfifo, "is no ordinary file"),
        (lambda path: (path.touch(), os.truncate(path, bot_folder.MAX_BYTES + 1)), "201 MiB"),
    ],
)
def test_what_a_folder_may_not_hold_is_refused_unread(make, saying, tmp_path):
    make(folder_of(tmp_path, {"bot.py": b""}) / "odd")
    with pytest.raises(BadBot, match=saying):
        read_path(tmp_path)


def test_a_zip_past_the_limit_is_refused_unread(tmp_path):
    (path := tmp_path / "bot.zip").touch()
    os.truncate(path, bot_folder.MAX_ZIP_BYTES + 1)
    with pytest.raises(BadBot, match="The zip has 101 MiB, and may have 100 MiB"):
        read_path(path)


def test_files_from_a_server_are_not_written_outside_their_folder(tmp_path):
    with pytest.raises(BadBot, match="not inside"):
        write_files([BotFile("a", b""), BotFile("../b", b"")], tmp_path / "new")
    assert not list(tmp_path.iterdir())
