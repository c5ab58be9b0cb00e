"""How full the store's memory is, and so whether it has room for new matches.

Nodes stop making matches short of Redis's maxmemory. The scripts that serve a match under way may
write beyond it, so that the match can always end.
"""

import logging
from collections.abc import Iterable, Mapping

from thera_server import metrics
from thera_server.errors import LimitReached

log = logging.getLogger(__name__)

_WARNING, _FULL = 0.7, 0.9
_MARGIN = 0.03
"""How far use must fall below a mark to count as under it, so that the log does not flap."""
_REMEDY = (
    "set --retention-days, or raise --store-memory-mb (for a Redis of your own, its maxmemory)"
)


class Memory:
    def __init__(self) -> None:
        self.full = False
        self._warned = False

    def refusal(self) -> LimitReached | None:
        """What to answer a call that would begin something new."""
        if not self.full:
            return None
        return LimitReached(
            "The server's store is nearly full, so no new match can begin: tell the host, who can "
            "raise store_memory_mb or set retention_days."
        )

    def note(self, masters: Iterable[Mapping[str, str]]) -> None:
        """Take in each master's INFO. The fullest one counts."""
        share = max(map(_share_used, masters))
        metrics.STORE_MEMORY.set(share)
        full = share >= _FULL - _MARGIN * self.full
        warned = share >= _WARNING - _MARGIN * self._warned
        used = f"The store uses {share:.0%} of its memory limit"
        if full and not self.full:
            log.error("%s, so new matches are refused: %s", used, _REMEDY)
        elif self.full and not full:
            log.warning("%s, and takes new matches again", used)
        elif warned and not self._warned:
            log.warning("%s, and will refuse new matches at %d%%: %s", used, 100 * _FULL, _REMEDY)
        self.full, self._warned = full, warned


def _share_used(info: Mapping[str, str]) -> float:
    if not (limit := int(info.get("maxmemory", 0))):
        return 0
    return (int(info["used_memory"]) - int(info.get("mem_not_counted_for_evict", 0))) / limit
