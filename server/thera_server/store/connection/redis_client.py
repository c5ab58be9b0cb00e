"""All of a node's calls to Redis. Every failure leaves it as `StoreUnavailable`.

It keeps two promises for the rest of the server.

With `replicas`, no reply is returned before that many replicas have all that the master had when it
answered. That goes for reads too, since they may see another node's newest write.

A restart or a failover can lose writes, and always shows as a new connection to a server with
another replication id. No command is sent on such a connection before `on_new_history` has been
called, so that the node can forget what it has cached.
"""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from typing import Any

from redis.asyncio.connection import AbstractConnection

from thera_server import metrics
from thera_server.errors import StoreUnavailable
from thera_server.store import keys
from thera_server.store.connection import troubles
from thera_server.store.connection.location import Location
from thera_server.store.connection.pipelined_connection import (
    Argument,
    Command,
    PipelinedConnection,
    ReplyError,
)
from thera_server.store.connection.topology import Topology, discover, read_info
from thera_server.store.connection.troubles import FAILURES, REDIRECTIONS, code_of
from thera_server.store.scripts import Script, with_source

log = logging.getLogger(__name__)

TIMEOUT = 3.0
_REPLICA_WAIT_MS = 1500
_MOST_REDIRECTIONS = 16
_LOG_EVERY_SECONDS = 10
_SCRATCH_KEYS = 1 << 17
"""So many cover every slot."""
_FAIL = object()
_BARRIER = Script("barrier")


