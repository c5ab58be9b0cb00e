"""A tournament's entrants in order, with the tie-breaks of its format."""

from thera_contests.entrants import Entrant
from thera_contests.events import Status
from thera_contests.formats import swiss_tie_breaks
from thera_contests.league.standings import standings
from thera_contests.places import Place
from thera_contests.shape import Format
from thera_contests.tournament import Tournament

TIE_BREAKS = {
    Format.ROUND_ROBIN: ("Sonneborn-Berger", "Wins"),
    Format.SWISS: ("Buchholz", "Sonneborn-Berger"),
    Format.KNOCKOUT: ("Round",),
    Format.LEAGUE: (),
}
"""In the order in which they count. In a knockout, the round reached counts before points."""

_DIGITS = 9


def rank(tournament: Tournament) -> list[Place]:
    """Best first, and by seed where level."""
    if tournament.league:
        return standings(tournament, tournament.league)
    form, entrants = tournament.shape.format, tournament.entrants
    points = {name: abs(round(entrant.points, _DIGITS)) for name, entrant in entrants.items()}
    reached = tournament.bracket.progress().reached if tournament.bracket else {}
    is_fide_swiss = form is Format.SWISS and tournament.fide
    by_fide = swiss_tie_breaks.tie_breaks(tournament, points) if is_fide_swiss else {}

    def tie_breaks(entrant: Entrant) -> tuple[float, ...]:
        if form is Format.KNOCKOUT:
            return (reached.get(entrant.name, 0),)
        if is_fide_swiss:
            return tuple(abs(round(each, 6)) for each in by_fide[entrant.name])
        berger = sum(scored * points[other] for other, scored in entrant.scored.items())
        if form is Format.ROUND_ROBIN:
            return abs(round(berger, 6)), entrant.wins
        buchholz = sum(matches * points[other] for other, matches in entrant.met.items())
        return round(buchholz / tournament.shape.matches_per_pair, 6), abs(round(berger, 6))

    def merit(place: Place) -> tuple[float, ...]:
        if place.entrant.disqualified:
            return ()
        if form is Format.KNOCKOUT:
            return (*place.tie_breaks, place.points)
        return (place.points, *place.tie_breaks)

    unranked = (Place(0, e, e, points[name], tie_breaks(e)) for name, e in entrants.items())
    places: list[Place] = []
    for number, place in enumerate(sorted(unranked, key=merit, reverse=True), 1):
        level = places and merit(places[-1]) == merit(place)
        places.append(place._replace(rank=places[-1].rank if level else number))
    return places


def winners(tournament: Tournament, places: list[Place]) -> list[str]:
    """Nobody wins without a point, or a knockout without getting through its final.

    A league's baselines are ranked, but do not compete.
    """
    if tournament.status is not Status.FINISHED:
        return []
    is_knockout = tournament.shape.format is Format.KNOCKOUT
    competing = [place for place in places if not place.baseline]
    return [
        place.entrant.name
        for place in competing
        if place.rank == competing[0].rank and place.points
        if place.rating or not tournament.league
        if not is_knockout or place.tie_breaks[0] > tournament.rounds
    ]
