"""What organisers, entrants and the host can do to a tournament. Each call is safe to repeat."""

from collections.abc import Awaitable, Callable, Sequence

from thera.v1 import error_pb2 as why
from thera.v1.tournament_pb2 import CreateTournamentRequest, Pairing
from thera_contests import events
from thera_contests.events import Event, RulingKind, Status
from thera_games.text import counted, listed
from thera_server.errors import Refused
from thera_server.games.catalogue import Catalogue
from thera_server.limits import Limits
from thera_server.matches.ratings import Rating
from thera_server.matches.seating import request_seed
from thera_server.store import Store, keys
from thera_server.tournaments import terms
from thera_server.tournaments.cache import StoredTournament, TournamentCache
from thera_server.tournaments.earlier import EarlierVersions, carry_over, read_earlier
from thera_server.tournaments.entries import Entries
from thera_server.tournaments.permissions import (
    check_not_cancelled,
    check_not_over,
    check_organiser,
    check_own,
    check_referee,
    is_referee,
    not_allowed,
    wrong_status,
)
from thera_server.tournaments.rulings import Order, Rulings
from thera_server.tournaments.setup import TournamentSetup


async def seeding(store: Store, tournament: StoredTournament) -> events.Started:
    """By rating, and by order of entry where that is level."""
    names = list(tournament.entrants)
    ratings = await store.directory.ratings(tournament.setup.rule_set.ladder, names)
    scores = {name: Rating.unpack(each).score for name, each in zip(names, ratings, strict=True)}
    return events.Started(sorted(names, key=lambda name: -scores[name]), fide=True)


