"""A tournament's set-up, and the matches that follow from it."""

import base64
import hashlib
import json
import secrets
from dataclasses import dataclass, field

from thera.v1 import tournament_pb2 as pb
from thera_contests.pairings import Pairing
from thera_contests.shape import MOST_SEATS, Format, Shape
from thera_games import wire
from thera_games.game import BadRules, Deal, Rules
from thera_games.match_request import Clock
from thera_server.errors import BadRequest
from thera_server.games.catalogue import Catalogue, random_deal
from thera_server.games.rule_sets import RuleSet
from thera_server.limits import Limits
from thera_server.matches.setup import Setup, Timeouts, read_clock
from thera_server.tournaments import terms

FORMATS = {
    pb.TOURNAMENT_FORMAT_ROUND_ROBIN: Format.ROUND_ROBIN,
    pb.TOURNAMENT_FORMAT_SWISS: Format.SWISS,
    pb.TOURNAMENT_FORMAT_KNOCKOUT: Format.KNOCKOUT,
    pb.TOURNAMENT_FORMAT_LEAGUE: Format.LEAGUE,
}
_MOST_ROUNDS, _MOST_MATCHES_PER_PAIR = 100, 1000
_USUAL_FINAL_MATCHES, _MOST_FINAL_MATCHES = 100, 1000
_MATCHES_OF_TEAMS = 6
"""Two with each of the three partners."""
_SHORTEST_FILL_MS = 6000
"""The bots of a node that has died seem to be online for five seconds more."""
_UNTIMED_TURN_MS = 600_000
_HAND_IN_CLOCK = Clock(per_turn_ms=5000)
"""Without a clock, a bot in an endless loop would keep a runner's slot."""


@dataclass(frozen=True, slots=True)
class TournamentSetup:
    message: pb.TournamentSetup
    """With the defaults filled in. It is shared: copy it, and do not change it."""
    rule_set: RuleSet
    """As it was at the creation. Each match gets the game as it is then."""
    organiser: str
    request: str
    """A digest of the request, to tell its repeat from another with the same id."""
    secret: str = field(repr=False)
    """Keeps anyone from working out an opening, or taking a match's id, beforehand."""
    buckets: int
    """The store's number then, so that a match's id stays the same when that grows."""

    @classmethod
    async def read(
        cls, catalogue: Catalogue, organiser: str, request: pb.CreateTournamentRequest, buckets: int
    ) -> "TournamentSetup":
        """What a caller asks for, or a refusal."""
        rule_set = await catalogue.read_rules(request.setup.rules)
        catalogue.check_offered(rule_set)
        digest = hashlib.sha256(request.SerializeToString(deterministic=True)).hexdigest()[:8]
        message = _completed(request.setup, rule_set, catalogue.message(rule_set.rules.game).title)
        return cls(message, rule_set, organiser, digest, secrets.token_hex(16), buckets)

    def pack(self) -> bytes:
        message = base64.b64encode(self.message.SerializeToString()).decode()
        fields = {name: getattr(self, name) for name in _STORED}
        return json.dumps({"setup": message, **fields, **self.rule_set.pack()}).encode()

    @classmethod
    def unpack(cls, data: bytes, rule_set: RuleSet | None = None) -> "TournamentSetup":
        """`rule_set` stands in for the one that is stored."""
        fields = json.loads(data)
        message = stored_message(data)
        message.entries_per_author = message.entries_per_author or 1
        rules = wire.sent_rules(message.rules)
        rule_set = rule_set or RuleSet.unpack(rules.game, rules.seats, dict(rules.options), fields)
        return cls(message, rule_set, *map(fields.get, _STORED))

    @property
    def rules(self) -> Rules:
        return self.rule_set.rules

    @property
    def shape(self) -> Shape:
        teams, message = self.rule_set.teams, self.message
        form, matches = FORMATS[message.format], message.matches_per_pair
        return Shape(form, teams, matches, message.rounds, final_matches=message.final_matches)

    @property
    def has_hand_ins(self) -> bool:
        return self.message.HasField("hand_in")

    @property
    def start_ms(self) -> int | None:
        return terms.start_ms(self.message)

    async def rules_today(self, catalogue: Catalogue) -> RuleSet:
        """Raises `GameError` if this node cannot play the tournament's next match."""
        rule_set = await catalogue.renewed(self.rules)
        if rule_set.teams != self.rule_set.teams:
            raise BadRules(f"The game {self.rules.game} now has other seats or teams.")
        return rule_set

    async def deal(self, catalogue: Catalogue, rule_set: RuleSet, pairing: Pairing) -> Deal:
        """Raises `GameError`."""
        if not self.message.random_openings:
            return random_deal(rule_set)
        rotation = pairing.leg // self.rules.seats
        seed = f"{self.secret} {pairing.round} {pairing.table} {rotation}"
        return await catalogue.opening(
            rule_set, secrets.token_hex() if rule_set.secret_deal else seed
        )

    def of_match(
        self, tournament_id: str, pairing: Pairing, rule_set: RuleSet, deal: Deal, limits: Limits
    ) -> Setup:
        message, usual = self.message, Timeouts.of(limits)
        timeouts = usual._replace(
            fill_ms=max(message.grace_ms, _SHORTEST_FILL_MS),
            idle_ms=min(usual.idle_ms, max(message.grace_ms, _UNTIMED_TURN_MS)),
        )
        return Setup(
            rule_set,
            deal,
            Clock.of(message.time_control),
            timeouts,
            pairing.players,
            creator=self.organiser,
            rated=message.rated,
            tournament=tournament_id,
        )


