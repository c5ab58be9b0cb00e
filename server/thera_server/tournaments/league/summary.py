"""How far a league has come, as the protocol says it."""

from thera.v1 import tournament_pb2 as pb
from thera_contests.events import Status
from thera_contests.league.checkpoint import KEPT_MATCHES
from thera_contests.league.league import FINAL, LADDER, League
from thera_contests.tournament import Tournament


def league_message(tournament: Tournament, league: League) -> pb.League:
    if tournament.status is Status.OPEN:
        phase = pb.LEAGUE_PHASE_UNSPECIFIED
    elif league.round == FINAL:
        phase = pb.LEAGUE_PHASE_FINAL
    else:
        phase = pb.LEAGUE_PHASE_RESTING if tournament.is_resting else pb.LEAGUE_PHASE_LADDER
    final = league.boards[FINAL].decided
    return pb.League(
        phase=phase,
        ladder_decided_count=league.boards[LADDER].decided,
        final_decided_count=final,
        final_match_count=final
        if tournament.status is Status.FINISHED
        else league.final_match_count(),
        kept_matches=KEPT_MATCHES,
    )
