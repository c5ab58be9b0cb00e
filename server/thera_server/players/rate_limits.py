"""Rate limits, counted on each node."""

import time
from collections.abc import Hashable

from thera.v1.error_pb2 import ERROR_REASON_RATE_LIMITED
from thera_server.errors import Refused
from thera_server.limits import Limits


class RateLimit:
    """A token bucket for each key, which holds a minute's worth."""

    def __init__(self, per_minute: int, what: str, setting: str) -> None:
        self._cost = 60 / per_minute
        self._message = (
            f"The limit on {what} is {per_minute} a minute ({setting}): try again later."
        )
        self._full_at: dict[Hashable, float] = {}

    def check(self, key: Hashable) -> None:
        if self._full_at.get(key, 0) + self._cost > time.monotonic() + 60:
            raise Refused(ERROR_REASON_RATE_LIMITED, self._message)

    def spend(self, key: Hashable) -> None:
        self.check(key)
        self._full_at[key] = max(self._full_at.get(key, 0), time.monotonic()) + self._cost

    def forget_full(self) -> None:
        now = time.monotonic()
        self._full_at = {key: at for key, at in self._full_at.items() if at > now}


class RateLimits:
    """All of a node's, which its transports share."""

    def __init__(self, limits: Limits) -> None:
        def limit(what: str, setting: str) -> RateLimit:
            return RateLimit(getattr(limits, setting), what, setting)

        self.refusals = limit("refused calls", "refusals_per_minute")
        self.creations = limit("new matches and seeks", "creations_per_minute")
        self.tournament_changes = limit("changes to tournaments", "tournament_changes_per_minute")
        self.registrations = limit("registrations", "registrations_per_minute")
        self.new_tokens = limit("new tokens", "new_tokens_per_minute")

    async def forget_full(self) -> None:
        for limit in vars(self).values():
            limit.forget_full()
