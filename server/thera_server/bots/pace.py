"""How many of a tournament's matches a bot can play at once, judged by its use of the clock.

A bot may think about one turn at a time, so with n matches a turn may take n times as long.
"""

import json
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from thera.v1 import match_pb2 as pb
from thera_games.game import Rules
from thera_games.match_request import Clock
from thera_server.matches.log_format import PLAYING_TIME_WRAPS
from thera_server.matches.state import MatchState
from thera_server.store.fields import known_fields

_SAFE_SHARE = 0.25
"""Of the clock, for all matches together. The rest is for turns that are slower than any so far."""
_FADING = 0.9
"""What is left of a slow turn's weight after each further match."""
_TURNS_FOR_ANOTHER_MATCH = 2
"""A match that was over in a few turns says little about a bot."""
_TURNS_IN_BASE_TIME = 40
_KINDS_KEPT, _TIME_OUTS_KEPT = 16, 64


def kind_of_match(rules: Rules, clock: Clock) -> str:
    """A bot's pace in one tournament holds for another that has the same kind of match."""
    return json.dumps([rules.game, rules.seats, dict(rules.options), clock], sort_keys=True)


@dataclass(frozen=True, slots=True)
class Conduct:
    """What the node of a bot's Play stream has seen of it, for tournaments' drivers on any node."""

    house: bool = False
    """A house bot keeps to its budget however many matches it has, and nobody's grade is its."""
    room: Mapping[str, int] = field(default_factory=dict)
    """By `kind_of_match`, for how many matches at once. In any other kind, it starts with one."""
    heard_after: Sequence[str] = ()
    """Matches in which it ran out of time, and after which it showed that it was still there."""

    @classmethod
    def unpack(cls, packed_terms: bytes) -> "Conduct":
        return cls(**known_fields(cls, json.loads(packed_terms)))


@dataclass(slots=True)
class _Usage:
    """A bot's use of the clock, in one match or in the finished ones of a kind."""

    kind: str
    share: float = 0.0
    """The part of its time that the slowest turn took."""
    turns: int = 0
    turn_began_ms: int | None = None


class Pace:
    """Watches the tournament matches of one Play stream."""

    def __init__(self, *, house: bool) -> None:
        self._house = house
        self._matches: dict[str, _Usage] = {}
        self._kinds: dict[str, _Usage] = {}
        self._unheard_after: list[str] = []
        self._heard_after: deque[str] = deque(maxlen=_TIME_OUTS_KEPT)

    def conduct(self, most: int) -> Conduct:
        room = {kind: min(most, _room(usage)) for kind, usage in self._kinds.items()}
        return Conduct(self._house, room, tuple(self._heard_after))

    def hear(self) -> bool:
        """Call for each message from the bot. Returns whether its conduct has changed."""
        if not self._unheard_after:
            return False
        self._heard_after += self._unheard_after
        self._unheard_after.clear()
        return True

    def observe(self, match: MatchState, seat: int) -> bool:
        """Call for each update. Returns whether the bot's conduct may have changed."""
        if (usage := self._matches.get(match.id)) is None:
            kind = kind_of_match(match.setup.rules, match.setup.clock)
            usage = self._matches[match.id] = _Usage(kind)
        changed = False
        if match.to_move == seat:
            if usage.turn_began_ms is None:
                usage.turn_began_ms = match.stamp.playing_ms
        elif usage.turn_began_ms is not None:
            took_ms = (match.stamp.playing_ms - usage.turn_began_ms) % PLAYING_TIME_WRAPS
            usage.turn_began_ms = None
            usage.turns += 1
            if (share := _share(match, seat, took_ms)) > usage.share:
                usage.share = share
                overall = self._kinds.get(usage.kind)
                if overall and share > overall.share:
                    overall.share, changed = share, True
        if match.event.seat == seat and match.event.kind != pb.EVENT_KIND_ACTED:
            changed |= self._note_exit(match)
        if match.over:
            self._sum_up(self._matches.pop(match.id))
        return changed or match.over

    def _note_exit(self, match: MatchState) -> bool:
        if match.event.kind in (pb.EVENT_KIND_TIMED_OUT, pb.EVENT_KIND_ABORTED):
            self._unheard_after.append(match.id)
        elif match.event.kind == pb.EVENT_KIND_RESIGNED:  # It may give "slow" as its own cause.
            self._heard_after.append(match.id)
            return True
        return False

    def _sum_up(self, match: _Usage) -> None:
        overall = self._kinds.pop(match.kind, _Usage(match.kind))
        if match.turns:
            share = max(match.share, _FADING * overall.share)
            overall = _Usage(match.kind, share, overall.turns + match.turns)
        self._kinds[match.kind] = overall
        if len(self._kinds) > _KINDS_KEPT:
            del self._kinds[next(iter(self._kinds))]


def _share(match: MatchState, seat: int, took_ms: int) -> float:
    clock = match.setup.clock
    if not clock.base_ms:
        return took_ms / (clock.per_turn_ms or match.setup.timeouts.idle_ms)
    spent = 1 - match.clocks[seat] / clock.base_ms
    return max(spent, took_ms / (clock.base_ms / _TURNS_IN_BASE_TIME + clock.increment_ms))


def _room(usage: _Usage) -> int:
    proven = 1 + usage.turns // _TURNS_FOR_ANOTHER_MATCH
    return max(1, min(proven, int(_SAFE_SHARE / usage.share))) if usage.share else proven
