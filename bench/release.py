"""Thera's releases, built from this repository's history, for benchmarks and tests.

Each release shares today's libraries, so that only Thera's own code differs.
"""

import io
import subprocess
import sys
import tarfile
from collections.abc import Mapping
from pathlib import Path

from bench.programs import BenchError

FIRST_RELEASE = "7b638c6"
RELEASE = "954bf99"


class NoRelease(BenchError):
    """The released commit cannot be read here, as in a shallow clone."""


def install_release(folder: Path, commit: str = RELEASE) -> dict[str, str]:
    """Installs a commit's wheel. Returns the variables with which this Python imports it.

    It shares today's libraries, so that only Thera's own code differs.
    """
    source, target = folder / "source", folder / "installed"
    command = ["git", "archive", commit]
    try:
        archive = subprocess.run(
            command, cwd=Path(__file__).parents[1], capture_output=True, check=True
        )
    except (FileNotFoundError, subprocess.CalledProcessError):
        raise NoRelease(
            f"The release is built from the commit {commit}, which needs git and a clone"
            " with its whole history: try `git fetch --unshallow`."
        ) from None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(source, filter="data")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    done = subprocess.run([*pip, "--target", target, source], capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"pip could not install the release:\n{done.stderr[-2000:]}")
    return {"PYTHONPATH": str(target)}


def source_of(release: Mapping[str, str]) -> Path:
    """The files of the commit for which `install_release` returned these variables."""
    return Path(release["PYTHONPATH"]).with_name("source")
