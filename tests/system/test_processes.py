import asyncio
import subprocess
import sys

import pytest

from tests.rig import is_running, wait_until
from thera_system.processes import STDERR, STDOUT, Supervisor

# Prints the id of a process that it has put in another group, and waits.
STRAY = """
import subprocess, sys, time
print(subprocess.Popen(["sleep", "600"], process_group=0).pid, flush=True)
time.sleep(600)
"""

PARENT = f"""
import asyncio, sys
from thera_system.processes import Supervisor

async def main():
    async with Supervisor(float(sys.argv[2])) as supervisor:
        supervisor.remove_at_exit(sys.argv[1])
        tell = lambda _, line: print(child.pid, line, flush=True)
        child = supervisor.start([sys.executable, "-c", {STRAY!r}], on_line=tell, own_session=True)
        await child.wait()

asyncio.run(main())
"""


async def test_lines_status_and_last_errors_are_passed_on():
    lines = []
    async with Supervisor() as supervisor:
        command = "echo out; printf 'one\\ntwo' >&2; exit 3"
        child = supervisor.start(command, on_line=lambda *line: lines.append(line))
        assert await child.wait() == 3
    assert sorted(lines) == [(STDOUT, "out"), (STDERR, "one"), (STDERR, "two")]
    assert child.take_tail() == ["one", "two"]


async def test_child_that_ignores_the_request_to_end_is_killed():
    ready = asyncio.Event()
    async with Supervisor() as supervisor:
        child = supervisor.start("trap '' TERM; echo on; sleep 600", on_line=lambda *_: ready.set())
        await ready.wait()
        await child.stop(grace=0.1)
    assert child.exit.result() == -9


async def test_what_a_child_has_started_in_another_group_ends_with_it():
    lines = asyncio.Queue()
    async with Supervisor() as supervisor:
        child = supervisor.start(
            [sys.executable, "-c", STRAY],
            on_line=lambda _, line: lines.put_nowait(line),
            own_session=True,
        )
        stray = int(await lines.get())
        assert is_running(stray)
        await child.stop(grace=5)
        wait_until(lambda: not is_running(stray))


@pytest.mark.parametrize("grace", ["0", "0.2"])
def test_killed_parent_leaves_no_process_and_no_folder(tmp_path, grace):
    (folder := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-c", PARENT, folder, grace]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        family = list(map(int, parent.stdout.readline().split()))
        assert [is_running(pid) for pid in family] == [True, True]
        parent.kill()
    wait_until(lambda: not any(map(is_running, family)) and not folder.exists())
