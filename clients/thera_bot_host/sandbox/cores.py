"""Shares the cores out among the matches of all the runners and arenas on a machine."""

import errno
import os
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count


@contextmanager
def claim_core() -> Iterator[int]:
    """One of the cores that have the fewest claims.

    A claim is the name of an abstract socket, which goes with its process and needs no file.
    Containers do not see each other's names, so the order is random, lest all take the first core.
    """
    cores = list(os.sched_getaffinity(0))
    random.SystemRandom().shuffle(cores)
    with socket.socket(socket.AF_UNIX) as claim:
        places = ((core, rank) for rank in count() for core in cores)
        yield next(core for core, rank in places if _takes(claim, f"\0thera-core-{core}-{rank}"))


def _takes(claim: socket.socket, name: str) -> bool:
    try:
        claim.bind(name)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True
