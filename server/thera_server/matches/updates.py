"""The one way from a table to a client.

Updates travel as serialized bytes. Protobuf merges messages that are joined end to end, so what all
receivers share is built once, and each receiver's own fields are appended to it.
"""

from functools import cache, lru_cache
from typing import NamedTuple

from thera.v1 import game_pb2
from thera.v1 import match_pb2 as pb
from thera_games import wire
from thera_games.game import Game, Rules
from thera_games.records import Record, outcome_to_json
from thera_server.matches.log import NO_SEAT, Event
from thera_server.matches.table import ABORTED, ACTED, ACTIVE, FINISHED, WITHDRAWALS, Table


class Forms(NamedTuple):
    """The forms of the legal actions that a receiver wants beside their ids."""

    notations: bool = False
    actions: bool = False

    @classmethod
    def of(cls, message: pb.LegalForms) -> "Forms":
        return cls(message.notations, message.actions)


def shared_part(table: Table) -> bytes:
    """What every receiver is told of the table's version."""
    event, state = table.event, table.state
    update = pb.Update.FromString(_event_part(table.game, event))
    update.match_id = table.id
    update.version = table.version
    update.status = table.status
    update.due_ms = table.due_ms
    time = update.event.time
    time.seconds, millis = divmod(table.stamp.wall_ms, 1000)
    time.nanos = millis * 1_000_000
    if table.clocks:
        update.clocks_ms.extend(table.clocks)
    if state is not None:
        if not table.game.has_secrets:
            wire.write_view(state.view(None), update.view)
        if table.status == ACTIVE:
            update.to_move = state.to_move  # type: ignore[assignment]
        elif state.outcome:
            update.outcome.CopyFrom(wire.outcome_to_proto(state.outcome))
    if table.reshaped:
        return update.SerializeToString() + match_part(table)
    return update.SerializeToString()


def own_part(table: Table, seat: int | None, forms: Forms) -> bytes:
    """What one seat, or every spectator, is told besides."""
    state, game = table.state, table.game
    to_move = state is not None and table.status == ACTIVE and state.to_move == seat
    if state is None or not (to_move or game.has_secrets):
        return _seat_part(seat)
    update = pb.Update()
    if game.has_secrets:
        wire.write_view(state.view(seat), update.view)
    if to_move:
        legal = update.legal
        legal.ids.extend(state.legal_ids())
        if forms.notations:
            legal.notations.extend(map(str, state.legal_actions()))
        if forms.actions:
            legal.actions.extend(wire.action_to_proto(game, a) for a in state.legal_actions())
    return _seat_part(seat) + update.SerializeToString()


def match_part(table: Table) -> bytes:
    return pb.Update(match=summary(table)).SerializeToString()


def first_part(table: Table, elapsed_ms: int) -> bytes:
    """What a receiver's first update of a match has besides."""
    match = b"" if table.reshaped else match_part(table)
    return match + pb.Update(elapsed_ms=elapsed_ms).SerializeToString()


def framed(update: bytes) -> bytes:
    """An update as field 1 of a response, which is its place in all of them."""
    size = len(update)
    if size < 1 << 7:
        return b"\n%c%b" % (size, update)
    if size < 1 << 14:
        return b"\n%c%c%b" % (size & 127 | 128, size >> 7, update)
    return b"\n%c%c%c%b" % (size & 127 | 128, size >> 7 & 127 | 128, size >> 14, update)


def summary(table: Table) -> pb.Match:
    setup = table.setup
    match = pb.Match(
        id=table.id,
        version=table.version,
        status=table.status,
        rules=_rules_message(setup.rules),
        rated=setup.rated,
        invite_only=bool(setup.invitation_code),
        chosen_deal=setup.chosen_deal,
        creator=setup.creator,
        rematch_of=setup.rematch_of,
    )
    for player, reserved in zip(table.players, setup.reserved, strict=True):
        match.seats.add(player=player, reserved_for=reserved)
    if setup.clock.first_ms:
        control = match.time_control
        control.base_ms, control.increment_ms, control.per_turn_ms = setup.clock
    match.create_time.FromMilliseconds(table.created_ms)
    if table.over:
        match.end_time.FromMilliseconds(table.stamp.wall_ms)
    if table.status == ABORTED:
        match.abort_reason = pb.AbortReason.ValueType(table.event.value)
    elif table.state and table.state.outcome:
        match.outcome.CopyFrom(wire.outcome_to_proto(table.state.outcome))
    return match


def record(table: Table) -> Record:
    """Holds the deal: the caller decides whether it may be shown yet."""
    setup, state, match = table.setup, table.state, summary(table)
    played = [(text, stamp) for e, stamp in table.events() if (text := _notation(table.game, e))]
    outcome = state.outcome if state and table.status == FINISHED else None
    extra = {
        "id": table.id,
        "players": list(table.players),
        "outcome": outcome_to_json(outcome) if outcome else None,
        "rated": setup.rated,
        "clock": setup.clock._asdict() if setup.clock.first_ms else None,
        "created": match.create_time.ToJsonString(),
        "times_ms": [stamp.wall_ms - table.created_ms for _, stamp in played],
    }
    if table.status == ABORTED:
        extra["aborted"] = abort_reason(table)
    return Record(setup.rules, setup.deal, tuple(text for text, _ in played), extra)


def abort_reason(table: Table) -> str:
    reason = pb.AbortReason.ValueType(table.event.value)
    return pb.AbortReason.Name(reason).removeprefix("ABORT_REASON_").lower()


def _notation(game: Game, event: Event) -> str:
    if event.kind == ACTED:
        return str(game.actions[event.value])
    return f"{WITHDRAWALS[event.kind]}:{event.seat}" if event.kind in WITHDRAWALS else ""


@lru_cache(maxsize=1 << 15)
def _event_part(game: Game, event: Event) -> bytes:
    message = pb.Event(
        kind=pb.EventKind.ValueType(event.kind),
        seat=None if event.seat == NO_SEAT else event.seat,
        player=event.player,
        notation=_notation(game, event),
    )
    if event.kind == ACTED:
        message.action_id = event.value
        message.action.CopyFrom(wire.action_to_proto(game, game.actions[event.value]))
    return pb.Update(event=message).SerializeToString()


@cache
def _seat_part(seat: int | None) -> bytes:
    return pb.Update(seat=seat).SerializeToString()


@cache
def _rules_message(rules: Rules) -> game_pb2.Rules:
    return wire.rules_to_proto(rules)
