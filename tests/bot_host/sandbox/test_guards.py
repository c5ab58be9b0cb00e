"""What a sandbox keeps a bot from, tried only on the files and listeners that a test sets up."""

import asyncio
import os
import re
import select
import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from tests.bot_host.sandbox.seats import LIMITS, TURN, bots_processes, program, said, write
from tests.rig import is_running, require_tool, wait_until
from thera_bot_host.sandbox import meter, seccomp
from thera_bot_host.sandbox.cores import claim_core
from thera_bot_host.sandbox.limits import MIB, BuildFault, SandboxError
from thera_bot_host.sandbox.sandbox import Sandbox
from thera_client.thoughts import BotFault
from thera_contests.causes import Cause

ROOT = Path(__file__).parents[3]
SMALL = replace(LIMITS, memory=48 * MIB, disk=32 * MIB, processes=8, output=MIB, output_kept=1000)


async def test_a_bot_reaches_no_listener_of_the_host(sandbox, tmp_path):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))]
        for name in (str(tmp_path / "s"), f"\0test-{uuid.uuid4()}"):
            listeners.append(stack.enter_context(socket.create_server(name, family=socket.AF_UNIX)))
        targets = [(int(each.family), each.getsockname()) for each in listeners]
        turn = f"""
            import _socket
            for family, address in {targets!r}:
                attempt(lambda: _socket.socket(family).connect(address))
        """
        assert await said(sandbox, turn) == ["ENETUNREACH", "ENOENT", "ECONNREFUSED"]
        assert select.select(listeners, [], [], 0)[0] == []


async def test_a_bot_sees_no_file_token_or_process_of_the_host(sandbox, tmp_path, monkeypatch):
    secret = write(tmp_path, {"token": "hunter2"}) / "token"
    monkeypatch.setenv("THERA_TOKEN", "hunter2")
    hidden = [secret, ROOT / "pyproject.toml", ROOT / ".git", ROOT / "server/thera_server"]
    turn = f"""
        say(*map(os.path.exists, {list(map(str, hidden))}))
        pids = sorted(filter(str.isdigit, os.listdir("/proc")))
        say(len(pids), any("hunter2" in open(f"/proc/{{pid}}/environ").read() for pid in pids))
        say(len(os.listdir("/proc/self/fd")), os.getuid() == 0)
        for place in ("/", "/dev", os.path.dirname(os.__file__), "/.original"):
            say(os.access(place, os.W_OK))
    """
    assert await said(sandbox, turn) == [*["False"] * 4, "2", "False", "4", *["False"] * 5]


async def test_a_build_has_the_same_sandbox(sandbox, tmp_path, monkeypatch):
    secret = write(tmp_path, {"token": "hunter2"}) / "token"
    monkeypatch.setenv("THERA_TOKEN", "hunter2")
    (folder := tmp_path / "bot").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import _socket; _socket.socket().connect({listener.getsockname()})"
        command = f'env; cat {secret}; touch {secret}.new; python -S -c "{connect}"; true'
        log = await sandbox.build(folder, "stdio:./bot", command, LIMITS)
    assert "Network is unreachable" in log
    assert "hunter2" not in log
    assert sorted(tmp_path.iterdir()) == [folder, secret]


async def test_what_a_bot_writes_reaches_no_rival_and_no_later_match(sandbox):
    turn = """
        for name in ("kept", "/tmp/kept", "/dev/shm/kept"):
            say(os.path.exists(name))
            open(name, "w").close()
    """
    async with program(sandbox, turn) as first:
        for _ in range(2):
            await first.answer(TURN, 1, 30)
        assert first.take_output().split() == ["False"] * 3 + ["True"] * 3
        assert await said(sandbox, turn) == ["False"] * 3


async def test_a_lock_on_a_file_that_sandboxes_share_carries_no_message(sandbox):
    turn = """
        import fcntl
        held = open(os.__file__)
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        say("locked")
    """
    async with program(sandbox, turn) as first:
        await first.answer(TURN, 1, 30)
        assert await said(sandbox, turn) == ["locked"]


