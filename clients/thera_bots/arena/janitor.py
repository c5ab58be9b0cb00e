"""A process that outlives its parent, however that ends, to clear up after it.

It reads one JSON pair a line: ["add" or "drop", a process group's id or a folder's path]. When its
input ends, it ends the groups and removes the folders that are left. It needs only the standard
library, and is run by path, so that it starts at once.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

GRACE_SECONDS = 5.0


def signal_group(group: int, number: int) -> bool:
    """Signal a process and all that it started. False if none of them is left."""
    if sys.platform == "win32":
        kill = ["taskkill", "/F", "/T", "/PID", str(group)]
        return subprocess.run(kill, capture_output=True, check=False).returncode == 0
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):  # macOS says the second of a group of zombies
        return False
    return True


def kill_group(group: int) -> None:
    signal_group(group, getattr(signal, "SIGKILL", signal.SIGTERM))


def _evict(folder: Path) -> None:
    """Kill what has left its group but holds a lock here with its id in it, as a store does."""
    if sys.platform == "win32":
        return
    import fcntl

    for path in folder.glob("*.lock"):
        with contextlib.suppress(OSError, ValueError), path.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.kill(int(lock.read()), signal.SIGKILL)


def main() -> None:
    left: set[int | str] = set()
    for line in sys.stdin:
        with contextlib.suppress(ValueError):  # the parent died in mid-line
            verb, item = json.loads(line)
            (left.add if verb == "add" else left.discard)(item)
    groups = [item for item in left if isinstance(item, int) and signal_group(item, signal.SIGTERM)]
    deadline = time.monotonic() + GRACE_SECONDS
    while groups and time.monotonic() < deadline:
        time.sleep(0.05)
        groups = [group for group in groups if signal_group(group, 0)]
    for group in groups:
        kill_group(group)
    for item in left:
        if isinstance(item, str):
            _evict(Path(item))
            shutil.rmtree(item, ignore_errors=True)


if __name__ == "__main__":
    main()
