"""Buchholz and Sonneborn-Berger, with unplayed rounds as in article 16 of FIDE's C.07 of 2024."""

from collections.abc import Mapping

from thera_contests.entrants import Entrant
from thera_contests.formats.swiss_cards import took_part
from thera_contests.pairings import Stage
from thera_contests.tournament import Tournament


def tie_breaks(
    tournament: Tournament, points: Mapping[str, float]
) -> dict[str, tuple[float, float]]:
    """A bye, a forfeit or a missed round counts as if against a dummy with one's own points."""
    pairings, shape = tournament.pairings, tournament.shape
    matches, rivals = shape.matches_per_pair, shape.seats - 1
    undecided = (tournament.waiting, tournament.called, tournament.shelved)
    ended = set(range(1, tournament.round + 1))
    ended -= {pairing.round for each in undecided for pairing in each.values()}

    def missed_rounds(entrant: Entrant) -> set[int]:
        own = [pairings.numbered(number) for number in entrant.pairings]
        had = {pairing.round for pairing in own if pairing.stage is not Stage.ANNULLED}
        caught_up = len({pairing.round for pairing in own if pairing.only_for})
        return set(sorted(ended - had)[caught_up:])

    def last_round_attended(entrant: Entrant) -> int:
        for number in reversed(entrant.pairings):
            pairing = pairings.numbered(number)
            scored = pairing.points and pairing.points[pairing.players.index(entrant.name)]
            if scored or entrant.name in took_part(pairing):
                return pairing.round
        return 0

    missed = {name: missed_rounds(entrant) for name, entrant in tournament.entrants.items()}
    # To their opponents, one who left is worth a draw in every round that they missed since.
    worth = dict(points)
    for name, rounds in missed.items():
        if rounds:
            last = last_round_attended(tournament.entrants[name])
            worth[name] += sum(number > last for number in rounds) * matches / 2

    buchholz, berger = {}, {}
    for name, entrant in tournament.entrants.items():
        dummies = rivals * points[name]
        buchholz[name] = (entrant.byes + len(missed[name])) * matches * dummies
        berger[name] = entrant.bye_points * dummies
    for pairing in pairings:
        if not pairing.result:
            continue
        present = took_part(pairing)
        together = sum(map(worth.__getitem__, present))
        for name, scored in zip(pairing.players, pairing.points, strict=True):
            if not pairing.counts_for(name):
                continue
            opposition = rivals * points[name]
            if name in present:
                opposition = together - worth[name] + (shape.seats - len(present)) * points[name]
            buchholz[name] += opposition
            berger[name] += scored * opposition
    return {name: (buchholz[name] / matches, berger[name]) for name in points}
