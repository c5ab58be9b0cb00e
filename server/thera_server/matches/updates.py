"""The one way from a match's state to a client.

Updates travel as serialized bytes, joined from pieces as `thera_games.packing` describes. What all
receivers share is built once, and each receiver's own fields are appended to it.
Measured on Santorini's updates, building them as protobuf messages takes twice the CPU time.
"""

from functools import lru_cache
from typing import NamedTuple, cast

from google.protobuf.timestamp_pb2 import Timestamp

from thera.v1 import match_pb2 as pb
from thera.v1.picture_pb2 import Picture
from thera_games import boards, wire
from thera_games.game import Game, State
from thera_games.generic.view import GenericView
from thera_games.generic.wire import picture_from_proto
from thera_games.memo import Memo
from thera_games.packing import heads, number_key, varint, varints
from thera_server.games.messages import WITHDRAWALS
from thera_server.matches.added.state import AddedState, viewer_of
from thera_server.matches.log_format import NO_SEAT, Event
from thera_server.matches.state import ABORTED, ACTED, ACTIVE, MatchState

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
    """The forms of the legal actions that a receiver wants beside their ids, and of the view."""

    notations: bool = False
    actions: bool = False
    picture: bool = True
    text: bool = False
    """An added game's text is made from its picture, so this needs that."""

    @classmethod
    def of(cls, message: pb.LegalForms, text: bool = False) -> "Forms":
        return cls(message.notations, message.actions, text=text)


def shared_part(match: MatchState) -> bytes:
    """What every receiver is told of the match's version."""
    state, match_id = match.state, match.id.encode()
    pieces = [_MATCH_ID[len(match_id)], match_id, _VERSION, varint(match.version)]
    if not match.added:
        game = match.game
        event = _event_fields(game, match.event) + _time_field(match.stamp.wall_ms)
        pieces += _EVENT[len(event)], event
        if state is not None and not game.has_secrets:
            view = wire.pack_view(cast("State", state).view(None))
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
    """What one seat, or every spectator, is told besides. The match must be `is_ready` for that."""
    part = _SEAT[seat]
    if forms.text:
        part += pb.Update(text=_text(match, seat)).SerializeToString()
    if match.added:
        return part + _added_part(match, seat, forms)
    state, game = cast("State | None", match.state), match.game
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


def _text(match: MatchState, seat: int | None) -> str:
    """It is drawn from nothing but what the same update holds, so it can show no more."""
    state = match.state
    if state is None:
        return ""
    if isinstance(state, AddedState):
        picture = picture_from_proto(pb.Update.FromString(state.pictures[viewer_of(seat)]).picture)
        view = GenericView(match.setup.rules, seat, match.to_move, {}, sent_picture=picture)
        return boards.draw(view, match.players)
    legal = state.legal_actions() if seat is not None and seat == match.to_move else ()
    return boards.draw(state.view(seat), match.players, legal)


def is_ready(match: MatchState, seat: int | None, forms: Forms) -> bool:
    """Whether the node has all of an update, or must first ask an added game's process."""
    state = match.state
    if not isinstance(state, AddedState):
        return True
    if state.scene is None or (forms.picture and viewer_of(seat) not in state.pictures):
        return False
    return (
        not forms.actions or state.typed_legal is not None or seat is None or seat != match.to_move
    )


def _added_part(match: MatchState, seat: int | None, forms: Forms) -> bytes:
    """Even the event is each receiver's own, since an action may be secret."""
    state, viewer = match.state, viewer_of(seat)
    if not isinstance(state, AddedState):
        return _added_event(match, b"")
    assert state.scene is not None
    action, hidden, views, legal = state.scene
    part = _added_event(match, b"" if hidden >> viewer & 1 else action)
    part += views[viewer if len(views) > 1 else 0]
    if forms.picture:
        part += state.pictures[viewer]
    if match.status == ACTIVE and state.to_move == seat:
        if forms.actions:
            legal += state.typed_legal or b""
        part += _LEGAL[len(legal)] + legal
    return part


