"""The challenges that wait for one bot. No step looks at them all, however many there are."""

import heapq
import time
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from thera.v1 import match_pb2 as pb

_LONGEST_WAIT_SECONDS = 5.0
"""After this, a seat in a match that does not fill goes to any other challenge that needs it."""


@dataclass(slots=True, eq=False)
class Challenge:
    match: pb.Match
    created_ms: int
    seated: bool = False
    last_missing: bool = False
    """Whether the match starts as soon as this bot sits down."""
    first_seated: float | None = None

    def priority(self) -> tuple[bool, int, str]:
        waited = 0 if self.first_seated is None else time.monotonic() - self.first_seated
        return waited > _LONGEST_WAIT_SECONDS and not self.last_missing, *_age(self)


def _age(challenge: Challenge) -> tuple[int, str]:
    return challenge.created_ms, challenge.match.id


class ChallengeQueue:
    """Holds each challenge in one place: `unwelcome`, `tried`, or its challenger's line."""

    def __init__(self, player: str, fits: Callable[[pb.Match], bool]) -> None:
        self._player = player
        self._fits = fits
        self._all: dict[str, Challenge] = {}
        self.unwelcome: dict[str, Challenge] = {}
        """Those that the bot's terms rule out."""
        self.tried: dict[str, Challenge] = {}
        """Those in which the bot has, or has had, a seat."""
        self._lines: dict[str, list[Challenge]] = {}
        """By challenger, oldest first."""

    def __bool__(self) -> bool:
        return bool(self._all)

    def put(self, match: pb.Match) -> None:
        challenge = self.remove(match.id) or Challenge(match, match.create_time.ToMilliseconds())
        seated = any(seat.player == self._player for seat in match.seats)
        challenge.match, challenge.seated = match, seated
        challenge.last_missing = not seated and sum(not seat.player for seat in match.seats) == 1
        if seated and challenge.first_seated is None:
            challenge.first_seated = time.monotonic()
        self._all[match.id] = challenge
        if not (seated or self._fits(match)):
            self.unwelcome[match.id] = challenge
        elif challenge.first_seated is not None:
            self.tried[match.id] = challenge
        else:
            insort(self._lines.setdefault(match.creator, []), challenge, key=_age)

    def remove(self, match_id: str) -> Challenge | None:
        challenge = self._all.pop(match_id, None)
        if challenge and not (self.unwelcome.pop(match_id, None) or self.tried.pop(match_id, None)):
            line = self._lines[challenge.match.creator]
            del line[bisect_left(line, _age(challenge), key=_age)]
            if not line:
                del self._lines[challenge.match.creator]
        return challenge

    def judge_again(self) -> None:
        """Call when the terms have changed."""
        for challenge in list(self._all.values()):
            self.put(challenge.match)

    def by_priority(self, most_of: Callable[[str], int]) -> Iterator[Challenge]:
        """The welcome ones, but from each challenger's line only as many as could get room."""
        lines = (islice(line, max(0, most_of(name))) for name, line in self._lines.items())
        tried = sorted(self.tried.values(), key=Challenge.priority)
        return heapq.merge(tried, *lines, key=Challenge.priority)
