"""Chooses the pairings to call next. The work for each does not grow with the tournament."""

from collections import defaultdict, deque

from thera_contests.pairings import Pairing, Stage
from thera_contests.tournament import Tournament


class CallQueue:
    """Each waiting pairing stands in the line of one player: the last who had no room for it."""

    def __init__(self, tournament: Tournament) -> None:
        self._changes = tournament.changes
        self._seen = len(self._changes)
        self._lines: defaultdict[str, deque[Pairing]] = defaultdict(deque)
        self._queued: set[Pairing] = set()
        self._taken = list(tournament.waiting.values())
        """What is still waiting of these goes back into line."""

    def take(self, room: dict[str, int], most: int) -> list[Pairing]:
        """Pairings whose players all have room, which is used up."""
        for pairing in (*self._taken, *self._changes[self._seen :]):
            self._add(pairing)
        self._seen = len(self._changes)
        taken = self._taken = []
        for name, line in list(self._lines.items()):
            while line and room[name] > 0 and len(taken) < most:
                pairing = line.popleft()
                if pairing.stage is not Stage.WAITING:
                    self._queued.remove(pairing)
                elif full := next((each for each in pairing.players if room[each] <= 0), None):
                    self._lines[full].append(pairing)
                else:
                    self._queued.remove(pairing)
                    taken.append(pairing)
                    for each in pairing.players:
                        room[each] -= 1
            if not line:
                del self._lines[name]
        return taken

    def _add(self, pairing: Pairing) -> None:
        if pairing.stage is Stage.WAITING and pairing not in self._queued:
            self._queued.add(pairing)
            self._lines[pairing.players[0]].append(pairing)
