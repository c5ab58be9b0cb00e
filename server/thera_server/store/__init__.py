"""Redis holds the only truth. Only this package knows a key's name."""

import secrets
from urllib.parse import urlsplit

from thera_games.text import with_stop
from thera_server.errors import StartupError, StoreUnavailable
from thera_server.store import keys, requirements
from thera_server.store.directory import Directory
from thera_server.store.match_logs import MatchLogs
from thera_server.store.online import OnlinePlayers
from thera_server.store.players import Players
from thera_server.store.redis_client import FAILURES, RedisClient, Script
from thera_server.store.seeks import Seeks

_META = Script("meta")


class Store:
    """One node's access to the store."""

    def __init__(self, redis: RedisClient) -> None:
        self.redis = redis
        self.node = secrets.token_hex(5)
        self.logs = MatchLogs(redis, self.node)
        self.directory = Directory(redis)
        self.players = Players(redis)
        self.online = OnlinePlayers(redis, self.node)
        self.seeks = Seeks(redis, self.node)
        self.buckets = 0
        self.revocations = 0

    @classmethod
    async def open(cls, url: str, buckets: int = 0) -> "Store":
        """Connect and check, or raise `StartupError`."""
        redis = None
        try:
            try:
                redis = await RedisClient.connect(url)
                await requirements.check(redis)
                store = cls(redis)
                await store.refresh(buckets)
            except BaseException:
                if redis:
                    await redis.close()
                raise
        except (*FAILURES, StoreUnavailable) as error:
            cause = str(error.__cause__ if isinstance(error, StoreUnavailable) else error)
            raise StartupError(with_stop(f"Cannot use Redis at {_public(url)}: {cause}")) from None
        except (ValueError, TypeError):  # Their text may quote the password.
            raise StartupError(
                "The Redis URL must look like redis://HOST:PORT, rediss://:PASSWORD@HOST:PORT or "
                "unix:///PATH, with only redis-py's options in its query."
            ) from None
        return store

    async def refresh(self, buckets: int = 0) -> None:
        """Learn the number of buckets, raised to at least `buckets`, and of revocations."""
        first = buckets or self.buckets or self._fewest_buckets()
        reply = await self.redis.call(*_META([keys.META], keys.FORMAT, first, buckets))
        if int(reply[0]) != keys.FORMAT:
            raise StartupError(
                f"The store has format {int(reply[0])}, and this Thera reads format {keys.FORMAT}: "
                "upgrade Thera."
            )
        _, self.buckets, self.revocations = reply

    def _fewest_buckets(self) -> int:
        """That use every server. More would only make smaller batches."""
        unused = self.redis.servers()
        for number in range(keys.MAX_BUCKETS):
            unused.discard(self.redis.server_of(keys.bucket(number).clock))
            if not unused:
                break
        return number + 1

    async def probe(self) -> None:
        await self.redis.probe([keys.META, *(keys.bucket(n).clock for n in range(self.buckets))])

    async def close(self) -> None:
        await self.redis.close()


def _public(url: str) -> str:
    parts = urlsplit(url)
    return parts.netloc.rpartition("@")[2] or parts.path
