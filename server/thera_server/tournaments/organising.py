"""What organisers, entrants and the host can do to a tournament. Each call is safe to repeat."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from thera.v1 import error_pb2 as why
from thera.v1.tournament_pb2 import CreateTournamentRequest
from thera_contests import events
from thera_contests.causes import LOST_IN_PLAY
from thera_contests.events import Event, Status
from thera_contests.tournament import Format, Pairing, Shape, Stage
from thera_games.text import counted, listed, quote
from thera_server.errors import LimitReached, Refused
from thera_server.games.catalogue import Catalogue
from thera_server.limits import Limits
from thera_server.matches.ratings import Rating
from thera_server.matches.seating import request_seed
from thera_server.players.accounts import is_name
from thera_server.store import Store, keys
from thera_server.store.players import Account
from thera_server.tournaments.cache import Overtaken, StoredTournament, TournamentCache
from thera_server.tournaments.setup import TournamentSetup

HOST = "the host"
"""In place of a player, whose name can have no space."""

_MOST_NAMED = 50


async def seeding(store: Store, tournament: StoredTournament) -> events.Started:
    """By rating, and by order of entry where that is level."""
    names = list(tournament.entrants)
    ratings = await store.directory.ratings(tournament.setup.rule_set.ladder, names)
    scores = {name: Rating.unpack(each).score for name, each in zip(names, ratings, strict=True)}
    return events.Started(sorted(names, key=lambda name: -scores[name]), fide=True)


class Organising:
    def __init__(
        self, store: Store, limits: Limits, tournaments: TournamentCache, catalogue: Catalogue
    ) -> None:
        self._catalogue = catalogue
        self._store = store
        self._limits = limits
        self._tournaments = tournaments

    async def create(self, player: str, request: CreateTournamentRequest) -> str:
        """Returns its id."""
        allowed = [name.lower() for name in self._limits.organisers]
        if allowed and player.lower() not in allowed:
            raise _not_allowed(f"The host has not made {player} an organiser (organisers).")
        if no_room := self._store.memory.refusal():
            raise no_room
        setup = await TournamentSetup.read(self._catalogue, player, request, self._store.buckets)
        names = [account.name for account in await self._accounts(request.entrants)]
        self._check_size(setup.shape, len(names))
        tournament_id = keys.match_id(request_seed("tournament", player, request.request_id))
        await self._tournaments.create(tournament_id, setup, self._limits.max_open_tournaments)

        async def decide(tournament: StoredTournament) -> list[Event]:
            if tournament.setup.request != setup.request:
                raise Refused(
                    why.ERROR_REASON_REQUEST_ID_REUSED,
                    "You have used that request_id for a different tournament: choose a new one.",
                )
            return [events.Entered(names)] if names and tournament.position.length == 1 else []

        await self._change(tournament_id, decide)
        return tournament_id

    async def join(self, player: str, tournament_id: str, names: Sequence[str]) -> None:
        accounts = await self._accounts(names or [player])

        async def decide(tournament: StoredTournament) -> list[Event]:
            entrants, organiser = tournament.entrants, tournament.setup.organiser
            new = [a for a in accounts if a.name not in entrants or entrants[a.name].withdrawn]
            if not new:
                return []
            _check_not_over(tournament)
            if player not in (organiser, HOST):
                _check_own(player, new, organiser)
                if not tournament.setup.message.open:
                    raise _not_allowed(f"This tournament is not open to all: ask {organiser}.")
                if tournament.status is not Status.OPEN:
                    raise _not_allowed(f"The tournament has started: ask {organiser} to enter you.")
            strangers = sum(account.name not in entrants for account in new)
            self._check_size(tournament.shape, len(entrants) + strangers)
            drawn = tournament.shape.format is Format.KNOCKOUT and tournament.rounds
            if drawn and strangers > (free := len(tournament.free_places())):
                places = counted(free, "free place", "free places")
                raise _wrong_status(f"The knockout has been drawn, and has {places} left.")
            return [events.Entered([account.name for account in new])]

        await self._change(tournament_id, decide)

    async def leave(self, player: str, tournament_id: str, name: str) -> None:
        (account,) = await self._accounts([name or player])

        async def decide(tournament: StoredTournament) -> list[Event]:
            if player not in (tournament.setup.organiser, HOST):
                _check_own(player, [account], tournament.setup.organiser)
            entrant = tournament.entrants.get(account.name)
            if entrant is None or entrant.withdrawn:
                return []
            _check_not_over(tournament)
            return [events.Withdrew(account.name)]

        await self._change(tournament_id, decide)

    async def start(self, player: str, tournament_id: str) -> None:
        async def decide(tournament: StoredTournament) -> list[Event]:
            _check_organiser(player, tournament)
            if tournament.status is Status.PAUSED:
                raise _wrong_status("The tournament has started, and is paused: resume it.")
            if tournament.status in (Status.RUNNING, Status.FINISHED):
                return []
            _check_not_over(tournament)
            if (count := len(tournament.entrants)) < (seats := tournament.shape.seats):
                raise _wrong_status(f"The tournament needs {seats} entrants, and has {count}.")
            return [await seeding(self._store, tournament)]

        await self._change(tournament_id, decide)

    async def set_status(self, player: str, tournament_id: str, status: Status) -> None:
        """Pause, resume or cancel."""

        async def decide(tournament: StoredTournament) -> list[Event]:
            _check_organiser(player, tournament)
            if tournament.status is status:
                return []
            _check_not_over(tournament)
            if tournament.status is Status.OPEN and status is not Status.CANCELLED:
                raise _wrong_status("The tournament has not started.")
            return [events.Changed(status)]

        await self._change(tournament_id, decide)

    async def redo(self, player: str, tournament_id: str, name: str, since_ms: int) -> int:
        """Returns how many matches are to be played again."""
        only = (await self._accounts([name]))[0].name if name else None
        numbers: list[int] = []

        async def decide(tournament: StoredTournament) -> list[Event]:
            _check_organiser(player, tournament)
            if tournament.status is Status.CANCELLED:
                _check_not_over(tournament)
            numbers[:] = [
                each.number
                for each in tournament.pairings
                if each.changed_ms >= since_ms
                if any(only in (None, player) for player in _owed_a_match(each))
                if not any(tournament.entrants[entrant].withdrawn for entrant in each.players)
            ]
            return [events.Reopened(numbers)] if numbers else []

        await self._change(tournament_id, decide)
        return len(numbers)

    async def retire(self, age_ms: int) -> None:
        """Delete tournaments that ended longer ago than that."""
        store = self._store.tournaments
        for tournament_id in await store.ended_before(age_ms):
            try:
                async with self._tournaments.opened(tournament_id) as tournament:
                    if tournament.over and not tournament.called:
                        await store.delete(tournament.index(set(tournament.entrants)))
            except Refused as error:
                if error.reason == why.ERROR_REASON_TOURNAMENT_NOT_FOUND:
                    await store.forget(tournament_id)

    async def _change(
        self, tournament_id: str, decide: Callable[[StoredTournament], Awaitable[list[Event]]]
    ) -> None:
        """Read, decide and commit, until no other event gets in between."""
        while True:
            with suppress(Overtaken):
                async with self._tournaments.opened(tournament_id) as tournament:
                    await self._tournaments.commit(tournament, await decide(tournament))
                    await self._tournaments.index(tournament)
                return

    async def _accounts(self, names: Sequence[str]) -> list[Account]:
        """The accounts, without duplicates. One refusal names all the players that are unknown."""
        wanted = list({name.lower(): name for name in names}.values())
        self._check_entrants(len(wanted))
        valid = list(filter(is_name, wanted))
        found = dict(zip(valid, await self._store.players.by_name(valid), strict=True))
        if unknown := [
            name if name in found else quote(name) for name in wanted if not found.get(name)
        ]:
            more = [f"{len(unknown) - _MOST_NAMED} others"] if unknown[_MOST_NAMED:] else []
            who = "is no player" if len(unknown) == 1 else "are no players"
            message = f"There {who} named {listed(unknown[:_MOST_NAMED] + more, 'or')}."
            raise Refused(why.ERROR_REASON_PLAYER_NOT_FOUND, message)
        return list(filter(None, found.values()))

    def _check_entrants(self, count: int) -> None:
        if count > (most := self._limits.max_entrants):
            raise LimitReached(f"A tournament may have {most} entrants (max_entrants).")

    def _check_size(self, shape: Shape, entrants: int) -> None:
        self._check_entrants(entrants)
        if (matches := shape.match_count(entrants)) > (most := self._limits.max_tournament_matches):
            raise LimitReached(
                f"With {entrants} entrants that makes {matches} matches, and a tournament may have "
                f"{most} (max_tournament_matches): choose a Swiss, or fewer matches per pair."
            )


def _owed_a_match(pairing: Pairing) -> Sequence[str]:
    """The players for whose sake a pairing can be played again: all, if the game has failed."""
    result = pairing.result
    # A store of format 1 has a game's failure as a draw.
    if pairing.stage is Stage.GAME_FAILED or (result and result.reason == "game_failed"):
        return pairing.players
    causes = result.forfeits if result else ()
    return [pairing.players[seat] for seat, cause in causes if cause not in LOST_IN_PLAY]


def _not_allowed(message: str) -> Refused:
    return Refused(why.ERROR_REASON_NOT_ORGANISER, message)


def _wrong_status(message: str) -> Refused:
    return Refused(why.ERROR_REASON_TOURNAMENT_STATUS, message)


def _check_organiser(player: str, tournament: StoredTournament) -> None:
    if player not in (organiser := tournament.setup.organiser, HOST):
        raise _not_allowed(f"Only the tournament's organiser, {organiser}, can do that.")


def _check_own(player: str, accounts: Sequence[Account], organiser: str) -> None:
    for account in accounts:
        if player not in (account.name, account.owner):
            raise _not_allowed(
                f"Only {account.name}, its owner or the organiser, {organiser}, can do that."
            )


def _check_not_over(tournament: StoredTournament) -> None:
    if tournament.over:
        how = "has finished" if tournament.status is Status.FINISHED else "was cancelled"
        raise _wrong_status(f"The tournament {how}.")
