"""Making matches and taking seats in them."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from itertools import count

from thera.v1 import error_pb2 as why
from thera.v1 import game_pb2
from thera.v1.match_service_pb2 import CreateMatchRequest
from thera_games.game import Rules
from thera_server.errors import BadRequest, LimitReached, Refused
from thera_server.games.catalogue import Catalogue, random_deal
from thera_server.limits import Limits
from thera_server.matches import decisions
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings
from thera_server.matches.log_format import Event
from thera_server.matches.referee import Decide, Referee
from thera_server.matches.setup import Setup, Timeouts, read_clock
from thera_server.matches.state import MatchState
from thera_server.players.accounts import Accounts
from thera_server.store import Store, keys
from thera_server.store.claims import Claim
from thera_server.tasks import Batcher, Tasks

LONGEST_REQUEST_ID = 128
_MOST_REMATCH_OFFERS = 20


def request_seed(kind: str, player: str, request_id: str) -> bytes:
    """The same for every repeat of a request, and for nothing else."""
    if len(request_id) > LONGEST_REQUEST_ID:
        raise BadRequest(f"A request_id has at most {LONGEST_REQUEST_ID} characters.")
    return f"{kind} {player} {request_id}".encode() if request_id else secrets.token_bytes(16)


@dataclass(eq=False)
class Seating:
    """Each call returns once the lists of matches show what it did."""

    _store: Store
    _limits: Limits
    _tasks: Tasks
    _cache: Cache
    _referee: Referee
    _listings: Listings
    _accounts: Accounts
    _catalogue: Catalogue

    def __post_init__(self) -> None:
        self._engagements = Batcher(self._tasks, self._store.directory.engagements)
        self._claims = Batcher(self._tasks, self._store.claims.match_ids)

    async def create(
        self, player: str, request: CreateMatchRequest, *, ahead: int = 0
    ) -> MatchState:
        """`ahead` counts the matches that the player is creating along with it, and before it."""
        seed = request_seed("create", player, request.request_id)
        setup = await self._read_setup(player, request)
        no_room = await self.room_for_new(player, ahead)
        if request.request_id:
            (match_id,) = await self._claims.submit([Claim(seed, will_create=not no_room)])
            if keys.bucket_of(match_id) >= self._store.buckets:
                await self._store.refresh()
        else:
            match_id = keys.match_id(seed, buckets=self._store.buckets)
        match = await self._create(match_id, setup, no_room)
        if (match.setup.creator, match.setup.request) != (player, setup.request):
            raise Refused(
                why.ERROR_REASON_REQUEST_ID_REUSED,
                "You have used that request_id for a different match: choose a new one.",
            )
        return match

    async def join(
        self,
        player: str,
        match_id: str,
        seat: int | None,
        code: str = "",
        *,
        any_number: bool = False,
    ) -> MatchState:
        """With `any_number`, the player may pass the limit on open matches."""
        no_room = None if any_number else await self.room_for(player)

        def decide(match: MatchState) -> Event | None:
            event = decisions.join(match, player, seat, code)
            if event and no_room and player != match.setup.creator:
                raise no_room
            return event

        return await self._change(match_id, decide)

    async def leave(self, player: str, match_id: str) -> MatchState:
        return await self._change(match_id, lambda match: decisions.leave(match, player))

    async def decline(self, player: str, match_id: str) -> MatchState:
        return await self._change(match_id, lambda match: decisions.decline(match, player))

    async def rematch(self, player: str, match_id: str) -> MatchState:
        old = await self._cache.fresh(match_id)
        if old.seat_of(player) is None:
            raise Refused(why.ERROR_REASON_NOT_SEATED, "Only its players can replay a match.")
        if not old.over:
            raise Refused(why.ERROR_REASON_MATCH_NOT_OVER, "The match is not over yet.")
        if old.state is None:
            raise Refused(why.ERROR_REASON_MATCH_NOT_STARTED, "The match never started.")
        rule_set = await self._catalogue.renewed(old.setup.rules)
        # The old match's record shows its deal to anyone, and other rules may not take it.
        same_rules = rule_set.edition == old.setup.rule_set.edition
        same_deal = old.setup.chosen_deal and same_rules and not rule_set.secret_deal
        setup = replace(
            old.setup,
            rule_set=rule_set,
            deal=old.setup.deal if same_deal else random_deal(rule_set),
            chosen_deal=same_deal,
            timeouts=Timeouts.of(self._limits),
            reserved=(*old.players[1:], old.players[0]),
            creator=player,
            request="",
            rematch_of=old.id,
            tournament="",
            training=old.setup.training and player == old.setup.creator and same_rules,
            result_unknown=False,
            versions=(),
        )
        # Ids that follow from the old one bring players who ask at once into the same match.
        for offer in count():
            if offer == _MOST_REMATCH_OFFERS:
                raise LimitReached(f"A rematch has been offered {offer} times: create a new match.")
            no_room = await self.room_for_new(player)
            match = await self._create(_rematch_id(old.id, offer), setup, no_room)
            if match.state is not None or not match.over:
                break
        return await self.join(player, match.id, None)

    async def started_rematch(self, match_id: str) -> str:
        """The id of the match's rematch. Empty until one has started."""
        for offer in range(_MOST_REMATCH_OFFERS):
            try:
                rematch = await self._cache.fresh(_rematch_id(match_id, offer))
            except Refused as refusal:
                if refusal.reason != why.ERROR_REASON_MATCH_NOT_FOUND:
                    raise
                break
            if rematch.state is not None:
                return rematch.id
        return ""

    async def room_for(self, player: str, ahead: int = 0) -> LimitReached | None:
        """The refusal to give if the player may have no more matches."""
        most = self._limits.max_open_matches
        if (await self._engagements.submit([player]))[0] + ahead < most:
            return None
        return LimitReached(
            f"A player may have {most} open matches at once (max_open_matches): "
            "finish or leave one."
        )

    async def room_for_new(self, player: str, ahead: int = 0) -> LimitReached | None:
        """The refusal to give if the player may begin no match, or the store can take none."""
        return self._store.memory.refusal() or await self.room_for(player, ahead)

    async def _create(self, match_id: str, setup: Setup, no_room: Refused | None) -> MatchState:
        self._catalogue.check_offered(setup.rule_set)
        if no_room:
            if repeated := await self._cache.find(match_id):  # A repeated request needs no room.
                return repeated
            raise no_room
        match = await self._referee.create(match_id, setup)
        await self._listings.caught_up(match_id)
        return match

    async def _change(self, match_id: str, decide: Decide) -> MatchState:
        match = await self._referee.change(match_id, decide)
        await self._listings.caught_up(match_id)
        return match

    async def _read_setup(self, player: str, request: CreateMatchRequest) -> Setup:
        rule_set = await self._catalogue.read_rules(_asked_rules(request))
        if chosen := request.HasField("deal"):
            if request.rated:
                raise BadRequest("A rated match cannot have a chosen deal.")
            deal = await self._catalogue.read_deal(rule_set, request.deal)
        reserved = await self._read_seats(player, rule_set.rules, request)
        may_help = not (request.rated or rule_set.has_secrets)
        return Setup(
            rule_set,
            deal if chosen else random_deal(rule_set),
            read_clock(request.time_control),
            Timeouts.of(self._limits),
            reserved,
            creator=player,
            training=may_help and await self._faces_house_bots(player, reserved),
            rated=request.rated,
            chosen_deal=chosen,
            invitation_code=secrets.token_hex(10) if request.invite_only else "",
            request=hashlib.sha256(request.SerializeToString(deterministic=True)).hexdigest()[:8],
        )

    async def _faces_house_bots(self, player: str, reserved: tuple[str, ...]) -> bool:
        if player not in reserved or "" in reserved:
            return False
        return all([(await self._accounts.recent(n)).house != (n == player) for n in reserved])

    async def _read_seats(
        self, player: str, rules: Rules, request: CreateMatchRequest
    ) -> tuple[str, ...]:
        if not request.seats:
            return (player, *[""] * (rules.seats - 1))
        if len(request.seats) != rules.seats:
            raise BadRequest(
                f"The rules have {rules.seats} seats, but {len(request.seats)} are listed."
            )
        names = []
        for seat in request.seats:
            named = seat.player and await self._accounts.spelling(seat.player)
            names.append(player if seat.creator else named)
        if twice := next((name for name in names if name and names.count(name) > 1), None):
            raise BadRequest(f"The player {twice} cannot have two seats.")
        return tuple(names)


def _asked_rules(request: CreateMatchRequest) -> game_pb2.Rules:
    message = request.rules
    if request.seats and not message.seat_count:
        message = game_pb2.Rules(seat_count=len(request.seats))
        message.MergeFrom(request.rules)
    return message


def _rematch_id(match_id: str, offer: int) -> str:
    return keys.match_id(request_seed("rematch", match_id, str(offer)), beside=match_id)
