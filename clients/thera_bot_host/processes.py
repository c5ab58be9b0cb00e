"""Starting a bot's process, and what such a process does first."""

import os
from collections.abc import Sequence
from typing import Any

from thera_system.processes import Child, Supervisor


def start_bot_process(
    command: str | Sequence[str], supervisor: Supervisor | None, **options: Any
) -> Child:
    """Every process that the host starts for a bot starts here.

    `options` are those of `Child`. With no supervisor, the caller must end the process.
    """
    return (supervisor.start if supervisor else Child)(command, **options)


def reserve_standard_output() -> int:
    """Returns a descriptor for it. From now on, whatever else is printed is error output."""
    descriptor = os.dup(1)
    os.dup2(2, 1)
    return descriptor