class RedisClient:
    def __init__(self, topology: Topology, on_new_history: Callable[[], None]) -> None:
        self.topology = topology
        self.replicas = 0
        """See `replicas.py`."""
        self.up = True
        """False from a lost connection until `probe` succeeds. Meanwhile calls fail at once."""
        self.trouble: str | None = None
        """What was last wrong with the store as a whole, until `recovered` is called."""
        self.history = 0
        """Goes up whenever the store may have lost writes. Nothing read before can be trusted."""
        self._on_new_history = on_new_history
        self._replication_ids: dict[str, str | None] = dict.fromkeys(topology.servers())
        self._connections: dict[str, PipelinedConnection] = {}
        self._scratch_keys: dict[str, str] = {}
        self._suspect: str | None = None
        self._scratch_numbers = cycle(range(_SCRATCH_KEYS))
        self._quiet_until: dict[str | None, float] = {}
        """For each trouble, when it may be logged again."""
        self._owes_all_clear = False
        self._patience = 0.0

    @classmethod
    async def connect(
        cls, url: str, on_new_history: Callable[[], None] = lambda: None
    ) -> "RedisClient":
        """Raises one of FAILURES, `StartupError`, or ValueError for a malformed URL."""
        return cls(await discover(Location.parse(url)), on_new_history)

    async def close(self) -> None:
        self.up = False
        connections, self._connections = self._connections, {}
        for connection in connections.values():
            await connection.close()
        await self.topology.close()

    async def call(self, *command: Argument) -> Any:
        return (await self.pipeline([command]))[0]

    async def pipeline(self, commands: Sequence[Command], *, damaged: Any = _FAIL) -> list[Any]:
        """Run commands in one round trip to each server. Some may run although others fail.

        A command may run a second time, after a closed connection, so none may do harm by that.
        One that meets a key of the wrong type has `damaged` as its reply, if that is given.
        """
        if not self.up:
            raise StoreUnavailable
        give_up = time.monotonic() + self._patience
        while True:
            try:
                replies = await self._send(commands)
                if failed := [n for n, reply in enumerate(replies) if isinstance(reply, Exception)]:
                    await self._mend(commands, replies, failed, damaged)
            except FAILURES as error:
                if time.monotonic() >= give_up or not troubles.is_restart(error):
                    raise self._failed(error) from error
                self.up = True
                await asyncio.sleep(0.02)
            else:
                return replies

    def wait_through_restarts(self, seconds: float) -> None:
        """From now on, try each call for that long. It is for a client that only reads."""
        self._patience = seconds

    async def ask_master(self, server: str, *command: Argument) -> Any:
        """As `ask`, but raises `StoreUnavailable`."""
        try:
            return await self.ask(server, *command)
        except FAILURES as error:
            raise self._failed(error) from error

    async def infos(self, *sections: str) -> list[dict[str, str]]:
        """Those sections of each master's INFO."""
        servers = self.topology.servers()
        return [read_info(await self.ask_master(server, "INFO", *sections)) for server in servers]

    async def ask(self, server: str, *command: Argument) -> Any:
        """Ask one server about itself. Raises one of FAILURES."""
        (reply,) = await self._connection(server).send([command])
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def probe(self, keys: Sequence[str]) -> None:
        """Count Redis as up again if the servers of all these keys answer."""
        try:
            replies = await self._send([("EXISTS", key) for key in keys])
            for key, reply in zip(keys, replies, strict=True):
                if code_of(reply) not in REDIRECTIONS and isinstance(reply, Exception):
                    self._suspect = self.topology.server_of(key)
                    raise reply
        except FAILURES as error:
            raise self._failed(error) from error
        self.up = True

    async def follow_masters(self) -> None:
        """Call often. A master that has been replaced may hang, or go on answering for a while."""
        if self.up and self.topology.clustered:
            return  # Its servers redirect.
        try:
            await self._refresh_topology()
        except FAILURES as error:
            log.debug("No master was found: %s", error)

    def recovered(self) -> None:
        """Call when a write has succeeded on every server."""
        if self._owes_all_clear:
            log.warning("Redis answers again")
        self.trouble, self._owes_all_clear = None, False

    def distrust(self) -> None:
        """The store may have lost writes."""
        self.history += 1
        self._on_new_history()

    def fingerprint(self) -> str:
        """The same on every node, and different after any master's restart or failover."""
        ids = sorted(map(str, self._replication_ids.values()))
        return hashlib.sha256(" ".join(ids).encode()).hexdigest()[:16]

    async def _send(self, commands: Sequence[Command]) -> list[Any]:
        """A reply to each command, or in its place an exception."""
        if commands and not self.topology.clustered:
            return await self._send_to(self.topology.server_of(""), commands)
        shares: dict[str, list[int]] = {}
        for index, command in enumerate(commands):
            shares.setdefault(self.topology.server_of(_first_key(command)), []).append(index)
        sent = [self._send_to(name, [commands[i] for i in share]) for name, share in shares.items()]
        replies: list[Any] = [None] * len(commands)
        for share, answer in zip(shares.values(), sent, strict=True):
            for index, reply in zip(share, await answer, strict=True):
                replies[index] = reply
        return replies

    def _send_to(self, server: str, commands: Sequence[Command]) -> asyncio.Future[list[Any]]:
        connection = self._connection(server)
        if not self.replicas:
            return connection.send(commands)
        # WAIT covers only what its own connection has written, so it follows a write of our own.
        # It does not block inside a script.
        barrier = with_source(_BARRIER([self._scratch_key(server)]))
        wait = ("WAIT", self.replicas, _REPLICA_WAIT_MS)
        finish = partial(self._if_replicated, server, connection)
        return connection.send([*commands, barrier, wait], finish)

    def _if_replicated(
        self, server: str, connection: PipelinedConnection, replies: list[Any]
    ) -> list[Any]:
        *replies, written, count = replies
        error: Exception
        if code_of(written) == "ASK":
            self._scratch_keys.pop(server, None)  # Its slot is on the move, and any other will do.
            error = ReplyError("TRYAGAIN")
        elif isinstance(written, Exception):
            error = written
        elif isinstance(count, Exception):
            error = count
        elif count < self.replicas:
            error = ReplyError(f"NOREPLICAS {count} of {self.replicas} answered")
            connection.fail(error)  # Otherwise each later call would wait just as long.
        else:
            return replies
        return [error] * len(replies)

    async def _mend(
        self, commands: Sequence[Command], replies: list[Any], failed: list[int], damaged: Any
    ) -> None:
        """Repeat the commands that failed, for as long as that may help. Fills in `replies`."""
        commands, reconnected = list(commands), False
        for attempt in range(_MOST_REDIRECTIONS):
            codes = {code_of(replies[n]) for n in failed}
            for n in failed:
                error, code = replies[n], code_of(replies[n])
                if code == "WRONGTYPE" and damaged is not _FAIL:
                    key = _first_key(commands[n])
                    log.error("A key has the wrong type, and is passed over", extra={"key": key})
                    replies[n] = damaged
                elif code == "NOSCRIPT":
                    commands[n] = with_source(commands[n])
                elif code in REDIRECTIONS or (
                    isinstance(error, ConnectionError) and not reconnected
                ):
                    continue
                else:
                    self._suspect = self.topology.server_of(_first_key(commands[n]))
                    if code == "READONLY" and (demoted := self._connections.get(self._suspect)):
                        demoted.fail(error)  # Its address may lead to the new master by now.
                    raise error
            reconnected |= "" in codes
            if "MOVED" in codes:
                await self._refresh_topology()
            if attempt > 1:
                await asyncio.sleep(0.05)  # A slot is on the move.
            if not self.up:
                raise StoreUnavailable
            failed = [n for n in failed if isinstance(replies[n], Exception)]
            asking = [n for n in failed if code_of(replies[n]) == "ASK"]
            others = [n for n in failed if code_of(replies[n]) != "ASK"]
            for n, reply in zip(
                others, await self._send([commands[n] for n in others]), strict=True
            ):
                replies[n] = reply
            for n in asking:
                target = str(replies[n]).split()[-1]
                _, replies[n] = await self._send_to(target, [("ASKING",), commands[n]])
            if not (failed := [n for n in failed if isinstance(replies[n], Exception)]):
                return
        raise replies[failed[0]]

    def _failed(self, error: BaseException) -> StoreUnavailable:
        """Count and log a failure. If no call can succeed, count Redis as down."""
        metrics.REDIS_ERRORS.inc()
        if code_of(error) == "OOM":  # The store still serves, and `Memory` tells the host.
            return StoreUnavailable(troubles.FULL)
        trouble, now = troubles.explain(error), time.monotonic()
        if now > self._quiet_until.get(trouble, 0):
            self._quiet_until[trouble] = now + _LOG_EVERY_SECONDS
            self._owes_all_clear |= trouble is not None
            said = str(error) or type(error).__name__
            log.error("Redis failed: %s (%.200s)", trouble or "A command was refused.", said)
        self.trouble = trouble or self.trouble
        if troubles.stops_reads(error):
            self.up = False
        return StoreUnavailable()

    def _connection(self, server: str) -> PipelinedConnection:
        connection = self._connections.get(server)
        if connection is None or connection.closed:
            connection = self._connections[server] = PipelinedConnection(
                self.topology.connection_to(server), TIMEOUT, partial(self._check_history, server)
            )
        return connection

    async def _check_history(self, server: str, connection: AbstractConnection) -> None:
        await connection.send_command("INFO", "replication")
        info = read_info(await connection.read_response())
        if "master_replid" not in info:
            raise ReplyError("NOREPLID its INFO has no master_replid")
        if info.get("role") != "master":
            raise ReplyError(f"READONLY {server or 'it'} is a replica")
        known = self._replication_ids.get(server, "a new server")
        self._replication_ids[server] = info["master_replid"]
        if known not in (None, info["master_replid"]):
            # What is under way was decided on the old history, so it fails too.
            error = ReplyError(f"NEWHISTORY {server or 'it'} has another replication id")
            self._failed(error)
            self.distrust()
            raise error

    async def _refresh_topology(self) -> None:
        await self.topology.refresh(suspect=self._suspect)
        masters = self.topology.servers()
        for server in self._connections.keys() - masters:
            self._connections.pop(server).fail(ConnectionError(f"{server} is no longer a master"))
        for server in self._replication_ids.keys() - masters:
            del self._replication_ids[server]

    def _scratch_key(self, server: str) -> str:
        """A key that is on this server and that holds nothing."""
        key, server_of = self._scratch_keys.get(server), self.topology.server_of
        if key is None or server_of(key) != server:
            candidates = map(keys.scratch, islice(self._scratch_numbers, _SCRATCH_KEYS))
            owned = (each for each in candidates if server_of(each) == server)
            if server not in self.topology.servers() or not (key := next(owned, None)):
                raise ReplyError(f"TRYAGAIN {server} has no slot yet")
            self._scratch_keys[server] = key
        return key


def _first_key(command: Command) -> str:
    place = 3 if command[0] in ("EVALSHA", "EVAL") else 1
    return str(command[place]) if place < len(command) else ""