async def test_all_its_processes_keep_to_one_core_and_its_turn_and_end_with_it(sandbox):
    turn = """
        ready, tell = os.pipe()
        if os.fork() == 0:
            os.setsid()
            if os.fork():
                os._exit(0)
            os.sched_setaffinity(0, range(1024))
            os.nice(5)
            os.write(tell, b".")
            time.sleep(60)
            os._exit(0)
        os.wait()
        os.read(ready, 1)
    """
    async with program(sandbox, turn) as bot:
        await bot.answer(TURN, 1, 30)
        processes = bots_processes()
        assert len(processes) == 2
        assert len({core for each in processes for core in each.cpu_affinity()}) == 1
        assert {each.nice() for each in processes} == {os.nice(0)}
        wait_until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in processes))
    assert not any(each.is_running() for each in processes)


async def test_it_cannot_arrange_to_be_woken_or_hold_memory_unseen(sandbox):
    turn = """
        import ctypes, fcntl, mmap
        libc = ctypes.CDLL(None, use_errno=True)
        def call(name, *arguments):
            if getattr(libc, name)(*arguments) < 0:
                raise OSError(ctypes.get_errno(), "")
        attempt(os.kill, os.getpid(), signal.SIGCONT)
        attempt(signal.raise_signal, signal.SIGCONT)
        attempt(fcntl.fcntl, 0, fcntl.F_SETSIG, signal.SIGCONT)
        attempt(mmap.mmap, -1, 4096)
        attempt(call, "timer_create", 0, None, ctypes.byref(ctypes.c_void_p()))
        attempt(call, "shmget", 0, 4096, 0o600)
        attempt(call, "memfd_create", b"", 0)
        attempt(mmap.mmap, os.open("/dev/zero", os.O_RDWR), 4096)
        attempt(os.kill, os.getpid(), signal.SIGCHLD)
    """
    assert await said(sandbox, turn) == [*["EPERM"] * 4, *["ENOSYS"] * 3, "ENODEV", "done"]


def test_the_filters_numbers_are_the_kernels():
    headers = ["/usr/include/x86_64-linux-gnu/asm/unistd_64.h", "/usr/include/asm-generic/unistd.h"]
    if not Path(headers[0]).exists():
        pytest.skip("This machine has not the headers of x86-64.")
    tables = [
        {name: int(n) for name, n in re.findall(r"__NR(?:3264)?_(\w+)\s+(\d+)\n", text)}
        for text in (Path(header).read_text() for header in headers)
    ]
    for rule in seccomp._RULES:
        assert rule.numbers == tuple(table.get(rule.name) for table in tables), rule.name


SLEEPING_CHILDREN = """
    for _ in range({count}):
        ready, tell = os.pipe()
        if os.fork() == 0:
            own = b"x" * {size}
            os.write(tell, b".")
            time.sleep(60)
            os._exit(0)
        os.read(ready, 1)
"""


@pytest.mark.parametrize(
    ("turn", "verdict"),
    [
        ("held = b'x' * (60 << 20)", "used more than 48 MiB of memory"),
        (SLEEPING_CHILDREN.format(count=3, size=20 << 20), "used more than 48 MiB of memory"),
        ("open('f', 'wb').write(held := b'x' * (28 << 20))", "used more than 48 MiB of memory"),
        ("os.system('head -c 40M /dev/zero >f'); os.abort()", "wrote more than 32 MiB of files"),
        ("os.system('head -c 20M /dev/zero | tee f >/tmp/f')", "wrote more than 32 MiB of files"),
        ("for n in range(9000): os.mkdir(str(n))", "wrote more than 32 MiB of files"),
        (SLEEPING_CHILDREN.format(count=12, size=0), "had more than 8 processes and threads"),
        ("say('x' * (2 << 20))", "printed more than 1 MiB"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "was ended by SIGSEGV instead of answering"),
    ],
    ids=["one", "summed", "in-files", "full", "spread", "empty", "forks", "output", "signal"],
)
async def test_a_bot_past_a_limit_is_ended_with_a_verdict_that_names_it(sandbox, turn, verdict):
    async with program(sandbox, turn, SMALL) as bot:
        with pytest.raises(BotFault) as fault:
            await bot.answer(TURN, 1, 30)
        assert (fault.value.cause, str(fault.value)) == (Cause.CRASHED, f"It {verdict}.")
        assert bots_processes() == []


async def test_the_kernel_stops_processes_that_come_faster_than_they_are_counted(sandbox):
    turn = """
        import resource
        say(*resource.getrlimit(resource.RLIMIT_NPROC))
        resource.setrlimit(resource.RLIMIT_NPROC, (2, 2))
        attempt(lambda: os.fork() or os._exit(0))
    """
    assert await said(sandbox, turn, SMALL) == ["16", "16", "EAGAIN"]


