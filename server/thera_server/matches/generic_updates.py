"""The parts of an update that run a generic game's own code.

That code may fail. So `rehearse` builds the parts before their event is committed, when the match
can still be aborted in its place, and the state keeps them for the receivers.
"""

import logging
from functools import lru_cache

from thera.v1 import game_pb2
from thera.v1 import match_pb2 as pb
from thera_games.game import GameFault
from thera_games.generic import GenericAction, GenericState, Picture
from thera_games.generic.structs import pack_struct
from thera_games.generic.wire import pack_action, pack_picture
from thera_games.packing import heads, varints
from thera_server.matches.log_format import Event

log = logging.getLogger(__name__)

_VIEW, _GENERIC = heads(pb.Update.VIEW_FIELD_NUMBER), heads(game_pb2.View.GENERIC_FIELD_NUMBER)
_PICTURE, _ACTION = heads(pb.Update.PICTURE_FIELD_NUMBER), heads(pb.Event.ACTION_FIELD_NUMBER)
_IDS = heads(pb.LegalActions.IDS_FIELD_NUMBER)
_NOTATIONS = heads(pb.LegalActions.NOTATIONS_FIELD_NUMBER)
_ACTIONS = heads(pb.LegalActions.ACTIONS_FIELD_NUMBER)
_NO_PICTURE = Picture(text="The game failed to draw this position.")


def rehearse(state: GenericState, event: Event) -> None:
    """Raises `GameFault` if anyone's update could not be built."""
    for seat in (None, *range(state.rules.seats)) if state.game.has_secrets else (None,):
        view_field(state, seat)
        if event.kind == pb.EVENT_KIND_ACTED:
            action_fields(state, event, seat)
    if state.to_move is not None:
        legal_fields(state, False)


def view_field(state: GenericState, seat: int | None) -> bytes:
    """`Update.view`."""
    key = seat if state.game.has_secrets else None
    if (field := state.packed.get(key)) is None:
        data = pack_struct(state.data(key))
        view = _GENERIC[len(data)] + data
        field = state.packed[key] = _VIEW[len(view)] + view
    return field


def action_fields(state: GenericState, event: Event, seat: int | None) -> bytes:
    """All but the time of the `Event` that led to the state, as a seat may know it."""
    if state.game.has_secrets and seat != event.seat and state.is_secret(event.value, seat):
        return pb.Event(kind=pb.EVENT_KIND_ACTED, seat=event.seat, secret=True).SerializeToString()
    if (fields := state.packed.get("action")) is None:
        action = state.game.describe(state.before, event.value)
        fields = _open_action(event.seat, action.id, action.notation, action.cells)
        state.packed["action"] = fields
    return fields


def legal_fields(state: GenericState, with_actions: bool) -> bytes:
    """All of `LegalActions`."""
    if (fields := state.packed.get("legal")) is None:
        ids = varints(state.legal_ids())
        notations = b"".join(map(_notation_field, state.legal_notations()))
        fields = state.packed["legal"] = _IDS[len(ids)] + ids + notations
    if not with_actions:
        return fields
    try:
        actions = state.legal_actions()
    except GameFault:
        log.exception("The game %s cannot say what to click", state.rules.game)
        actions = list(map(GenericAction, state.legal_ids(), state.legal_notations()))
    return fields + b"".join(_ACTIONS[len(each)] + each for each in map(pack_action, actions))


def picture_field(state: GenericState, seat: int | None) -> bytes:
    """`Update.picture`. A match can be played without one, so a failure here is only logged."""
    try:
        packed = pack_picture(state.game.draw(state.view(seat)))
    except Exception:
        log.exception("The game %s cannot draw its picture", state.rules.game)
        packed = pack_picture(_NO_PICTURE)
    return _PICTURE[len(packed)] + packed


@lru_cache(maxsize=1 << 14)
def _open_action(seat: int, number: int, notation: str, cells: tuple[str, ...]) -> bytes:
    action = pack_action(GenericAction(number, notation, cells))
    event = pb.Event(kind=pb.EVENT_KIND_ACTED, seat=seat, action_id=number, notation=notation)
    return event.SerializeToString() + _ACTION[len(action)] + action


@lru_cache(maxsize=1 << 15)
def _notation_field(notation: str) -> bytes:
    text = notation.encode(errors="replace")
    return _NOTATIONS[len(text)] + text
