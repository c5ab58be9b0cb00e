"""What can happen in a tournament. The server stores these, so their names and fields are fixed."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias

from thera_contests.entrants import Table


class Status(StrEnum):
    OPEN = "open"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    CANCELLED = "cancelled"


class Entered(NamedTuple):
    players: Sequence[str]


class Withdrew(NamedTuple):
    player: str


class HandedIn(NamedTuple):
    """An entrant has handed in this version in time, and it waits for its verdict."""

    player: str
    version: int


class Judged(NamedTuple):
    """That version waits no more."""

    player: str
    version: int


class Fielded(NamedTuple):
    """From now on this handed-in version plays for an entrant."""

    player: str
    version: int
    digest: str


class Started(NamedTuple):
    seeded: Sequence[str]
    """Every entrant, best first."""
    fide: bool = False
    """Whether a Swiss follows FIDE's rules. One that was stored without them keeps its ranks."""


class Changed(NamedTuple):
    """It was paused, resumed, finished or cancelled."""

    status: str


class Paired(NamedTuple):
    tables: Sequence[Table]


class Called(NamedTuple):
    """The players of a pairing are challenged to a new match."""

    pairing: int
    bots: Sequence[int] = ()
    """The seats whose players were online as bots."""


class PutOff(NamedTuple):
    """A pairing's match came to nothing, and it waits to be called again."""

    pairing: int
    game_failed: bool = False
    """Or its runner did. Either counts towards shelving it."""


class Shelved(NamedTuple):
    """The game has failed in a pairing's matches too often. It waits until it is reopened."""

    pairing: int
    edition: str
    """Names the game's code and the node that ran it. Another is worth a new try."""
    by_runners: bool = False
    """Whether it was the runners that failed, and not the game."""


class Decided(NamedTuple):
    pairing: int
    ranks: Sequence[int]
    """Empty for a walkover."""
    reason: str = ""
    forfeits: Sequence[tuple[int, str]] = ()
    """Seats, each with the cause."""


class Reopened(NamedTuple):
    """These pairings lose any results, and are played again."""

    pairings: Sequence[int]


class Overruled(NamedTuple):
    """A referee gives a pairing its result, in place of any that it has."""

    pairing: int
    ranks: Sequence[int]


class Disqualified(NamedTuple):
    player: str


class Edited(NamedTuple):
    terms: Mapping[str, str | int | None]
    """The new value of each that changes. Pairing and scoring rest on none of them."""


class Froze(NamedTuple):
    """A league's ladder ends, and its final begins."""

    last_pairing: int


class Tallied(NamedTuple):
    """Some of a league's results. This and the next five are the parts of a checkpoint."""

    round: int
    rows: str
    """Those of `Results`, as 32-bit little-endian numbers in base 64."""


class Scored(NamedTuple):
    round: int
    scores: Sequence[Sequence[Any]]
    """Each a version's index, and then its packed `Score`."""


class Fitted(NamedTuple):
    round: int
    arrays: Sequence[str]
    """Those of `Fit`, in base 64."""
    spread: float


class Filed(NamedTuple):
    numbers: Sequence[int]
    pairings: Sequence[str]
    """Each packed."""


class Kept(NamedTuple):
    player: str
    pairings: Sequence[int]


class Folded(NamedTuple):
    """The end of a league's checkpoint."""

    number: int
    """From 1."""
    last_pairing: int
    open_pairings: Sequence[int]
    decided: Sequence[int]
    """How many matches of each round have a result."""


class RulingKind(StrEnum):
    REDO = "redo"
    SET_RESULT = "set_result"
    DISQUALIFY = "disqualify"
    ADMIT = "admit"
    EDIT = "edit"


class Ruled(NamedTuple):
    """The next event is a referee's decision."""

    referee: str
    reason: str
    kind: str
    description: str
    """For people, to follow the referee's name."""
    request_id: str = ""


OfMatch: TypeAlias = Paired | Called | PutOff | Shelved | Decided
OfCheckpoint: TypeAlias = Tallied | Scored | Fitted | Filed | Kept | Folded
Event: TypeAlias = (Entered | Withdrew | Started | Changed | OfMatch | Reopened | Overruled) | (
    Disqualified | Edited | Ruled | HandedIn | Judged | Fielded | Froze | OfCheckpoint
)
