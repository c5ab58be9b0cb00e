"""A match in words, as a language model is shown it. It holds only what its seat may know."""

from collections.abc import Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from thera.v1.match_pb2 import Update
from thera_client.bot import LocalTurn, PastAction
from thera_client.client import Client
from thera_client.messages import read_rules
from thera_games import boards
from thera_games.game import Game, Rules
from thera_games.registry import find_game

_MOST_TURNS = 100
"""Of a longer match only the last are shown, so that it fits in a model's context."""


@dataclass(frozen=True, slots=True)
class Briefing:
    """`str(briefing)` is all of it, under headings."""

    guide: str
    """The game's rules and notation, and this match's options."""
    board: str
    history: Sequence[str]
    """A line for each turn so far."""
    legal: Sequence[str]
    """Empty unless the seat is to move."""

    def __str__(self) -> str:
        return f"Rules:\n{self.guide}\n\n{self.without_guide()}"

    def without_guide(self) -> str:
        # What changes least comes first, so that a model's server can reuse its work on that.
        parts = ["\n".join(["Actions so far:", *(self.history or ["none"])])]
        parts += [f"Board:\n{self.board}"] if self.board else []
        parts += ["\n".join(["Your legal actions:", *self.legal])] if self.legal else []
        return "\n\n".join(parts)


class ServerBriefings:
    """Briefings on one match, from a server. The game's package need not be installed here."""

    def __init__(self, client: Client, match_id: str) -> None:
        self._client = client
        self._match_id = match_id
        self._guide = ""
        self._past: list[PastAction] = []
        self._version = 0

    async def newest(self) -> tuple[Briefing, Update]:
        """The match as it stands, with the update that the briefing tells of."""
        client = self._client
        update = await client.get_match(self._match_id, notations=True, text=True)
        if not self._guide:
            rules = read_rules(update.match)
            self._guide = _guide(await client.get_game(rules.game), rules)
        await self._catch_up(update.version)
        names = [seat.player for seat in update.match.seats]
        history = _history(self._past, names, update.seat if update.HasField("seat") else None)
        return Briefing(self._guide, update.text, history, update.legal.notations[:]), update

    async def _catch_up(self, version: int) -> None:
        if version < self._version:  # The server's store has lost its newest actions.
            self._past, self._version = [], 0
        if version == self._version:
            return
        past, updates = (
            [*self._past],
            self._client.watch(self._match_id, after_version=self._version),
        )
        async with aclosing(updates):
            async for update in updates:
                event = update.event
                if event.notation or event.secret:
                    past.append(PastAction(event.seat, None if event.secret else event.notation))
                if update.version >= version:
                    break
        self._past, self._version = past, version


def local_briefing(turn: LocalTurn) -> Briefing:
    names = [f"seat {seat}" for seat in range(turn.rules.seats)]
    return Briefing(
        _guide(find_game(turn.rules.game), turn.rules),
        boards.draw(turn.view, names, turn.legal),
        _history(turn.history(), names, turn.seat),
        [str(action) for action in turn.legal],
    )


def _guide(game: Game, rules: Rules) -> str:
    meanings = {option.name: option.description for option in game.options}
    lines = [boards.guide(game) or game.summary, "", f"This match has {rules.seats} seats."]
    for name, value in rules.options:
        lines.append(f"{name}={str(value).lower()}: {meanings.get(name, '')}")
    return "\n".join(lines)


def _history(past: Iterable[PastAction], names: Sequence[str], own: int | None) -> list[str]:
    def who(seat: int) -> str:
        if seat == own:
            return "you"
        return "opponent" if own is not None and len(names) == 2 else names[seat]

    lines = [
        f"{who(seat)}: {'; '.join(each.notation or '(a secret action)' for each in turn)}"
        for seat, turn in groupby(past, itemgetter(0))
    ]
    left_out = len(lines) - _MOST_TURNS
    return [f"(earlier turns left out: {left_out})", *lines[left_out:]] if left_out > 0 else lines
