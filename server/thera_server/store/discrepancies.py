"""Finds where a Cluster's failover has parted the directory from the logs."""

from thera_server.store import Store, keys
from thera_server.store.backup import StoreContents, batches
from thera_server.store.connection.pipelined_connection import Command
from thera_server.store.rewriting import Rewriter

_WALL_TIME_OF_LAST_EVENT = -10, -5


class Discrepancies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._redis = store.redis

    async def suspects(self) -> list[str]:
        """Every match but those whose log ends at the very time that the directory has as its end.

        That replays no log, and reads only six bytes of each.
        """
        match_ids = await StoreContents(self._store).match_ids()
        match_ids.update(await Rewriter(self._store).logged_matches())
        found = []
        for some in batches(sorted(filter(keys.is_match_id, match_ids))):
            commands: list[Command] = [("ZMSCORE", keys.ENDED, *some)]
            commands += [("GETRANGE", keys.log(each), *_WALL_TIME_OF_LAST_EVENT) for each in some]
            ends, *stamps = await self._redis.pipeline(commands, damaged=b"")
            for match_id, end, stamp in zip(some, ends, stamps, strict=True):
                if end is None or float(end) != int.from_bytes(stamp):
                    found.append(match_id)
        return found

    async def is_retired(self, match_id: str) -> bool:
        return bool(await self._redis.call("HEXISTS", keys.RETIRED, match_id))

    async def undone(self) -> list[bytes]:
        """See `keys.UNDONE`."""
        summaries: list[bytes] = await self._redis.call("HVALS", keys.UNDONE)
        return summaries

    async def mark_corrected(self, match_id: str) -> None:
        await self._redis.call("HDEL", keys.UNDONE, match_id)
