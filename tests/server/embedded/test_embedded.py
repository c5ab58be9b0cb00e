import asyncio
import os
import shutil
import signal
import stat
import subprocess
import sys

import pytest
import redis

from tests.rig import is_running, redis_program, wait_until
from thera_server.embedded.engine import Engine, find_program
from thera_server.embedded.folder import DataFolder
from thera_server.embedded.process import EmbeddedRedis, FolderInUse
from thera_server.errors import StartupError

ABANDON = """
import asyncio, os, pathlib, redis, sys
from thera_server.embedded.process import EmbeddedRedis
store = asyncio.run(EmbeddedRedis(pathlib.Path(sys.argv[1])).__aenter__())
redis.Redis.from_url(store.url).set("kept", "yes")
os._exit(0)
"""

INSTALL_WITH_A_CRASH_AT_SHUTDOWN = """
import atexit, os, sys
from thera_system import conda
async def pretend(error):
    if error:
        raise OSError(error)
conda.install = pretend
atexit.register(os._exit, 139)
conda.main()
"""


def ask(store, *command):
    with redis.Redis.from_url(store.url, decode_responses=True, protocol=2) as client:
        return client.execute_command(*command)


def pid_of(store):
    return ask(store, "INFO")["process_id"]


@pytest.fixture
def abandoned(tmp_path):
    """The process id of a store in `tmp_path` whose owner died."""
    subprocess.run([sys.executable, "-c", ABANDON, tmp_path], check=True)
    pid = int(DataFolder(tmp_path).store_lock.read_text())
    yield pid
    if is_running(pid):
        os.kill(pid, signal.SIGKILL)


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """No Redis on PATH, and an empty cache."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize("name", ["d", 'a folder with spaces, 100% "quotes" & é?#' * 3])
async def test_the_store_is_private_durable_and_stopped_at_the_end(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("e") / name
    async with EmbeddedRedis(path) as store:
        ask(store, "SET", "kept", "yes")
        wanted = {"port": "0", "appendonly": "yes", "appendfsync": "always"}
        wanted["maxmemory-policy"] = "noeviction"
        assert ask(store, "CONFIG GET", *wanted) == wanted
        pid, socket = pid_of(store), DataFolder(path).socket()
        assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    assert not is_running(pid)
    assert not socket.exists()
    assert socket.is_relative_to(path) or not socket.parent.exists()
    async with EmbeddedRedis(path) as store:
        assert ask(store, "GET", "kept") == "yes"


async def test_a_folder_in_use_is_refused_and_its_store_left_alone(tmp_path):
    async with EmbeddedRedis(tmp_path) as store:
        with pytest.raises(FolderInUse, match=rf"in use by thera serve \(process {os.getpid()}\)"):
            await EmbeddedRedis(tmp_path).__aenter__()
        assert ask(store, "PING")


async def test_an_abandoned_store_is_taken_over(tmp_path, abandoned):
    async with EmbeddedRedis(tmp_path) as store:
        assert (pid_of(store), ask(store, "GET", "kept")) == (abandoned, "yes")
    wait_until(lambda: not is_running(abandoned))


async def test_an_abandoned_store_that_lost_its_socket_is_replaced(tmp_path, abandoned):
    DataFolder(tmp_path).socket().unlink()
    async with EmbeddedRedis(tmp_path) as store:
        assert ask(store, "GET", "kept") == "yes"
        wait_until(lambda: not is_running(abandoned))


async def test_a_copy_of_a_live_folder_gets_a_store_of_its_own(tmp_path):
    async with EmbeddedRedis(tmp_path / "a") as original:
        ask(original, "SET", "kept", "yes")
        shutil.copytree(tmp_path / "a", tmp_path / "b", ignore=shutil.ignore_patterns("*.sock"))
        async with EmbeddedRedis(tmp_path / "b") as copy:
            assert ask(copy, "GET", "kept") == "yes"
            assert pid_of(copy) != pid_of(original)
        assert ask(original, "PING")


async def test_a_store_that_cannot_read_its_files_says_why_and_leaves_them(tmp_path):
    async with EmbeddedRedis(tmp_path) as store:
        ask(store, "SET", "kept", "yes")
    damaged = next(DataFolder(tmp_path).files.rglob("*.incr.aof"))
    damaged.write_bytes(content := b"damage" + damaged.read_bytes())
    with pytest.raises(StartupError, match=r"did not start.*store.log ends: .*append only file"):
        await EmbeddedRedis(tmp_path).__aenter__()
    assert damaged.read_bytes() == content


async def test_a_file_is_refused_as_the_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StartupError, match="Cannot use the data folder"):
        await EmbeddedRedis(tmp_path / "file").__aenter__()


@pytest.mark.parametrize("writer", ["Redis 99.0", "Valkey 99.0"])
async def test_a_folder_is_not_opened_by_an_engine_that_may_misread_it(tmp_path, writer):
    (tmp_path / "engine").write_text(writer)
    with pytest.raises(StartupError, match=writer):
        await EmbeddedRedis(tmp_path, download=False).__aenter__()
    assert (tmp_path / "engine").read_text() == writer
    assert not list(DataFolder(tmp_path).files.iterdir())


@pytest.mark.parametrize(
    ("reader", "writer", "reads"),
    [
        ("Valkey 9.0", "Redis 7.0", False),
        ("Redis 8.0", "Valkey 7.2", False),
        ("Redis 7.0", "Redis 7.4", False),
        ("Redis 7.10", "Redis 7.4", True),
        ("Redis 6.2", "", False),
        ("Redis 7.0", "", True),
    ],
)
def test_an_engine_reads_only_its_own_kind_and_older(reader, writer, reads):
    assert Engine.parse(reader).reads(Engine.parse(writer)) is reads


async def test_the_folder_records_the_engine_whatever_its_file_is_called(tmp_path, monkeypatch):
    (tmp_path / "valkey-server").symlink_to(shutil.which(redis_program()))
    monkeypatch.setenv("PATH", str(tmp_path))
    async with EmbeddedRedis(tmp_path / "data") as store:
        name = "Valkey" if "valkey_version" in ask(store, "INFO") else "Redis"
    assert DataFolder(tmp_path / "data").engine().name == name


@pytest.mark.usefixtures("bare_machine")
def test_no_download_forbids_installing(tmp_path):
    with pytest.raises(StartupError, match="--no-download forbids"):
        find_program(download=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("error", "status", "said"), [("", 0, ""), ("no\n  network", 1, "no network\n")]
)
def test_installers_verdict_survives_a_crash_at_shutdown(error, status, said):
    command = [sys.executable, "-c", INSTALL_WITH_A_CRASH_AT_SHUTDOWN, error]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (status, said)


@pytest.mark.slow
@pytest.mark.usefixtures("bare_machine")
async def test_valkey_is_installed_once_when_there_is_none(tmp_path, caplog):
    first, second = await asyncio.gather(*(asyncio.to_thread(find_program) for _ in range(2)))
    assert first == second
    assert first.path.is_relative_to(tmp_path)
    assert "installing Valkey" in caplog.text
    async with EmbeddedRedis(tmp_path / "data", download=False) as store:
        assert "valkey_version" in ask(store, "INFO")