async def test_memory_that_forked_processes_share_counts_once(sandbox):
    turn = "    held = b'x' * (20 << 20)" + SLEEPING_CHILDREN.format(count=4, size=0) + "    say(1)"
    assert await said(sandbox, turn, SMALL) == ["1"]


async def test_of_long_output_the_beginning_and_the_last_words_are_kept(sandbox):
    async with program(sandbox, "say('first', 'x' * 100_000, 'last'); sys.exit(3)", SMALL) as bot:
        with pytest.raises(BotFault, match="exited with status 3"):
            await bot.answer(TURN, 1, 30)
        assert re.fullmatch(
            r"first x+\n\[94,916 bytes are left out.]\nx+ last\n", bot.take_output()
        )
        assert bot.output_is_cut


@pytest.mark.parametrize("turn", ["time.sleep(60)", "sum(range(10**10))"])
async def test_a_bot_that_sleeps_or_computes_past_its_time_loses(sandbox, turn):
    async with program(sandbox, turn) as bot:
        with pytest.raises(BotFault, match=r"no answer in 0\.1 s") as fault:
            await bot.answer(TURN, 0.05, 0.1)
    assert fault.value.cause is Cause.SLOW


async def test_time_spent_waiting_for_a_core_is_not_the_bots(sandbox):
    turn = "end = time.monotonic() + 0.6\nwhile time.monotonic() < end: pass"
    async with program(sandbox, turn) as bot:
        (core,) = bots_processes()[0].cpu_affinity()
        hog = ["taskset", "-c", str(core), "timeout", "20", "sh", "-c", "while :; do :; done"]
        hogs = [subprocess.Popen(hog, start_new_session=True) for _ in range(4)]
        try:
            assert 0 < (await bot.answer(TURN, 0.1, 0.45)).seconds < 0.45
        finally:
            for each in hogs:
                each.terminate()
                each.wait()


async def test_a_host_that_is_late_to_read_an_answer_does_not_charge_for_that(sandbox):
    async with program(sandbox, "time.sleep(0.05)") as bot:
        answer = asyncio.create_task(bot.answer(TURN, 0.1, 0.3))
        await asyncio.sleep(0)
        select.select([], [], [], 0.6)
        assert (await answer).seconds < 0.3


async def test_threads_that_end_between_two_readings_are_charged(sandbox, monkeypatch):
    monkeypatch.setattr("thera_bot_host.sandbox.confinement._READING_SECONDS", (60, 60))
    turn = """
        import threading
        def compute():
            while time.thread_time() < 0.15: pass
        (thread := threading.Thread(target=compute)).start()
        thread.join()
        time.sleep(0.05)
    """
    async with program(sandbox, turn) as bot:
        assert (await bot.answer(TURN, 1, 30)).seconds > 0.1


async def test_a_bot_is_not_to_blame_if_the_machine_runs_out_of_memory(
    sandbox, tmp_path, monkeypatch
):
    events = write(tmp_path, {"vmstat": "oom_kill 3\n"}) / "vmstat"
    monkeypatch.setattr(meter, "MEMORY_EVENTS", events)
    killed = "os.kill(os.getpid(), signal.SIGKILL)"
    with pytest.raises(BotFault, match="was ended by SIGKILL"):
        await said(sandbox, killed)
    async with program(sandbox, killed) as bot:
        events.write_text("oom_kill 4\n")
        with pytest.raises(SandboxError, match="The machine ran out of memory"):
            await bot.answer(TURN, 1, 30)


async def test_a_bot_is_not_to_blame_if_its_sandbox_is_killed_from_outside(sandbox):
    async with program(sandbox, "time.sleep(20)") as bot:
        parents = bots_processes()[0].parents()
        next(each for each in parents if each.ppid() == os.getpid()).kill()
        with pytest.raises(SandboxError, match="SIGKILL from outside"):
            await bot.answer(TURN, 1, 30)


