"""How much memory the embedded store may take."""

from pathlib import Path

import psutil

_SHARE = 3
"""The store can double while it rewrites its file, and the server itself needs the rest."""


def memory_limit(megabytes: int, root: Path = Path("/")) -> int:
    """In bytes: what the host asked for or, for 0, what fits the machine."""
    return megabytes << 20 or min([psutil.virtual_memory().total, *_group_limits(root)]) // _SHARE


def _group_limits(root: Path) -> list[int]:
    """Those of this process's control groups and their parents, as a container or systemd sets."""
    memberships, limits = root / "proc/self/cgroup", []
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, path = line.split(":", 2)
        folder, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        if folder not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents):
            file = root / "sys/fs/cgroup" / folder / each / name
            if file.exists() and (text := file.read_text().strip()).isdigit():
                limits.append(int(text))
    return limits
