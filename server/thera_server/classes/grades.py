"""Each student's result in a tournament."""

import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from thera.v1 import tournament_pb2 as pb
from thera_contests.statistics import estimate, score_of
from thera_server.classes.gradebooks import Gradebook
from thera_server.classes.rows import identity, same_names
from thera_server.classes.students import (
    Class,
    Student,
    check_same_people,
    find_class,
    read_classes,
)
from thera_server.errors import BadRequest
from thera_server.node import Node


@dataclass(frozen=True)
class Score:
    """The mean of an entrant's points in a match, from 0 to 1, and its 95% interval."""

    mean: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Grades:
    tournament: pb.Tournament
    classes: list[Class]
    """Those that are graded."""
    entries: dict[Student, list[str]]
    """Each student once, best first, with their or their team's entrants. The first one counts."""
    scores: dict[str, Score]
    """By entrant. One who has played no match has none."""

    def scores_in(self, book: Gradebook, key_column: str) -> tuple[list[str], dict[int, Score]]:
        """The key that was used, and a score for each row of the file whose student has one."""
        everyone = Class("", list(self.entries), [])
        key = everyone.key_in(book, key_column)
        found = everyone.recognise(book, key)
        same = sum(same_names(book.students[n], each.row) for n, each in found.items())
        if not found or (2 * same < len(found) and not key_column):
            raise BadRequest(
                f"By its {key[0]} and names, {book.title} does not list the students who are "
                "graded: check the file, or give --class or --key."
            )
        if not key_column:
            check_same_people(book, found, key)
        counted = {n: entries[0] for n, each in found.items() if (entries := self.entries[each])}
        return key, {n: self.scores[name] for n, name in counted.items() if name in self.scores}


async def read_grades(node: Node, tournament_id: str, class_name: str = "") -> Grades:
    """With no name: the classes that have an entrant, or else the only class."""
    tournament = await node.tournaments.get(tournament_id)
    if tournament.HasField("league"):
        scores = _scores_in_league(tournament.standings)
    else:
        pairings, _ = await node.tournaments.pairings(tournament_id, "", False, 0, sys.maxsize - 1)
        scores = _scores(tournament, pairings)
    names = [each.player for each in tournament.standings]
    accounts = await node.store.players.by_name(names)
    owners = {n: (a.owner or n) if a else n for n, a in zip(names, accounts, strict=True)}
    classes = await read_classes(node)
    # A disqualified entry counts first. Otherwise a second entry would undo the disqualification.
    counting = sorted(tournament.standings, key=lambda each: not each.disqualified)
    owners = {each.player: owners[each.player] for each in counting}
    entries = _entries([student for each in classes for student in each.students], owners)
    if class_name:
        classes = [find_class(classes, class_name)]
    elif len(classes) > 1:
        classes = [each for each in classes if any(entries[s] for s in each.students)]
    places = {name: place for place, name in enumerate(names)}
    students = sorted(
        (student for each in classes for student in each.students if not student.has_left),
        key=lambda student: places[entries[student][0]] if entries[student] else len(places),
    )
    return Grades(
        tournament,
        classes,
        {student: entries[student] for student in _once_each(students)},
        scores,
    )


def _entries(students: Sequence[Student], owners: Mapping[str, str]) -> dict[Student, list[str]]:
    """`owners` has the player of each entrant, in the order in which they count."""
    authors = {student: student.note.team or student for student in students}
    author_of = {player: authors[student] for student in students for player in student.players}
    entered = defaultdict(list)
    for entrant, owner in owners.items():
        entered[author_of.get(owner)].append(entrant)
    return {student: entered[author] for student, author in authors.items()}


def _once_each(students: Sequence[Student]) -> list[Student]:
    """Of one who is in two of the classes, the first is kept."""
    kept, alike = [], defaultdict[str, list[Student]](list)
    for student in students:
        earlier = alike[identity(student.row, student.key)]
        elsewhere = (each for each in earlier if each.note.class_name != student.note.class_name)
        if not any(same_names(each.row, student.row) for each in elsewhere):
            earlier.append(student)
            kept.append(student)
    return kept


def _scores_in_league(standings: Sequence[pb.Standing]) -> dict[str, Score]:
    """What each rating would score in a round robin. Points say little, between equal rivals."""
    rated = [each for each in standings if each.HasField("rating")]
    scores = {each.player: Score(0) for each in standings if each.disqualified}
    for own in rated:
        if rivals := [each.rating for each in rated if each is not own]:
            ratings = own.rating, own.rating_low, own.rating_high
            means = (fmean([score_of(rating - rival) for rival in rivals]) for rating in ratings)
            scores[own.player] = Score(*means)
    return scores


def _scores(tournament: pb.Tournament, pairings: Sequence[pb.Pairing]) -> dict[str, Score]:
    setup = tournament.setup
    tables = defaultdict[str, defaultdict[tuple[int, int], list[float]]](lambda: defaultdict(list))
    for pairing in pairings:
        if pairing.status == pb.PAIRING_STATUS_DECIDED:
            for player, points in zip(pairing.players, pairing.points, strict=True):
                if pairing.only_for in ("", player):
                    tables[player][pairing.round, pairing.table].append(points)
    scores = {}
    for standing in tournament.standings:
        played = list(tables[standing.player].values())
        if standing.withdrawn and setup.format == pb.TOURNAMENT_FORMAT_SWISS:
            # Otherwise one could win the first round, withdraw, and have full marks.
            missed = tournament.round - len(played) - standing.byes
            played += [[0.0] * setup.matches_per_pair] * missed
        if standing.disqualified:
            scores[standing.player] = Score(0)
        elif played:
            scores[standing.player] = _score(played, setup.rules.seat_count)
    return scores


def _score(tables: Sequence[Sequence[float]], seats: int) -> Score:
    """A table's matches from each seat share their opening, and so count as one sample."""
    samples = (fmean(each[n : n + seats]) for each in tables for n in range(0, len(each), seats))
    interval = estimate(Counter(samples))
    assert interval is not None
    mean = fmean(points for each in tables for points in each)
    return Score(mean, min(mean, score_of(interval.low)), max(mean, score_of(interval.high)))
