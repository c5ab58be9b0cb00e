"""The released Thera, built from this repository's history, for tests of old beside new."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.rig.machine import require_tool

RELEASED_COMMIT = "7b638c6"


def install_release(folder):
    """Installs its wheel. Returns the variables that make `thera` the released command."""
    command = [require_tool("git"), "archive", RELEASED_COMMIT]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this clone lacks the release")
    source, target = folder / "source", folder / "installed"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(source, filter="data")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", target, source], check=True, capture_output=True)
    return {"PYTHONPATH": str(target)}
