"""A record as the page wants it: the protocol's updates in JSON, and what only a record knows."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from google.protobuf.json_format import MessageToDict

from thera.v1 import match_pb2 as pb
from thera_cli.commands.records.viewer.collection import Entry
from thera_client.thoughts import withdrawn_seat
from thera_games import wire
from thera_games.game import Game, State
from thera_games.generic.state import GenericState
from thera_games.generic.wire import pack_picture
from thera_games.registry import find_game
from thera_games.text import squeeze
from thera_system.text import printable


def summary(entry: Entry) -> dict[str, Any]:
    """Its row in the list."""
    details = entry.details
    return {
        "number": entry.number,
        "title": entry.title,
        "names": details.names,
        "labels": details.labels,
        "actions": len(details.record.actions),
        "standing": entry.standing,
        "unplayable": entry.why_unplayable,
        "losers": entry.losing_seats,
        "faults": [asdict(fault) for fault in details.faults],
    }


def as_recorded(entry: Entry) -> dict[str, Any]:
    """All that can be shown of a record that cannot be stepped through."""
    details = entry.details
    played = [
        {"action": printable(action), "note": details.note(at), "ms": details.milliseconds(at)}
        for at, action in enumerate(details.record.actions)
    ]
    return summary(entry) | {"played": played, "lastPosition": "\n".join(details.last_position)}


def in_full(entry: Entry, seat: int | None, loser: str | None) -> dict[str, Any]:
    """Through one seat's eyes, or a spectator's. Position N, after N actions, is version N + 1."""
    details, record = entry.details, entry.details.record
    game, states = find_game(record.rules.game), list(record.states())
    events = [pb.Event(kind=pb.EVENT_KIND_JOINED)]
    events += [
        _event(game, text, *change, seat)
        for text, change in zip(record.actions, pairwise(states), strict=True)
    ]
    updates = [
        _update(version, event, state, seat)
        for version, (event, state) in enumerate(zip(events, states, strict=True), 1)
    ]
    _conclude(updates[-1], entry, game)
    _stamp(updates, [details.milliseconds(index) for index in range(len(record.actions))])
    turns = [
        {
            "note": details.note(at),
            "ms": details.milliseconds(at),
            "command": None if state.to_move is None else entry.repeat(at, state.to_move),
        }
        for at, state in enumerate(states)
    ]
    changes = [_take_changes(*pair) for pair in reversed(list(pairwise(updates)))]
    return summary(entry) | {
        "game": MessageToDict(wire.game_to_proto(game)),
        "updates": [MessageToDict(update) for update in updates],
        "pictureChanges": [{}, *reversed(changes)],
        "turns": turns,
        "begin": entry.turning_point(loser),
    }


def _event(game: Game, text: str, before: State, after: State, viewer: int | None) -> pb.Event:
    if (out := withdrawn_seat(entry := squeeze(text))) is not None:
        kind = pb.EVENT_KIND_RESIGNED if entry.startswith("resign") else pb.EVENT_KIND_TIMED_OUT
        return pb.Event(kind=kind, seat=out, notation=entry)
    seat = before.to_move
    action = before.view(seat).parse(text)
    if isinstance(after, GenericState) and viewer != seat and after.is_secret(action.id, viewer):
        return pb.Event(kind=pb.EVENT_KIND_ACTED, seat=seat, secret=True)
    message = wire.action_to_proto(game, action)
    return pb.Event(kind=pb.EVENT_KIND_ACTED, seat=seat, notation=str(action), action=message)


def _update(version: int, event: pb.Event, state: State, seat: int | None) -> pb.Update:
    update = pb.Update(
        version=version,
        event=event,
        status=pb.MATCH_STATUS_FINISHED if state.outcome else pb.MATCH_STATUS_ACTIVE,
        seat=seat,
        to_move=state.to_move,
        outcome=wire.outcome_to_proto(state.outcome) if state.outcome else None,
    )
    if not isinstance(state, GenericState):
        update.view.ParseFromString(wire.pack_view(state.view(seat)))
    else:  # The page draws such a game from its picture alone.
        update.view.generic.SetInParent()
        update.picture.ParseFromString(pack_picture(state.game.draw(state.view(seat))))
    return update


def _take_changes(before: pb.Update, after: pb.Update) -> dict[str, dict[int, Any]]:
    """Takes each list out of the later picture, and returns the items that differ, by index.

    A large board is nearly the same from one position to the next. A list that has grown or shrunk
    stays in the picture.
    """
    changes = {}
    for field, items in after.picture.ListFields():
        earlier = getattr(before.picture, field.name)
        if field.is_repeated and field.message_type and len(earlier) == len(items):
            pairs = enumerate(zip(earlier, items, strict=True))
            changes[field.json_name] = {n: MessageToDict(b) for n, (a, b) in pairs if a != b}
            del items[:]
    return changes


def _conclude(last: pb.Update, entry: Entry, game: Game) -> None:
    rules, match = entry.details.record.rules, last.match
    if entry.details.aborted:
        last.ClearField("to_move")
        last.status = pb.MATCH_STATUS_ABORTED
    match.status, match.version = last.status, last.version
    match.rules.CopyFrom(wire.rules_to_proto(rules))
    match.seats.extend(pb.Seat(player=name) for name in entry.details.labels)
    if len(teams := game.teams(rules)) < rules.seats:
        for number, team in enumerate(teams):
            for seat in team:
                match.seats[seat].team = number
    if last.HasField("outcome"):
        match.outcome.CopyFrom(last.outcome)


def _stamp(updates: Sequence[pb.Update], times: Sequence[float | None]) -> None:
    """The page takes an action's time from the stamps around it."""
    now = 0
    for (before, after), taken in zip(pairwise(updates), times, strict=True):
        if taken is not None:
            before.event.time.FromMilliseconds(now)
            now += round(min(taken, 10**9))
            after.event.time.FromMilliseconds(now)
