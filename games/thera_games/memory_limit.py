"""A bound for a child process that runs an added game."""

import sys
from contextlib import suppress


def limit_memory(most_bytes: int) -> None:
    """Have a leak raise `MemoryError` before it harms the machine, and a crash dump no core."""
    if sys.platform != "win32":
        import resource

        for kind, limit in ((resource.RLIMIT_DATA, most_bytes), (resource.RLIMIT_CORE, 0)):
            with suppress(ValueError, OSError):  # A lower limit is in force already.
                resource.setrlimit(kind, (limit, limit))
