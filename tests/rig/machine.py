"""What tests need of the machine: ports, tools, processes and patience."""

import os
import random
import shutil
import socket
import subprocess
import time

import pytest

PATIENCE_SECONDS = 90

_reservations = []


def free_port():
    """A loopback TCP port that stays this process's, also while its server is being restarted.

    It lies below the range that outgoing connections use. Holding the UDP port of the same number
    tells other test processes that it is taken.
    """
    while True:
        address = ("127.0.0.1", random.SystemRandom().randrange(20000, 32000))
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind(address)
            with socket.socket() as probe:
                probe.bind(address)
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        if len(_reservations) > 100:  # or a long run would use up its open files
            _reservations.pop(0).close()
        return address[1]


def require_tool(name):
    """The tool's path. Without it the test is skipped, or fails in CI."""
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin"):
        return path
    return skip_unless_in_ci(f"{name} is not installed")


def skip_unless_in_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI may not skip")
    pytest.skip(reason)


def wait_until(condition, timeout=PATIENCE_SECONDS, what=None):
    """Blocks until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or condition.__qualname__}")
        time.sleep(pause)
        pause = min(1.5 * pause, 0.2)
    return value


def _processes():
    """(pid, parent, command) of every live process."""
    columns = ["-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "args="]
    listing = subprocess.run(["ps", "-Aww", *columns], capture_output=True, check=True).stdout
    rows = (line.split(None, 3) for line in listing.decode(errors="replace").splitlines())
    return [(int(row[0]), int(row[1]), row[3]) for row in rows if row[3:] and row[2][0] != "Z"]


def is_running(pid):
    return any(found == pid for found, _, _ in _processes())


def descendants(pid):
    """The command line of each process below `pid`, by its id."""
    processes, found, parents = _processes(), {}, {pid}
    while parents:
        children = {child: command for child, parent, command in processes if parent in parents}
        found |= children
        parents = set(children)
    return found
