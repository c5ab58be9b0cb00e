"""A league's versions, and what the results of its ladder and of its final add up to."""

import math
from array import array
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import get_args

from thera_contests import events
from thera_contests.causes import Cause
from thera_contests.entrants import Entrant, Score
from thera_contests.events import Event
from thera_contests.league.fit import Fit
from thera_contests.league.ratings import Ratings
from thera_contests.pairings import Pairing
from thera_contests.shape import Shape

LADDER, FINAL = 1, 2
"""The rounds."""
PLACING_MATCHES = 40
LADDER_MATCHES = 200
"""A version's share of the ladder. After these it plays only as a newer version's rival."""

_FOLDED = get_args(events.OfMatch | events.OfCheckpoint)
_NO_FAULT_OF_CODE = {Cause.OFFLINE, Cause.TERMS, Cause.WITHDREW, Cause.DISQUALIFIED}


def shows_strength(pairing: Pairing) -> bool:
    """Every result does, but a walkover that no bot's code caused."""
    result = pairing.result
    return result is not None and (
        bool(result.ranks) or _NO_FAULT_OF_CODE.isdisjoint(dict(result.forfeits).values())
    )


class Scoreboard:
    """Of the ladder or of the final. Versions are known by their index."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.scores: defaultdict[int, Score] = defaultdict(Score)
        self.decided = 0

    def played(self, version: int) -> int:
        return self.scores[version].played if version in self.scores else 0

    def restore(self, part: events.Tallied | events.Scored | events.Fitted) -> None:
        match part:
            case events.Tallied():
                self.ratings.results.rows.frombytes(b64decode(part.rows))
            case events.Scored():
                self.scores.update((index, Score.unpack(rest)) for index, *rest in part.scores)
            case events.Fitted():
                strengths, information, groups, shared = map(b64decode, part.arrays)
                own = array("d", strengths), array("d", information), array("b", groups)
                self.ratings.adopt(Fit(*own, array("d", shared), part.spread))


class League:
    def __init__(self, shape: Shape, entrants: Mapping[str, Entrant]) -> None:
        self._shape = shape
        self._entrants = entrants
        self.boards = {
            LADDER: Scoreboard(Ratings(shape.teams)),
            FINAL: Scoreboard(Ratings(shape.teams, repeatable=True)),
        }
        self.round = LADDER
        self.last_of_ladder = math.inf
        """The number of the ladder's last pairing, once the final has begun."""
        self.versions: dict[str, dict[int, int]] = {}
        """For each entrant, each version's index by its number. A house bot's number is zero."""
        self.in_play: dict[str, int] = {}
        self._by_digest: dict[tuple[str, str], int] = {}
        self.history: list[tuple[int, Event]] = []
        """The events that a checkpoint repeats, each with its time."""
        self.folds = self.unfolded = 0
        """How many checkpoints it has had, and how many results since the last."""

    @property
    def board(self) -> Scoreboard:
        return self.boards[self.round]

    @property
    def share(self) -> int:
        """The matches that each version in play is due in this round."""
        return LADDER_MATCHES if self.round == LADDER else self._shape.final_matches

    def remember(self, event: Event, now_ms: int) -> None:
        if isinstance(event, events.Reopened | events.Overruled):
            if self.history and isinstance(self.history[-1][1], events.Ruled):
                self.history.append((now_ms, events.Reopened([])))  # A ruling needs its next event.
        elif not isinstance(event, _FOLDED):
            self.history.append((now_ms, event))

    def field(self, name: str, number: int = 0, digest: str = "") -> None:
        """The same files keep their results, so that nobody can try their luck again."""
        index = self._by_digest.setdefault((name, digest), len(self._by_digest))
        self.in_play[name] = self.versions.setdefault(name, {})[number] = index

    def count(self, pairing: Pairing, sign: int) -> None:
        assert pairing.result is not None
        board, causes = self.boards[pairing.round], dict(pairing.result.forfeits)
        board.decided += sign
        self.unfolded += 1
        if not shows_strength(pairing):
            return
        seats = zip(pairing.players, pairing.versions, strict=True)
        versions = [self.versions[name][number] for name, number in seats]
        board.ratings.add(versions, pairing.ranks, sign)
        for seat, version in enumerate(versions):
            board.scores[version].count(pairing.points[seat], causes.get(seat), sign)

    def left_out(self) -> list[int]:
        """The versions of the disqualified, whose matches rate nobody."""
        out = (name for name, entrant in self._entrants.items() if entrant.disqualified)
        return [index for name in out for index in self.versions[name].values()]

    def outdate_fits(self) -> None:
        for board in self.boards.values():
            board.ratings.unfitted = math.inf

    def is_baseline(self, name: str) -> bool:
        """Nobody else can play without a version."""
        return not self._entrants[name].version and any(
            board.played(self.in_play[name]) for board in self.boards.values()
        )

    def field_of_play(self, present: Iterable[str] = ()) -> list[str]:
        """Who can be given matches: those with a version, and the house bots that are `present`."""
        present = set(present)
        return [
            name
            for name, entrant in self._entrants.items()
            if (entrant.version or name in present) and not entrant.withdrawn
        ]

    def has_played_its_share(self, present: Iterable[str] = ()) -> bool:
        """A house bot that is not `present` is waited for if it has ever played."""
        field = self.field_of_play([*present, *filter(self.is_baseline, self._entrants)])
        return len(field) < self._shape.seats or not any(map(self.is_owed_matches, field))

    def is_placing(self, name: str) -> bool:
        entrant = self._entrants[name]
        is_new = self.round == LADDER and self.board.played(self.in_play[name]) < PLACING_MATCHES
        return is_new and bool(entrant.version) and not entrant.withdrawn

    def is_owed_matches(self, name: str) -> bool:
        return self.board.played(self.in_play[name]) < self.share

    def final_match_count(self) -> int:
        shape, final = self._shape, self.boards[FINAL]
        field = self.field_of_play(filter(self.is_baseline, self._entrants))
        owed = (max(0, shape.final_matches - final.played(self.in_play[name])) for name in field)
        return final.decided + math.ceil(sum(owed) / shape.seats)
