"""The one way from a match's state to a client.

Updates travel as serialized bytes, joined from pieces as `thera_games.packing` describes. What all
receivers share is built once, and each receiver's own fields are appended to it.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple, cast

from google.protobuf.timestamp_pb2 import Timestamp

from thera.v1 import game_pb2
from thera.v1 import match_pb2 as pb
from thera_games import wire
from thera_games.game import Game, Rules
from thera_games.generic import GenericState
from thera_games.memo import Memo
from thera_games.packing import heads, number_key, varint, varints
from thera_games.records import Record, outcome_to_json
from thera_server.matches import generic_updates
from thera_server.matches.log_format import NO_SEAT, Event, read_timeline
from thera_server.matches.state import ABORTED, ACTED, ACTIVE, FINISHED, WITHDRAWALS, MatchState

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
    """The forms of the legal actions that a receiver wants beside their ids, and the picture."""

    notations: bool = False
    actions: bool = False
    picture: bool = True

    @classmethod
    def of(cls, message: pb.LegalForms) -> "Forms":
        return cls(message.notations, message.actions)


def shared_part(match: MatchState) -> bytes:
    """What every receiver is told of the match's version."""
    game, state, match_id = match.game, match.state, match.id.encode()
    pieces = [_MATCH_ID[len(match_id)], match_id, _VERSION, varint(match.version)]
    if not match.generic:
        event = _event_fields(game, match.event) + _time_field(match.stamp.wall_ms)
        pieces += _EVENT[len(event)], event
        if state is not None and not game.has_secrets:
            view = wire.pack_view(state.view(None))
            pieces += _VIEW[len(view)], view
    if match.clocks:
        clocks = varints(match.clocks)
        pieces += _CLOCKS[len(clocks)], clocks
    if state is not None and match.status == ACTIVE:
        pieces += _TO_MOVE[state.to_move], _DUE, varint(match.due_ms)
    else:
        outcome = wire.outcome_to_proto(state.outcome) if state and state.outcome else None
        rest = pb.Update(status=match.status, due_ms=match.due_ms, outcome=outcome)
        pieces.append(rest.SerializeToString())
    if match.summary_changed:
        pieces.append(match_part(match))
    return b"".join(pieces)


def own_part(match: MatchState, seat: int | None, forms: Forms) -> bytes:
    """What one seat, or every spectator, is told besides."""
    state, game, part = match.state, match.game, _SEAT[seat]
    if match.generic:
        return part + _generic_part(match, seat, forms)
    if state is None:
        return part
    if game.has_secrets:
        view = wire.pack_view(state.view(seat))
        part += _VIEW[len(view)] + view
    if match.status != ACTIVE or state.to_move != seat:
        return part
    ids = wire.pack_legal_ids(game, state)
    legal = _IDS[len(ids)] + ids
    if forms.notations or forms.actions:
        actions = state.legal_actions()
        legal += pb.LegalActions(
            notations=map(str, actions) if forms.notations else None,
            actions=(wire.action_to_proto(game, a) for a in actions) if forms.actions else None,
        ).SerializeToString()
    return part + _LEGAL[len(legal)] + legal


def _generic_part(match: MatchState, seat: int | None, forms: Forms) -> bytes:
    """Even the event is each receiver's own, since an action may be secret."""
    state, part = cast("GenericState | None", match.state), b""
    if state is not None and match.event.kind == ACTED:
        event = generic_updates.action_fields(state, match.event, seat)
    else:
        event = _event_fields(match.game, match.event)
    event += _time_field(match.stamp.wall_ms)
    if state is not None:
        part = generic_updates.view_field(state, seat)
        if forms.picture:
            part += generic_updates.picture_field(state, seat)
        if match.status == ACTIVE and state.to_move == seat:
            legal = generic_updates.legal_fields(state, forms.actions)
            part += _LEGAL[len(legal)] + legal
    return _EVENT[len(event)] + event + part


def match_part(match: MatchState) -> bytes:
    packed = summary(match).SerializeToString()
    return _MATCH[len(packed)] + packed


def first_part(match: MatchState, elapsed_ms: int) -> bytes:
    """What a receiver's first update of a match has besides."""
    part = b"" if match.summary_changed else match_part(match)
    return part + pb.Update(elapsed_ms=elapsed_ms).SerializeToString()


