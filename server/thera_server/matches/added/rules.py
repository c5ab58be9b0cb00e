"""Asks an added game's process about a match: to make a move in it, or to show a position.

Each call raises `RulesChanged` if this node does not have the rules that the match began with, and
`GameFault` if the game's code fails.
"""

from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from typing import Any

from thera.v1 import match_pb2 as pb
from thera_games.game import GameFault, IllegalAction, UnreadableAction
from thera_server.games.added_game import AddedGame
from thera_server.games.catalogue import Catalogue
from thera_server.games.messages import NO_PICTURE, Move, Origin, PlaceUnknown, RulesChanged, Scene
from thera_server.games.process import GameProcess
from thera_server.games.rule_sets import RuleSet
from thera_server.matches.added.pauses import Pauses
from thera_server.matches.added.seals import pack_seal
from thera_server.matches.added.state import AddedState, viewer_of
from thera_server.matches.log_format import Event, Facts, read_line_of_play
from thera_server.matches.setup import Setup
from thera_server.matches.state import MatchState


class AddedRules:
    def __init__(self, catalogue: Catalogue, pauses: Pauses) -> None:
        self._catalogue = catalogue
        self.pauses = pauses

    async def game_of(self, rule_set: RuleSet, *, exact: bool = True) -> AddedGame:
        """Unless `exact`, its code may have changed: a replay then compares each position."""
        rules = rule_set.rules
        game = self._catalogue.added.get(rules.game) or await self._catalogue.find(rules.game)
        if game is None:
            raise RulesChanged(f"This server lacks the game {rules.game}, or cannot load it.")
        if game.message.version != rules.version:
            raise RulesChanged(
                f"The match began with version {rules.version} of {rules.game}, and this server has"
                f" version {game.message.version}."
            )
        if exact and game.digest != rules.digest:
            raise RulesChanged(f"The code of {rules.game} has changed since the match began.")
        return game

    async def is_for_another_node(self, rule_set: RuleSet) -> bool:
        """Whether this node lacks these rules, and one that is alive has them."""
        catalogue, edition = self._catalogue, rule_set.edition
        return edition not in catalogue.editions() and await catalogue.is_elsewhere(edition)

    async def judge(self, match: MatchState, event: Event) -> tuple[Event, Scene]:
        """The event with its facts, and the scene after it. The rules may refuse it."""
        state = match.state
        assert state is None or isinstance(state, AddedState)
        # A time-out is judged after the deadline, when there is no clock left to stop.
        if state is None or event.kind == pb.EVENT_KIND_TIMED_OUT:
            return await self._judge(match, state, event)
        start, excused = self.pauses.begin(match, state), True
        try:
            return await self._judge(match, state, event)
        except (IllegalAction, UnreadableAction):
            excused = False
            raise
        finally:
            self.pauses.end(state, start, excused=excused)

    async def _judge(
        self, match: MatchState, state: AddedState | None, event: Event
    ) -> tuple[Event, Scene]:
        log, process = match.log, (await self.game_of(match.setup.rule_set)).playing
        position = AddedPosition(process, match.id, match.setup, log, state)
        choice = event.value if event.typed is None else event.typed
        answer, scene = await position.ask("step", event.kind, event.seat, choice)
        action_id, notation, to_move, check, outcome = answer
        value = action_id if event.kind == pb.EVENT_KIND_ACTED else event.value
        seal = b""
        if outcome:
            position.add((event.kind, event.seat, value, check))
            seal = await position.seal(outcome, Scene(*scene), draws=not state or state.draws)
        facts = Facts(to_move, check, notation.decode(), 0, seal)
        return Event(event.kind, event.seat, value, event.player, facts), Scene(*scene)

    async def show(
        self, match: MatchState, seat: int | None, *, picture: bool, typed: bool, live: bool
    ) -> None:
        """Have the match's state hold its scene and, if asked, a seat's picture and typed actions.

        A position is `live` if it is the present one of a match under way.
        """
        state, log = match.state, match.log
        assert isinstance(state, AddedState)
        game = await self.game_of(match.setup.rule_set, exact=live)
        process = game.playing if live else game.retelling
        position = AddedPosition(process, match.id, match.setup, log, state, exact=live)
        if state.draws and (picture or typed):
            try:
                scene, pictures, actions = await position.ask("show", [seat] * picture, typed)
            except GameFault:
                state.draws = False  # It may be only the drawing that fails.
            else:
                state.scene = Scene(*scene)
                state.pictures.update(zip([viewer_of(seat)], pictures, strict=False))
                state.typed_legal = actions if typed else state.typed_legal
                return
        if state.scene is None:
            state.scene = Scene(*(await position.ask("show", (), False))[0])
        if picture:
            state.pictures.setdefault(viewer_of(seat), NO_PICTURE)
        if typed and state.typed_legal is None:
            state.typed_legal = b""


@dataclass(eq=False)
class AddedPosition:
    """A position of a match, to ask a process about. It sends the whole match only if need be."""

    _process: GameProcess
    _match_id: str
    _setup: Setup
    _log: bytes
    state: InitVar[AddedState | None]
    exact: bool = True

    def __post_init__(self, state: AddedState | None) -> None:
        self._count, self._last_moves = (state.count, state.last_moves) if state else (0, ())
        self._unlogged: tuple[Move, ...] = ()

    def add(self, *moves: Move) -> None:
        """Go on to the position after moves that the log does not have."""
        self._count += len(moves)
        self._last_moves += moves
        self._unlogged += moves

    async def ask(self, job: str, *arguments: object) -> Any:
        match_id, game = self._match_id, self._setup.rules.game
        if self._count:
            place = match_id, self._count, self._last_moves, None
            try:
                return await self._process.ask(job, game, place, *arguments, match_id=match_id)
            except PlaceUnknown:
                pass
        events = (entry.event for entry in read_line_of_play(self._log)) if self._log else ()
        moves = (*((*e[:3], e.facts.check) for e in events if e.facts), *self._unlogged)
        whole = match_id, self._count, moves, origin_of(self._setup, exact=self.exact)
        return await self._process.ask(job, game, whole, *arguments, match_id=match_id)

    async def seal(self, outcome: bytes, scene: Scene | None, *, draws: bool = True) -> bytes:
        """A result stands even if its position cannot be drawn."""
        seats = [None, *range(self._setup.rules.seats)]
        pictures: Sequence[bytes] = [NO_PICTURE] * len(seats)
        try:
            if draws:
                shown, pictures, _ = await self.ask("show", seats, False)
                scene = Scene(*shown)
        except (GameFault, RulesChanged):
            pass
        return pack_seal(outcome, scene, pictures)


def origin_of(setup: Setup, *, exact: bool) -> Origin:
    rules = setup.rules
    return rules.version, rules.digest * exact, rules.seats, rules.options, setup.deal
