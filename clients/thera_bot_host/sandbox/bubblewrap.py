"""Finds or installs bubblewrap, and words the command that starts a sandbox."""

import logging
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from thera_bot_host.sandbox.limits import MIB, Limits, SandboxError
from thera_bot_host.sandbox.seccomp import MACHINES, compile_filter
from thera_bot_host.sandbox.software import Software, find_software
from thera_system import conda

log = logging.getLogger(__name__)

FOLDER = "/bot"
WRITABLE = (FOLDER, "/tmp", "/dev/shm")
"""Each is a file system in memory, which goes with the sandbox."""
READY = b"The sandbox is ready.\n"
"""Printed as error output. The sandbox then waits for a line of input before it runs anything."""

_OLDEST = (0, 8)
_CACHE = "bubblewrap"
_UNPRIVILEGED = "60999"
"""The user and group that root gives its sandboxes to. systemd and Debian assign it to nobody."""
_OPEN_FILES = 512
_ORIGINAL = "/.original"
# This shell is process 1 to the end. Its death ends the others, and they cannot signal it.
_FIRST_PROCESS = (
    f"cp -R {_ORIGINAL}/. . && echo '{READY.decode().strip()}' >&2 && read -r _ && \"$@\"; exit $?"
)
_DEVICES = (
    *("--dev-bind", "/dev/null", "/dev/null"),
    *("--dev-bind", "/dev/full", "/dev/full"),
    *("--dev-bind", "/dev/urandom", "/dev/urandom"),
    *("--symlink", "urandom", "/dev/random"),
    # It reads as zeros too, but cannot be mapped as shared memory, which would not be counted.
    *("--symlink", "full", "/dev/zero"),
    *("--symlink", "/proc/self/fd", "/dev/fd"),
    *("--symlink", "fd/0", "/dev/stdin"),
    *("--symlink", "fd/1", "/dev/stdout"),
    *("--symlink", "fd/2", "/dev/stderr"),
)


@dataclass(frozen=True)
class Bubblewrap:
    program: Path
    software: Software
    seccomp_filter: bytes

    @classmethod
    def find(cls, *, download: bool) -> Self:
        """From PATH, the cache, or newly installed."""
        if sys.platform != "linux" or platform.machine() not in MACHINES:
            raise SandboxError(
                "The sandbox needs Linux on x86-64 or ARM64: use a virtual machine, or WSL 2."
            )
        program = _usable(shutil.which("bwrap")) or _cached() or _install(download)
        return cls(program, find_software([program]), compile_filter(platform.machine()))

    def command(
        self,
        arguments: Sequence[str],
        folder: Path,
        folder_size: int,
        limits: Limits,
        core: int,
        *,
        filter_fd: int,
        info_fd: int,
    ) -> list[str]:
        """Runs the arguments in a copy of the folder.

        The kernel's limits lie a little past the stated ones, so that a `Meter` sees those passed.
        """
        is_root = os.geteuid() == 0
        words = ["taskset", "--cpu-list", str(core)]
        words += [*(self._leave_root(folder) if is_root else ()), str(self.program)]
        words += ["--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "sandbox"]
        words += ["--die-with-parent", "--new-session", "--as-pid-1", "--clearenv"]
        words += ["--seccomp", str(filter_fd), "--info-fd", str(info_fd)]
        for name, value in (self.software.environment | _environment(limits)).items():
            words += ["--setenv", name, value]
        for place in WRITABLE:
            size = limits.disk + MIB + (folder_size if place == FOLDER else 0)
            words += ["--size", str(size), "--tmpfs", place]
        words += [*self.software.mounts, *_DEVICES, "--proc", "/proc"]
        words += ["--ro-bind", _ORIGINAL if is_root else str(folder), _ORIGINAL]
        words += ["--remount-ro", "/proc", "--remount-ro", "/", "--chdir", FOLDER]
        words += ["prlimit", f"--nproc={2 * limits.processes}", f"--nofile={_OPEN_FILES}"]
        return [*words, "--core=0", "sh", "-c", _FIRST_PROCESS, "sh", *arguments]

    def _leave_root(self, folder: Path) -> list[str]:
        """The limit on processes does not bind root, so another user starts the sandbox.

        An outer sandbox puts the files within that user's reach, even those under /root.
        """
        return [
            *(str(self.program), "--die-with-parent", "--dir", "/tmp"),
            *("--bind", "/proc", "/proc", "--dev", "/dev", *self.software.mounts),
            *("--ro-bind", str(folder), _ORIGINAL),
            *("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_KILL"),
            # A parent's death kills only a child that it may signal, which bubblewrap may not.
            *("sh", "-c", '"$@"; exit $?', "sh"),
            *("setpriv", "--reuid", _UNPRIVILEGED, "--regid", _UNPRIVILEGED, "--clear-groups"),
            "--inh-caps=-all",
        ]


def _environment(limits: Limits) -> dict[str, str]:
    """Runtimes size themselves by the machine, unless they are told what they really have."""
    heap = limits.memory * 3 // 4 // MIB
    return {
        "HOME": "/tmp",
        "LANG": "C.UTF-8",
        "PYTHONUNBUFFERED": "1",
        "PYTHONHASHSEED": "0",
        "PYTHON_CPU_COUNT": "1",
        "JAVA_TOOL_OPTIONS": f"-Xmx{heap}m",
        "NODE_OPTIONS": f"--max-old-space-size={heap}",
        "GOMEMLIMIT": f"{heap}MiB",
        # These say at once that they are offline, where they would retry and blame the network.
        "CARGO_NET_OFFLINE": "true",
        "GOPROXY": "off",
        "PIP_NO_INDEX": "1",
        "npm_config_offline": "true",
        "CARGO_INCREMENTAL": "0",  # Its cache would count among the files that a build leaves.
    }


def _usable(path: str | Path | None) -> Path | None:
    if path is None:
        return None
    try:
        said = subprocess.run([path, "--version"], capture_output=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    version = tuple(map(int, re.findall(rb"\d+", said)))
    return Path(path).resolve() if version >= _OLDEST else None


def _cached() -> Path | None:
    return _usable(conda.prefix(_CACHE) / "bin" / "bwrap") if conda.is_complete(_CACHE) else None


def _install(download: bool) -> Path:
    oldest = "{}.{}".format(*_OLDEST)
    needs = f"The sandbox needs bubblewrap {oldest} or later, which is not on PATH"
    if not download:
        raise SandboxError(f"{needs}, and may not be downloaded: install it yourself.")
    log.warning("%s: installing it from conda-forge in %s", needs, conda.prefix(_CACHE))
    try:
        return conda.provide(_CACHE, f"bubblewrap >={oldest}", _cached)
    except conda.NotInstalled as cause:
        raise SandboxError(f"{needs}, and could not be installed ({cause}).") from None
