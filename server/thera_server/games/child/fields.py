"""A position of an added game as the serialized fields of updates."""

import traceback
from collections.abc import Sequence
from functools import lru_cache

from thera.v1 import game_pb2
from thera.v1 import match_pb2 as pb
from thera_games.game import GameFault
from thera_games.generic.state import GenericState
from thera_games.generic.view import GenericAction
from thera_games.generic.wire import pack_action, pack_picture
from thera_games.packing import heads, varints
from thera_server.games.messages import NO_PICTURE

_VIEW, _GENERIC = heads(pb.Update.VIEW_FIELD_NUMBER), heads(game_pb2.View.GENERIC_FIELD_NUMBER)
_PICTURE, _ACTION = heads(pb.Update.PICTURE_FIELD_NUMBER), heads(pb.Event.ACTION_FIELD_NUMBER)
_IDS = heads(pb.LegalActions.IDS_FIELD_NUMBER)
_NOTATIONS = heads(pb.LegalActions.NOTATIONS_FIELD_NUMBER)
_ACTIONS = heads(pb.LegalActions.ACTIONS_FIELD_NUMBER)


def view_field(packed_struct: bytes) -> bytes:
    view = _GENERIC[len(packed_struct)] + packed_struct
    return _VIEW[len(view)] + view


def legal_fields(ids: Sequence[int], notations: Sequence[str]) -> bytes:
    packed = varints(ids)
    return _IDS[len(packed)] + packed + b"".join(map(_notation_field, notations))


def typed_actions_field(state: GenericState) -> bytes:
    """`LegalActions.actions`. If the game cannot say what to click, each action gets a button."""
    try:
        actions = state.legal_actions()
    except GameFault:
        traceback.print_exc()
        actions = list(map(GenericAction, state.legal_ids(), state.legal_notations()))
    return b"".join(_ACTIONS[len(each)] + each for each in map(pack_action, actions))


def picture_field(state: GenericState, seat: int | None) -> bytes:
    """A match can be played without a picture, so a failure here is only logged."""
    try:
        packed = pack_picture(state.game.draw(state.view(seat)))
    except Exception:
        traceback.print_exc()
        return NO_PICTURE
    return _PICTURE[len(packed)] + packed


@lru_cache(maxsize=1 << 14)
def action_fields(seat: int, number: int, notation: str, cells: tuple[str, ...]) -> bytes:
    """All but the time of the `Event`."""
    action = pack_action(GenericAction(number, notation, cells))
    event = pb.Event(kind=pb.EVENT_KIND_ACTED, seat=seat, action_id=number, notation=notation)
    return event.SerializeToString() + _ACTION[len(action)] + action


@lru_cache(maxsize=1 << 15)
def _notation_field(notation: str) -> bytes:
    text = notation.encode(errors="replace")
    return _NOTATIONS[len(text)] + text
