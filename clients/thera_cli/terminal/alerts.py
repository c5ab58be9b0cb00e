"""News of a person's matches other than the one in front of them."""

from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, suppress
from typing import NamedTuple

from thera.v1.lobby_pb2 import MatchTurn
from thera.v1.match_pb2 import MATCH_STATUS_ACTIVE, MATCH_STATUS_WAITING, Match
from thera_cli.terminal import joining, wording
from thera_client import Client, TheraError, is_over
from thera_games import endings
from thera_system.text import printable


class Entry(NamedTuple):
    match: Match
    turn: MatchTurn | None
    seat: int | None

    @property
    def is_my_turn(self) -> bool:
        return self.turn is not None and self.turn.to_move == self.seat


class Alert(NamedTuple):
    match: Match
    text: str
    """A sentence without its stop."""
    needs_player: bool = True
    """Whether the person should go to the match."""


async def follow(
    client: Client, shown_match_id: Callable[[], str | None]
) -> AsyncGenerator[tuple[list[Entry], list[Alert]], None]:
    """Stay online, and yield the person's open matches with what is new in them.

    `shown_match_id` names the match in front of the person, which needs no alerts.
    """
    me = (await client.sign_in()).name
    known: dict[str, Entry] | None = None
    async with aclosing(client.watch_turns()) as stream:
        async for pairs in stream:
            entries = {match.id: Entry(match, turn, _seat(match, me)) for match, turn in pairs}
            alerts = [
                alert
                for entry in entries.values()
                for alert in _news(entry, known, me)
                if entry.match.id != shown_match_id()
            ]
            for match_id, entry in (known or {}).items():
                if match_id not in (*entries, shown_match_id()) and entry.seat is not None:
                    alerts += await _ending(client, entry)
            known = entries
            yield list(entries.values()), alerts


def _seat(match: Match, me: str) -> int | None:
    return next((seat for seat, each in enumerate(match.seats) if each.player == me), None)


def _subject(entry: Entry) -> str:
    return f"{wording.game_of(entry.match)}, {' v '.join(wording.names(entry.match))}"


def _news(entry: Entry, known: dict[str, Entry] | None, me: str) -> Iterator[Alert]:
    match, turn, seat = entry
    before = (known or {}).get(match.id)
    was_waiting = before.match.status == MATCH_STATUS_WAITING if before else known is not None
    if joining.is_challenge(match, me):
        if before is None:
            what = "a rematch" if match.rematch_of else wording.game_of(match)
            yield Alert(match, f"{printable(match.creator)} challenges you to {what}")
    elif turn and entry.is_my_turn:
        # A bot can answer so quickly that its turn is never reported.
        if (
            not (before and before.turn and before.is_my_turn)
            or turn.version > before.turn.version + 1
        ):
            left = wording.time_left(turn.left_ms / 1000)
            yield Alert(match, f"Your turn in {_subject(entry)}, with {left} left")
    elif match.status == MATCH_STATUS_ACTIVE and seat is not None and was_waiting:
        yield Alert(match, f"Your match has started: {_subject(entry)}")


async def _ending(client: Client, entry: Entry) -> list[Alert]:
    with suppress(TheraError):
        update = await client.get_match(entry.match.id)
        if is_over(update):
            result = endings.sentence(update.match).removesuffix(".")
            return [Alert(update.match, f"{_subject(entry)}. {result}", needs_player=False)]
    return []
