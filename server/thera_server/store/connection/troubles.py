"""What can be wrong with a store as a whole, in words for its host."""

from redis import exceptions

from thera_server.store.connection.pipelined_connection import ReplyError

FAILURES = (
    exceptions.RedisError,
    exceptions.RedisClusterException,
    ReplyError,
    OSError,
    TimeoutError,
)

AWAY = "Redis does not answer."
FULL = "The server's store is full: its host must raise store_memory_mb, or Redis's maxmemory."
REDIRECTIONS = ("MOVED", "ASK", "TRYAGAIN")

_BY_CODE = {
    **dict.fromkeys(REDIRECTIONS, "A slot of the Redis Cluster is being moved: let that finish."),
    "OOM": "Redis has reached its maxmemory: raise that, or delete what else it holds.",
    "NOREPLID": "Thera needs a Redis or Valkey that tells when it has restarted or failed over.",
    "READONLY": "The Redis at that address is a replica: give the address of its master.",
    "NOREPLICAS": "Too few of Redis's replicas are keeping up: start or mend them, or if they are "
    "gone for good, lower --replicas.",
    "MISCONF": "Redis cannot write to its disk: see its log.",
    "LOADING": "Redis is loading its data.",
    "CLUSTERDOWN": "The Redis Cluster is down: start its servers, or wait for its failover.",
    "NOPERM": "Redis's user lacks a right that Thera needs: see docs/hosting.md.",
    "NEWHISTORY": "Redis has restarted or failed over.",
}
_STILL_READS = ("OOM", "MISCONF", "NOPERM", *REDIRECTIONS)


def code_of(error: BaseException) -> str:
    """The first word of an error that Redis sent, such as MOVED. Empty for any other."""
    if not isinstance(error, ReplyError):
        return ""
    if "non local key" in str(error):  # A script has emptied a key of a slot that is on the move.
        return "TRYAGAIN"
    return str(error).partition(" ")[0]


def explain(error: BaseException) -> str | None:
    """A sentence that is safe to show anyone. None if only one command or key is at fault."""
    if not (code := code_of(error)):
        return AWAY
    if "No space left" in str(error):
        return "Redis cannot write, disk full: free some space."
    return _BY_CODE.get(code)


def is_restart(error: BaseException) -> bool:
    """Whether a store that is only starting again would fail in this way."""
    return code_of(error) in ("", "LOADING", "NEWHISTORY")


def stops_reads(error: BaseException) -> bool:
    """Whether nothing that this store says can be had, or trusted, for now."""
    return explain(error) is not None and code_of(error) not in _STILL_READS
