"""A referee's powers. Each use is a `Ruled` in the log, and the event that carries it out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from thera.v1 import tournament_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND, ERROR_REASON_PLAYER_NOT_FOUND
from thera.v1.match_pb2 import ABORT_REASON_CANCELLED
from thera_contests import events
from thera_contests.causes import LEFT_IN_PLAY, LOST_IN_PLAY
from thera_contests.events import Event, RulingKind, Status
from thera_contests.league.league import FINAL
from thera_contests.pairings import BY_RULING, Pairing, Stage
from thera_games.text import counted, listed, quote
from thera_server.errors import BadRequest, Refused
from thera_server.matches import decisions
from thera_server.matches.referee import Referee
from thera_server.store import Store
from thera_server.tournaments import terms, views
from thera_server.tournaments.cache import Decide, StoredTournament, TournamentCache, search
from thera_server.tournaments.entries import Entries
from thera_server.tournaments.permissions import check_not_cancelled, check_referee, wrong_status

_LONGEST_REASON, _LONGEST_REQUEST_ID = 300, 128


class Order(NamedTuple):
    """Who asks for a ruling, in which tournament, and why."""

    player: str
    tournament_id: str
    reason: str = ""
    dry_run: bool = False
    request_id: str = ""

    def ruling(self, kind: RulingKind, description: str, event: Event) -> list[Event]:
        reason = terms.read_line(self.reason, "reason", _LONGEST_REASON)
        return [events.Ruled(self.player, reason, kind, description, self.request_id), event]


@dataclass(frozen=True)
class Rulings:
    """A ruling returns the pairings whose matches it annuls, as they stood before it."""

    _store: Store
    _tournaments: TournamentCache
    _entries: Entries
    _referee: Referee

    async def redo_forfeits(
        self, order: Order, name: str, since_ms: int | None
    ) -> tuple[int, list[pb.Pairing]]:
        """Also returns how many matches are to be played again."""
        only = (await self._entries.accounts([name]))[0].name if name else None
        numbers: list[int] = []

        async def decide(tournament: StoredTournament) -> list[Event]:
            check_referee(order.player, tournament)
            check_not_cancelled(tournament)
            owing = await search(tournament.pairings, lambda each: _owed_a_match(each, True))
            numbers[:] = [
                each.number
                for each in owing
                if each.changed_ms >= (since_ms or 0)
                if any(only in (None, owed) for owed in _owed_a_match(each, since_ms is not None))
                if not any(tournament.entrants[entrant].withdrawn for entrant in each.players)
            ]
            what = counted(len(numbers), "forfeited or failed match", "forfeited or failed matches")
            description = f"had {what}{f' of {only}' if only else ''} played again"
            ruling = order.ruling(RulingKind.REDO, description, events.Reopened(numbers))
            return ruling if numbers else []

        annulled = await self.enact(order, decide)
        return len(numbers), annulled

    async def redo_match(self, order: Order, match: str) -> list[pb.Pairing]:
        if len(order.request_id) > _LONGEST_REQUEST_ID:
            raise BadRequest(f"A request_id has at most {_LONGEST_REQUEST_ID} characters.")

        async def decide(tournament: StoredTournament) -> list[Event]:
            check_referee(order.player, tournament)
            check_not_cancelled(tournament)
            done = {ruling.ruled.request_id for ruling in tournament.rulings}
            if order.request_id and order.request_id in done:
                return []
            pairing = await _find(tournament, match)
            if pairing.stage in (Stage.WAITING, Stage.CALLED):
                raise wrong_status(f"The match {_named(pairing)} has no result to annul.")
            if gone := [name for name in pairing.players if tournament.entrants[name].withdrawn]:
                raise wrong_status(f"It cannot be played without {listed(gone)}: enter them again.")
            description = f"had {_named(pairing)} played again"
            return order.ruling(RulingKind.REDO, description, events.Reopened([pairing.number]))

        return await self.enact(order, decide)

    async def set_result(self, order: Order, match: str, ranks: Sequence[int]) -> list[pb.Pairing]:
        async def decide(tournament: StoredTournament) -> list[Event]:
            check_referee(order.player, tournament)
            pairing = await _find(tournament, match)
            _check_ranks(ranks, pairing, tournament.shape.teams)
            if out := [name for name in pairing.players if tournament.entrants[name].disqualified]:
                raise wrong_status(f"The disqualification of {listed(out)} decides that match.")
            result = pairing.result
            if result and result.reason == BY_RULING and list(result.ranks) == list(ranks):
                return []
            first = [name for name, rank in zip(pairing.players, ranks, strict=True) if rank == 1]
            outcome = "a draw" if max(ranks) == 1 else f"a win for {listed(first)}"
            description = f"made {_named(pairing)} {outcome}"
            event = events.Overruled(pairing.number, list(ranks))
            return order.ruling(RulingKind.SET_RESULT, description, event)

        return await self.enact(order, decide)

    async def disqualify(self, order: Order, name: str) -> list[pb.Pairing]:
        async def decide(tournament: StoredTournament) -> list[Event]:
            check_referee(order.player, tournament)
            entrants = {each.name.lower(): each for each in tournament.entrants.values()}
            if (entrant := entrants.get(name.lower())) is None:
                message = f"The tournament has no entrant named {quote(name)}."
                raise Refused(ERROR_REASON_PLAYER_NOT_FOUND, message)
            if not entrant.seed:
                raise wrong_status(f"The tournament has not started: withdraw {entrant.name}.")
            if entrant.disqualified:
                return []
            event = events.Disqualified(entrant.name)
            return order.ruling(RulingKind.DISQUALIFY, f"disqualified {entrant.name}", event)

        return await self.enact(order, decide)

    async def edit(self, order: Order, request: pb.EditTournamentRequest) -> None:
        if request.deadline_for:
            request.deadline_for = (await self._entries.accounts([request.deadline_for]))[0].name

        async def decide(tournament: StoredTournament) -> list[Event]:
            check_referee(order.player, tournament)
            own_ms = tournament.hand_ins.extensions.get(request.deadline_for)
            if not (changes := terms.changes(tournament.setup.message, request, own_ms)):
                return []
            if terms.START in changes and tournament.status is not Status.OPEN:
                raise wrong_status("It is too late to change the tournament's start.")
            is_for_all = terms.DEADLINE in changes and not request.deadline_for
            if is_for_all and tournament.league and tournament.league.round == FINAL:
                raise wrong_status("The final has begun, so only one entrant can be given longer.")
            terms.check_ahead(changes, await self._store.tournaments.now_ms())
            return order.ruling(RulingKind.EDIT, terms.describe(changes), events.Edited(changes))

        await self.enact(order, decide)

    async def enact(self, order: Order, decide: Decide) -> list[pb.Pairing]:
        """Commits the events, or only tries them out. Matches that they annul are stopped."""
        change = self._tournaments.try_out if order.dry_run else self._tournaments.change
        tournament, ruling = await change(order.tournament_id, decide)
        annulled = sorted(ruling.annulled, key=lambda each: each.number) if ruling else []
        stop = partial(decisions.abort, reason=ABORT_REASON_CANCELLED)
        for pairing in annulled:
            if pairing.stage is Stage.CALLED and not order.dry_run:
                with suppress(Refused):  # If it is played out, it counts for nothing.
                    await self._store.work.drop(tournament.match_id(pairing))
                    await self._referee.change(tournament.match_id(pairing), stop, any_time=True)
        return [views.pairing_message(tournament, pairing) for pairing in annulled]


async def _find(tournament: StoredTournament, match: str) -> Pairing:
    """The pairing with that number, or whose latest match has that id."""

    def is_meant(each: Pairing) -> bool:
        return match == str(each.number) or (
            each.attempt > 0 and match == tournament.match_id(each)
        )

    for pairing in await search(tournament.pairings, is_meant, 1):
        if pairing.stage in (Stage.BYE, Stage.ANNULLED):
            what = "is a bye" if pairing.stage is Stage.BYE else "has been annulled"
            raise wrong_status(f"Pairing {pairing.number} {what}.")
        return pairing
    if match in tournament.overruled:
        raise wrong_status("That match has been annulled, and another has taken its place.")
    message = f"The tournament has no match or pairing {quote(match)}."
    raise Refused(ERROR_REASON_MATCH_NOT_FOUND, message)


def _named(pairing: Pairing) -> str:
    return f"{' v '.join(pairing.players)} (pairing {pairing.number})"


def _check_ranks(ranks: Sequence[int], pairing: Pairing, teams: Sequence[Sequence[int]]) -> None:
    seats = len(pairing.players)
    if len(ranks) != seats or min(ranks) != 1 or max(ranks) > seats:
        raise BadRequest(
            f"A result gives {listed(pairing.players)} each a rank from 1 to {seats}, in that "
            "order, and at least one of them has 1."
        )
    for team in teams:
        if len({ranks[seat] for seat in team}) > 1:
            partners = listed(pairing.players[seat] for seat in team)
            raise BadRequest(f"The partners {partners} win or lose together.")


def _owed_a_match(pairing: Pairing, in_outage: bool) -> Sequence[str]:
    """The players for whose sake a pairing can be played again: all, if the game has failed.

    A bot that is losing can go offline by choice, so only an outage excuses that.
    """
    result = pairing.result
    # A store of format 1 has a game's failure as a draw.
    if pairing.stage is Stage.GAME_FAILED or (result and result.reason == "game_failed"):
        return pairing.players
    may_have_fled = pairing.was_played and not in_outage
    final = LOST_IN_PLAY | LEFT_IN_PLAY if may_have_fled else LOST_IN_PLAY
    causes = result.forfeits if result else ()
    return [pairing.players[seat] for seat, cause in causes if cause not in final]
