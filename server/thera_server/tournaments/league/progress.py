"""How one entrant of a league has fared, version by version, and where they lose."""

from collections.abc import Iterable

from thera.v1 import error_pb2 as why
from thera.v1 import tournament_pb2 as pb
from thera_contests.entrants import Entrant, Score
from thera_contests.league.league import LADDER, League, shows_strength
from thera_contests.losses import LossCount, Played, sum_up
from thera_contests.pairings import Pairing
from thera_games.text import quote
from thera_server.errors import Refused
from thera_server.tournaments.cache import StoredTournament
from thera_server.tournaments.views import pairing_message, set_rating


def progress_message(
    tournament: StoredTournament, league: League, player: str, number: int
) -> pb.GetProgressResponse:
    """`number` is that of the version to look into, or zero for the one in play."""
    if (entrant := tournament.entrants.get(player)) is None:
        message = f"The league has no entrant named {quote(player)}."
        raise Refused(why.ERROR_REASON_PLAYER_NOT_FOUND, message)
    number, indexes = number or entrant.version, league.versions[player]
    if number not in indexes:
        message = f"No version {number} of {player} has been in play."
        raise Refused(why.ERROR_REASON_VERSION_NOT_FOUND, message)
    pairings = {each.number: each for each in map(tournament.pairings.numbered, entrant.pairings)}
    played = (_as_played(tournament, each, player) for each in reversed(pairings.values()))
    losses = sum_up(
        each
        for each in played
        if each and indexes[pairings[each.number].versions[each.seat]] == indexes[number]
    )
    return pb.GetProgressResponse(
        player=player,
        versions=_versions(league, entrant),
        version=number,
        comparison=_comparison(league, player, number),
        match_count=losses.played,
        losses=[pairing_message(tournament, pairings[each]) for each in losses.lost],
        by_rival=_counts(losses.by_rival),
        by_seat=_counts(losses.by_seat),
        by_cause=_counts(losses.by_cause),
    )


def _as_played(tournament: StoredTournament, pairing: Pairing, player: str) -> Played | None:
    if pairing.result is None or not shows_strength(pairing):
        return None
    seat = pairing.players.index(player)
    cause = dict(pairing.result.forfeits).get(seat, pairing.result.reason)
    return Played(
        pairing.number, seat, pairing.players, tournament.shape.teams, pairing.ranks, cause
    )


def _versions(league: League, entrant: Entrant) -> Iterable[pb.RatedVersion]:
    ladder = league.boards[LADDER]
    for number, index in sorted(league.versions[entrant.name].items()):
        if number or league.is_baseline(entrant.name):
            score = ladder.scores.get(index, Score())
            version = pb.RatedVersion(
                number=number,
                in_play=number == entrant.version,
                played=score.played,
                wins=score.wins,
                draws=score.draws,
                losses=score.played - score.wins - score.draws,
            )
            set_rating(version, ladder.ratings.estimate(index))
            yield version


def _comparison(league: League, player: str, number: int) -> pb.Comparison | None:
    ratings, indexes = league.boards[LADDER].ratings, league.versions[player]
    others = (n for n, index in indexes.items() if index != indexes[number])
    earlier = max((n for n in others if n < number and ratings.is_rated(indexes[n])), default=0)
    if not earlier or (gain := ratings.lead(indexes[number], indexes[earlier])) is None:
        return None
    verdict = "cannot be told from"
    if gain.low > 0 or gain.high < 0:
        verdict = f"is clearly {'better' if gain.elo > 0 else 'worse'} than"
    return pb.Comparison(
        earlier_version=earlier,
        gain=gain.elo,
        gain_low=gain.low,
        gain_high=gain.high,
        description=(
            f"Version {number} {verdict} version {earlier}: {gain.elo:+.0f} Elo "
            f"({gain.low:+.0f} to {gain.high:+.0f})."
        ),
    )


def _counts(counts: Iterable[LossCount]) -> list[pb.LossCount]:
    return [
        pb.LossCount(key=e.key, description=e.description, played=e.played, pairings=e.lost)
        for e in counts
    ]