def test_matches_get_different_cores_while_there_are_any(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {-os.getpid(), os.getpid() + 10**4})
    with claim_core() as first, claim_core() as second, claim_core() as third:
        assert first != second
        assert third in (first, second)


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("echo why; exit 2", "The build exited with status 2."),
        ("echo why; sleep 60", "The build took more than 0.3 s."),
        ("echo why; ln -s {secret} link", "'link' is a link to something other than a file in"),
        ("echo why; ln -s ../../../..{secret} link", "'link' is a link to something other than"),
        ("echo why; ln -s / link", "'link' is a link to something other than a file in"),
        ("echo why; truncate -s 1T sparse", "may have 200 MiB: the largest is 'sparse'"),
        ("echo why; touch $(seq 1001)", "has 1001 files, and may have 1000"),
    ],
)
async def test_a_build_that_fails_says_why_with_its_log(sandbox, tmp_path, command, verdict):
    secret = write(tmp_path, {"secret": "hunter2"}) / "secret"
    (folder := tmp_path / "bot").mkdir()
    limits = replace(LIMITS, build_seconds=0.3) if "sleep" in command else LIMITS
    with pytest.raises(BuildFault, match=re.escape(verdict)) as fault:
        await sandbox.build(folder, "stdio:./bot", command.format(secret=secret), limits)
    assert fault.value.log == "why\n"
    assert list(folder.iterdir()) == []


async def test_a_build_leaves_plain_files_whatever_it_made(sandbox, tmp_path):
    write(tmp_path, {"source": "text", "unwanted": ""})
    (tmp_path / "source").chmod(0o600)
    command = """
        rm unwanted; mkdir out; cp source out/bot; chmod 4111 out/bot; ln -s out/bot link
        mkfifo pipe; chmod 0 out; sleep 60 &
    """
    assert await sandbox.build(tmp_path, "stdio:./link", command, LIMITS) == ""
    files = {str(p.relative_to(tmp_path)): p for p in tmp_path.rglob("*") if not p.is_dir()}
    assert {name: (path.lstat().st_mode, path.read_text()) for name, path in files.items()} == {
        "source": (0o100644, "text"),
        "out/bot": (0o100755, "text"),
        "link": (0o100755, "text"),
    }


@pytest.mark.slow
async def test_a_machine_that_forbids_namespaces_is_told_the_fix(tmp_path, monkeypatch):
    refusal = "bwrap: No permissions to create new namespace"
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo bubblewrap 0.9.0 || echo {refusal} >&2'
    (write(tmp_path, {"bwrap": script}) / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=f"{refusal}. If this machine forbids user namespaces"):
        await Sandbox.find(download=False)


@pytest.mark.slow
async def test_bubblewrap_is_installed_where_there_is_none_if_that_is_allowed(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(SandboxError, match="not on PATH"):
        await Sandbox.find(download=False)
    assert await said(await Sandbox.find(), "say(os.getcwd())") == ["/bot"]


def test_a_stopped_bot_ends_with_a_host_that_is_killed(sandbox):
    host = """
import asyncio
from tests.bot_host.sandbox.seats import program
from thera_bot_host.sandbox.sandbox import Sandbox
async def main():
    async with program(await Sandbox.find(), "pass"):
        print(flush=True)
        await asyncio.sleep(60)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", host], cwd=ROOT, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        processes = psutil.Process(child.pid).children(recursive=True)
        assert bots_processes(child.pid)
        child.kill()
    try:
        wait_until(lambda: not any(is_running(each.pid) for each in processes), timeout=20)
    finally:
        for each in processes:
            with suppress(psutil.NoSuchProcess):
                each.kill()


@pytest.mark.slow
def test_the_guards_hold_for_an_ordinary_user_too():
    if os.geteuid() != 0:
        pytest.skip("The other tests have run as one.")
    # In a mount namespace of its own, the user gets past any closed folder above Python or Thera.
    needed = {ROOT, Path(sys.prefix), Path(sys.base_prefix)}
    above = sorted({parent for path in needed for parent in path.parents[:-1]} - needed)
    closed = [folder for folder in above if not folder.stat().st_mode & 0o001]
    command = [require_tool("bwrap"), "--dev-bind", "/", "/", "--perms", "1777", "--tmpfs", "/tmp"]
    command += [word for folder in closed for word in ("--tmpfs", folder)]
    command += [word for folder in above for word in ("--dir", folder)]
    command += [word for path in sorted(needed) for word in ("--ro-bind", path, path)]
    command += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "setpriv", "--reuid=60998"]
    command += ["--regid=60998", "--clear-groups", "--inh-caps=-all"]
    command += [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not slow"]
    environment = {"PATH": "/usr/bin:/bin", "HOME": "/tmp", "CI": "true"}
    run = subprocess.run([*command, __file__], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
