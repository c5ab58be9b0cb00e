"""A tournament's matches, from their pairing to their result, and the rulings on them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from thera_contests import events
from thera_contests.causes import Cause

BY_RULING = "ruling"
"""The reason of a result that a referee gave, by hand or by a disqualification."""


class Stage(Enum):
    WAITING = auto()
    CALLED = auto()
    DECIDED = auto()
    BYE = auto()
    ANNULLED = auto()
    """A player of it is disqualified or, in a knockout, what led to it has changed."""
    GAME_FAILED = auto()


@dataclass(slots=True, eq=False)
class Pairing:
    """One match to be played, or a bye."""

    number: int
    """From 1."""
    round: int
    table: int
    players: tuple[str, ...]
    leg: int = 0
    """How many matches its table has before it."""
    stage: Stage = Stage.WAITING
    attempt: int = 0
    """How often it has been called."""
    failures: int = 0
    """How often the game has failed in it, since it was paired or reopened."""
    failed_editions: frozenset[str] = frozenset()
    bots: Sequence[int] = ()
    result: events.Decided | None = None
    points: tuple[float, ...] = ()
    changed_ms: int = 0
    was_played: bool = False
    """Whether its latest match was played to an end, even if a referee has overruled that."""
    rulings: tuple[int, ...] = ()
    """The numbers of those that changed it."""
    versions: tuple[int, ...] = ()
    """By seat, the handed-in versions that were in play when it was last called."""
    only_for: str = ""
    """The latecomer to a Swiss for whom alone it counts, if it is to let them catch up."""

    def counts_for(self, name: str) -> bool:
        return self.only_for in ("", name)

    @property
    def ranks(self) -> Sequence[int]:
        """By seat, once it has a result. In a walkover, those who came rank above the rest."""
        assert self.result is not None
        return self.result.ranks or [2 - round(points) for points in self.points]

    def pack(self) -> str:
        """As a league's checkpoint stores it."""
        place = self.round, self.table, self.players, self.leg, self.versions
        calls = self.attempt, self.failures, sorted(self.failed_editions), self.bots
        end = self.result and self.result[1:], self.points, int(self.was_played), self.rulings
        fields = self.stage.name, self.changed_ms, *place, *calls, *end
        return json.dumps(fields, separators=(",", ":"))

    @classmethod
    def unpack(cls, number: int, packed: str) -> "Pairing":
        stage, changed_ms, round_number, table, players, leg, versions, *rest = json.loads(packed)
        attempt, failures, editions, bots, result, points, was_played, rulings, *_ = rest
        return cls(
            number,
            round_number,
            table,
            tuple(players),
            leg,
            stage=Stage[stage],
            attempt=attempt,
            failures=failures,
            failed_editions=frozenset(editions),
            bots=bots,
            result=result and events.Decided(number, *result),
            points=tuple(points),
            changed_ms=changed_ms,
            was_played=bool(was_played),
            rulings=tuple(rulings),
            versions=tuple(versions),
        )


@dataclass(slots=True)
class Ruling:
    """A referee's decision, and what came of it."""

    number: int
    """From 1."""
    time_ms: int
    ruled: events.Ruled
    admitted: Sequence[str] = ()
    annulled: list[Pairing] = field(default_factory=list)
    """The pairings whose matches, played or under way, it set aside, as they stood before."""


class Pairings:
    """A tournament's pairings, in order of number. A league packs its older ones, or drops them."""

    def __init__(self) -> None:
        self._by_number: dict[int, Pairing | str] = {}
        self.last_number = 0

    def __len__(self) -> int:
        return len(self._by_number)

    def __iter__(self) -> Iterator[Pairing]:
        return map(self.numbered, self.numbers())

    def has(self, number: int) -> bool:
        return number in self._by_number

    def numbers(self) -> list[int]:
        return list(self._by_number)

    def after(self, number: int) -> Iterator[Pairing]:
        later = range(number + 1, self.last_number + 1)
        return map(self.numbered, filter(self._by_number.__contains__, later))

    def numbered(self, number: int) -> Pairing:
        """For a packed one this is a copy, whose changes last only if it is given to `hold`."""
        found = self._by_number[number]
        return Pairing.unpack(number, found) if isinstance(found, str) else found

    def packed(self, number: int) -> str:
        found = self._by_number[number]
        return found if isinstance(found, str) else found.pack()

    def hold(self, pairing: Pairing) -> None:
        self._by_number[pairing.number] = pairing
        self.last_number = max(self.last_number, pairing.number)

    def restore(self, filed: events.Filed) -> None:
        self._by_number.update(zip(filed.numbers, filed.pairings, strict=True))


def put_last(pairing: Pairing, seat: int) -> events.Decided:
    """The result with a seat disqualified. Those of the other seats stand among themselves."""
    before = pairing.result or events.Decided(pairing.number, ())
    causes: dict[int, str] = {**dict(before.forfeits), seat: Cause.DISQUALIFIED}
    out = [each for each, cause in causes.items() if cause == Cause.DISQUALIFIED]
    staying = [rank for each, rank in enumerate(before.ranks) if each not in out]
    if not staying:
        return events.Decided(pairing.number, (), BY_RULING, sorted(causes.items()))
    ranks = [
        len(before.ranks) if each in out else 1 + sum(other < rank for other in staying)
        for each, rank in enumerate(before.ranks)
    ]
    lost = sorted((each, cause) for each, cause in causes.items() if ranks[each] > 1)
    return events.Decided(pairing.number, ranks, BY_RULING, lost)
