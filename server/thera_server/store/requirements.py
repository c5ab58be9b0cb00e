"""Whether a Redis server can keep Thera's promises."""

import logging
from typing import Any

from redis.asyncio import RedisCluster
from redis.exceptions import ResponseError

from thera_server.errors import StartupError
from thera_server.store.redis_client import RedisClient

log = logging.getLogger(__name__)


async def check(redis: RedisClient) -> None:
    """Refuse a server that is too old or evicts keys, and warn of one that does not sync."""
    if not redis.clustered:
        await _check_server(redis.client, {})
        return
    for node in redis.client.get_nodes():
        await _check_server(redis.client, {"target_nodes": node})


async def _check_server(client: Any, target: dict[str, Any]) -> None:
    info = await client.info(**target)
    if int(str(info["redis_version"]).split(".")[0]) < 7:
        raise StartupError(
            f"Thera needs Redis 7.0 or later, not {info['redis_version']}: upgrade it."
        )
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        raise StartupError(
            f"Redis has maxmemory-policy {policy}, which deletes matches: set it to noeviction."
        )
    if info.get("role") == "slave" and not isinstance(client, RedisCluster):
        raise StartupError("That Redis is a replica: give the address of its master.")
    try:
        sync = (await client.config_get("appendfsync", **target)).get("appendfsync", "unknown")
    except ResponseError:  # Managed services take CONFIG away.
        sync = "unknown"
    if not info.get("aof_enabled") or sync != "always":
        log.warning(
            "Redis does not sync every write (appendonly %s, appendfsync %s), so a crash can lose "
            "acknowledged actions: set appendonly yes and appendfsync always",
            "yes" if info.get("aof_enabled") else "no",
            sync,
        )
