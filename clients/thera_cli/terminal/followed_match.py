"""A match as one person follows it, from a seat or as a spectator."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from typing import Self

from thera.v1 import game_pb2
from thera.v1.match_pb2 import EVENT_KIND_ACTED, MATCH_STATUS_WAITING, Event, RatingChange, Update
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, tournament_match, wording
from thera_cli.terminal.tournament_match import TournamentMatch
from thera_client import Client, TheraError, is_over, read_rules, read_view
from thera_client.connection.addresses import DEFAULT_SERVER
from thera_games import boards
from thera_games.game import Action, BadRules, Game, View
from thera_games.generic import GenericView
from thera_games.generic.described import DescribedGame
from thera_games.generic.wire import CODEC
from thera_games.text import listed
from thera_system.text import printable

ACTION_LOST = "ACTION_LOST"

_ABSENCE_SECONDS = 2
"""How long invited players may take to sit down before it is explained, and how often again."""
_MOST_ONLINE = 1000
_ECHO_SECONDS = 1
"""How long an action's update may take before the server is asked whether it has the action."""


class FollowedMatch:
    def __init__(
        self,
        client: Client,
        access: MatchAccess,
        first: Update,
        game: Game,
        tournament: TournamentMatch | None,
    ) -> None:
        self.client = client
        self.access = access
        self.match = first.match
        self.rules = read_rules(first.match)
        self.game = game
        self.tournament = tournament
        self.rating_changes: Sequence[RatingChange] = ()
        self.went_back = False
        """Whether the last update undid others, which the server's store has lost."""
        self.consequences: list[str] = []
        """What the rules did by themselves after the last action, in sentences."""
        self.why_no_view = wording.why_no_view(first)
        """Why some positions cannot be shown, once an update has said so."""
        self._answered = 0
        self._updated = asyncio.Event()
        self._absences: dict[str, str] = {}
        self._take(first)

    @classmethod
    async def open(cls, client: Client, access: MatchAccess) -> Self:
        first = await client.get_match(access.match_id, code=access.code, actions=True)
        if first.match.invite_only and first.status == MATCH_STATUS_WAITING and not access.code:
            access = MatchAccess(access.match_id, await client.get_invitation_code(access.match_id))
        game = await _game_of(client, first.match.rules)
        return cls(client, access, first, game, await TournamentMatch.read(client, first.match))

    def _take(self, update: Update) -> None:
        self.update = update
        self._updated.set()
        self._happened = time.monotonic() - update.elapsed_ms / 1000
        if update.HasField("match"):
            self.match = update.match
        self.names = wording.names(self.match)
        self.seat = update.seat if update.HasField("seat") else None
        self.to_move = update.to_move if update.HasField("to_move") else None
        self.view: View | None = read_view(update, self.rules) if update.HasField("view") else None

    async def updates(self, *, with_past: bool = False) -> AsyncGenerator[Update, None]:
        """Yields each new update after applying it. `with_past` first yields the earlier ones."""
        # The present update is asked for again, which shows whether the store has lost it.
        after = before = 0 if with_past else self.update.version - 1
        stream = self.client.watch(
            self.match.id,
            after_version=after,
            code=self.access.code,
            actions=self.match.rules.HasField("generic"),
        )
        async with aclosing(stream):
            async for update in stream:
                self.went_back, before = update.version <= before, update.version
                if self.went_back:
                    self._answered = 0
                self.why_no_view = self.why_no_view or wording.why_no_view(update)
                self.consequences = []
                if self.went_back or update.version > self.update.version:
                    old = self.view
                    self._take(update)
                    acted = update.event.kind == EVENT_KIND_ACTED and not self.went_back
                    if old and self.view and acted:
                        self.consequences = boards.consequences(old, self.view, self.names)
                elif not with_past:
                    continue
                yield update

    @property
    def has_board(self) -> bool:
        return self.view is not None and not self.update.why_no_view

    def board(self) -> str:
        """The position in plain text. Empty if there is none to show."""
        return (
            boards.draw(self.view, self.names, self.legal) if self.view and self.has_board else ""
        )

    @property
    def is_waiting(self) -> bool:
        return self.update.status == MATCH_STATUS_WAITING

    @property
    def absences(self) -> list[str]:
        """Why invited players have not sat down, so far as `explain_absences` has found out."""
        return [text for name in self._invited() if (text := self._absences.get(name))]

    def _invited(self) -> list[str]:
        seats = self.match.seats if self.is_waiting else ()
        return [seat.reserved_for for seat in seats if seat.reserved_for and not seat.player]

    async def explain_absences(self, tell: Callable[[str], object]) -> None:
        """Until the match starts, keep `absences` up to date, and tell each that is new."""
        while self.is_waiting:
            await asyncio.sleep(_ABSENCE_SECONDS)
            if not self._invited():
                continue
            with suppress(TheraError):  # Whoever follows the updates reports it.
                listed = self.client.list_online_players(limit=_MOST_ONLINE)
                online = {each.player.name: each async for each in listed}
                before = self.absences
                self._absences = {
                    name: wording.absence(name, online.get(name))
                    for name in self._invited()
                    if name in online or len(online) < _MOST_ONLINE
                }
                for text in self.absences:
                    if text not in before:
                        tell(text)

    @property
    def is_over(self) -> bool:
        return is_over(self.update)

    async def learn_result(self) -> None:
        """For a match that is over: what it did to ratings, and what its tournament made of it."""
        if self.tournament:
            self.tournament = await self.tournament.with_verdict(self.client, self.match)
        if self.match.rated and self.match.HasField("outcome"):
            with suppress(TheraError):
                last = await self.client.get_match(self.match.id, code=self.access.code, text=True)
                self.rating_changes = last.ending.rating_changes

    def result(self) -> str:
        return tournament_match.result(self.match, self.tournament)

    @property
    def has_result(self) -> bool:
        """Whether someone won or drew, if only by a forfeit."""
        return self.match.HasField("outcome") or bool(
            self.tournament and self.tournament.is_decided
        )

    def cost_of_resigning(self) -> str:
        """Sentences, each after a space, on what is lost beyond the match itself."""
        partners = wording.partners(self.match, self.seat)
        loss = f" Your partner {listed(partners)} loses too." if partners else ""
        return loss + (
            f" It counts as a loss in {self.tournament.title}." if self.tournament else ""
        )

    async def leave_before_start(self) -> bool:
        """Whether the seat was given up. In a tournament that would forfeit, so it is kept."""
        may_leave = self.is_waiting and not self.tournament
        return may_leave and await joining.leave_before_start(self.client, self.match.id)

    @property
    def is_out(self) -> bool:
        """Whether an added game says that the others play on without this seat."""
        return self.seat in self.update.picture.out

    @property
    def is_my_turn(self) -> bool:
        return self.update.HasField("legal") and self.update.version > self._answered

    @property
    def legal(self) -> Sequence[Action]:
        if not self.is_my_turn:
            return []
        if isinstance(self.view, GenericView):
            return self.view.legal
        return [self.game.action(each) for each in self.update.legal.ids]

    def action_of(self, event: Event) -> Action | None:
        """None if it is no action, or a secret one."""
        if event.action.HasField("generic"):
            return CODEC.read_action(event.action.generic)
        known = event.HasField("action_id") and not self.game.is_generic
        return self.game.action(event.action_id) if known else None

    def clocks(self) -> list[str]:
        """Each seat's time left now. Empty if the match is untimed."""
        running = time.monotonic() - self._happened
        return [
            wording.time_left(ms / 1000 - (running if seat == self.to_move else 0))
            for seat, ms in enumerate(self.update.clocks_ms)
        ]

    def deadline(self) -> str:
        """The limit that can end the match, unless the clocks show it."""
        seconds = self.update.due_ms / 1000 - (time.monotonic() - self._happened)
        left = wording.time_left(seconds)
        if self.is_over:
            return ""
        if wording.notation(self.update.event) or self.update.event.back_to_version:
            return "" if self.update.clocks_ms else f"This turn may take {left} more."
        if not self.tournament:
            return f"Aborted in {left} if {'not full' if self.is_waiting else 'nobody acts'}."
        if self.is_my_turn:
            return f"Act within {left}, or forfeit."
        late = self._invited() if self.to_move is None else [self.names[self.to_move]]
        return printable(f"{listed(late)} {'forfeits' if len(late) == 1 else 'forfeit'} in {left}.")

    async def act(self, action: Action) -> None:
        before, self._answered = self._answered, self.update.version
        try:
            await self.client.act(self.match.id, self.update.version, action)
        except BaseException:
            self._answered = before
            raise

    async def confirm_action(self) -> None:
        """Waits for the update that an action made, which `updates` must be yielding meanwhile.

        A failover can lose the action before that update has come. The stream then has nothing
        to say, so this gives the turn back, and raises a `TheraError`.
        """
        while self.update.version == (version := self._answered):
            self._updated.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._updated.wait(), _ECHO_SECONDS)
                return
            if await self._stored_version() == version == self.update.version:
                self._answered = 0
                raise TheraError(ACTION_LOST, "The server lost that action: it is your turn again.")

    async def _stored_version(self) -> int | None:
        with suppress(TheraError):  # Whoever follows the updates reports it.
            return (await self.client.get_match(self.match.id, code=self.access.code)).version
        return None

    async def take_back(self) -> int:
        """The version that this made."""
        return await self.client.take_back(self.match.id, self.update.version)

    async def hint(self) -> str:
        """Empty if the person has acted meanwhile, or the match has moved on."""
        hint = await self.client.hint(self.match.id)
        is_current = self.is_my_turn and hint.version == self.update.version
        return printable(hint.notation) if is_current else ""

    def heading(self) -> str:
        terms = f"{wording.rule_set(self.rules, self.game)}, {wording.terms(self.match)}"
        return f"{self.tournament.name}: {terms}" if self.tournament else terms

    def invitation(self) -> str | None:
        """What someone else types to take an open seat, if there is one."""
        if all(seat.player or seat.reserved_for for seat in self.match.seats):
            return None
        code = f" --code={self.access.code}" if self.access.code else ""
        server = f" --server {self.client.server}" if self.client.server != DEFAULT_SERVER else ""
        return printable(f"thera join {self.match.id}{code}{server}")


async def _game_of(client: Client, rules: game_pb2.Rules) -> Game:
    """The server's game, without the guide and options of another version than the match's."""
    if not rules.HasField("generic"):
        return await client.get_game(rules.game)
    bare = game_pb2.Game(
        name=rules.game,
        title=rules.game,
        seat_counts=[rules.seat_count],
        guide="The server no longer has the rules of this match.",
    )
    with suppress(BadRules):  # The host may have removed the game.
        game = await client.get_game(rules.game)
        if rules.game_version in (0, game.version):
            return game
        bare.title, bare.version = game.title, game.version
    return DescribedGame(bare)
