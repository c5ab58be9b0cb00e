"""Whether a Redis server can keep Thera's promises."""

import logging

from thera_games.text import listed
from thera_server.errors import StartupError
from thera_server.store import keys
from thera_server.store.connection.pipelined_connection import ReplyError
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.connection.topology import read_info
from thera_server.store.connection.troubles import code_of

log = logging.getLogger(__name__)

_SYNCED = {"appendonly": "yes", "appendfsync": "always", "no-appendfsync-on-rewrite": "no"}


async def check(redis: RedisClient, *, allow_data_loss: bool) -> None:
    """Refuse a server that is too old, evicts matches, forbids channels or may lose a write."""
    for server in redis.topology.servers():
        info = read_info(await redis.ask(server, "INFO"))
        version = info.get("redis_version", "0")
        if int(version.split(".")[0]) < 7:
            raise StartupError(f"Thera needs Redis 7.0 or later, not {version}: upgrade it.")
        # The volatile policies evict only keys that expire, which hold nothing lasting.
        if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
            raise StartupError(
                f"Redis has maxmemory-policy {policy}, which deletes matches: set it to noeviction."
            )
        if not redis.replicas and (fault := await _fault_in_syncing(redis, server, info)):
            if not allow_data_loss:
                raise StartupError(
                    f"{fault}. Or give it a replica to wait for, or accept the risk with "
                    "--allow-data-loss."
                )
            log.warning("%s", fault)
    await _check_channels(redis)


async def _fault_in_syncing(redis: RedisClient, server: str, info: dict[str, str]) -> str | None:
    name, risk = (
        f"Redis at {server}" if server else "Redis",
        "a crash can lose acknowledged actions",
    )
    try:
        pairs = await redis.ask(server, "CONFIG", "GET", "appendfsync", "no-appendfsync-on-rewrite")
    except ReplyError:  # Managed services take CONFIG away.
        return (
            f"{name} will not say whether it syncs every write, so {risk}: set `appendonly yes` "
            "and `appendfsync always`, and give its user the right +config|get"
        )
    config = {key.decode(): v.decode() for key, v in zip(pairs[::2], pairs[1::2], strict=True)}
    config["appendonly"] = "yes" if info.get("aof_enabled") == "1" else "no"
    if wrong := [f"`{key} {value}`" for key, value in _SYNCED.items() if config.get(key) != value]:
        return f"{name} does not sync every write, so {risk}: set {listed(wrong)} in its redis.conf"
    return None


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
