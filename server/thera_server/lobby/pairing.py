"""Who plays whom, given a pool of seeks."""

from collections.abc import Iterator, Mapping

from thera_server.store.seeks import Seeker

WINDOW = 3.0
"""The difference in skill (mu) that a new seek accepts: less than half a newcomer's uncertainty."""
WIDENING_PER_SECOND = 1.5


def groups(pool: Mapping[str, Seeker], size: int) -> Iterator[list[str]]:
    """Seeks to seat together: the longest waiting first, with the nearest inside its window."""
    oldest_first = sorted(pool, key=lambda seek: (-pool[seek].waited_ms, seek))
    by_player: dict[str, str] = {}
    for seek in oldest_first:
        by_player.setdefault(pool[seek].player, seek)
    free = list(by_player.values())
    while len(free) >= size:
        first = free.pop(0)
        window = WINDOW + WIDENING_PER_SECOND * pool[first].waited_ms / 1000
        distances = {seek: abs(pool[seek].skill - pool[first].skill) for seek in free}
        nearest = sorted(free, key=distances.__getitem__)[: size - 1]
        if distances[nearest[-1]] <= window:
            free = [seek for seek in free if seek not in nearest]
            yield [first, *nearest]
