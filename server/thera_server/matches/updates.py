"""The one way from a table to a client.

Updates travel as serialized bytes, joined from pieces as `thera_games.packing` describes. What all
receivers share is built once, and each receiver's own fields are appended to it.
"""

from functools import cache, lru_cache
from typing import NamedTuple

from thera.v1 import game_pb2
from thera.v1 import match_pb2 as pb
from thera_games import wire
from thera_games.game import Game, Rules, View
from thera_games.memo import Memo
from thera_games.packing import heads, number_key, varint, varints
from thera_games.records import Record, outcome_to_json
from thera_server.matches.log import NO_SEAT, Event
from thera_server.matches.table import ABORTED, ACTED, ACTIVE, FINISHED, WITHDRAWALS, Table

_MATCH_ID, _EVENT = heads(pb.Update.MATCH_ID_FIELD_NUMBER), heads(pb.Update.EVENT_FIELD_NUMBER)
_VIEW, _LEGAL = heads(pb.Update.VIEW_FIELD_NUMBER), heads(pb.Update.LEGAL_FIELD_NUMBER)
_CLOCKS, _MATCH = heads(pb.Update.CLOCKS_MS_FIELD_NUMBER), heads(pb.Update.MATCH_FIELD_NUMBER)
_VERSION, _DUE = map(number_key, (pb.Update.VERSION_FIELD_NUMBER, pb.Update.DUE_MS_FIELD_NUMBER))
_IDS = heads(pb.LegalActions.IDS_FIELD_NUMBER)
_IN_RESPONSE = heads(1)
_SEAT = Memo[int | None, bytes](lambda seat: pb.Update(seat=seat).SerializeToString())
_TO_MOVE = Memo[int | None, bytes](
    lambda seat: pb.Update(status=ACTIVE, to_move=seat).SerializeToString()
)


class Forms(NamedTuple):
    """The forms of the legal actions that a receiver wants beside their ids."""

    notations: bool = False
    actions: bool = False

    @classmethod
    def of(cls, message: pb.LegalForms) -> "Forms":
        return cls(message.notations, message.actions)


def shared_part(table: Table) -> bytes:
    """What every receiver is told of the table's version."""
    game, state, match_id = table.game, table.state, table.id.encode()
    event = _event_fields(game, table.event) + _time_field(table.stamp.wall_ms)
    pieces = [_MATCH_ID[len(match_id)], match_id, _VERSION, varint(table.version)]
    pieces += _EVENT[len(event)], event
    if table.clocks:
        clocks = varints(table.clocks)
        pieces += _CLOCKS[len(clocks)], clocks
    if state is not None and not game.has_secrets:
        pieces.append(_view_part(state.view(None)))
    if state is not None and table.status == ACTIVE:
        pieces += _TO_MOVE[state.to_move], _DUE, varint(table.due_ms)
    else:
        outcome = wire.outcome_to_proto(state.outcome) if state and state.outcome else None
        rest = pb.Update(status=table.status, due_ms=table.due_ms, outcome=outcome)
        pieces.append(rest.SerializeToString())
    if table.reshaped:
        pieces.append(match_part(table))
    return b"".join(pieces)


def own_part(table: Table, seat: int | None, forms: Forms) -> bytes:
    """What one seat, or every spectator, is told besides."""
    state, game, part = table.state, table.game, _SEAT[seat]
    if state is None:
        return part
    if game.has_secrets:
        part += _view_part(state.view(seat))
    if table.status != ACTIVE or state.to_move != seat:
        return part
    ids = varints(state.legal_ids())
    legal = _IDS[len(ids)] + ids
    if forms.notations or forms.actions:
        actions = state.legal_actions()
        legal += pb.LegalActions(
            notations=map(str, actions) if forms.notations else None,
            actions=(wire.action_to_proto(game, a) for a in actions) if forms.actions else None,
        ).SerializeToString()
    return part + _LEGAL[len(legal)] + legal


def match_part(table: Table) -> bytes:
    match = summary(table).SerializeToString()
    return _MATCH[len(match)] + match


def first_part(table: Table, elapsed_ms: int) -> bytes:
    """What a receiver's first update of a match has besides."""
    match = b"" if table.reshaped else match_part(table)
    return match + pb.Update(elapsed_ms=elapsed_ms).SerializeToString()


def framed(update: bytes) -> bytes:
    """An update as field 1 of a response, which is its place in all of them."""
    return _IN_RESPONSE[len(update)] + update


def summary(table: Table) -> pb.Match:
    """The message is shared: copy it, and do not change it."""
    return _summary(table, table.version)


# A change is told to the directory, its caller and each seat, one soon after another.
@lru_cache(maxsize=64)
def _summary(table: Table, version: int) -> pb.Match:
    setup = table.setup
    match = pb.Match(
        id=table.id,
        version=version,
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


def _view_part(view: View) -> bytes:
    packed = wire.pack_view(view)
    return _VIEW[len(packed)] + packed


@lru_cache(maxsize=64)
def _time_field(wall_ms: int) -> bytes:
    """All the events of one commit have the same."""
    event = pb.Event()
    event.time.seconds, millis = divmod(wall_ms, 1000)
    event.time.nanos = millis * 1_000_000
    return event.SerializeToString()


@lru_cache(maxsize=1 << 15)
def _event_fields(game: Game, event: Event) -> bytes:
    """All but its time."""
    message = pb.Event(
        kind=pb.EventKind.ValueType(event.kind),
        seat=None if event.seat == NO_SEAT else event.seat,
        player=event.player,
        notation=_notation(game, event),
    )
    if event.kind == ACTED:
        message.action_id = event.value
        message.action.CopyFrom(wire.action_to_proto(game, game.actions[event.value]))
    return message.SerializeToString()


@cache
def _rules_message(rules: Rules) -> game_pb2.Rules:
    return wire.rules_to_proto(rules)
