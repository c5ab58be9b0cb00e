"""Whether a Redis server can keep Thera's promises."""

import logging

from thera_server.errors import StartupError
from thera_server.store import keys
from thera_server.store.pipelined_connection import ReplyError
from thera_server.store.redis_client import RedisClient
from thera_server.store.topology import read_info
from thera_server.store.troubles import code_of

log = logging.getLogger(__name__)


async def check(redis: RedisClient) -> None:
    """Refuse a server that is too old, evicts or forbids channels. Warn if it does not sync."""
    for server in redis.topology.servers():
        info = read_info(await redis.ask(server, "INFO"))
        if int(info["redis_version"].split(".")[0]) < 7:
            raise StartupError(
                f"Thera needs Redis 7.0 or later, not {info['redis_version']}: upgrade it."
            )
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            raise StartupError(
                f"Redis has maxmemory-policy {policy}, which deletes matches: set it to noeviction."
            )
        await _check_syncing(redis, server, appending=info.get("aof_enabled") == "1")
    await _check_channels(redis)


async def _check_syncing(redis: RedisClient, server: str, *, appending: bool) -> None:
    try:
        pairs = await redis.ask(server, "CONFIG", "GET", "appendfsync", "no-appendfsync-on-rewrite")
    except ReplyError:  # Managed services take CONFIG away.
        pairs = []
    config = dict(zip(pairs[::2], pairs[1::2], strict=True))
    if not appending or config.get(b"appendfsync") != b"always":
        log.warning(
            "Redis does not sync every write (appendonly %s, appendfsync %s), so a crash can lose "
            "acknowledged actions: set appendonly yes and appendfsync always",
            "yes" if appending else "no",
            config.get(b"appendfsync", b"unknown").decode(),
        )
    elif config.get(b"no-appendfsync-on-rewrite") == b"yes":
        log.warning(
            "Redis does not sync while it rewrites its file, so a crash can lose acknowledged "
            "actions: set no-appendfsync-on-rewrite no"
        )


async def _check_channels(redis: RedisClient) -> None:
    """A new user of Redis 7 may use no channel. Nodes would then hear of events seconds late."""
    for channel in (keys.NOTICES + "check", keys.bucket(0).channels + "check"):
        try:
            await redis.ask(redis.topology.server_of(channel), "SPUBLISH", channel, "")
        except ReplyError as error:
            if code_of(error) == "NOPERM":
                raise StartupError(
                    "Redis's user may not use Thera's channels: give it the rights &thera:* and "
                    "+@pubsub."
                ) from None
