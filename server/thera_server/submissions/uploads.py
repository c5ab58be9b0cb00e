"""What an author does to hand in a bot: sending its pieces, and making a version of them."""

import asyncio
import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from weakref import WeakValueDictionary

from thera.v1 import submission_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_REQUEST_ID_REUSED
from thera_games.text import counted
from thera_server.errors import BadRequest, LimitReached, Refused
from thera_server.limits import Limits
from thera_server.matches.seating import request_seed
from thera_server.players.accounts import Accounts
from thera_server.store import Store
from thera_server.submissions.files import DAY_MS, Files, MissingPiece
from thera_server.submissions.hand_ins import HandIns
from thera_server.submissions.versions import Version, Versions, digests_of
from thera_system import bot_folder
from thera_system.bot_folder import MOST_LEFT_OUT, PIECE_BYTES, BadBot, BotFile

_AT_ONCE = 2
"""How many bots a node unpacks and checks at once. Each is whole in memory meanwhile."""
_LONGEST_LEFT_OUT = 255


class Uploads:
    def __init__(
        self,
        store: Store,
        limits: Limits,
        accounts: Accounts,
        files: Files,
        versions: Versions,
        hand_ins: HandIns,
    ) -> None:
        self._store = store
        self._limits = limits
        self._accounts = accounts
        self._files = files
        self._versions = versions
        self._hand_ins = hand_ins
        self._places = asyncio.Semaphore(_AT_ONCE)
        # A call that is cancelled gives up its place, but its thread goes on.
        self._threads = ThreadPoolExecutor(_AT_ONCE, "unpacking")
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """By author, so that none takes every place, and a repeated call waits for the first."""

    async def missing(self, player: str, tournament_id: str, digests: Sequence[str]) -> list[str]:
        entrant = await self._hand_ins.check(tournament_id, player)
        # This comes before an upload, which would be in vain if no version can be made of it.
        earlier = await self._versions.of_entrant(tournament_id, entrant)
        self._check_allowance(await self._store.pieces.now_ms(), earlier)
        found = await self._files.find(await self._author(player), digests)
        return [digest for digest in dict.fromkeys(digests) if digest not in found]

    async def put(self, player: str, tournament_id: str, data: bytes) -> str:
        if not 0 < len(data) <= PIECE_BYTES:
            raise BadRequest(f"A piece has from 1 byte to {PIECE_BYTES >> 10} KiB.")
        await self._hand_ins.check(tournament_id, player)
        await self._check_room()
        quota_mb = self._limits.max_stored_mb
        return await self._files.put(await self._author(player), data, quota_mb=quota_mb)

    async def submit(self, player: str, request: pb.SubmitRequest) -> Version:
        tournament_id, now_ms = request.tournament_id, await self._store.pieces.now_ms()
        author, mark = await self._author(player), _mark(player, request)
        entrant = (await self._hand_ins.roles(tournament_id, player)).entrant or player
        # A repeat is answered even after the deadline.
        if version := _repeated(mark, await self._versions.of_entrant(tournament_id, entrant)):
            await self._hand_ins.queue(version)
            return version
        entrant = await self._hand_ins.check(tournament_id, player)
        async with self._store.arrivals.noted(tournament_id, entrant, now_ms):
            async with self._turns.setdefault(author, asyncio.Lock()):
                version = await self._make(request, entrant, author, mark, now_ms)
            await self._hand_ins.queue(version)
        return version

    async def _make(
        self, request: pb.SubmitRequest, entrant: str, author: str, mark: str, now_ms: int
    ) -> Version:
        earlier = await self._versions.of_entrant(request.tournament_id, entrant)
        if repeated := _repeated(mark, earlier):
            return repeated
        self._check_allowance(now_ms, earlier)
        await self._check_room()
        quota_mb = self._limits.max_stored_mb
        async with self._places:
            bot, digest = await self._read(author, request)
            details = pb.Version(left_out=_some([*request.left_out, *bot.left_out]))
            for path, data, executable in bot.files:
                pieces = await self._files.put_whole(author, data, quota_mb=quota_mb)
                details.files.add(path=path, pieces=pieces, size=len(data), executable=executable)
        draft = Version(
            request.tournament_id,
            entrant,
            number=0,
            author=author,
            request=mark,
            digest=digest,
            created_ms=now_ms,
            size=sum(file.size for file in details.files),
            run=bot.run,
            build=bot.build,
            details=await self._files.put(author, details.SerializeToString(), quota_mb=quota_mb),
        )
        version = await self._versions.add(draft, partial(self._check_allowance, now_ms))
        # A zip's own pieces have served, and would otherwise count against the author's quota.
        spent = set(digests_of(request.files)).difference(digests_of(details.files))
        await self._files.release(author, spent)
        return version

    async def _read(
        self, author: str, request: pb.SubmitRequest
    ) -> tuple[bot_folder.BotFolder, str]:
        """The bot and its digest. Every piece is read back, and checked against its own digest."""

        def unpack(files: list[BotFile]) -> tuple[bot_folder.BotFolder, str]:
            bot = bot_folder.read_files(files, request.run, request.build)
            return bot, bot.digest

        found = await self._files.find(author, digests := digests_of(request.files))
        if absent := len(set(digests) - found.keys()):
            lacking = counted(absent, "piece", "pieces")
            raise MissingPiece(f"The server lacks {lacking} of those files: hand them in again.")
        parts = [(file, [found[digest] for digest in file.pieces]) for file in request.files]
        try:
            bot_folder.check_size([(f.path, sum(p.size for p in pieces)) for f, pieces in parts])
            files = [
                BotFile(file.path, await self._files.read_whole(pieces), file.executable)
                for file, pieces in parts
            ]
            return await asyncio.get_running_loop().run_in_executor(self._threads, unpack, files)
        except BadBot as error:
            raise BadRequest(str(error)) from None

    async def _author(self, player: str) -> str:
        return (await self._accounts.find(player)).author

    async def _check_room(self) -> None:
        if no_room := self._store.memory.refusal():
            raise no_room
        await self._files.check_room()

    def _check_allowance(self, now_ms: int, earlier: Sequence[Version]) -> None:
        most = self._limits.max_versions_per_day
        if len(earlier) >= most and (wait_ms := earlier[-most].created_ms + DAY_MS - now_ms) > 0:
            hours, minutes = divmod(-(-wait_ms // 60_000), 60)
            raise LimitReached(
                f"You have handed in {counted(most, 'version', 'versions')} in 24 hours "
                f"(max_versions_per_day). The next can come in {hours} h {minutes} min."
            )


def _mark(player: str, request: pb.SubmitRequest) -> str:
    """Two short digests: of the request's id, and of all that it says."""
    seed = request_seed("version", player, request.request_id)
    said = request.SerializeToString(deterministic=True)
    return " ".join(hashlib.sha256(each).hexdigest()[:20] for each in (seed, said))


def _repeated(mark: str, earlier: Sequence[Version]) -> Version | None:
    version = next((each for each in earlier if each.request.split()[0] == mark.split()[0]), None)
    if version and version.request != mark:
        raise Refused(
            ERROR_REASON_REQUEST_ID_REUSED,
            "You have used that request_id for a different version: choose a new one.",
        )
    return version


def _some(left_out: Sequence[str]) -> list[str]:
    return [path[:_LONGEST_LEFT_OUT] for path in sorted(set(left_out))[:MOST_LEFT_OUT]]
