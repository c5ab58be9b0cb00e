"""A person's own matches as they stand, and which of them need the person now."""

import math
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from thera.v1.lobby_pb2 import MatchTurn
from thera.v1.match_pb2 import Match
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, tournament_match, wording
from thera_cli.terminal.tournament_match import TournamentMatch
from thera_client import Client, TheraError, is_over
from thera_games.game import Game, GameError
from thera_games.text import listed
from thera_system.text import printable

_CHALLENGE_SECONDS = 120
"""A challenge counts as more pressing than a turn for which more time is left than this."""
_RESULT_SECONDS = 15


@dataclass(frozen=True, slots=True)
class OwnMatch:
    match: Match
    me: str
    tournament: TournamentMatch | None = None
    turn: MatchTurn | None = None
    due: float = math.inf
    """When the turn or the tournament's call runs out, by `time.monotonic`."""
    added_game: Game | None = None
    """The server's description, which has the game's title and its default options."""

    @classmethod
    async def read(cls, client: Client, match: Match, me: str) -> "OwnMatch":
        if not (match.tournament_id and me in _players(match)):
            with suppress(GameError):  # The host may have removed the game.
                if match.rules.HasField("generic"):
                    return cls(match, me, added_game=await client.get_game(match.rules.game))
            return cls(match, me)
        update = await client.get_match(match.id)
        due = time.monotonic() + (update.due_ms - update.elapsed_ms) / 1000
        return cls(match, me, await TournamentMatch.read(client, match), due=due)

    @property
    def access(self) -> MatchAccess:
        return MatchAccess(self.match.id)

    @property
    def is_challenge(self) -> bool:
        return joining.is_challenge(self.match, self.me)

    @property
    def is_my_turn(self) -> bool:
        return self.turn is not None and self.match.seats[self.turn.to_move].player == self.me

    @property
    def is_seated(self) -> bool:
        return any(seat.player == self.me for seat in self.match.seats)

    @property
    def seconds_left(self) -> float:
        return self.due - time.monotonic()

    @property
    def rule_set(self) -> str:
        return wording.game_of(self.match, self.added_game)

    @property
    def subject(self) -> str:
        what = self.tournament.name if self.tournament else self.rule_set
        players = (printable(name) or "(open)" for name in _players(self.match))
        return f"{what}: {' v '.join(players)}"

    @property
    def request(self) -> str:
        """What is asked of the person, with the most pressing words first. Empty if nothing is."""
        match = self.match
        if self.is_my_turn:
            return f"Your turn, with {wording.time_left(self.seconds_left)} left. {self.subject}."
        if not self.is_challenge:
            return ""
        if self.tournament:
            rivals = listed([printable(name) for name in _players(match) if name != self.me])
            left = wording.time_left(self.seconds_left)
            return f"Play {rivals} within {left}, or forfeit. {self.tournament.name}."
        what = "a rematch" if match.rematch_of else self.rule_set
        return f"{printable(match.creator)} challenges you to {what}."


class Alert(NamedTuple):
    key: tuple[str, int]
    """It stays the same for as long as the alert has the same cause."""
    text: str
    waiting: OwnMatch | None
    """The match that the person should go to. None if the alert gives a result."""


class OwnMatches:
    def __init__(self, client: Client, shown_match_id: Callable[[], str | None]) -> None:
        """`shown_match_id` names the match in front of the person, which speaks for itself."""
        self._client = client
        self._shown_match_id = shown_match_id
        self._results: list[tuple[float, Alert]] = []
        self.by_id: dict[str, OwnMatch] = {}
        """The matches that are not over, and that the person made, sits in or is asked to."""

    async def follow(self) -> AsyncGenerator[None, None]:
        """Stays online, and yields after each change."""
        me = (await self._client.sign_in()).name
        async with aclosing(self._client.watch_turns()) as stream:
            async for pairs in stream:
                before, shown = self.by_id, self._shown_match_id()
                self.by_id = {
                    match.id: await self._brought_up_to_date(match, turn, me)
                    for match, turn in pairs
                    if not match.tournament_id or me in _players(match)
                }
                yield
                for match_id in before.keys() - self.by_id.keys() - {shown}:
                    if before[match_id].is_seated or before[match_id].tournament:
                        await self._note_result(before[match_id])
                        yield

    def alerts(self) -> list[Alert]:
        """What needs the person now, the most pressing first, and then the newest results."""
        waiting = sorted((each for each in self.by_id.values() if each.request), key=_urgency)
        alerts = [
            Alert((each.match.id, each.turn.version if each.turn else 0), each.request, each)
            for each in waiting
        ]
        self._results = [each for each in self._results if each[0] > time.monotonic()]
        alerts += [alert for _, alert in reversed(self._results)]
        return [alert for alert in alerts if alert.key[0] != self._shown_match_id()]

    def forget_results(self) -> None:
        self._results = []

    def rematch_offer(self, match_id: str) -> OwnMatch | None:
        offers = (each for each in self.by_id.values() if each.match.rematch_of == match_id)
        return next((each for each in offers if each.is_challenge), None)

    async def _brought_up_to_date(self, match: Match, turn: MatchTurn | None, me: str) -> OwnMatch:
        own = self.by_id.get(match.id)
        if own is None or (match.tournament_id and not own.tournament):
            own = OwnMatch(match, me)
            with suppress(TheraError):  # It is then tried again at the next change.
                own = await OwnMatch.read(self._client, match, me)
        if turn and turn is not own.turn:
            own = replace(own, turn=turn, due=time.monotonic() + turn.left_ms / 1000)
        return replace(own, match=match)

    async def _note_result(self, own: OwnMatch) -> None:
        with suppress(TheraError):
            update = await self._client.get_match(own.match.id)
            if is_over(update):
                match, judged = update.match, own.tournament
                judged = judged and await judged.with_verdict(self._client, match)
                text = f"{tournament_match.result(match, judged)} {own.subject}."
                alert = Alert((match.id, -1), text, None)
                self._results.append((time.monotonic() + _RESULT_SECONDS, alert))


def _players(match: Match) -> list[str]:
    return [seat.player or seat.reserved_for for seat in match.seats]


def _urgency(own: OwnMatch) -> tuple[bool, float]:
    return not own.tournament, own.seconds_left if own.due < math.inf else _CHALLENGE_SECONDS