_STORED = ("organiser", "request", "secret", "buckets")


def stored_message(packed_setup: bytes) -> pb.TournamentSetup:
    return pb.TournamentSetup.FromString(base64.b64decode(json.loads(packed_setup)["setup"]))


def _read_final_matches(asked: pb.TournamentSetup, form: Format) -> int:
    """Also refuses a league whose other terms do not suit one."""
    if form is not Format.LEAGUE:
        if asked.final_matches:
            raise BadRequest("Only a league takes a number of matches for its final.")
        return 0
    if not asked.hand_in.HasField("deadline"):
        raise BadRequest("A league needs a deadline for handing in, at which its final begins.")
    if asked.rated:
        raise BadRequest("A league has ratings of its own, so it cannot be rated on the ladder.")
    if not 0 <= asked.final_matches <= _MOST_FINAL_MATCHES:
        raise BadRequest(f"A league's final has 1 to {_MOST_FINAL_MATCHES} matches an entrant.")
    return asked.final_matches or _USUAL_FINAL_MATCHES


def _completed(asked: pb.TournamentSetup, rule_set: RuleSet, game_title: str) -> pb.TournamentSetup:
    rules, number = rule_set.rules, asked.format or pb.TOURNAMENT_FORMAT_ROUND_ROBIN
    if (form := FORMATS.get(number)) is None:
        raise BadRequest(f"There is no tournament format numbered {number}.")
    teams = len(rule_set.teams)
    if teams < 2 or rules.seats > MOST_SEATS:
        raise BadRequest(f"A tournament's matches need rivals, and at most {MOST_SEATS} seats.")
    if form is Format.KNOCKOUT and rules.seats != 2:
        raise BadRequest("A knockout is for two seats: choose a round robin or a Swiss.")
    if asked.rounds and form is not Format.SWISS:
        raise BadRequest("Only a Swiss takes a number of rounds: set the matches per pair instead.")
    if not 0 <= asked.rounds <= _MOST_ROUNDS:
        raise BadRequest(f"A Swiss has 1 to {_MOST_ROUNDS} rounds.")
    if not 0 <= asked.matches_per_pair <= _MOST_MATCHES_PER_PAIR:
        raise BadRequest(f"A pair plays 1 to {_MOST_MATCHES_PER_PAIR} matches.")
    usual_matches = rules.seats if teams == rules.seats else _MATCHES_OF_TEAMS
    if form is Format.LEAGUE and asked.matches_per_pair not in (0, usual_matches):
        raise BadRequest(
            f"To balance seats and vary rivals, a league plays {usual_matches} matches at each "
            "table: set the matches of its final instead."
        )
    name = "Swiss" if form is Format.SWISS else form.replace("-", " ")
    clock, hand_in = read_clock(asked.time_control), asked.HasField("hand_in")
    return pb.TournamentSetup(
        title=terms.read_title(asked.title) or f"{game_title} {name}",
        rules=rule_set.message,
        time_control=(_HAND_IN_CLOCK if hand_in and not clock.first_ms else clock).to_proto(),
        rated=asked.rated,
        format=number,
        rounds=asked.rounds,
        matches_per_pair=asked.matches_per_pair or usual_matches,
        # From one opening, bots that never vary would repeat a match, and it would count as new.
        random_openings=asked.random_openings or form is Format.LEAGUE,
        final_matches=_read_final_matches(asked, form),
        start_time=(
            terms.read_time(asked.start_time, terms.START) if asked.HasField("start_time") else None
        ),
        grace_ms=terms.read_grace(asked.grace_ms),
        open=asked.open,
        entries_per_author=terms.read_entries_per_author(asked.entries_per_author),
        hand_in=terms.read_hand_in(asked.hand_in) if hand_in else None,
    )
