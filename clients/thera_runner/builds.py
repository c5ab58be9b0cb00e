"""A leased build: runs it in the sandbox, and stores what it has made."""

import hashlib
from functools import partial
from pathlib import Path
from stat import S_IXUSR

from thera.v1.runner_pb2 import FinishWorkRequest, Lease
from thera.v1.submission_pb2 import BotFile
from thera_bot_host.sandbox.limits import BuildFault, Limits
from thera_bot_host.sandbox.sandbox import Sandbox
from thera_runner.folders import Folders
from thera_runner.leases import Leases
from thera_runner.reports import REPORT_BYTES, clip
from thera_system.bot_folder import PIECE_BYTES

_LOG_BYTES = 64 << 10


async def build(
    lease: Lease, leases: Leases, folders: Folders, sandbox: Sandbox
) -> FinishWorkRequest:
    bot = lease.build
    async with folders.fresh(bot, partial(leases.fetch_piece, lease)) as folder:
        try:
            log = await sandbox.build(folder, bot.run, bot.build, Limits(memory=lease.memory_bytes))
        except BuildFault as fault:
            return _refusal(str(fault), fault.log)
        built = await _store(folder, lease, leases)
    if not built:
        return _refusal("Its build left no files.", log)
    report = FinishWorkRequest(built=built, build_log=clip(log, _LOG_BYTES))
    if report.ByteSize() > REPORT_BYTES:
        return _refusal("Its build left too many files: have it remove those not needed.", log)
    return report


def _refusal(sentence: str, log: str) -> FinishWorkRequest:
    return FinishWorkRequest(
        build_fault=clip(sentence, _LOG_BYTES), build_log=clip(log, _LOG_BYTES)
    )


async def _store(folder: Path, lease: Lease, leases: Leases) -> list[BotFile]:
    """Sends only the pieces that were not handed in."""
    stored = {digest for file in lease.build.files for digest in file.pieces}
    files = _list(folder)
    for file in files:
        with (folder / file.path).open("rb") as source:
            while data := source.read(PIECE_BYTES):
                file.pieces.append(digest := hashlib.sha256(data).hexdigest())
                if digest not in stored:
                    await leases.store_piece(lease, data)
                    stored.add(digest)
    return files


def _list(folder: Path) -> list[BotFile]:
    found = ((path, path.stat()) for path in sorted(folder.rglob("*")) if path.is_file())
    return [
        BotFile(
            path=path.relative_to(folder).as_posix(),
            size=status.st_size,
            executable=bool(status.st_mode & S_IXUSR),
        )
        for path, status in found
    ]
