"""What a request means in a match: an event to append, None if it is done, or a refusal."""

import hmac
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import cast

from thera.v1 import error_pb2 as why
from thera.v1 import match_pb2 as pb
from thera.v1.match_service_pb2 import ActRequest
from thera_games import wire
from thera_games.game import GameError, State, UnreadableAction
from thera_games.generic.wire import CODEC
from thera_games.text import squeeze
from thera_server.errors import BadRequest, LimitReached, Refused
from thera_server.games.messages import RulesChanged
from thera_server.matches.added.state import AddedState
from thera_server.matches.log_format import NO_SEAT, RESIGNATION_CAUSES, Event, read_timeline
from thera_server.matches.state import ABORTED, ACTED, ACTIVE, WAITING, MatchState

_MOST_DEPARTURES = 100
_NO_FORM = "An action needs its action_id, its notation or its typed message."
_NO_FIRST_ACTION = Event(pb.EVENT_KIND_ABORTED, NO_SEAT, pb.ABORT_REASON_NO_FIRST_ACTION)


def check_access(match: MatchState, player: str | None, code: str) -> None:
    setup = match.setup
    if not setup.invitation_code:
        return
    if player and (player == setup.creator or player in match.players or player in setup.reserved):
        return
    if not hmac.compare_digest(code.encode(), setup.invitation_code.encode()):
        raise Refused(
            why.ERROR_REASON_INVITATION_NEEDED,
            "That is not this match's invitation code."
            if code
            else "This match is by invitation: it needs its invitation code.",
        )


def check_export(match: MatchState, player: str | None, code: str) -> None:
    check_access(match, player, code)
    if match.setup.rule_set.secret_deal and not match.over:
        raise Refused(
            why.ERROR_REASON_MATCH_NOT_OVER,
            "A record holds the deal, so this match can be exported only once it is over.",
        )


def check_version(match: MatchState, version: int) -> None:
    if version > match.version:
        raise Refused(
            why.ERROR_REASON_VERSION_AHEAD,
            f"The match is at version {match.version}, not yet {version}.",
        )


def act(player: str, request: ActRequest, match: MatchState) -> Event | None:
    own, version = own_seat(match, player), request.version
    if version != match.version:
        check_version(match, version)
        _check_repeat(match, own, request)
        return None
    state = running(match)
    if state.to_move != own:
        mover = match.players[cast("int", state.to_move)]
        raise Refused(why.ERROR_REASON_NOT_YOUR_TURN, f"It is not your turn: {mover} is to move.")
    if isinstance(state, AddedState):
        return _added_action(own, request)
    return _acted(own, _action_id(match, state, own, request))


@lru_cache(maxsize=1 << 15)
def _acted(seat: int, action_id: int) -> Event:
    return Event(ACTED, seat, action_id)


def answer_of_runner(
    version: int, action_id: int | None, cause: str, match: MatchState
) -> Event | None:
    """The handed-in seat to move plays the action or, with none, loses. A repeat does nothing."""
    if action_id is None and cause not in RESIGNATION_CAUSES:
        raise BadRequest(f"A cause is one of {', '.join(RESIGNATION_CAUSES)}.")
    check_version(match, version)
    if version < match.version or match.over:
        return None
    if (seat := match.to_move) is None or not match.setup.is_handed_in(seat):
        raise Refused(why.ERROR_REASON_NOT_YOUR_TURN, "None of the lease's seats is to move.")
    if action_id is None:
        return Event(pb.EVENT_KIND_RESIGNED, seat, RESIGNATION_CAUSES.index(cause))
    return _acted(seat, action_id if match.added else match.game.action(action_id).id)


def resign(match: MatchState, player: str, cause: str) -> Event | None:
    if cause and cause not in RESIGNATION_CAUSES:
        raise BadRequest(f"A resignation's cause is one of {', '.join(RESIGNATION_CAUSES)}.")
    if version_of_resignation(match, player):
        return None
    running(match)
    value = RESIGNATION_CAUSES.index(cause) if cause else 0
    return Event(pb.EVENT_KIND_RESIGNED, own_seat(match, player), value)


def version_of_resignation(match: MatchState, player: str) -> int:
    """The version that the player's resignation made, or 0 if they have not resigned."""
    wanted = pb.EVENT_KIND_RESIGNED, own_seat(match, player)
    return next((n for n, event in enumerate(match.events(), 1) if event[:2] == wanted), 0)


def join(match: MatchState, player: str, seat: int | None, code: str) -> Event | None:
    check_access(match, player, code)
    reserved = match.setup.reserved
    if seat is not None and not 0 <= seat < len(reserved):
        raise BadRequest(f"The seats are 0 to {len(reserved) - 1}, not {seat}.")
    if (own := match.seat_of(player)) is not None:
        if seat not in (None, own):
            raise Refused(why.ERROR_REASON_SEAT_TAKEN, "You have another seat already.")
        if match.state is not None or not match.over:
            return None
    if match.over:
        raise _over(match)
    mine = player if player in reserved else ""
    free = [n for n, name in enumerate(reserved) if name == mine and not match.players[n]]
    if not free:
        raise Refused(why.ERROR_REASON_SEAT_TAKEN, "Every seat is taken or reserved.")
    if seat is not None and seat not in free:
        raise Refused(why.ERROR_REASON_SEAT_TAKEN, "That seat is not free for you: choose another.")
    if match.departed.count(player) >= _MOST_DEPARTURES:
        raise LimitReached(
            f"You have left this match {_MOST_DEPARTURES} times, so you cannot join it again."
        )
    return Event(pb.EVENT_KIND_JOINED, free[0] if seat is None else seat, 0, player)


