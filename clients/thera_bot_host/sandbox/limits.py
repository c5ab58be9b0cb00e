"""What a bot may use in a sandbox, and the errors that are not a turn's `BotFault`."""

from dataclasses import dataclass, replace

from thera_client.errors import TheraError

MIB = 2**20
GIB = 2**30


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes."""

    memory: int = GIB
    """For all its processes, and the files that it writes."""
    disk: int = 256 * MIB
    """For the files that it writes, beyond those of its folder."""
    processes: int = 128
    """Each thread counts as one."""
    output: int = 64 * MIB
    output_kept: int = 256 * 1024
    load_seconds: float = 30
    build_seconds: float = 300

    def for_build(self) -> "Limits":
        """Compilers need more than most of what they compile."""
        memory = max(self.memory, 2 * GIB)
        return replace(self, memory=memory, disk=4 * self.disk, output_kept=self.output_kept // 4)


class SandboxError(TheraError):
    """The machine cannot run a sandbox. That is never the fault of a bot."""

    def __init__(self, sentence: str) -> None:
        super().__init__("SANDBOX", sentence)


class BuildFault(Exception):
    """A build that failed through the bot's own fault, in a sentence."""

    def __init__(self, sentence: str, log: str = "") -> None:
        super().__init__(sentence)
        self.log = log


def in_units(size: int) -> str:
    return f"{size / GIB:.4g} GiB" if size >= GIB else f"{size / MIB:.4g} MiB"