class Organising:
    def __init__(
        self,
        store: Store,
        limits: Limits,
        tournaments: TournamentCache,
        catalogue: Catalogue,
        entries: Entries,
        rulings: Rulings,
        versions: EarlierVersions,
    ) -> None:
        self._versions = versions
        self._catalogue = catalogue
        self._store = store
        self._limits = limits
        self._tournaments = tournaments
        self._entries = entries
        self._rulings = rulings

    async def create(self, player: str, request: CreateTournamentRequest) -> str:
        """Returns its id."""
        check_organiser(self._limits, player, hand_in=request.setup.HasField("hand_in"))
        setup = await TournamentSetup.read(self._catalogue, player, request, self._store.buckets)
        times = {terms.START: setup.start_ms, terms.DEADLINE: terms.deadline_ms(setup.message)}
        terms.check_ahead(times, await self._store.tournaments.now_ms())
        earlier = await read_earlier(self._tournaments, self._versions, setup)
        accounts = await self._entries.accounts([*earlier, *request.entrants])
        names = [account.name for account in accounts]
        self._entries.check_size(setup.shape, len(names))
        await self._entries.check_authors(setup, [], accounts)
        tournament_id = keys.match_id(request_seed("tournament", player, request.request_id))
        no_room = self._store.memory.refusal()
        if no_room and not await self._store.tournaments.exists(tournament_id):
            raise no_room
        await self._tournaments.create(tournament_id, setup, self._limits.max_open_tournaments)

        async def decide(tournament: StoredTournament) -> list[Event]:
            if tournament.setup.request != setup.request:
                raise Refused(
                    why.ERROR_REASON_REQUEST_ID_REUSED,
                    "You have used that request_id for a different tournament: choose a new one.",
                )
            if not names or tournament.event_count:
                return []
            fielded = await carry_over(self._versions, earlier, tournament_id)
            return [events.Entered(names), *fielded]

        await self._tournaments.change(tournament_id, decide)
        return tournament_id

    async def join(
        self, order: Order, names: Sequence[str], *, may_annul: bool = False
    ) -> list[Pairing]:
        """After the start it is a ruling, and returns the pairings whose matches that annuls."""
        accounts, player = await self._entries.accounts(names or [order.player]), order.player

        async def decide(tournament: StoredTournament) -> list[Event]:
            entrants, organiser = tournament.entrants, tournament.setup.organiser
            new = [a for a in accounts if a.name not in entrants or entrants[a.name].withdrawn]
            if not new:
                return []
            check_not_cancelled(tournament)
            if not is_referee(player, tournament):
                check_not_over(tournament)
                check_own(player, new, organiser)
                if not tournament.setup.message.open:
                    raise not_allowed(f"This tournament is not open to all: ask {organiser}.")
                if tournament.status is not Status.OPEN:
                    raise not_allowed(f"The tournament has started: ask {organiser} to enter you.")
            strangers = sum(account.name not in entrants for account in new)
            self._entries.check_size(tournament.shape, len(entrants) + strangers)
            staying = [name for name, entrant in entrants.items() if not entrant.withdrawn]
            await self._entries.check_authors(tournament.setup, staying, new)
            entered = events.Entered([account.name for account in new])
            if tournament.status is Status.OPEN:
                return [entered]
            bracket = tournament.bracket
            if bracket and strangers > (free := len(bracket.free_places())):
                places = counted(free, "free place", "free places")
                raise wrong_status(f"The knockout has been drawn, and has {places} left.")
            ruling = order.ruling(RulingKind.ADMIT, f"admitted {listed(entered.players)}", entered)
            if bracket and not (may_annul or order.dry_run):
                await self._check_annuls_nothing(tournament, ruling)
            return ruling

        return await self._rulings.enact(order, decide)

    async def _check_annuls_nothing(
        self, tournament: StoredTournament, ruling: Sequence[Event]
    ) -> None:
        trial = await self._tournaments.with_events(tournament, ruling)
        if count := len(trial.rulings[-1].annulled):
            raise wrong_status(
                f"That would annul {counted(count, 'match', 'matches')} of the knockout: "
                "`thera tournament join` says which, and asks first."
            )

    async def leave(self, player: str, tournament_id: str, name: str) -> None:
        (account,) = await self._entries.accounts([name or player])

        async def decide(tournament: StoredTournament) -> list[Event]:
            if not is_referee(player, tournament):
                check_own(player, [account], tournament.setup.organiser)
            entrant = tournament.entrants.get(account.name)
            if entrant is None or entrant.withdrawn:
                return []
            check_not_over(tournament)
            return [events.Withdrew(account.name)]

        await self._tournaments.change(tournament_id, decide)

    async def start(self, player: str, tournament_id: str) -> None:
        async def decide(tournament: StoredTournament) -> list[Event]:
            check_referee(player, tournament)
            if tournament.status is Status.PAUSED:
                raise wrong_status("The tournament has started, and is paused: resume it.")
            if tournament.status in (Status.RUNNING, Status.FINISHED):
                return []
            check_not_over(tournament)
            if (count := len(tournament.entrants)) < (seats := tournament.shape.seats):
                raise wrong_status(f"The tournament needs {seats} entrants, and has {count}.")
            return [await seeding(self._store, tournament)]

        await self._tournaments.change(tournament_id, decide)

    async def set_status(self, player: str, tournament_id: str, status: Status) -> None:
        """Pause, resume or cancel."""

        async def decide(tournament: StoredTournament) -> list[Event]:
            check_referee(player, tournament)
            if tournament.status is status:
                return []
            check_not_over(tournament)
            if tournament.status is Status.OPEN and status is not Status.CANCELLED:
                raise wrong_status("The tournament has not started.")
            return [events.Changed(status)]

        await self._tournaments.change(tournament_id, decide)

    async def retire(self, age_ms: int, delete_hand_ins: Callable[[str], Awaitable[None]]) -> None:
        """Delete tournaments that ended longer ago than that."""
        store = self._store.tournaments
        for tournament_id in await store.ended_before(age_ms):
            try:
                async with self._tournaments.opened(tournament_id) as tournament:
                    if tournament.over and not tournament.called:
                        await delete_hand_ins(tournament_id)
                        await store.delete(tournament.index(set(tournament.entrants)))
            except Refused as error:
                if error.reason == why.ERROR_REASON_TOURNAMENT_NOT_FOUND:
                    await store.forget(tournament_id)
