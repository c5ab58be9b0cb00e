"""How a node starts the programs in `thera_bot_host.house`, which it may not import."""

import os
import sys

# Thinking takes only the time that serving leaves.
_NICENESS = 10
_ENVIRONMENT = {
    "GRPC_VERBOSITY": "NONE",
    # As in an added game's own process, so that its sets have the same order.
    "PYTHONHASHSEED": "0",
    # Otherwise glibc keeps the memory of every search table that has been freed.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 20),
}


def command(module: str, *arguments: str) -> list[str]:
    return ["nice", "-n", str(_NICENESS), sys.executable, "-P", "-m", module, *arguments]


def environment() -> dict[str, str]:
    """The node's own, without its settings, which may hold the store's password."""
    return _ENVIRONMENT | {
        variable: value
        for variable, value in os.environ.items()
        if not variable.startswith(("THERA_", "PROMETHEUS_"))
    }