def framed(update: bytes) -> bytes:
    """An update as field 1 of a response, which is its place in all of them."""
    return _IN_RESPONSE[len(update)] + update


def summary(match: MatchState) -> pb.Match:
    """The message is shared: copy it, and do not change it."""
    return _summary(match, match.version)


# A change is told to the directory, its caller and each seat, one soon after another.
@lru_cache(maxsize=1024)
def _summary(match: MatchState, version: int) -> pb.Match:
    setup = match.setup
    message = pb.Match(
        id=match.id,
        version=version,
        status=match.status,
        rules=_rules_message(setup.rules),
        rated=setup.rated,
        invite_only=bool(setup.invitation_code),
        chosen_deal=setup.chosen_deal,
        creator=setup.creator,
        rematch_of=setup.rematch_of,
        tournament_id=setup.tournament,
    )
    for player, reserved in zip(match.players, setup.reserved, strict=True):
        message.seats.add(player=player, reserved_for=reserved)
    if len(teams := match.game.teams(setup.rules)) < setup.rules.seats:
        for number, team in enumerate(teams):
            for seat in team:
                message.seats[seat].team = number
    if setup.clock.first_ms:
        control = message.time_control
        control.base_ms, control.increment_ms, control.per_turn_ms = setup.clock
    _set_time(message.create_time, match.created_ms)
    if match.over:
        _set_time(message.end_time, match.stamp.wall_ms)
    if match.status == ABORTED:
        message.abort_reason = pb.AbortReason.ValueType(match.event.value)
    elif match.state and match.state.outcome:
        message.outcome.CopyFrom(wire.outcome_to_proto(match.state.outcome))
    return message


def record(match: MatchState) -> Record:
    """Holds the deal: the caller decides whether it may be shown yet."""
    setup, state = match.setup, match.state
    played = [(text, wall_ms) for text, wall_ms in _notations(match) if text]
    outcome = state.outcome if state and match.status == FINISHED else None
    extra = {
        "id": match.id,
        "players": list(match.players),
        "outcome": outcome_to_json(outcome) if outcome else None,
        "rated": setup.rated,
        "clock": setup.clock._asdict() if setup.clock.first_ms else None,
        "created": summary(match).create_time.ToJsonString(),
        "times_ms": [wall_ms - match.created_ms for _, wall_ms in played],
    }
    if match.status == ABORTED:
        extra["aborted"] = abort_reason(match)
    return Record(setup.rules, setup.deal, tuple(text for text, _ in played), extra)


def abort_reason(match: MatchState) -> str:
    reason = pb.AbortReason.ValueType(match.event.value)
    return pb.AbortReason.Name(reason).removeprefix("ABORT_REASON_").lower()


def _notations(match: MatchState) -> list[tuple[str, int]]:
    """Of each event, with its wall time. Most events before the start have none."""
    if match.generic:
        return list(_generic_notations(match))
    game = match.game
    return [(_notation(game, event), wall_ms) for event, wall_ms in read_timeline(match.log)]


def _generic_notations(match: MatchState) -> Iterator[tuple[str, int]]:
    game, before = match.game, None
    for then in MatchState.replay(match.id, match.log):
        if before is not None and then.event.kind == ACTED:
            yield game.notate(before, game.actions[then.event.value]), then.stamp.wall_ms
        else:
            yield _notation(game, then.event), then.stamp.wall_ms
        before = then.state


@lru_cache(maxsize=1 << 15)
def _notation(game: Game, event: Event) -> str:
    if event.kind == ACTED:
        return str(game.actions[event.value])
    return f"{WITHDRAWALS[event.kind]}:{event.seat}" if event.kind in WITHDRAWALS else ""


@lru_cache(maxsize=64)
def _time_field(wall_ms: int) -> bytes:
    """All the events of one commit have the same."""
    event = pb.Event()
    _set_time(event.time, wall_ms)
    return event.SerializeToString()


def _set_time(field: Timestamp, wall_ms: int) -> None:
    field.seconds, field.nanos = wall_ms // 1000, wall_ms % 1000 * 1_000_000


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
