"""Real processes for tests: the `thera` command, servers, Redis and Redis Cluster."""

from tests.rig.certificates import Certificate, make_certificate
from tests.rig.command import THERA, thera
from tests.rig.machine import descendants, free_port, is_running, require_tool, wait_until
from tests.rig.redis_servers import RedisCluster, RedisProcess, redis_program
from tests.rig.runner import RunnerProcess, runner_token
from tests.rig.server import ServerProcess

__all__ = [
    "THERA",
    "Certificate",
    "RedisCluster",
    "RedisProcess",
    "RunnerProcess",
    "ServerProcess",
    "descendants",
    "free_port",
    "is_running",
    "make_certificate",
    "redis_program",
    "require_tool",
    "runner_token",
    "thera",
    "wait_until",
]