def leave(match: MatchState, player: str) -> Event | None:
    seat, is_creator = match.seat_of(player), player == match.setup.creator
    if (seat is None and not is_creator) or not _may_still_back_out(match):
        return None
    if is_creator:
        return abort(match, pb.ABORT_REASON_CANCELLED, seat)
    assert seat is not None
    return Event(pb.EVENT_KIND_LEFT, seat)


def decline(match: MatchState, player: str) -> Event | None:
    if player not in match.setup.reserved:
        raise Refused(why.ERROR_REASON_NOT_SEATED, "No seat in this match is reserved for you.")
    _check_not_handed_in(match, player)
    if not _may_still_back_out(match):
        return None
    return abort(match, pb.ABORT_REASON_DECLINED, match.setup.reserved.index(player))


def abort(match: MatchState, reason: int, seat: int | None = None) -> Event | None:
    if match.status == ABORTED:
        return None
    if match.over:
        raise _over(match)
    return Event(pb.EVENT_KIND_ABORTED, NO_SEAT if seat is None else seat, reason)


def failure(match: MatchState, error: GameError) -> Event:
    """What is appended in place of an event that the game's code cannot judge."""
    kind = pb.EVENT_KIND_ABORTED if match.version else pb.EVENT_KIND_CREATED
    changed = isinstance(error, RulesChanged)
    return Event(
        kind, NO_SEAT, pb.ABORT_REASON_RULES_CHANGED if changed else pb.ABORT_REASON_GAME_FAILED
    )


def expiry(match: MatchState) -> Event | None:
    """What happens if the deadline passes."""
    if match.status == WAITING:
        return abort(match, pb.ABORT_REASON_NEVER_FILLED)
    if (seat := match.to_move) is None:
        return None
    if match.setup.is_handed_in(seat):
        return abort(match, pb.ABORT_REASON_RUNNER_LOST)
    if match.begun:
        return Event(pb.EVENT_KIND_TIMED_OUT, seat)
    return _NO_FIRST_ACTION._replace(seat=seat)


def own_seat(match: MatchState, player: str) -> int:
    if (seat := match.seat_of(player)) is None:
        _check_not_handed_in(match, player)
        raise Refused(why.ERROR_REASON_NOT_SEATED, "You have no seat in this match.")
    return seat


def _check_not_handed_in(match: MatchState, player: str) -> None:
    if player in match.players and match.seat_of(player) is None:
        raise Refused(
            why.ERROR_REASON_NOT_SEATED, "Your handed-in bot plays this match: you can only watch."
        )


def running(match: MatchState) -> State | AddedState:
    if match.status == ACTIVE and match.state is not None:
        return match.state
    if match.over:
        raise _over(match)
    raise Refused(why.ERROR_REASON_MATCH_NOT_STARTED, "The match is still waiting for players.")


def _over(match: MatchState) -> Refused:
    how = "was aborted" if match.status == ABORTED else "has finished"
    return Refused(why.ERROR_REASON_MATCH_OVER, f"The match {how}.")


def _may_still_back_out(match: MatchState) -> bool:
    if match.state is not None:
        raise Refused(why.ERROR_REASON_MATCH_STARTED, "The match has started: resign instead.")
    return not match.over


def _action_id(match: MatchState, state: State, seat: int, request: ActRequest) -> int:
    if request.HasField("action_id"):
        return match.game.action(request.action_id).id
    match request.WhichOneof("form"):
        case "notation":
            return state.view(seat).parse(request.notation).id
        case "action":
            return wire.action_from_proto(match.game, request.action).id
    raise BadRequest(_NO_FORM)


def _added_action(seat: int, request: ActRequest) -> Event:
    """An added game's action as it was asked for. The game's process has yet to judge it."""
    match request.WhichOneof("form"):
        case "action_id":
            return _acted(seat, request.action_id)
        case "notation":
            return Event(ACTED, seat, typed=request.notation)
        case "action" if request.action.HasField("generic"):
            return Event(ACTED, seat, CODEC.read_action(request.action.generic).id)
        case "action":
            raise UnreadableAction('An action of this game has the case "generic".')
    raise BadRequest(_NO_FORM)


def _check_repeat(match: MatchState, seat: int, request: ActRequest) -> None:
    """Pass only a repeat of the action that answered that old version."""
    version = request.version
    if version < 1:
        raise BadRequest("An action must name the version that it answers, which is at least 1.")
    answer = match.events()[version]
    if answer in (Event(pb.EVENT_KIND_TIMED_OUT, seat), _NO_FIRST_ACTION._replace(seat=seat)):
        raise Refused(why.ERROR_REASON_OUT_OF_TIME, "The action came after the deadline.")
    with suppress(GameError):
        if answer[:2] == (ACTED, seat) and _is_same_action(match, answer, request):
            return
    raise Refused(
        why.ERROR_REASON_STALE_VERSION,
        f"The match has moved on from version {version} to {match.version}.",
    )


def _is_same_action(match: MatchState, answer: Event, request: ActRequest) -> bool:
    then, version = match.state, request.version
    if isinstance(then, AddedState):
        if (asked := _added_action(answer.seat, request)).typed is None:
            return asked.value == answer.value
        logged, _ = next(islice(read_timeline(match.log), version, None))
        return logged.facts is not None and squeeze(logged.facts.notation) == squeeze(asked.typed)
    if request.HasField("notation"):  # Only text means different things at different times.
        then = next(islice(MatchState.replay(match.id, match.log), version - 1, None)).state
    return _action_id(match, cast("State", then), answer.seat, request) == answer.value
