"""Who may still hand in to a tournament, and which versions wait for their verdicts."""

from typing import TYPE_CHECKING

from thera.v1.tournament_pb2 import TOURNAMENT_FORMAT_LEAGUE
from thera_contests import events
from thera_contests.events import Event, Status
from thera_server.tournaments import terms

if TYPE_CHECKING:
    from thera_server.tournaments.cache import StoredTournament


class Deadlines:
    """The part of a tournament's state that concerns handing in. Times are the store's."""

    def __init__(self, tournament: "StoredTournament") -> None:
        self._tournament = tournament
        self.pending: dict[str, set[int]] = {}
        """By entrant, the numbers of the versions that were in time and have no verdict."""
        self.arriving: set[str] = set()
        """The players whose versions were in time but are not in the log yet, as the driver last
        found them."""
        self.handed_in: set[tuple[str, int]] = set()
        self.newest_accepted: dict[str, int] = {}
        self.extensions: dict[str, int] = {}
        """The deadlines of the players who have been given their own."""
        self.lost_by_runners: set[int] = set()
        """The pairings that were last shelved because runners failed in them."""
        self._started_ms: int | None = None

    def take(self, event: Event, wall_ms: int) -> None:
        match event:
            case events.HandedIn(player, number):
                self.pending.setdefault(player, set()).add(number)
                self.handed_in.add((player, number))
            case events.Judged(player, number):
                self.pending[player].discard(number)
                if not self.pending[player]:
                    del self.pending[player]
            case events.Fielded(player, number):
                self.newest_accepted[player] = max(number, self.newest_accepted.get(player, 0))
            case events.Started():
                self._started_ms = wall_ms
            case events.Edited({terms.DEADLINE_FOR: str(player), terms.DEADLINE: int(end_ms)}):
                self.extensions[player] = end_ms
            case events.Shelved(pairing, _, True):
                self.lost_by_runners.add(pairing)
            case events.Shelved(pairing):
                self.lost_by_runners.discard(pairing)

    @property
    def is_league(self) -> bool:
        return self._tournament.setup.message.format == TOURNAMENT_FORMAT_LEAGUE

    @property
    def deadline_ms(self) -> int | None:
        """For all who have none of their own. None while it is a start whose time is not known."""
        tournament = self._tournament
        if (deadline_ms := terms.deadline_ms(tournament.setup.message)) is not None:
            return deadline_ms
        has_enough = len(tournament.entrants) >= tournament.shape.seats
        starts = (self._started_ms, tournament.setup.start_ms if has_enough else None)
        return min((each for each in starts if each is not None), default=None)

    def is_open_for(self, player: str, now_ms: int) -> bool:
        """One who is given longer may hand in even after the end, for a redo of their forfeits."""
        if self._tournament.status is Status.CANCELLED:
            return False
        if now_ms < self.extensions.get(player, 0):
            return True
        deadline_ms = self.deadline_ms
        return not self._tournament.over and (deadline_ms is None or now_ms < deadline_ms)

    def awaited(self, now_ms: int) -> set[str]:
        """The entrants whose last version is not known yet."""
        entrants = self._tournament.entrants
        longer = [name for name in self.extensions if self.is_open_for(name, now_ms)]
        names = (
            entrants if self.is_open_for("", now_ms) else [*self.pending, *self.arriving, *longer]
        )
        return {name for name in names if name in entrants and not entrants[name].withdrawn}

    def holds_up_start(self, now_ms: int) -> bool:
        """Whether a start at a set time must wait. One who is given longer holds up only play."""
        if self.is_league or not self._tournament.setup.has_hand_ins:
            return False
        return bool(self.pending or self.arriving) or self.is_open_for("", now_ms)

    def is_settled(self, now_ms: int) -> bool:
        """Whether every deadline has passed, and every version that met its own has a verdict."""
        return not (self.is_open_for("", now_ms) or self.arriving or self.awaited(now_ms))