def part_without_view(
    match: MatchState, seat: int | None, forms: Forms, why: str, ended: bool
) -> bytes:
    """In place of `own_part`, for a position of an added game that can no longer be shown."""
    event, action = match.event, b""
    # Only the game can tell which actions are secret, so none is shown that could be.
    may_know = ended or match.over or seat == event.seat or not match.setup.rule_set.has_secrets
    if event.facts and may_know:
        action = pb.Event(
            kind=ACTED, seat=event.seat, action_id=event.value, notation=event.facts.notation
        ).SerializeToString()
    rest = pb.Update(why_no_view=why, picture=Picture(text=why) if forms.picture else None)
    rest.text = why if forms.text else ""
    rest.view.generic.SetInParent()
    return _SEAT[seat] + _added_event(match, action) + rest.SerializeToString()


def _added_event(match: MatchState, action: bytes) -> bytes:
    """`Update.event`. If it is an action, `action` has its fields, or nothing if it is secret."""
    event = match.event
    if event.kind != ACTED:
        action = _event_fields(None, Event(*event[:4]))
    elif not action:
        action = pb.Event(kind=ACTED, seat=event.seat, secret=True).SerializeToString()
    action += _time_field(match.stamp.wall_ms)
    return _EVENT[len(action)] + action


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
        rules=setup.rule_set.message,
        rated=setup.rated,
        invite_only=bool(setup.invitation_code),
        chosen_deal=setup.chosen_deal,
        creator=setup.creator,
        rematch_of=setup.rematch_of,
        training=setup.training,
        tournament_id=setup.tournament,
        ladder_name=setup.rule_set.ladder if match.added and setup.rated else "",
    )
    for player, reserved in zip(match.players, setup.reserved, strict=True):
        message.seats.add(player=player, reserved_for=reserved)
    for seat, handed_in in enumerate(setup.versions):
        if handed_in:
            message.seats[seat].version = handed_in.number
    if len(teams := setup.rule_set.teams) < setup.rules.seats:
        for number, team in enumerate(teams):
            for seat in team:
                message.seats[seat].team = number
    if setup.clock.first_ms:
        control = message.time_control
        control.base_ms, control.increment_ms, control.per_turn_ms = setup.clock
    _set_time(message.create_time, match.created_ms)
    if match.over:
        _set_time(message.end_time, match.stamp.wall_ms)
        for seat, cause in match.causes:
            message.seats[seat].cause = cause
    if match.status == ABORTED:
        message.abort_reason = pb.AbortReason.ValueType(match.event.value)
    elif match.state and match.state.outcome:
        message.outcome.CopyFrom(wire.outcome_to_proto(match.state.outcome))
    return message


def abort_reason(match: MatchState) -> str:
    reason = pb.AbortReason.ValueType(match.event.value)
    return pb.AbortReason.Name(reason).removeprefix("ABORT_REASON_").lower()


@lru_cache(maxsize=1 << 15)
def notation(game: Game | None, event: Event) -> str:
    """Its entry in a record, if it has one. Only an action needs the game."""
    if game and event.kind == ACTED:
        return str(game.actions[event.value])
    return f"{WITHDRAWALS[event.kind]}:{event.seat}" if event.kind in WITHDRAWALS else ""


@lru_cache(maxsize=64)
def _time_field(wall_ms: int) -> bytes:
    """It is cached, since all the events of one commit have the same time."""
    event = pb.Event()
    _set_time(event.time, wall_ms)
    return event.SerializeToString()


def _set_time(field: Timestamp, wall_ms: int) -> None:
    field.seconds, field.nanos = wall_ms // 1000, wall_ms % 1000 * 1_000_000


@lru_cache(maxsize=1 << 15)
def _event_fields(game: Game | None, event: Event) -> bytes:
    """An event without its time. Only an action needs the game."""
    message = pb.Event(
        kind=pb.EventKind.ValueType(event.kind),
        seat=None if event.seat == NO_SEAT else event.seat,
        player=event.player,
        notation=notation(game, event),
        back_to_version=event.value if event.kind == pb.EVENT_KIND_TAKEN_BACK else 0,
    )
    if game and event.kind == ACTED:
        message.action_id = event.value
        message.action.CopyFrom(wire.action_to_proto(game, game.actions[event.value]))
    return message.SerializeToString()
