"""The embedded store after a power cut, on a full disk, and on a machine that is set up oddly."""

import os
import re
import resource
import shlex
import shutil
import subprocess
import time

import psutil
import pytest
import redis

from tests.rig import redis_program, thera, wait_until
from tests.server.embedded.test_embedded import ask
from tests.server.hosting.http_calls import call
from tests.server.hosting.playing import player, start_match
from thera_server.embedded.folder import DataFolder
from thera_server.embedded.process import EmbeddedRedis
from thera_server.errors import StartupError

HALF_A_COMMAND = b"*3\r\n$3\r\nSET\r\n$4\r\nkept\r\n$2\r\nn"


async def written_file(folder):
    async with EmbeddedRedis(folder) as store:
        ask(store, "SET", "kept", "yes")
        ask(store, "SET", "zeros", "\0\0")
    (file,) = folder.glob("store/appendonlydir/*.incr.aof")
    return file


@pytest.mark.parametrize(
    "tail",
    [bytes(4096), HALF_A_COMMAND, HALF_A_COMMAND + bytes(100), b"*1\r\n$5\r\nMULTI\r\n"],
    ids=["zeros", "half a command", "both", "half a script"],
)
async def test_unfinished_tail_is_dropped_with_a_warning_and_a_copy(tmp_path, caplog, tail):
    file = await written_file(tmp_path)
    assert "dropped" not in caplog.text
    file.write_bytes(file.read_bytes() + tail)
    async with EmbeddedRedis(tmp_path) as store:
        assert ask(store, "MGET", "kept", "zeros") == ["yes", "\0\0"]
    assert f"{len(tail)} bytes were dropped" in caplog.text
    assert [copy.read_bytes() for copy in tmp_path.glob("store/dropped-*")] == [tail]


async def test_damage_before_the_end_is_left_alone_and_the_advice_works(tmp_path):
    file = await written_file(tmp_path)
    damaged = file.read_bytes().replace(b"*3\r\n$3\r\nSET\r\n$5", b"?3\r\n$3\r\nSET\r\n$5")
    file.write_bytes(damaged)
    with pytest.raises(StartupError, match="damaged before its end") as caught:
        await EmbeddedRedis(tmp_path).__aenter__()
    assert file.read_bytes() == damaged
    command = shlex.split(re.search("`(.*)`", str(caught.value))[1])
    subprocess.run(command, input=b"y\n", check=True, capture_output=True)
    async with EmbeddedRedis(tmp_path) as store:
        assert ask(store, "GET", "kept") == "yes"


async def test_store_is_not_given_a_locale_that_may_be_missing(tmp_path, monkeypatch):
    real = shutil.which("valkey-server") or redis_program()
    spy = tmp_path / "valkey-server"
    spy.write_text(f'#!/bin/sh\necho "$LC_ALL" > {tmp_path}/locale\nexec {real} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("LC_ALL", "xx_YY.UTF-8")
    async with EmbeddedRedis(tmp_path / "data"):
        assert (tmp_path / "locale").read_text() == "C\n"


async def test_engine_is_found_in_the_cache_that_the_server_used(tmp_path, monkeypatch):
    cache = tmp_path / "service-cache" / "thera" / "valkey"
    (cache / "bin").mkdir(parents=True)
    (cache / "bin" / "valkey-server").symlink_to(redis_program())
    (cache / "complete").touch()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("service-cache", "admin-cache"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / name))
        async with EmbeddedRedis(tmp_path / "data", download=False) as store:
            assert ask(store, "PING")


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("a small disk can be mounted only by root, on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
def test_full_disk_is_named_and_the_store_is_back_soon_after(small_disk, start_server):
    server = start_server("--data", small_disk / "data", "--registrations-per-minute", 100_000)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(5 << 20))
    names = []

    def register():
        name = f"p{time.monotonic_ns()}"
        if served := call(server.web_url, "PlayerService/Register", {"name": name}).status == 200:
            names.append(name)
        return served

    wait_until(lambda: not register())
    wait_until(lambda: "disk full" in server.log)
    (small_disk / "filler").unlink()
    wait_until(register)
    assert max(map(float, re.findall(r"again in ([\d.]+) s", server.log))) <= 1
    for name in names:
        assert call(server.web_url, "PlayerService/GetPlayer", {"name": name}).status == 200


@pytest.mark.slow
async def test_backup_is_whole_although_the_store_dies_at_each_write(start_server, tmp_path):
    server = start_server()
    async with player(server.address, "ann") as ann, player(server.address, "bob") as bob:
        await start_match(ann, bob)  # Its clock is written to several times a second.
    with redis.Redis(unix_socket_path=str(DataFolder(server.data).socket())) as client:
        client.set("ballast", bytes(1 << 19))  # The logs must stay below the limit.
    # A limit on the size of files, which each new store inherits, stands in for the full disk.
    size = max(part.stat().st_size for part in server.data.glob("store/appendonlydir/*.incr.aof"))
    first = server.redis_pid
    for pid in (server.pid, first):
        psutil.Process(pid).rlimit(resource.RLIMIT_FSIZE, (size, size))
    wait_until(lambda: server.redis_pid != first)
    for _ in range(2):
        done = thera("admin", "backup", tmp_path / "backup.gz", "--data", server.data)
        assert (done.returncode, "2 players and 1 match" in done.stderr) == (0, True), done.stderr
