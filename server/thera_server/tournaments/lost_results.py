"""Corrects a tournament that has counted a match's end, which a failover then lost."""

import logging

from thera.v1 import match_pb2 as pb
from thera_contests.events import Decided, Event, Reopened
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches import updates
from thera_server.matches.cache import Cache
from thera_server.matches.state import FINISHED
from thera_server.tournaments.cache import Overtaken, StoredTournament, TournamentCache, search

log = logging.getLogger(__name__)


async def correct(tournaments: TournamentCache, cache: Cache, lost: pb.Match) -> None:
    """Its pairing takes the result that the match has now or, if it has none, is played again."""
    match = await cache.find(lost.id)
    now = updates.summary(match) if match else pb.Match()
    while True:
        try:
            async with tournaments.opened(lost.tournament_id) as tournament:
                if news := await _corrections(tournament, lost, now):
                    await tournaments.commit(tournament, news)
                    log.warning("A lost result is taken back", extra={"match_id": lost.id})
                    await tournaments.index(tournament)
        except Overtaken:
            continue
        except StoreUnavailable:
            raise
        except Refused:
            pass  # The tournament is gone, or cannot be read.
        return


async def _corrections(tournament: StoredTournament, lost: pb.Match, now: pb.Match) -> list[Event]:
    counted = tuple(lost.outcome.ranks), lost.outcome.reason
    true = tuple(now.outcome.ranks), now.outcome.reason
    if now.status == FINISHED and true == counted:
        return []
    for pairing in await search(
        tournament.pairings, lambda p: tournament.match_id(p) == lost.id, 1
    ):
        # Any other result than the lost one is a referee's, or has been corrected already.
        result = pairing.result and (tuple(pairing.result.ranks), pairing.result.reason)
        if result == counted:
            reopened = Reopened([pairing.number])
            return [reopened, Decided(pairing.number, *true)] if true[0] else [reopened]
    return []
