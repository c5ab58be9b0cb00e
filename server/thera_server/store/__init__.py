"""Redis holds the only truth. Only this package knows a key's name."""

import logging
import secrets
from collections.abc import Callable
from contextlib import AsyncExitStack

from thera_games.text import with_stop
from thera_server.errors import StartupError, StoreAway, StoreUnavailable
from thera_server.store import keys
from thera_server.store.bookings import PlayerBookings
from thera_server.store.claims import Claims
from thera_server.store.connection import requirements, troubles
from thera_server.store.connection.location import without_password
from thera_server.store.connection.pipelined_connection import ReplyError
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.connection.replicas import Replicas
from thera_server.store.connection.troubles import FAILURES
from thera_server.store.directory import Directory
from thera_server.store.games import GameLists
from thera_server.store.match_logs import MatchLogs
from thera_server.store.memory import Memory
from thera_server.store.online import OnlinePlayers
from thera_server.store.players import Players
from thera_server.store.scripts import Script, small_write
from thera_server.store.seeks import Seeks
from thera_server.store.submissions.arrivals import Arrivals
from thera_server.store.submissions.pieces import PieceIndex
from thera_server.store.submissions.runner_tokens import RunnerTokenHashes
from thera_server.store.submissions.versions import VersionRecords
from thera_server.store.submissions.work import WorkQueue
from thera_server.store.tournaments import TournamentLogs

log = logging.getLogger(__name__)

_META = Script("meta")


class Store:
    """One node's access to the store."""

    def __init__(self, redis: RedisClient, replicas: Replicas, *, allow_data_loss: bool) -> None:
        self.redis = redis
        self.memory = Memory()
        self.node = secrets.token_hex(5)
        self.logs = MatchLogs(redis, self.node)
        self.directory = Directory(redis)
        self.claims = Claims(redis)
        self.games = GameLists(redis, self.node)
        self.players = Players(redis)
        self.online = OnlinePlayers(redis, self.node)
        self.seeks = Seeks(redis, self.node)
        self.tournaments = TournamentLogs(redis, self.node)
        self.bookings = PlayerBookings(redis)
        self.pieces = PieceIndex(redis)
        self.versions = VersionRecords(redis)
        self.arrivals = Arrivals(redis)
        self.work = WorkQueue(redis)
        self.runner_tokens = RunnerTokenHashes(redis)
        self.buckets = 0
        self.revocations = 0
        self.reconciled = ""
        """See `keys.META`."""
        self._replicas = replicas
        self._allow_data_loss = allow_data_loss
        self._checked_history = 0

    @classmethod
    async def open(
        cls,
        url: str,
        buckets: int = 0,
        replicas: int | None = None,
        on_new_history: Callable[[], None] = lambda: None,
        *,
        serving: bool = False,
        allow_data_loss: bool = False,
    ) -> "Store":
        """Connect and check, or raise `StartupError`. Only a `serving` node needs a safe store."""
        allow_data_loss |= not serving
        try:
            async with AsyncExitStack() as on_failure:
                redis = await RedisClient.connect(url, on_new_history)
                on_failure.push_async_callback(redis.close)
                waiting = Replicas(redis, replicas, serving=serving)
                await waiting.choose(await redis.infos("replication"))
                await requirements.check(redis, allow_data_loss=allow_data_loss)
                await _leave_format_1(redis)
                store = cls(redis, waiting, allow_data_loss=allow_data_loss)
                await store.refresh(buckets)
                await waiting.keep()
                on_failure.pop_all()
        except (*FAILURES, StoreUnavailable) as error:
            cause = (error.__cause__ if isinstance(error, StoreUnavailable) else None) or error
            said = f"Cannot use Redis at {without_password(url)}: {str(cause) or 'it is silent'}"
            known = troubles.code_of(cause) and troubles.explain(cause)
            kind = StoreAway if troubles.is_restart(cause) else StartupError
            raise kind(f"{with_stop(said)} {known or ''}".rstrip()) from None
        except (ValueError, TypeError):  # Their text may quote the password.
            raise StartupError(
                "The Redis URL must look like redis://HOST:PORT, rediss://:PASSWORD@HOST:PORT, "
                "redis+sentinel://HOST:PORT,HOST:PORT/MASTER-NAME or "
                "unix:///PATH, with only redis-py's options in its query."
            ) from None
        return store

    async def refresh(self, buckets: int = 0) -> None:
        """Learn the number of buckets, raised to at least `buckets`, and of revocations."""
        first = buckets or self.buckets or self._fewest_buckets()
        fingerprint = self.redis.fingerprint() if self.redis.topology.clustered else ""
        least = max(buckets, self.buckets)  # A failover may have lost the last raise.
        reply = await self.redis.call(*_META([keys.META], keys.FORMAT, first, least, fingerprint))
        if int(reply[0]) != keys.FORMAT:
            raise StartupError(
                f"The store has format {int(reply[0])}, and this Thera reads format {keys.FORMAT}: "
                "upgrade Thera."
            )
        _, count, revocations, reconciled, replicas = reply
        self._replicas.follow(replicas)
        # Writes were lost if the count has gone down, or a node has had to repair the directory.
        changed = revocations < self.revocations or reconciled.decode() != self.reconciled
        if changed and self.buckets:
            self.redis.distrust()
        self.buckets, self.revocations, self.reconciled = count, revocations, reconciled.decode()

    async def watch_masters(self) -> None:
        """Call often, to learn how full the memory is, and of a store's first replicas."""
        if self.redis.up:
            masters = await self.redis.infos("memory", "replication")
            self.memory.note(masters)
            await self._replicas.notice(masters)

    def _fewest_buckets(self) -> int:
        """The fewest buckets that use every server. More would only make smaller batches."""
        unused = self.redis.topology.servers()
        for number in range(keys.MAX_BUCKETS):
            unused.discard(self.redis.topology.server_of(keys.bucket(number).clock))
            if not unused:
                break
        return number + 1

    async def probe(self) -> None:
        if self.redis.replicas:
            await self._replicas.look_again()
        await self.redis.probe([keys.META, *(keys.bucket(n).clock for n in range(self.buckets))])
        if self._checked_history != self.redis.history:
            self._checked_history = self.redis.history
            try:  # A new master may be set up otherwise.
                await requirements.check(self.redis, allow_data_loss=self._allow_data_loss)
            except (StartupError, *FAILURES) as error:
                log.error("%s", error)

    async def mark_reconciled(self, fingerprint: str) -> None:
        await self.redis.call(*small_write("HSET", keys.META, "reconciled", fingerprint))

    async def close(self) -> None:
        await self.redis.close()


async def _leave_format_1(redis: RedisClient) -> None:
    """Mark such a store for `migration`. From then on, a node of format 1 will not start on it."""
    if await redis.call("HGET", keys.META, "format") != b"1":
        return
    server = redis.topology.server_of(keys.META)
    try:
        old_nodes = await redis.ask(server, "PUBSUB", "SHARDCHANNELS", keys.NOTICES_OF_FORMAT_1)
    except ReplyError as error:
        if troubles.code_of(error) != "NOPERM":
            raise
        raise StartupError(
            "The store must be converted, once no earlier Thera serves from it. To see that, "
            "Redis's user needs the right +pubsub|shardchannels."
        ) from None
    if old_nodes:
        raise StartupError(
            "An earlier Thera is serving from this store, which must be converted for this one: "
            "stop all of its nodes first."
        )
    await redis.call("HSET", keys.META, "format", keys.FORMAT, "migrating", 1)
