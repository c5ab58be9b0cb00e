"""Runs the `thera` command as a user would."""

import os
import subprocess
import sys

THERA = (sys.executable, "-m", "thera_cli")


def thera(*args, input=None, env=None, cwd=None, timeout=180):
    """The finished process, with its output as text. `env` adds to the environment."""
    return subprocess.run(
        [*THERA, *map(str, args)],
        input=input or "",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
